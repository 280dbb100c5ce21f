"""Powers and roots."""

import math
from typing import Optional

import torch
from taper import register_decomposition
from taper.complex_math import complex_pow, complex_sqrt
from taper.promotion import (
    cast,
    cast_floating,
    checked_constant,
    constant,
    double_dtype,
    is_integral_dtype,
    promote,
    require_dtype,
    require_floating,
    require_not_bool,
    to_double,
    to_floating,
    to_wide_floating,
    widen,
)
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten
prims = torch.ops.prims


@register_decomposition(aten.sqrt.default)
def sqrt(self: Tensor) -> Tensor:
    return complex_sqrt(self) if self.is_complex() else prims.sqrt(to_floating(self))


@register_decomposition(aten.rsqrt.default)
def rsqrt(self: Tensor) -> Tensor:
    return cast_floating(to_wide_floating(self).sqrt().reciprocal(), self)


@register_decomposition(aten.square.default)
def square(self: Tensor) -> Tensor:
    x = cast(self, torch.int64) if self.dtype == torch.bool else self
    return x * x


@register_decomposition(aten.hypot.default)
def hypot(self: Tensor, other: Tensor) -> Tensor:
    a, b = promote(self, other)
    x, y = to_double(require_floating(a)), to_double(b)
    if a.dtype == torch.float64:
        # A power of two brings the squares into range without rounding anything.
        larger = torch.maximum(x.abs(), y.abs())
        scale = torch.where(larger > 1e150, constant(2.0**-600, x.dtype), 1.0)
        scale = torch.where(larger < 1e-150, 2.0**600, scale)
        length = torch.sqrt((x * scale).square() + (y * scale).square()) / scale
    else:
        length = torch.sqrt(x * x + y * y)
    return torch.where(a.isinf() | b.isinf(), math.inf, cast(length, a.dtype))


def integer_power(base: Tensor, exponent: Tensor) -> Tensor:
    """Square and multiply, once for each bit of the exponent. The result wraps."""
    zero, one = constant(0, base.dtype), constant(1, base.dtype)
    result, factor, rest = one, base, exponent
    for _ in range(8 * base.element_size()):
        odd = prims.ne(prims.bitwise_and(rest, one), zero)
        result = prims.mul(prims.where(odd, factor, one), result)
        factor, rest = prims.mul(factor, factor), prims.shift_right(rest, one)

    # Under a negative exponent, everything but 1 and -1 truncates to 0.
    return torch.where((exponent < 0) & (base.abs() != 1), zero, result)


@register_decomposition(aten.pow.Tensor_Tensor)
def power(self: Tensor, exponent: Tensor) -> Tensor:
    a, b = promote(self, exponent)
    if a.is_floating_point():
        return prims.pow(a, b)
    return complex_pow(a, b) if a.is_complex() else integer_power(require_not_bool(a), b)


@register_decomposition(aten.pow.Scalar)
def power_of_number(self: Number, exponent: Tensor) -> Tensor:
    if self == 1:
        return torch.ones_like(exponent, dtype=torch.result_type(self, exponent))
    return power(prims.number(self), exponent)


def small_power(x: Tensor, exponent: Number) -> Optional[Tensor]:
    """`x ** exponent`, if a few multiplications give it."""
    if exponent == 2:
        return x * x
    if exponent == 3:
        return x * x * x
    if exponent == 4:
        return (x * x).square()
    if exponent == 1:
        return x.clone()
    if exponent == 0:
        return torch.ones_like(x)
    if exponent == -1:
        return x.reciprocal()
    if exponent == -2:
        return (x * x).reciprocal()
    if exponent == -3:
        return (x * x * x).reciprocal()
    return None


def whole_power(x: Tensor, exponent: int) -> Tensor:
    """Squares and multiplies in float64. For a float64 `x`, it also carries the rounding errors."""
    wide = to_double(x)
    base = wide if exponent > 0 else wide.reciprocal()
    rest = wide * 0 if exponent > 0 else (1 - base * wide - prims.product_error(base, wide)) * base
    high, low = base, rest
    for bit in [3, 2, 1, 0]:
        if abs(exponent) >= 2 << bit:
            high, low = high * high, prims.product_error(high, high) + 2 * high * low
            if abs(exponent) // (1 << bit) % 2 == 1:
                low = prims.product_error(high, base) + (high * rest + low * base)
                high = high * base
    if x.dtype != torch.float64:
        return cast(high, x.dtype)
    return torch.where(low.abs() < high.abs(), high + low, high)


@register_decomposition(aten.pow.Tensor_Scalar)
def power_by_number(self: Tensor, exponent: Number) -> Tensor:
    dtype = torch.result_type(self, exponent)
    if is_integral_dtype(dtype) and exponent < 0:
        raise RuntimeError(f"integers cannot be raised to the negative integer power {exponent}")
    x = cast(self, dtype)
    result = small_power(widen(x), exponent)
    if result is not None:
        return cast(result, dtype)
    if x.is_floating_point() and -32 < float(exponent) < 32 and exponent == int(exponent):
        return whole_power(x, int(exponent))

    # A root differs from a power at -0 and -inf, and PyTorch takes the power only for half.
    if dtype != torch.float16 and (exponent == 0.5 or exponent == -0.5):
        return x.sqrt() if exponent == 0.5 else x.rsqrt()
    return power(x, checked_constant(exponent, dtype))


@register_decomposition(aten.float_power.Tensor_Tensor)
def float_power(self: Tensor, exponent: Tensor) -> Tensor:
    dtype = double_dtype(torch.result_type(self, exponent))
    return power(cast(self, dtype), cast(exponent, dtype))


@register_decomposition(aten.float_power.Tensor_Scalar)
def float_power_by_number(self: Tensor, exponent: Number) -> Tensor:
    return power_by_number(to_double(self), exponent)


@register_decomposition(aten.float_power_.Tensor)
def float_power_in_place(self: Tensor, exponent: Tensor) -> Tensor:
    result = float_power(self, exponent)
    return require_dtype(self, result.dtype, "the base").copy_(result)
