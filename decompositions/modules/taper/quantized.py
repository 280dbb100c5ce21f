"""Quantised tensors, whose elements are `(integer - zero point) * scale`.

The scale and the zero point are float64. For a channel each, they have size 1 on all later axes.
"""

from typing import List, Tuple

import torch
from taper.composite import parts_as, wrap
from taper.factories import largest_integer, smallest_integer
from taper.promotion import cast, constant
from torch import Tensor

prims = torch.ops.prims


def integer_dtype(dtype: torch.dtype) -> torch.dtype:
    if dtype not in [torch.quint8, torch.qint8, torch.qint32]:
        raise RuntimeError(f"expected quint8, qint8 or qint32, but got the dtype {dtype}")
    return (
        torch.uint8
        if dtype == torch.quint8
        else torch.int8
        if dtype == torch.qint8
        else torch.int32
    )


def quantized_parts(x: Tensor) -> List[Tensor]:
    return parts_as(x, ["quantised"], "a quantised")


def unpack(x: Tensor) -> Tuple[Tensor, Tensor, Tensor]:
    parts = quantized_parts(x)
    return parts[0], parts[1], parts[2] if len(parts) > 2 else torch.zeros_like(parts[1])


def per_tensor(x: Tensor) -> Tensor:
    if quantized_parts(x)[1].dim() > 0:
        raise RuntimeError(
            "expected one scale for the whole tensor, but it has one for each channel"
        )
    return x


def with_integers(x: Tensor, integers: Tensor) -> Tensor:
    parts = quantized_parts(x)
    if integers.dtype != parts[0].dtype:
        raise RuntimeError("a quantised tensor cannot change its dtype: call dequantize() first")
    return wrap("quantised", integers.shape, [integers] + parts[1:])


def as_floats(x: Tensor) -> Tensor:
    integers, scale, zero_point = unpack(x)
    return (integers.float() - zero_point.float()) * scale.float()


def steps_of(x: Tensor, scale: Tensor, zero_point: Tensor) -> Tensor:
    """The nearest integers, before they are clamped. PyTorch multiplies by the reciprocal."""
    return (x * scale.float().reciprocal()).round() + zero_point.float()


def quantize(x: Tensor, scale: Tensor, zero_point: Tensor, dtype: torch.dtype) -> Tensor:
    stored = integer_dtype(dtype)
    steps = steps_of(x, scale, zero_point)
    steps = steps.double() if stored == torch.int32 else steps
    integers = steps.clamp(smallest_integer(stored), largest_integer(stored)).int()
    return wrap("quantised", x.shape, [cast(integers, stored), scale, zero_point])


def with_scale(x: Tensor, scale: float, zero_point: int, dtype: torch.dtype) -> Tensor:
    stored = integer_dtype(dtype)
    if zero_point < smallest_integer(stored) or zero_point > largest_integer(stored):
        raise RuntimeError(f"the zero point {zero_point} lies outside the range of the dtype")
    return quantize(x, constant(scale, torch.float64), constant(zero_point, torch.float64), dtype)


def like(model: Tensor, x: Tensor) -> Tensor:
    _, scale, zero_point = unpack(model)
    return quantize(x, scale, zero_point, model.dtype)


def from_zero_to_one(model: Tensor, x: Tensor) -> Tensor:
    return with_scale(x, 1 / 256, -128 if model.dtype == torch.qint8 else 0, model.dtype)


def within_one(model: Tensor, x: Tensor) -> Tensor:
    return with_scale(x, 1 / 128, 0 if model.dtype == torch.qint8 else 128, model.dtype)


def covering(low: Tensor, high: Tensor, least: int, most: int) -> Tuple[Tensor, Tensor]:
    """The scale and the zero point with which the integers span the range, and 0 is exact."""
    low, high = low.double().clamp_max(0), high.double().clamp_min(0)
    scale = (high - low) / (most - least)
    scale = torch.where(scale.float().reciprocal().isinf(), 0.1, scale).clamp_min(6.1e-5)
    return scale, (least - low / scale).round().clamp(least, most)


def as_unsigned(integers: Tensor) -> Tuple[Tensor, int]:
    """As uint8, and what was added to make them so."""
    return (integers, 0) if integers.dtype == torch.uint8 else (integers.byte() + 128, 128)


def in_words(x: Tensor) -> Tensor:
    """Each four bytes along the last axis as an int32. Zeros fill the last one."""
    whole = torch.constant_pad_nd(x, [0, -x.size(-1) % 4]) if x.size(-1) % 4 > 0 else x.contiguous()
    whole = whole.clone() if whole.storage_offset() % 4 > 0 else whole
    return prims.reinterpret(whole.unflatten(-1, [-1, 4]), torch.int32)


def totals_of(weight: Tensor) -> Tensor:
    """What each output gains when all inputs grow by one."""
    return weight.flatten(1).sum(1, dtype=torch.int32)
