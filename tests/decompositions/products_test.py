"""Matrix products, at sizes that make kernels and at sizes that reach the libraries."""

import math
from typing import List

import torch
import torch.nn.functional as F
from taper.testing import assert_close, assert_equal, raises
from torch import Tensor


def digits(sizes: List[int], dtype: torch.dtype) -> Tensor:
    """Small whole numbers with no short period, so that every sum of products is exact."""
    x = torch.empty(sizes)
    return (torch.arange(x.numel()).square() % 23 % 7 - 3).to(dtype).view(sizes)


def by_definition(a: Tensor, b: Tensor) -> Tensor:
    return (a.unsqueeze(-1) * b.unsqueeze(-3)).sum(-2, dtype=a.dtype)


def test_matmul_drops_the_axes_that_it_adds_to_vectors():
    m, v = torch.tensor([[1.0, 2.0], [3.0, 4.0]]), torch.tensor([1.0, -1.0])
    assert_equal(m @ v, torch.tensor([-1.0, -1.0]))
    assert_equal(v @ m, torch.tensor([-2.0, -2.0]))
    assert_equal(v @ v, torch.tensor(2.0))


def test_large_products_match_the_definition_in_each_dtype():
    for dtype in [torch.float32, torch.float64, torch.int8, torch.int64, torch.complex64]:
        a, b = digits([13, 131], dtype), digits([131, 19], dtype)
        assert_equal(a @ b, by_definition(a, b))


def test_large_products_take_any_strides():
    for dtype in [torch.float32, torch.float64]:
        a, b = digits([2, 1, 20, 18], dtype).mT, digits([3, 20, 34], dtype)[..., ::2]
        assert_equal(a @ b, by_definition(a, b))
        repeated = digits([20], dtype).expand(18, 20)
        assert_equal(repeated @ b, by_definition(repeated, b))


def test_an_empty_inner_size_gives_zeros():
    assert_equal(torch.ones(2, 0) @ torch.ones(0, 3), torch.zeros(2, 3))


def test_half_products_round_once():
    a = torch.tensor([2048.0, 1.0, 1.0], dtype=torch.float16)
    assert_equal(a.dot(torch.ones_like(a)), torch.tensor(2050.0, dtype=torch.float16))


def test_linear_adds_its_bias_to_each_row():
    for dtype in [torch.float32, torch.float64]:
        x, weight, bias = digits([2, 9, 24], dtype), digits([21, 24], dtype), digits([21], dtype)
        assert_equal(F.linear(x, weight, bias), by_definition(x, weight.t()) + bias)


def test_a_term_with_a_zero_factor_is_ignored():
    nan, ones = torch.full([2, 2], math.nan), torch.ones(2, 2)
    assert_equal(torch.addmm(nan, ones, ones, beta=0, alpha=3), ones * 6)
    assert_equal(torch.addmm(ones, nan, ones, beta=2, alpha=0), ones * 2)


def test_addbmm_sums_over_the_batch():
    a, b = digits([3, 2, 4], torch.float32), digits([3, 4, 5], torch.float32)
    assert_equal(torch.addbmm(torch.ones(5), a, b), by_definition(a, b).sum(0) + 1)


def test_vdot_conjugates_its_first_operand():
    z = torch.complex(torch.tensor([1.0]), torch.tensor([2.0]))
    assert_equal(torch.vdot(z, z), torch.tensor(5.0).to(torch.complex64))


def test_kron_scales_a_block_by_each_element():
    got = torch.kron(torch.tensor([[1], [2]]), torch.tensor([1, 10]))
    assert_equal(got, torch.tensor([[1, 10], [2, 20]]))


def test_cross_takes_the_first_axis_of_size_three():
    x, y = torch.tensor([[1], [0], [0]]), torch.tensor([[0], [1], [0]])
    assert_equal(torch.cross(x, y), torch.tensor([[0], [0], [1]]))


def test_einsum_takes_diagonals_ellipses_and_implicit_outputs():
    a, b = digits([2, 3, 3], torch.float32), digits([3, 4], torch.float32)
    assert_equal(torch.einsum("...ii->...", [a]), a.diagonal(0, 1, 2).sum(1))
    assert_equal(torch.einsum("...kj, ja", [a, b]), by_definition(a, b).mT)
    assert_equal(torch.einsum("bij,jk,ik->b", [a, b, b]), (by_definition(a, b) * b).sum([1, 2]))


def test_tensordot_pairs_the_given_dimensions():
    a, b = digits([2, 3, 4], torch.float32), digits([4, 2], torch.float32)
    assert_equal(torch.tensordot(a, b, [[0, 2], [1, 0]]), (a * b.t().unsqueeze(1)).sum([0, 2]))


@raises("cannot contract -1 dimensions")
def test_tensordot_checks_a_count_given_as_a_tensor():
    return torch.tensordot(torch.ones(2), torch.ones(2), torch.tensor(-1))


def test_multi_dot_takes_vectors_at_its_ends():
    u, v = digits([5], torch.float32), digits([3], torch.float32)
    a, b = digits([5, 2], torch.float32), digits([2, 3], torch.float32)
    assert_close(torch.linalg.multi_dot([u, a, b, v]), u @ a @ b @ v)


def test_frequency_weights_repeat_observations():
    x = torch.tensor([[1.0, 2.0, 4.0], [3.0, 1.0, 0.0]])
    want = torch.tensor([[2.0, -2.0], [-2.0, 2.25]])
    assert_close(torch.cov(x, fweights=torch.tensor([2, 1, 1])), want)


@raises("cannot multiply 2x3 and 2x3 matrices")
def test_inner_sizes_must_match():
    print(torch.ones(2, 3) @ torch.ones(2, 3))


@raises("float32 and float64")
def test_products_do_not_promote():
    print(torch.ones(2, 2) @ torch.ones(2, 2, dtype=torch.float64))


@raises("the subscript 'j' has both size 3 and 4")
def test_einsum_subscripts_have_one_size():
    print(torch.einsum("ij,jk", [torch.ones(2, 3), torch.ones(4, 2)]))


def test_what_follows_a_product_runs_on_each_of_its_blocks():
    a, b = digits([3, 100, 20], torch.float32), digits([20, 130], torch.float32)
    want = by_definition(a, b)
    shift = digits([3, 1, 130], torch.float32)
    assert_equal((a @ b + shift).relu(), (want + shift).relu())
    kept = a @ (b + 0)
    assert_equal(kept * torch.arange(100.0).unsqueeze(1), want * torch.arange(100.0).unsqueeze(1))
    assert_equal(kept, want)


def test_a_product_may_overwrite_its_own_operand():
    x, w = digits([300, 130], torch.float32), digits([130, 130], torch.float32)
    want = by_definition(x, w) + x
    for _ in range(int(torch.ones(1))):
        x += x @ w
    assert_equal(x, want)
