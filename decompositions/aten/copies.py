"""Copies: to another dtype or memory format, and into an existing tensor."""

from typing import List, Optional

import torch
from taper import register_decomposition
from taper.dims import require_rank
from taper.factories import chosen_dtype
from taper.layout import copy_with_strides, format_strides, is_channels_last, span, strides_like
from taper.promotion import cast, checked_constant, constant
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten
prims = torch.ops.prims


@register_decomposition(aten.clone.default)
def clone(self: Tensor, memory_format: Optional[int]) -> Tensor:
    return converted(self, self.dtype, True, memory_format)


@register_decomposition(aten.contiguous.default)
def contiguous(self: Tensor, memory_format: int) -> Tensor:
    if self.is_contiguous(memory_format=memory_format):
        return self
    return copy_with_strides(self, format_strides(self.size(), memory_format))


def converted(x: Tensor, dtype: torch.dtype, copy: bool, memory_format: Optional[int]) -> Tensor:
    """`x` in this dtype and memory format. It is `x` itself if nothing calls for a copy."""
    keep = not copy and x.dtype == dtype
    if memory_format is not None:
        if memory_format != torch.preserve_format:
            strides = format_strides(x.size(), memory_format)
            if keep and is_channels_last(x) == (memory_format != torch.contiguous_format):
                return x
            return copy_with_strides(cast(x, dtype), strides)
    return x if keep else prims.convert(x, dtype)


@register_decomposition(aten.to.dtype)
def to_dtype(
    self: Tensor, dtype: torch.dtype, non_blocking: bool, copy: bool, memory_format: Optional[int]
) -> Tensor:
    return converted(self, dtype, copy, memory_format)


@register_decomposition(aten.to.device)
def to_device(
    self: Tensor,
    device: torch.device,
    dtype: torch.dtype,
    non_blocking: bool,
    copy: bool,
    memory_format: Optional[int],
) -> Tensor:
    return converted(self, dtype, copy, memory_format)


@register_decomposition(aten.to.other)
def to_other(
    self: Tensor, other: Tensor, non_blocking: bool, copy: bool, memory_format: Optional[int]
) -> Tensor:
    return self.to(other.device, other.dtype, non_blocking, copy, memory_format)


@register_decomposition(aten.to.dtype_layout)
def to_options(
    self: Tensor,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    non_blocking: bool,
    copy: bool,
    memory_format: Optional[int],
) -> Tensor:
    return converted(self, chosen_dtype(dtype, layout, self.dtype), copy, memory_format)


@register_decomposition(aten.to.prim_Device)
def to_optional_device(
    self: Tensor,
    device: Optional[torch.device],
    dtype: Optional[torch.dtype],
    non_blocking: bool,
    copy: bool,
) -> Tensor:
    return converted(self, chosen_dtype(dtype, None, self.dtype), copy, None)


@register_decomposition(aten.to.prim_dtype)
def to_optional_dtype(
    self: Tensor, dtype: Optional[torch.dtype], non_blocking: bool, copy: bool
) -> Tensor:
    return converted(self, self.dtype if dtype is None else dtype, copy, None)


@register_decomposition(aten.to.prim_other)
def to_same(self: Tensor, non_blocking: bool, copy: bool) -> Tensor:
    return converted(self, self.dtype, copy, None)


@register_decomposition(aten._to_copy.default)
def to_copy(
    self: Tensor,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    non_blocking: bool,
    memory_format: Optional[int],
) -> Tensor:
    return converted(self, chosen_dtype(dtype, layout, self.dtype), True, memory_format)


@register_decomposition(aten.type_as.default)
def type_as(self: Tensor, other: Tensor) -> Tensor:
    return self.to(other.device, other.dtype)


@register_decomposition(aten.lift_fresh.default)
def lift_fresh(self: Tensor) -> Tensor:
    return self


@register_decomposition(aten.as_tensor.default)
def as_tensor(data: Tensor, dtype: Optional[torch.dtype], device: Optional[torch.device]) -> Tensor:
    return cast(data, chosen_dtype(dtype, None, data.dtype))


@register_decomposition(aten.cpu.default)
def cpu(self: Tensor) -> Tensor:
    return self.to("cpu")


@register_decomposition(aten.cuda.default)
def cuda(self: Tensor) -> Tensor:
    return self.to("cuda")


@register_decomposition(aten.copy_.default)
def copy_(self: Tensor, src: Tensor, non_blocking: bool) -> Tensor:
    return prims.copy_(self, cast(src, self.dtype))


@register_decomposition(aten.copy.default)
def copy(self: Tensor, src: Tensor, non_blocking: bool) -> Tensor:
    return copy_with_strides(cast(src, self.dtype).expand_as(self), strides_like(self, None))


@register_decomposition(aten.fill_.Tensor)
def fill_(self: Tensor, value: Tensor) -> Tensor:
    # An expanded tensor can be filled, since its repeats all get the same value.
    sizes, strides = self.size(), self.stride()
    distinct = [min(sizes[d], 1) if strides[d] == 0 else sizes[d] for d in range(len(sizes))]
    target = self if distinct == sizes else prims.view(self, distinct, strides, 0)
    prims.copy_(target, cast(require_rank(value, 0, "value"), self.dtype))
    return self


@register_decomposition(aten.fill_.Scalar)
def fill_number_(self: Tensor, value: Number) -> Tensor:
    return fill_(self, checked_constant(value, self.dtype))


@register_decomposition(aten.copy_.int)
def fill_int_(self: Tensor, other: int) -> Tensor:
    return self.fill_(other)


@register_decomposition([aten.copy_.float, aten._no_grad_fill_.default])
def fill_float_(tensor: Tensor, val: float) -> Tensor:
    return tensor.fill_(val)


@register_decomposition([aten.zero_.default, aten._no_grad_zero_.default])
def zero_(self: Tensor) -> Tensor:
    return fill_(self, constant(0, self.dtype))


@register_decomposition(aten.fill.Tensor)
def fill(self: Tensor, value: Tensor) -> Tensor:
    return copy(self, require_rank(value, 0, "value"), False)


@register_decomposition(aten.fill.Scalar)
def fill_number(self: Tensor, value: Number) -> Tensor:
    return torch.full_like(self, value)


@register_decomposition(aten.zero.default)
def zero(self: Tensor) -> Tensor:
    return torch.zeros_like(self)


@register_decomposition(aten.select_scatter.default)
def select_scatter(self: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    result = self.clone()
    overwrite_(result.select(dim, index), src)
    return result


@register_decomposition(aten.slice_scatter.default)
def slice_scatter(
    self: Tensor, src: Tensor, dim: int, start: Optional[int], end: Optional[int], step: int
) -> Tensor:
    result = self.clone()
    overwrite_(aten.slice(result, dim, start, end, step), src)
    return result


@register_decomposition(aten.diagonal_scatter.default)
def diagonal_scatter(self: Tensor, src: Tensor, offset: int, dim1: int, dim2: int) -> Tensor:
    result = self.clone()
    overwrite_(result.diagonal(offset, dim1, dim2), src)
    return result


@register_decomposition(aten.as_strided_scatter.default)
def as_strided_scatter(
    self: Tensor, src: Tensor, size: List[int], stride: List[int], storage_offset: Optional[int]
) -> Tensor:
    # The strides address the storage, so it is the storage that is copied.
    start = self.storage_offset()
    memory = self.as_strided([start + span(self.size(), self.stride())], [1], 0).clone()
    result = prims.view(memory, self.size(), self.stride(), start)
    overwrite_(result.as_strided(size, stride, storage_offset), src)
    return result


def overwrite_(part: Tensor, src: Tensor) -> None:
    if part.size() != src.size():
        raise RuntimeError(f"src has shape {src.size()}, but the part to replace has {part.size()}")
    part.copy_(src)


def is_autocast(x: Tensor, cuda_enabled: bool, cpu_enabled: bool) -> bool:
    return cuda_enabled if x.is_cuda else cpu_enabled


@register_decomposition(aten._autocast_to_reduced_precision.default)
def autocast_to_reduced_precision(
    self: Tensor,
    cuda_enabled: bool,
    cpu_enabled: bool,
    cuda_dtype: torch.dtype,
    cpu_dtype: torch.dtype,
) -> Tensor:
    if self.dtype == torch.float32 and is_autocast(self, cuda_enabled, cpu_enabled):
        return self.to(cuda_dtype if self.is_cuda else cpu_dtype)
    return self


@register_decomposition(aten._autocast_to_full_precision.default)
def autocast_to_full_precision(self: Tensor, cuda_enabled: bool, cpu_enabled: bool) -> Tensor:
    is_narrow = self.dtype == torch.float16 or self.dtype == torch.bfloat16
    return self.float() if is_narrow and is_autocast(self, cuda_enabled, cpu_enabled) else self
