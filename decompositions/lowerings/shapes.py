"""Views, copies and factories, in Core ATen."""

from typing import List, Optional

import torch
from taper import register_lowering
from taper.dims import product
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten


@register_lowering(aten.t.default)
def t(self: Tensor) -> Tensor:
    return self.permute([1, 0]) if self.dim() == 2 else aten.alias(self)


@register_lowering(aten.transpose.int)
def transpose(self: Tensor, dim0: int, dim1: int) -> Tensor:
    order = list(range(max(self.dim(), 1)))
    order[dim0], order[dim1] = order[dim1], order[dim0]
    return self.permute(order[: self.dim()])


@register_lowering(aten.mT.default)
def matrix_transpose(self: Tensor) -> Tensor:
    return self.transpose(-2, -1)


@register_lowering(aten.numpy_T.default)
def reversed_dims(self: Tensor) -> Tensor:
    return self.permute(list(range(self.dim() - 1, -1, -1)))


@register_lowering(aten.contiguous.default)
def contiguous(self: Tensor, memory_format: int) -> Tensor:
    return (
        self
        if self.is_contiguous(memory_format=memory_format)
        else self.clone(memory_format=memory_format)
    )


@register_lowering(aten.reshape.default)
def reshape(self: Tensor, shape: List[int]) -> Tensor:
    """One that is not contiguous is copied, even where a view could do."""
    return self.contiguous().view(shape)


@register_lowering(aten._unsafe_view.default)
def unsafe_view(self: Tensor, size: List[int]) -> Tensor:
    return self.view(size)


@register_lowering(aten.view_as.default)
def view_as(self: Tensor, other: Tensor) -> Tensor:
    return self.view(other.size())


@register_lowering(aten.reshape_as.default)
def reshape_as(self: Tensor, other: Tensor) -> Tensor:
    return self.reshape(other.size())


@register_lowering(aten.expand_as.default)
def expand_as(self: Tensor, other: Tensor) -> Tensor:
    return self.expand(other.size())


@register_lowering(aten.flatten.using_ints)
def flatten(self: Tensor, start_dim: int, end_dim: int) -> Tensor:
    size = self.size() if self.dim() > 0 else [1]
    first, end = start_dim % len(size), end_dim % len(size) + 1
    return self.reshape(size[:first] + [product(size[first:end])] + size[end:])


@register_lowering(aten.unflatten.int)
def unflatten(self: Tensor, dim: int, sizes: List[int]) -> Tensor:
    return self.view(self.size()[: dim % self.dim()] + sizes + self.size()[dim % self.dim() + 1 :])


@register_lowering(aten.squeeze.default)
def squeeze(self: Tensor) -> Tensor:
    return self.squeeze(list(range(self.dim())))


@register_lowering(aten.narrow.default)
def narrow(self: Tensor, dim: int, start: int, length: int) -> Tensor:
    first = start + self.size(dim) if start < 0 else start
    return aten.slice(self, dim, first, first + length)


@register_lowering(aten.split.Tensor)
def split(self: Tensor, split_size: int, dim: int) -> List[Tensor]:
    starts = list(range(0, max(self.size(dim), 1), max(split_size, 1)))
    return self.split_with_sizes([min(split_size, self.size(dim) - start) for start in starts], dim)


@register_lowering(aten.chunk.default)
def chunk(self: Tensor, chunks: int, dim: int) -> List[Tensor]:
    if self.size(dim) == 0:
        return self.split_with_sizes([0] * chunks, dim)
    return aten.split.Tensor(self, (self.size(dim) + chunks - 1) // chunks, dim)


@register_lowering(aten.unbind.int)
def unbind(self: Tensor, dim: int) -> List[Tensor]:
    return [self.select(dim, index) for index in range(self.size(dim))]


@register_lowering(aten.stack.default)
def stack(tensors: List[Tensor], dim: int) -> Tensor:
    return torch.cat([x.unsqueeze(dim) for x in tensors], dim)


@register_lowering(aten.detach.default)
def detach(self: Tensor) -> Tensor:
    return aten.alias(self)


@register_lowering(aten.to.dtype)
def to(
    self: Tensor, dtype: torch.dtype, non_blocking: bool, copy: bool, memory_format: Optional[int]
) -> Tensor:
    if dtype == self.dtype and not copy and memory_format is None:
        return self
    return aten._to_copy(self, dtype=dtype, memory_format=memory_format)


@register_lowering(aten.type_as.default)
def type_as(self: Tensor, other: Tensor) -> Tensor:
    return self.to(other.dtype)


@register_lowering(aten.zeros.default)
def zeros(
    size: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return torch.full(size, 0.0, dtype=dtype, device=device)


@register_lowering(aten.ones.default)
def ones(
    size: List[int],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return torch.full(size, 1.0, dtype=dtype, device=device)


@register_lowering(aten.zeros_like.default)
def zeros_like(
    self: Tensor,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    memory_format: Optional[int],
) -> Tensor:
    return torch.full_like(self, 0, dtype=dtype, device=device, memory_format=memory_format)


@register_lowering(aten.ones_like.default)
def ones_like(
    self: Tensor,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
    memory_format: Optional[int],
) -> Tensor:
    return torch.full_like(self, 1, dtype=dtype, device=device, memory_format=memory_format)


@register_lowering(aten.arange.default)
def arange(
    end: Number,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return aten.arange.start_step(0, end, 1, dtype=dtype, device=device)


@register_lowering(aten.arange.start)
def arange_from(
    start: Number,
    end: Number,
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    return aten.arange.start_step(start, end, 1, dtype=dtype, device=device)


@register_lowering(aten.index_add.default)
def index_add(self: Tensor, dim: int, index: Tensor, source: Tensor, alpha: Number) -> Tensor:
    size = [-1 if axis == dim % self.dim() else 1 for axis in range(self.dim())]
    return self.scatter_add(
        dim,
        index.to(torch.int64).view(size).expand(source.size()),
        source if alpha == 1 else source * alpha,
    )
