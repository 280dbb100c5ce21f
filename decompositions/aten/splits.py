"""Operators that cut a tensor into a list of views along one dimension."""

from typing import List

import torch
from taper import register_decomposition
from taper.dims import any_below, replaced, require_min_rank, wrap_dim
from taper.layout import described
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def split_dim(x: Tensor, dim: int) -> int:
    if x.dim() == 0:
        raise RuntimeError("a 0-d tensor cannot be split")
    return wrap_dim(dim, x.dim())


@register_decomposition([aten.split_with_sizes.default, aten.unsafe_split_with_sizes.default])
@register_decomposition([aten.split.sizes, aten.split.default])
def split_with_sizes(self: Tensor, split_sizes: List[int], dim: int) -> List[Tensor]:
    axis = split_dim(self, dim)
    if sum(split_sizes) != self.size(axis) or any_below(split_sizes, 0):
        raise RuntimeError(
            f"sizes {split_sizes} do not divide up dimension {axis} of shape {self.size()}"
        )
    sizes, strides = self.size(), self.stride()
    pieces: List[Tensor] = []
    start = 0
    for length in split_sizes:
        pieces.append(
            prims.view(self, replaced(sizes, axis, length), strides, start * strides[axis])
        )
        start += length
    return pieces


@register_decomposition([aten.split.Tensor, aten.unsafe_split.Tensor])
def split(self: Tensor, split_size: int, dim: int) -> List[Tensor]:
    size = self.size(split_dim(self, dim))
    if split_size < 0 or (split_size == 0 and size > 0):
        raise RuntimeError(f"cannot split a dimension of size {size} into pieces of {split_size}")
    whole = (size - 1) // split_size if size > 0 else 0
    return split_with_sizes(self, [split_size] * whole + [size - whole * split_size], dim)


@register_decomposition([aten.chunk.default, aten.unsafe_chunk.default])
def chunk(self: Tensor, chunks: int, dim: int) -> List[Tensor]:
    if chunks <= 0:
        raise RuntimeError(f"the number of chunks must be positive, but got {chunks}")
    size = self.size(split_dim(self, dim))
    if size == 0:
        return split_with_sizes(self, [0] * chunks, dim)
    return split(self, (size - 1) // chunks + 1, dim)


@register_decomposition(aten.unbind.int)
def unbind(self: Tensor, dim: int) -> List[Tensor]:
    axis = split_dim(self, dim)
    sizes, strides = self.size(), self.stride()
    count, stride = sizes.pop(axis), strides.pop(axis)
    return [prims.view(self, sizes, strides, index * stride) for index in range(count)]


@register_decomposition(aten.tensor_split.sections)
def split_into_sections(self: Tensor, sections: int, dim: int) -> List[Tensor]:
    if sections <= 0:
        raise RuntimeError(f"the number of sections must be positive, but got {sections}")
    size = self.size(split_dim(self, dim))
    length, longer = size // sections, size % sections
    return split_with_sizes(self, [length + 1] * longer + [length] * (sections - longer), dim)


@register_decomposition(aten.tensor_split.indices)
def split_at(self: Tensor, indices: List[int], dim: int) -> List[Tensor]:
    bounds = [0] + indices + [self.size(split_dim(self, dim))]
    return [aten.slice(self, dim, bounds[i], bounds[i + 1]) for i in range(len(indices) + 1)]


@register_decomposition(aten.tensor_split.tensor_indices_or_sections)
def split_by_tensor(self: Tensor, tensor_indices_or_sections: Tensor, dim: int) -> List[Tensor]:
    cuts = tensor_indices_or_sections
    if cuts.dtype != torch.int64 or cuts.dim() > 1:
        raise RuntimeError(f"expected a 0-d or 1-d int64 tensor, but got {described(cuts)}")
    if cuts.dim() == 0:
        return split_into_sections(self, int(cuts), dim)
    indices: List[int] = cuts.tolist()
    return split_at(self, indices, dim)


def split_evenly(x: Tensor, sections: int, dim: int) -> List[Tensor]:
    if sections <= 0 or x.size(dim) % sections != 0:
        raise RuntimeError(
            f"dimension {dim} of shape {x.size()} does not divide into {sections} equal sections"
        )
    return split_into_sections(x, sections, dim)


@register_decomposition(aten.hsplit.int)
def hsplit(self: Tensor, sections: int) -> List[Tensor]:
    return split_evenly(require_min_rank(self, 1), sections, 0 if self.dim() == 1 else 1)


@register_decomposition(aten.hsplit.array)
def hsplit_at(self: Tensor, indices: List[int]) -> List[Tensor]:
    return split_at(require_min_rank(self, 1), indices, 0 if self.dim() == 1 else 1)


@register_decomposition(aten.vsplit.int)
def vsplit(self: Tensor, sections: int) -> List[Tensor]:
    return split_evenly(require_min_rank(self, 2), sections, 0)


@register_decomposition(aten.vsplit.array)
def vsplit_at(self: Tensor, indices: List[int]) -> List[Tensor]:
    return split_at(require_min_rank(self, 2), indices, 0)


@register_decomposition(aten.dsplit.int)
def dsplit(self: Tensor, sections: int) -> List[Tensor]:
    return split_evenly(require_min_rank(self, 3), sections, 2)


@register_decomposition(aten.dsplit.array)
def dsplit_at(self: Tensor, indices: List[int]) -> List[Tensor]:
    return split_at(require_min_rank(self, 3), indices, 2)
