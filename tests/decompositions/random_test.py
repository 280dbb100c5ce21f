"""Random numbers. Each bound is more than six standard errors wide."""

import torch
from taper.testing import assert_equal, raises


def test_uniform_stays_below_one_in_every_precision():
    for dtype in [torch.bfloat16, torch.float16, torch.float32, torch.float64]:
        x = torch.rand([20000], dtype=dtype).double()
        assert float(x.min()) >= 0 and float(x.max()) < 1
        assert abs(float(x.mean()) - 0.5) < 0.02


def test_normal_has_its_moments():
    z = (torch.empty(40000).normal_(3.0, 2.0) - 3) / 2
    assert abs(float(z.mean())) < 0.04
    assert abs(float(z.var()) - 1) < 0.05
    assert abs(float(z.pow(4).mean()) - 3) < 0.4


def test_draws_are_independent():
    a, b = torch.randn(40000), torch.randn(40000)
    assert abs(float((a * b).mean())) < 0.04
    assert abs(float((a[1:] * a[:-1]).mean())) < 0.04


def test_integers_cover_their_range():
    assert_equal(torch.randint(-2, 2, [1000]).unique(), torch.tensor([-2, -1, 0, 1]))
    assert_equal(torch.zeros(1000).random_(3, 5).unique(), torch.tensor([3.0, 4.0]))


def test_randperm_shuffles():
    order = torch.randperm(100)
    assert_equal(order.sort()[0], torch.arange(100))
    assert bool((order != torch.arange(100)).any())


def test_bernoulli_follows_each_probability():
    rates = torch.tensor([0.0, 0.25, 1.0]).expand(20000, 3).bernoulli().mean(0)
    assert float(rates[0]) == 0 and abs(float(rates[1]) - 0.25) < 0.02 and float(rates[2]) == 1


def test_waiting_times_have_their_means():
    assert abs(float(torch.empty(40000).exponential_(2.0).mean()) - 0.5) < 0.02
    assert abs(float(torch.empty(40000).geometric_(0.25).mean()) - 4) < 0.12


def test_multinomial_never_draws_a_zero_weight():
    weights = torch.tensor([0.0, 1.0, 0.0, 3.0, 0.0])
    assert_equal(weights.multinomial(2).sort()[0], torch.tensor([1, 3]))
    counts = weights.multinomial(20000, True).bincount(minlength=5)
    assert int(counts[1] + counts[3]) == 20000 and abs(int(counts[1]) - 5000) < 400


def test_initialisers_scale_by_the_fan():
    weight = torch.nn.init.kaiming_uniform_(torch.empty(400, 50))
    assert abs(float(weight.var()) - 2 / 50) < 0.002
    bounded = torch.nn.init.trunc_normal_(weight, 0.0, 1.0, -0.5, 1.0)
    assert float(bounded.min()) >= -0.5 and float(bounded.max()) <= 1


@raises("between 0 and 1, but got 1.5")
def test_probabilities_are_checked():
    return torch.tensor([1.5]).bernoulli()


@raises("from 3 up to 3 is empty")
def test_randint_needs_a_range():
    return torch.randint(3, 3, [1])


def test_poisson_has_its_rate_as_mean_and_variance():
    counts = torch.tensor([0.0, 2.0, 500.0]).expand(2000, 3).poisson()
    assert float(counts[:, 0].max()) == 0
    for column, rate in [(1, 2.0), (2, 500.0)]:
        assert abs(float(counts[:, column].mean()) - rate) < 0.15 * rate**0.5
        assert abs(float(counts[:, column].var()) / rate - 1) < 0.25


def test_a_generator_repeats_its_own_stream():
    first, second = torch.Generator(), torch.Generator()
    first.manual_seed(5)
    draws = [torch.randn([30], generator=first), torch.randperm(30, generator=first).float()]
    assert not torch.equal(draws[0], torch.randn([30], generator=first))

    torch.rand(3)
    second.manual_seed(5)
    assert torch.equal(draws[0], torch.empty(30).normal_(generator=second))
    assert torch.equal(draws[1], torch.randperm(30, generator=second).float())
    assert second.initial_seed() == 5
