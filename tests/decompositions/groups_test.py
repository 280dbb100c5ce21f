"""Operators over lists, bins and segments."""

import torch
import torch.nn.functional as F
from taper.testing import assert_close, assert_equal, raises


def test_foreach_pairs_up_items():
    xs, ys = [torch.ones(2), torch.tensor(2.0)], [torch.tensor([3.0, 4.0]), torch.tensor(5.0)]
    torch._foreach_addcmul_(xs, ys, ys, [1.0, -1.0])
    assert_equal(xs[0], torch.tensor([10.0, 17.0]))
    assert_equal(torch._foreach_add(xs, ys, alpha=2)[1], torch.tensor(-13.0))
    assert_equal(torch._foreach_norm(ys)[0], torch.tensor(5.0))
    assert_equal(torch._foreach_maximum(xs, 0)[1], torch.tensor(0.0))


@raises("lists of one length")
def test_foreach_needs_lists_of_one_length():
    return torch._foreach_mul([torch.ones(1)], [torch.ones(1), torch.ones(1)])


def test_the_last_bin_of_a_histogram_is_closed():
    counts, edges = torch.histogram(torch.tensor([0.0, 1.0, 2.0, 9.0]), 2, range=[0.0, 2.0])
    assert_equal(counts, torch.tensor([1.0, 2.0]))
    assert_equal(edges, torch.tensor([0.0, 1.0, 2.0]))


def test_segments_may_be_empty():
    x, lengths = torch.tensor([1.0, 2.0, 4.0]), torch.tensor([1, 0, 2])
    assert_equal(torch.segment_reduce(x, "sum", lengths=lengths), torch.tensor([1.0, 0.0, 6.0]))
    assert_equal(
        torch.segment_reduce(x, "max", lengths=lengths, initial=3), torch.tensor([3.0, 3.0, 4.0])
    )


def test_each_group_of_rows_has_its_own_weight():
    weights = torch.tensor([[[2.0]], [[3.0]]])
    got = torch._grouped_mm(torch.ones(3, 1), weights, torch.tensor([1, 3], dtype=torch.int32))
    assert_equal(got, torch.tensor([[2.0], [3.0], [3.0]]))


def test_int8_products():
    a = torch.tensor([[-128, 127, -128]], dtype=torch.int8)
    assert_equal(torch._int_mm(a, a.t()), torch.tensor([[48897]], dtype=torch.int32))
    assert_equal(
        torch._weight_int8pack_mm(torch.ones(1, 3), a, torch.tensor([0.5])), torch.tensor([[-64.5]])
    )


def test_fractional_windows_follow_their_samples():
    x, samples = torch.arange(7.0).view(1, 1, 7), torch.tensor([[[0.75, 0.0]]])
    got = F.fractional_max_pool2d(x, [1, 2], [1, 3], _random_samples=samples)
    assert_equal(got, torch.tensor([[[1.0, 4.0, 6.0]]]))


def test_binomial_draws_have_its_mean_and_variance():
    torch.manual_seed(0)
    draws = torch.binomial(torch.full([4000], 40.0), torch.full([4000], 0.25))
    assert abs(float(draws.mean()) - 10) < 0.2 and abs(float(draws.var()) - 7.5) < 0.7
    assert_close(
        torch.binomial(torch.full([2], 5.0), torch.tensor([0.0, 1.0])), torch.tensor([0.0, 5.0])
    )


def test_filling_an_expanded_tensor_fills_its_memory():
    row = torch.zeros(3)
    row.expand(2, 3).masked_fill_(torch.eye(2, 3) > 0, 1.0)
    assert_equal(row, torch.tensor([1.0, 1.0, 0.0]))
    row.expand(2, 3).index_fill_(1, torch.tensor([2]), 5.0)
    assert_equal(row, torch.tensor([1.0, 1.0, 5.0]))
    assert torch.broadcast_shapes([5, 1], 5) == [5, 5]
