"""New vectors of evenly spaced values."""

import math
from typing import Optional

import torch
from taper import register_decomposition
from taper.dims import require_rank
from taper.factories import chosen_dtype
from taper.promotion import (
    cast,
    constant,
    double_dtype,
    dtype_name,
    is_complex_dtype,
    is_integral,
    is_integral_dtype,
    to_double,
)
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten
prims = torch.ops.prims


def progression(start: Number, step: Number, count: int, dtype: torch.dtype) -> Tensor:
    """`count` values from `start`, `step` apart."""
    if dtype == torch.bool or is_complex_dtype(dtype):
        raise RuntimeError(f"cannot make a range of {dtype_name(dtype)}")
    exact = torch.int64 if is_integral_dtype(dtype) else torch.float64
    offsets = prims.mul(cast(prims.iota(count), exact), constant(step, exact))
    return cast(prims.add(constant(start, exact), offsets), dtype)


def steps_between(start: float, end: float, step: float) -> float:
    if step == 0.0:
        raise RuntimeError("the step must not be zero")
    steps = (end - start) / step
    if not (steps >= 0.0 and steps < 9e18):
        raise RuntimeError(f"cannot get from {start} to {end} in steps of {step}")
    return steps


def whole_steps_between(start: int, end: int, step: int) -> int:
    """Rounds up. Unlike `steps_between`, it is exact beyond 2 ** 53."""
    if step == 0:
        raise RuntimeError("the step must not be zero")
    if (step > 0 and end < start) or (step < 0 and end > start):
        raise RuntimeError(f"cannot get from {start} to {end} in steps of {step}")
    # `end - start` may overflow where the number of steps does not.
    has_part_step = abs(end % step) > abs(start % step)
    return end // step - start // step + int(has_part_step)


def is_whole(value: Number) -> bool:
    return is_integral(prims.number(value))


@register_decomposition(aten.arange.start_step)
def arange(
    start: Number,
    end: Number,
    step: Number,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    if is_whole(start) and is_whole(end) and is_whole(step):
        count = whole_steps_between(int(start), int(end), int(step))
        return progression(start, step, count, chosen_dtype(dtype, layout, torch.int64))
    count = math.ceil(steps_between(float(start), float(end), float(step)))
    return progression(start, step, count, chosen_dtype(dtype, layout, torch.float32))


@register_decomposition(aten.arange.start)
def arange_by_one(
    start: Number,
    end: Number,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return arange(start, end, 1, dtype, layout, device, pin_memory)


@register_decomposition(aten.arange.default)
def arange_from_zero(
    end: Number,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return arange(0, end, 1, dtype, layout, device, pin_memory)


@register_decomposition(aten.range.step)
def closed_range(
    start: Number,
    end: Number,
    step: Number,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    count = math.floor(steps_between(float(start), float(end), float(step))) + 1
    return progression(start, step, count, chosen_dtype(dtype, layout, torch.float32))


@register_decomposition(aten.range.default)
def closed_range_by_one(
    start: Number,
    end: Number,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return closed_range(start, end, 1, dtype, layout, device, pin_memory)


def spacing_dtype(
    start: Tensor, end: Tensor, dtype: Optional[torch.dtype], layout: Optional[int]
) -> torch.dtype:
    is_complex = start.is_complex() or end.is_complex()
    chosen = chosen_dtype(dtype, layout, torch.complex64 if is_complex else torch.float32)
    if is_complex and not is_complex_dtype(chosen):
        raise RuntimeError(f"complex bounds need a complex dtype, but got {dtype_name(chosen)}")
    return chosen


def evenly_spaced(start: Tensor, end: Tensor, steps: int, dtype: torch.dtype) -> Tensor:
    """In double precision, between the bounds as `dtype` holds them."""
    if steps < 0:
        raise RuntimeError(f"the number of steps must not be negative, but got {steps}")
    if dtype == torch.bool and steps > 1:
        raise RuntimeError("cannot space out bool values")
    first = to_double(cast(require_rank(start, 0, "start"), dtype))
    last = to_double(cast(require_rank(end, 0, "end"), dtype))
    if steps == 1:
        return prims.contiguous(first.view([1]))

    # Each half counts from its own end, so that both ends are exact.
    step = (last - first) / (steps - 1)
    index = cast(prims.iota(steps), torch.float64)
    return torch.where(index < steps // 2, first + step * index, last - step * (steps - 1 - index))


@register_decomposition(aten.linspace.Tensor_Tensor)
def linspace(
    start: Tensor,
    end: Tensor,
    steps: int,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    chosen = spacing_dtype(start, end, dtype, layout)
    return cast(evenly_spaced(start, end, steps, chosen), chosen)


@register_decomposition(aten.logspace.Tensor_Tensor)
def logspace(
    start: Tensor,
    end: Tensor,
    steps: int,
    base: float,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    chosen = spacing_dtype(start, end, dtype, layout)
    exponents = evenly_spaced(start, end, steps, double_dtype(chosen) if steps == 1 else chosen)
    return cast(torch.pow(base, exponents), chosen)


@register_decomposition(aten._dim_arange.default)
def dim_arange(like: Tensor, dim: int) -> Tensor:
    return prims.iota(like.size(dim))
