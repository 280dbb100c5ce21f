"""Sums, extremes, statistics, norms and scans."""

import math

import torch
from taper.testing import assert_close, assert_equal, raises
from torch import tensor


def test_small_integers_sum_as_int64():
    assert_equal(tensor([200, 200], dtype=torch.uint8).sum(), tensor(400))
    assert_equal(tensor([True, True]).cumsum(0), tensor([1, 2]))


def test_half_sums_do_not_stall():
    assert_equal(torch.ones(3000).half().sum(), tensor(3000.0).half())


def test_reductions_of_nothing_give_their_identities():
    x = torch.zeros(0, 1)
    assert_equal(x.sum(0), tensor([0.0]))
    assert_equal(x.prod(0), tensor([1.0]))
    assert_equal(x.mean(0), tensor([math.nan]))
    assert_equal(x.logsumexp(0), tensor([-math.inf]))
    assert_equal(x.all(), tensor(True))


def test_zero_dim_tensor_has_a_dimension_to_reduce():
    x = tensor(2.5)
    assert_equal(x.sum(-1, keepdim=True), x)
    assert_equal(x.cumprod(0), x)
    assert_equal(x.argmax(0), tensor(0))


def test_complex_products_take_any_length():
    z = torch.full([5], complex(0.0, 1.0))
    assert_equal(z.prod(), tensor(complex(0.0, 1.0)))
    assert_equal(z.cumprod(0).real, tensor([0.0, -1.0, 0.0, 1.0, 0.0]))


def test_argmax_prefers_nan_and_then_the_first():
    x = tensor([[2.0, 7.0, 7.0], [1.0, math.nan, math.nan]])
    values, indices = x.max(1)
    assert_equal(values, tensor([7.0, math.nan]))
    assert_equal(indices, tensor([1, 1]))


def test_argmax_counts_in_row_major_order():
    assert_equal(tensor([[3, 9, 4], [-8, 1, 2]]).t().argmax(), tensor(2))


def test_variance_does_not_cancel_or_overflow():
    assert_equal((tensor([1.0, 2.0, 3.0]) + 1e7).var(), tensor(1.0))
    assert_close(tensor([1e25, 2e25, 3e25]).std(), tensor(1e25))


def test_correction_sets_the_degrees_of_freedom():
    x = tensor([1.0, 2.0, 6.0])
    assert_close(x.var(unbiased=False), tensor(14 / 3))
    assert_close(x.var(correction=-0.5), tensor(4.0))
    assert_equal(x.var(correction=5), tensor(math.inf))


def test_variance_of_complex_numbers_is_real():
    variance, mean = torch.var_mean(tensor([complex(0.0, 0.0), complex(2.0, 2.0)]))
    assert_equal(variance, tensor(4.0))
    assert_equal(mean, tensor(complex(1.0, 1.0)))


def test_nan_is_skipped_on_request():
    x = tensor([1.0, math.nan, 3.0])
    assert_equal(x.nansum(), tensor(4.0))
    assert_equal(x.nanmean(), tensor(2.0))


def test_norms_of_each_order():
    x = tensor([3.0, 0.0, -4.0])
    orders = [0.0, 1.0, 2.0, 3.0, math.inf, -math.inf]
    got = torch.stack([torch.linalg.vector_norm(x, p) for p in orders])
    assert_close(got, tensor([2.0, 7.0, 5.0, 91 ** (1 / 3), 4.0, 0.0]))


def test_distances_between_rows():
    x = tensor([[0.0, 0.0], [3.0, 4.0], [0.0, 1.0]])
    assert_close(torch.pdist(x, 1.0), tensor([7.0, 1.0, 6.0]))
    assert_close(torch.cdist(x[:1], x), tensor([[0.0, 5.0, 1.0]]))
    assert_close(torch.cosine_similarity(x, x[2:]), tensor([0.0, 0.8, 1.0]))


def test_cdist_by_matrix_product_agrees():
    a, b = torch.arange(600.0).view(30, 20).sin(), torch.arange(40.0).view(2, 20).cos()
    assert_close(torch.cdist(a, b), torch.cdist(a, b, 2.0, "donot_use_mm_for_euclid_dist"))


def test_cummax_points_at_the_latest_record():
    values, indices = tensor([1, 1, 0, 3, 2]).cummax(0)
    assert_equal(values, tensor([1, 1, 1, 3, 3]))
    assert_equal(indices, tensor([0, 1, 1, 3, 3]))


def test_logcumsumexp_spans_any_range():
    x = tensor([-2000.0, -2000.0, 0.0, 2000.0, 0.0])
    assert_close(x.logcumsumexp(0), tensor([-2000.0, math.log(2.0) - 2000, 0.0, 2000.0, 2000.0]))


def test_logcumsumexp_keeps_a_tiny_increase():
    assert_close(tensor([0.0, -50.0]).logcumsumexp(0) * math.exp(50.0), tensor([0.0, 1.0]))


def test_a_running_product_comes_back_from_overflow():
    x = tensor([2.0**100, 2.0**100, 2.0**-100])
    assert_equal(x.cumprod(0), tensor([2.0**100, math.inf, 2.0**100]))


def test_complex_logcumsumexp_keeps_the_angle_of_the_leading_term():
    z = tensor([complex(0.0, 7.0), complex(-50.0, 1.0), complex(50.0, -9.0), complex(0.0, 0.0)])
    assert_close(z.logcumsumexp(0).imag, tensor([7.0, 7.0, -9.0, -9.0]))


def test_differences_and_integrals_of_a_parabola():
    x = tensor([0.0, 1.0, 3.0, 4.0])
    assert_equal((x * x).diff(prepend=tensor([5.0])), tensor([-5.0, 1.0, 8.0, 7.0]))
    assert_close(torch.gradient(x * x, spacing=[x], edge_order=2)[0], 2 * x)
    assert_close(torch.cumulative_trapezoid(2 * x, x), tensor([1.0, 9.0, 16.0]))


@raises("cannot reduce dimension 0 of shape [0, 2]")
def test_maximum_of_nothing_is_refused():
    print(torch.zeros(0, 2).amax(0))


@raises("appears more than once")
def test_repeated_dimension_is_refused():
    print(torch.zeros(2, 2).sum([1, -1]))


@raises("but got int64")
def test_mean_of_integers_is_refused():
    print(tensor([1, 2]).mean())
