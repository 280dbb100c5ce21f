"""Operators that keep the elements in row-major order and change the shape around them."""

from typing import List, Optional

import torch
from taper import register_decomposition
from taper.dims import product, replaced, wrap_dim, wrap_dims
from taper.layout import contiguous_strides
from taper.promotion import dtype_name
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def inferred_size(x: Tensor, size: List[int]) -> List[int]:
    """`size`, checked against the elements of `x`, with any -1 worked out."""
    known = 1
    missing = -1
    for dim in range(len(size)):
        if size[dim] >= 0:
            known *= size[dim]
        elif size[dim] == -1 and missing < 0:
            missing = dim
        else:
            raise RuntimeError(f"shape {size} is invalid: one size may be -1, and none less")
    if missing < 0 and known == x.numel():
        return size
    if missing >= 0 and known > 0 and x.numel() % known == 0:
        return replaced(size, missing, x.numel() // known)
    raise RuntimeError(f"shape {size} is invalid for input of size {x.numel()}")


def view_strides(x: Tensor, size: List[int]) -> Optional[List[int]]:
    """The strides that show `x` in this size, if there are any."""
    if x.is_contiguous():
        return contiguous_strides(size)

    # Merge the dimensions into runs of evenly spaced elements.
    lengths: List[int] = []
    steps: List[int] = []
    for dim in range(x.dim()):
        if x.size(dim) > 1:
            length = x.size(dim)
            if len(steps) > 0 and steps[-1] == length * x.stride(dim):
                length *= lengths.pop()
                steps.pop()
            lengths.append(length)
            steps.append(x.stride(dim))

    # Each new dimension must then be cut from a single run.
    strides: List[int] = []
    left, step = lengths.pop(), steps.pop()
    for dim in range(len(size) - 1, -1, -1):
        if left == 1 and size[dim] > 1:
            left, step = lengths.pop(), steps.pop()
        if left % size[dim] != 0:
            return None
        strides.insert(0, step)
        left //= size[dim]
        step *= size[dim]
    return strides


@register_decomposition([aten.view.default, aten._unsafe_view.default])
def view(self: Tensor, size: List[int]) -> Tensor:
    sizes = inferred_size(self, size)
    strides = view_strides(self, sizes)
    if strides is None:
        raise RuntimeError(
            f"shape {self.size()} with strides {self.stride()} cannot be viewed as {size}; "
            "use reshape, which may copy"
        )
    return prims.view(self, sizes, strides, 0)


@register_decomposition(aten.view.dtype)
def view_dtype(self: Tensor, dtype: torch.dtype) -> Tensor:
    old, new = self.element_size(), prims.empty([0], dtype).element_size()
    if old == new:
        return prims.reinterpret(self, dtype)
    if self.dim() == 0 or self.stride(-1) != 1:
        raise RuntimeError(
            f"viewing {dtype_name(self.dtype)} as {dtype_name(dtype)} needs a last dimension "
            f"with stride 1, but got strides {self.stride()}"
        )
    if new < old:
        return prims.reinterpret(self, dtype).flatten(-2)
    ratio = new // old
    return prims.reinterpret(self.unflatten(-1, [self.size(-1) // ratio, ratio]), dtype)


@register_decomposition(aten.view_as.default)
def view_as(self: Tensor, other: Tensor) -> Tensor:
    return view(self, other.size())


@register_decomposition(aten.reshape.default)
def reshape(self: Tensor, shape: List[int]) -> Tensor:
    sizes = inferred_size(self, shape)
    strides = view_strides(self, sizes)
    if strides is None:
        return prims.view(prims.contiguous(self), sizes, contiguous_strides(sizes), 0)
    return prims.view(self, sizes, strides, 0)


@register_decomposition(aten.reshape_as.default)
def reshape_as(self: Tensor, other: Tensor) -> Tensor:
    return reshape(self, other.size())


@register_decomposition(aten.ravel.default)
def ravel(self: Tensor) -> Tensor:
    return prims.view(self.contiguous(), [self.numel()], [1], 0)


@register_decomposition(aten.flatten.using_ints)
def flatten(self: Tensor, start_dim: int, end_dim: int) -> Tensor:
    sizes = self.size()
    start, end = wrap_dim(start_dim, len(sizes)), wrap_dim(end_dim, len(sizes))
    if start > end:
        raise RuntimeError(f"start_dim {start_dim} comes after end_dim {end_dim}")
    if start == end and len(sizes) > 0:
        return self
    return reshape(self, sizes[:start] + [product(sizes[start : end + 1])] + sizes[end + 1 :])


@register_decomposition(aten.unflatten.int)
def unflatten(self: Tensor, dim: int, sizes: List[int]) -> Tensor:
    if self.dim() == 0 or len(sizes) == 0:
        raise RuntimeError(f"cannot unflatten shape {self.size()} into {sizes}")
    axis = wrap_dim(dim, self.dim())
    parts = inferred_size(prims.iota(self.size(axis)), sizes)
    return view(self, self.size()[:axis] + parts + self.size()[axis + 1 :])


@register_decomposition(aten.unsqueeze.default)
def unsqueeze(self: Tensor, dim: int) -> Tensor:
    sizes, strides = self.size(), self.stride()
    axis = wrap_dim(dim, len(sizes) + 1)
    strides.insert(axis, sizes[axis] * strides[axis] if axis < len(sizes) else 1)
    sizes.insert(axis, 1)
    return prims.view(self, sizes, strides, 0)


@register_decomposition(aten.squeeze.dims)
def squeeze_dims(self: Tensor, dim: List[int]) -> Tensor:
    dims = wrap_dims(dim, self.dim())
    sizes: List[int] = []
    strides: List[int] = []
    for axis in range(self.dim()):
        if self.size(axis) != 1 or axis not in dims:
            sizes.append(self.size(axis))
            strides.append(self.stride(axis))
    return prims.view(self, sizes, strides, 0)


@register_decomposition(aten.squeeze.dim)
def squeeze_dim(self: Tensor, dim: int) -> Tensor:
    return squeeze_dims(self, [dim])


@register_decomposition(aten.squeeze.default)
def squeeze(self: Tensor) -> Tensor:
    return squeeze_dims(self, list(range(self.dim())))


@register_decomposition(aten.atleast_1d.default)
def atleast_1d(self: Tensor) -> Tensor:
    return self if self.dim() >= 1 else self.unsqueeze(0)


@register_decomposition(aten.atleast_2d.default)
def atleast_2d(self: Tensor) -> Tensor:
    return self if self.dim() >= 2 else atleast_1d(self).unsqueeze(0)


@register_decomposition(aten.atleast_3d.default)
def atleast_3d(self: Tensor) -> Tensor:
    return self if self.dim() >= 3 else atleast_2d(self).unsqueeze(2)


@register_decomposition(aten.atleast_1d.Sequence)
def each_atleast_1d(tensors: List[Tensor]) -> List[Tensor]:
    return [atleast_1d(x) for x in tensors]


@register_decomposition(aten.atleast_2d.Sequence)
def each_atleast_2d(tensors: List[Tensor]) -> List[Tensor]:
    return [atleast_2d(x) for x in tensors]


@register_decomposition(aten.atleast_3d.Sequence)
def each_atleast_3d(tensors: List[Tensor]) -> List[Tensor]:
    return [atleast_3d(x) for x in tensors]
