"""The four operations, rounding, and divisions that round."""

import math

import torch
from taper.testing import assert_close, assert_equal, raises
from torch import tensor


def test_numbers_and_zero_dim_tensors_promote_weakly():
    small = tensor([100, 27], dtype=torch.int8)
    assert_equal(small + tensor(100), tensor([-56, 127], dtype=torch.int8))
    assert_equal(small * 0.5, tensor([50.0, 13.5]))
    assert_equal(tensor([1.0]) + tensor(2.0, dtype=torch.float64), tensor([3.0]))


def test_bool_addition_is_or():
    assert_equal(
        tensor([True, False, False]) + tensor([True, True, False]), tensor([True, True, False])
    )


def test_alpha_scales_the_second_operand():
    assert_equal(torch.add(tensor([1, 2]), tensor([10, 20]), alpha=-3), tensor([-29, -58]))
    assert_equal(torch.sub(tensor([1.0]), tensor([4.0]), alpha=0.5), tensor([-1.0]))
    assert_equal(torch.rsub(tensor([1.0]), 10, alpha=2), tensor([8.0]))


def test_half_is_scaled_by_a_number_beyond_its_range():
    assert_equal(tensor([0.0, 0.25]).half() * 200000.0, tensor([0.0, 50000.0]).half())
    assert_equal(tensor([60000.0]).half() / 120000.0, tensor([0.5]).half())


def test_complex_division_does_not_overflow():
    z = tensor([complex(3e30, 4e30)])
    assert_close(z / z, tensor([complex(1.0, 0.0)]))
    assert_close(z.abs(), tensor([5e30]))


def test_sign_of_nan_is_zero():
    assert_equal(tensor([-2.0, math.nan, 0.0, 3.0]).sign(), tensor([-1.0, 0.0, 0.0, 1.0]))


def test_lerp_reaches_both_ends_exactly():
    ends = torch.lerp(tensor([1e8, 1e8]), tensor([0.1, 0.1]), tensor([0.0, 1.0]))
    assert_equal(ends, tensor([1e8, 0.1]))


def test_fused_forms_scale_the_product():
    assert_equal(
        torch.addcmul(tensor([1.0]), tensor([2.0]), tensor([3.0]), value=0.5), tensor([4.0])
    )
    assert_equal(torch.addcdiv(tensor([1.0]), tensor([3.0]), tensor([2.0]), value=2), tensor([4.0]))


def test_round_takes_ties_to_even():
    assert_equal(tensor([0.5, 1.5, -2.5]).round(), tensor([0.0, 2.0, -2.0]))
    assert_equal(tensor([1250.0, 1350.0]).round(decimals=-2), tensor([1200.0, 1400.0]))


def test_ceil_keeps_the_sign_of_zero():
    assert_equal(tensor([-0.5, 0.0]).ceil().signbit(), tensor([True, False]))


def test_remainder_follows_the_divisor_and_fmod_the_dividend():
    a, b = tensor([11, -11, 11, -11]), tensor([4, 4, -4, -4])
    assert_equal(a % b, tensor([3, 1, -1, -3]))
    assert_equal(a.fmod(b), tensor([3, -3, 3, -3]))
    assert_equal(a // b, tensor([2, -3, -3, 2]))
    assert_equal(a.div(b, rounding_mode="trunc"), tensor([2, -2, -2, 2]))


def test_floor_division_floors_the_exact_quotient():
    a = tensor([1.0, -3.0, 3.0], dtype=torch.float64)
    b = tensor([0.1, math.inf, 0.0], dtype=torch.float64)
    assert_equal(a // b, tensor([9.0, -1.0, math.inf], dtype=torch.float64))


@raises("alpha cannot be 0.5 for int64")
def test_fractional_alpha_for_integers_is_refused():
    print(torch.add(tensor([1]), tensor([1]), alpha=0.5))


@raises("bool operand")
def test_bool_subtraction_is_refused():
    print(tensor([True]) - tensor([False]))


@raises("but got 'nearest'")
def test_unknown_rounding_mode_is_refused():
    print(torch.div(tensor([1]), tensor([1]), rounding_mode="nearest"))


def test_whole_powers_are_within_a_rounding():
    x = torch.tensor([1.1, -1.7, 0.3, 0.0, -0.0, 1e200, math.inf, math.nan], dtype=torch.float64)
    for exponent in [5, -6, 13, -31]:
        want = x ** torch.full_like(x, exponent)
        got = x**exponent
        assert_equal(got[3:].reciprocal(), want[3:].reciprocal())
        assert float((got[:3] / want[:3] - 1).abs().max()) < 3e-16
        assert_close(x[:5].float() ** exponent, x[:5].float() ** torch.full([5], float(exponent)))
