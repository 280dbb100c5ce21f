"""New tensors that hold one value throughout, or none."""

from typing import List, Optional

import torch
from taper import register_decomposition
from taper.factories import chosen_dtype, default_dtype, filled
from taper.layout import copy_with_strides, format_strides, repeated, span, strides_like
from taper.promotion import cast, checked_constant, wide_dtype
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten
prims = torch.ops.prims


@register_decomposition(aten.empty.memory_format)
def empty(
    size: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    memory_format: Optional[int],
) -> Tensor:
    result = prims.empty(size, chosen_dtype(dtype, layout, torch.float32))
    if memory_format is None:
        return result
    return prims.view(result, size, format_strides(size, memory_format), 0)


@register_decomposition(aten.empty_strided.default)
def empty_strided(
    size: List[int],
    stride: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    if len(size) != len(stride):
        raise RuntimeError(f"size {size} and stride {stride} have different lengths")
    count = max(span(size, stride), 0)
    memory = prims.empty([count], chosen_dtype(dtype, layout, torch.float32))
    return memory.as_strided(size, stride)


@register_decomposition(aten.empty_like.default)
def empty_like(
    self: Tensor,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    memory_format: Optional[int],
) -> Tensor:
    result = prims.empty(self.size(), chosen_dtype(dtype, layout, self.dtype))
    return prims.view(result, self.size(), strides_like(self, memory_format), 0)


@register_decomposition(aten.new_empty.default)
def new_empty(
    self: Tensor,
    size: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return prims.empty(size, chosen_dtype(dtype, layout, self.dtype))


@register_decomposition(aten.new_empty_strided.default)
def new_empty_strided(
    self: Tensor,
    size: List[int],
    stride: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return torch.empty_strided(size, stride, dtype=chosen_dtype(dtype, layout, self.dtype))


@register_decomposition(aten.full.default)
def full(
    size: List[int],
    fill_value: Number,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    chosen = chosen_dtype(dtype, layout, default_dtype(prims.number(fill_value)))
    return prims.contiguous(repeated(checked_constant(fill_value, chosen), size))


@register_decomposition(aten.zeros.default)
def zeros(
    size: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return filled(size, 0, chosen_dtype(dtype, layout, torch.float32))


@register_decomposition(aten.ones.default)
def ones(
    size: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return filled(size, 1, chosen_dtype(dtype, layout, torch.float32))


@register_decomposition(aten.scalar_tensor.default)
def scalar_tensor(
    s: Number,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    chosen = chosen_dtype(dtype, layout, torch.float32)
    return cast(checked_constant(s, wide_dtype(chosen)), chosen)


@register_decomposition(aten.full_like.default)
def full_like(
    self: Tensor,
    fill_value: Number,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    memory_format: Optional[int],
) -> Tensor:
    value = checked_constant(fill_value, chosen_dtype(dtype, layout, self.dtype))
    return copy_with_strides(repeated(value, self.size()), strides_like(self, memory_format))


@register_decomposition(aten.zeros_like.default)
def zeros_like(
    self: Tensor,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    memory_format: Optional[int],
) -> Tensor:
    return full_like(self, 0, dtype, layout, device, pin_memory, memory_format)


@register_decomposition(aten.ones_like.default)
def ones_like(
    self: Tensor,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    memory_format: Optional[int],
) -> Tensor:
    return full_like(self, 1, dtype, layout, device, pin_memory, memory_format)


@register_decomposition(aten.new_full.default)
def new_full(
    self: Tensor,
    size: List[int],
    fill_value: Number,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return torch.full(size, fill_value, dtype=chosen_dtype(dtype, layout, self.dtype))


@register_decomposition(aten.new_zeros.default)
def new_zeros(
    self: Tensor,
    size: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return filled(size, 0, chosen_dtype(dtype, layout, self.dtype))


@register_decomposition(aten.new_ones.default)
def new_ones(
    self: Tensor,
    size: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return filled(size, 1, chosen_dtype(dtype, layout, self.dtype))
