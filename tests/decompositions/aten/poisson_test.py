import torch


def test_counts_have_their_chances_on_both_sides_of_the_switch():
    counts = torch.arange(80, dtype=torch.float64)
    for rate in [0.5, 9.9, 10.0, 37.0]:
        draws = torch.poisson(torch.full([20000], rate))
        seen = torch.bincount(draws.long(), minlength=80)[:80]
        expected = 20000 * torch.exp(torch.xlogy(counts, rate) - rate - torch.lgamma(counts + 1))
        assert ((seen - expected).abs() < 6 * expected.sqrt() + 4).all()


def test_huge_rates_keep_their_spread():
    draws = torch.poisson(torch.full([20000], 1e14, dtype=torch.float64))
    assert abs(float((draws - 1e14).std()) / 1e7 - 1) < 0.04
