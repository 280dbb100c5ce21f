"""Views that pick, reorder or repeat elements: each one only computes sizes and strides."""

from typing import List, Optional

import torch
from taper import register_decomposition
from taper.dims import any_below, other_dims, replaced, size_at, wrap_dim, wrap_dims
from taper.layout import broadcast_size, described
from taper.promotion import complex_dtype, dtype_name, is_integral, real_dtype
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


@register_decomposition([aten.alias.default, aten.detach.default, aten.data.default])
def alias(self: Tensor) -> Tensor:
    return prims.view(self, self.size(), self.stride(), 0)


@register_decomposition(aten.as_strided.default)
def as_strided(
    self: Tensor, size: List[int], stride: List[int], storage_offset: Optional[int]
) -> Tensor:
    if len(size) != len(stride):
        raise RuntimeError(f"size {size} and stride {stride} have different lengths")
    if any_below(stride, 0):
        raise RuntimeError(f"strides must not be negative, but got {stride}")
    if storage_offset is None:
        return prims.view(self, size, stride, 0)
    if storage_offset < 0:
        raise RuntimeError(f"the storage offset must not be negative, but got {storage_offset}")
    return prims.view(self, size, stride, storage_offset - self.storage_offset())


@register_decomposition(aten.select.int)
def select(self: Tensor, dim: int, index: int) -> Tensor:
    sizes, strides = self.size(), self.stride()
    if len(sizes) == 0:
        raise IndexError("a 0-d tensor cannot be indexed")
    axis = wrap_dim(dim, len(sizes))
    size, stride = sizes.pop(axis), strides.pop(axis)
    position = index + size if index < 0 else index
    if position < 0 or position >= size:
        raise IndexError(f"index {index} is out of bounds for dimension {axis} with size {size}")
    return prims.view(self, sizes, strides, position * stride)


def slice_bound(bound: int, size: int) -> int:
    """One end of a slice, as a position from 0 to `size`."""
    return max(bound + size, 0) if bound < 0 else min(bound, size)


@register_decomposition(aten.slice.Tensor)
def slice(self: Tensor, dim: int, start: Optional[int], end: Optional[int], step: int) -> Tensor:
    sizes, strides = self.size(), self.stride()
    if len(sizes) == 0:
        raise IndexError("a 0-d tensor cannot be sliced")
    if step <= 0:
        raise RuntimeError(f"the step must be positive, but got {step}")
    axis = wrap_dim(dim, len(sizes))
    first = 0 if start is None else slice_bound(start, sizes[axis])
    last = sizes[axis] if end is None else slice_bound(end, sizes[axis])
    offset = first * strides[axis]
    sizes[axis] = (last - first - 1) // step + 1 if last > first else 0
    if sizes[axis] > 1:
        strides[axis] *= step
    return prims.view(self, sizes, strides, offset)


@register_decomposition(aten.narrow.default)
def narrow(self: Tensor, dim: int, start: int, length: int) -> Tensor:
    sizes, strides = self.size(), self.stride()
    if len(sizes) == 0:
        raise RuntimeError("a 0-d tensor cannot be narrowed")
    axis = wrap_dim(dim, len(sizes))
    size = sizes[axis]
    first = start + size if start < 0 else start
    if first < 0 or length < 0 or first > size - length:
        raise IndexError(
            f"start {start} and length {length} do not fit dimension {axis} with size {size}"
        )
    sizes[axis] = length
    return prims.view(self, sizes, strides, first * strides[axis])


@register_decomposition(aten.narrow.Tensor)
def narrow_from_tensor(self: Tensor, dim: int, start: Tensor, length: int) -> Tensor:
    if start.dim() != 0 or start.dtype == torch.bool or not is_integral(start):
        raise RuntimeError(f"start must be a 0-d integer tensor, but got {described(start)}")
    return self.narrow(dim, int(start), length)


@register_decomposition(aten.narrow_copy.default)
def narrow_copy(self: Tensor, dim: int, start: int, length: int) -> Tensor:
    return prims.contiguous(self.narrow(dim, start, length))


@register_decomposition(aten.permute.default)
def permute(self: Tensor, dims: List[int]) -> Tensor:
    if len(dims) != self.dim():
        raise RuntimeError(f"{dims} does not order the dimensions of shape {self.size()}")
    order = wrap_dims(dims, self.dim())
    return prims.view(self, [self.size(d) for d in order], [self.stride(d) for d in order], 0)


@register_decomposition(aten.transpose.int)
def transpose(self: Tensor, dim0: int, dim1: int) -> Tensor:
    sizes, strides = self.size(), self.stride()
    a, b = wrap_dim(dim0, len(sizes)), wrap_dim(dim1, len(sizes))
    if a != b:
        sizes[a], sizes[b] = self.size(b), self.size(a)
        strides[a], strides[b] = self.stride(b), self.stride(a)
    return prims.view(self, sizes, strides, 0)


@register_decomposition(aten.numpy_T.default)
def reverse_dims(self: Tensor) -> Tensor:
    return prims.view(self, self.size()[::-1], self.stride()[::-1], 0)


@register_decomposition(aten.t.default)
def t(self: Tensor) -> Tensor:
    if self.dim() > 2:
        raise RuntimeError(f"expected at most 2 dimensions, but got shape {self.size()}")
    return reverse_dims(self)


@register_decomposition(aten.mT.default)
def transpose_matrices(self: Tensor) -> Tensor:
    if self.dim() == 1:
        raise RuntimeError(f"expected a matrix or a batch of them, but got shape {self.size()}")
    return alias(self) if self.dim() == 0 else self.transpose(-2, -1)


@register_decomposition(aten.mH.default)
def adjoint(self: Tensor) -> Tensor:
    return transpose_matrices(self).conj()


@register_decomposition(aten.matrix_H.default)
def matrix_adjoint(self: Tensor) -> Tensor:
    if self.dim() > 2:
        raise RuntimeError(f"expected a matrix, but got shape {self.size()}; use mH for a batch")
    return adjoint(self)


@register_decomposition(aten.movedim.intlist)
def move_dims(self: Tensor, source: List[int], destination: List[int]) -> Tensor:
    if len(source) != len(destination):
        raise RuntimeError(f"source {source} and destination {destination} differ in length")
    rank = self.dim()
    moved, places = wrap_dims(source, rank), wrap_dims(destination, rank)
    staying = other_dims(moved, rank)
    return self.permute(
        [moved[places.index(dim)] if dim in places else staying.pop(0) for dim in range(rank)]
    )


@register_decomposition(aten.movedim.int)
def move_dim(self: Tensor, source: int, destination: int) -> Tensor:
    return move_dims(self, [source], [destination])


@register_decomposition(aten.broadcast_to.default)
def broadcast_to(self: Tensor, size: List[int]) -> Tensor:
    added = len(size) - self.dim()
    if added < 0:
        raise RuntimeError(f"shape {self.size()} cannot expand to {size}, which is shorter")
    sizes, strides = size[:added] + self.size(), [0] * added + self.stride()
    for dim in range(added, len(size)):
        if size[dim] != sizes[dim] and size[dim] != -1:
            if sizes[dim] != 1:
                raise RuntimeError(
                    f"shape {self.size()} cannot expand to {size} at dimension {dim}"
                )
            sizes[dim] = size[dim]
            strides[dim] = 0
    return prims.view(self, sizes, strides, 0)


@register_decomposition(aten.expand.default)
def expand(self: Tensor, size: List[int], implicit: bool) -> Tensor:
    return broadcast_to(self, size)


@register_decomposition(aten.expand_as.default)
def expand_as(self: Tensor, other: Tensor) -> Tensor:
    return broadcast_to(self, other.size())


@register_decomposition(aten.broadcast_tensors.default)
def broadcast_tensors(tensors: List[Tensor]) -> List[Tensor]:
    size = broadcast_size(tensors)
    return [x if x.size() == size else broadcast_to(x, size) for x in tensors]


@register_decomposition(aten.diagonal.default)
def diagonal(self: Tensor, offset: int, dim1: int, dim2: int) -> Tensor:
    dims = wrap_dims([dim1, dim2], self.dim())
    rows, columns = self.size(dims[0]), self.size(dims[1])
    down, across = self.stride(dims[0]), self.stride(dims[1])
    length = min(rows, columns - offset) if offset >= 0 else min(rows + offset, columns)
    start = offset * across if offset >= 0 else -offset * down
    batch = other_dims(dims, self.dim())
    sizes = [self.size(dim) for dim in batch] + [max(length, 0)]
    strides = [self.stride(dim) for dim in batch] + [down + across]
    return prims.view(self, sizes, strides, start if length > 0 else 0)


@register_decomposition(aten.unfold.default)
def unfold(self: Tensor, dimension: int, size: int, step: int) -> Tensor:
    dim = wrap_dim(dimension, self.dim())
    length = size_at(self, dim)
    if size < 0 or size > length:
        raise RuntimeError(f"a window of size {size} does not fit dimension {dim} of size {length}")
    if step <= 0:
        raise RuntimeError(f"the step must be positive, but got {step}")
    if self.dim() == 0:
        return prims.view(self, [size], [1], 0)
    sizes = replaced(self.size(), dim, (length - size) // step + 1)
    strides = replaced(self.stride(), dim, self.stride(dim) * min(step, max(length, 1)))
    return prims.view(self, sizes + [size], strides + [self.stride(dim)], 0)


@register_decomposition(aten.view_as_real.default)
def view_as_real(self: Tensor) -> Tensor:
    if not self.is_complex():
        raise RuntimeError(f"expected a complex tensor, but got {dtype_name(self.dtype)}")
    return prims.reinterpret(self, real_dtype(self.dtype))


@register_decomposition(aten.view_as_complex.default)
def view_as_complex(self: Tensor) -> Tensor:
    if self.dtype != torch.float32 and self.dtype != torch.float64:
        raise RuntimeError(f"expected float32 or float64, but got {dtype_name(self.dtype)}")
    if self.dim() == 0 or self.size(-1) != 2:
        raise RuntimeError(f"the last dimension must have size 2, but got shape {self.size()}")
    return prims.reinterpret(self, complex_dtype(self.dtype))


def complex_part(z: Tensor, part: int) -> Tensor:
    parts = view_as_real(z)
    return prims.view(parts, z.size(), parts.stride()[:-1], part)


@register_decomposition(aten.real.default)
def real(self: Tensor) -> Tensor:
    return complex_part(self, 0) if self.is_complex() else self


@register_decomposition(aten.imag.default)
def imag(self: Tensor) -> Tensor:
    return complex_part(self, 1)
