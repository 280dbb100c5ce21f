"""Operators that choose, element by element, among their operands."""

from typing import Optional

import torch
from taper import register_decomposition
from taper.forms import write_in_place
from taper.layout import is_expanded
from taper.promotion import (
    cast,
    checked_constant,
    common_dtype,
    dtype_name,
    finite_range,
    promote,
    require_dtype,
    require_not_bool,
    require_real,
)
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten
prims = torch.ops.prims


@register_decomposition(aten.where.self)
def where(condition: Tensor, self: Tensor, other: Tensor) -> Tensor:
    if condition.dtype != torch.bool and condition.dtype != torch.uint8:
        raise RuntimeError(f"expected a bool condition, but got {dtype_name(condition.dtype)}")
    a, b = promote(self, other)
    return prims.where(cast(condition, torch.bool), a, b)


def fill_where(x: Tensor, mask: Tensor, value: Tensor) -> Tensor:
    return prims.where(require_dtype(mask, torch.bool, "the mask"), value, x).contiguous()


@register_decomposition(aten.masked_fill.Scalar)
def masked_fill(self: Tensor, mask: Tensor, value: Number) -> Tensor:
    return fill_where(self, mask, checked_constant(value, self.dtype))


@register_decomposition(aten.masked_fill.Tensor)
def masked_fill_with_tensor(self: Tensor, mask: Tensor, value: Tensor) -> Tensor:
    if value.dim() != 0:
        raise RuntimeError(f"expected a 0-d value, but got shape {value.shape}")
    if value.is_complex() and not self.is_complex() and self.dtype != torch.bool:
        value = prims.check(
            value.imag == 0, value.real, "a complex value cannot fill a real tensor"
        )
    return fill_where(self, mask, cast(value, self.dtype))


def leave_filled_(x: Tensor, mask: Tensor, filled: Tensor) -> Tensor:
    """An element that is repeated in memory is filled if the mask holds for any of its repeats."""
    if is_expanded(x) and filled.shape == x.shape:
        chosen = mask.expand_as(x)
        return x.index_put_([chosen], filled[chosen])
    return write_in_place(x, filled)


@register_decomposition(aten.masked_fill_.Scalar)
def masked_fill_(self: Tensor, mask: Tensor, value: Number) -> Tensor:
    return leave_filled_(self, mask, self.masked_fill(mask, value))


@register_decomposition(aten.masked_fill_.Tensor)
def masked_fill_with_tensor_(self: Tensor, mask: Tensor, value: Tensor) -> Tensor:
    return leave_filled_(self, mask, self.masked_fill(mask, value))


@register_decomposition([aten.maximum.default, aten.max.other, aten.clamp_min.Tensor])
def maximum(self: Tensor, other: Tensor) -> Tensor:
    a, b = promote(self, other)
    return prims.maximum(require_real(a), b)


@register_decomposition([aten.minimum.default, aten.min.other, aten.clamp_max.Tensor])
def minimum(self: Tensor, other: Tensor) -> Tensor:
    a, b = promote(self, other)
    return prims.minimum(require_real(a), b)


@register_decomposition(aten.fmax.default)
def fmax(self: Tensor, other: Tensor) -> Tensor:
    a, b = promote(self, other)
    return torch.where((a < b) | a.isnan(), b, a)


@register_decomposition(aten.fmin.default)
def fmin(self: Tensor, other: Tensor) -> Tensor:
    a, b = promote(self, other)
    return torch.where((a > b) | a.isnan(), b, a)


def clamped_dtype(self: Tensor, low: Optional[Tensor], high: Optional[Tensor]) -> torch.dtype:
    operands = [self]
    if low is not None:
        operands.append(low)
    if high is not None:
        operands.append(high)
    if len(operands) == 1:
        raise RuntimeError("at least one of min and max must be given")
    return common_dtype(operands)


@register_decomposition(aten.clamp.Tensor)
def clamp_between_tensors(self: Tensor, min: Optional[Tensor], max: Optional[Tensor]) -> Tensor:
    x = cast(self, clamped_dtype(self, min, max))
    if min is not None:
        x = maximum(x, cast(min, x.dtype))
    if max is not None:
        x = minimum(x, cast(max, x.dtype))
    return x


@register_decomposition(aten.clamp.default)
def clamp(self: Tensor, min: Optional[Number], max: Optional[Number]) -> Tensor:
    low = None if min is None else prims.number(min)
    high = None if max is None else prims.number(max)
    x = require_not_bool(require_real(cast(self, clamped_dtype(self, low, high))))

    # A tie goes to the second operand, so a zero that is within bounds keeps its sign.
    if min is not None:
        x = prims.maximum(checked_constant(min, x.dtype), x)
    if max is not None:
        x = prims.minimum(checked_constant(max, x.dtype), x)
    return x


@register_decomposition(aten.clamp_min.default)
def clamp_min(self: Tensor, min: Number) -> Tensor:
    return clamp(self, min, None)


@register_decomposition(aten.clamp_max.default)
def clamp_max(self: Tensor, max: Number) -> Tensor:
    return clamp(self, None, max)


@register_decomposition(aten.heaviside.default)
def heaviside(self: Tensor, values: Tensor) -> Tensor:
    require_dtype(values, require_real(self).dtype, "values")
    return torch.where(self == 0, values, cast(self > 0, self.dtype))


@register_decomposition(aten.nan_to_num.default)
def nan_to_num(
    self: Tensor, nan: Optional[float], posinf: Optional[float], neginf: Optional[float]
) -> Tensor:
    if self.is_complex():
        real = self.real.nan_to_num(nan, posinf, neginf)
        return prims.complex(real, self.imag.nan_to_num(nan, posinf, neginf))
    if not self.is_floating_point():
        return self.clone()
    least, greatest = finite_range(self.dtype)
    x = torch.where(self.isnan(), 0.0 if nan is None else nan, self)
    x = torch.where(self.isposinf(), greatest if posinf is None else posinf, x)
    return torch.where(self.isneginf(), least if neginf is None else neginf, x)
