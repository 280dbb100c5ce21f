"""Subscripts that hold tensors: `x[i, :, mask]`, read and assigned."""

from typing import List, Optional, Tuple

import torch
from taper import register_decomposition
from taper.dims import other_dims
from taper.indexing import as_index, indexed_size, put_at_, take_at, true_coordinates, wrap_index
from taper.layout import is_expanded, repeated, span
from taper.promotion import cast, require_dtype
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def is_mask(index: Tensor) -> bool:
    return index.dtype == torch.bool or index.dtype == torch.uint8


def resolved(x: Tensor, indices: List[Optional[Tensor]]) -> Tuple[Tensor, int, List[Tensor]]:
    """A view of `x` whose indexed dimensions are adjacent, the first of them, and their indices."""
    dims: List[int] = []
    positions: List[Tensor] = []
    dim = 0
    for index in indices:
        if index is not None:
            if is_mask(index) and index.dim() == 0:
                x = x.unsqueeze(dim)
            for position in positions_at(x, dim, index):
                dims.append(dim)
                positions.append(position)
                dim += 1
        else:
            dim += 1
    if dim > x.dim():
        raise IndexError(f"too many indices for a tensor of shape {x.size()}")

    # As in NumPy, indices with a slice between them move to the front.
    if len(dims) > 0 and dims[-1] - dims[0] >= len(dims):
        return x.permute(dims + other_dims(dims, x.dim())), 0, positions
    return x, dims[0] if len(dims) > 0 else 0, positions


def positions_at(x: Tensor, dim: int, index: Tensor) -> List[Tensor]:
    """What one index stands for from `dim` on. A mask covers as many dimensions as it has."""
    if dim >= x.dim():
        raise IndexError(f"too many indices for a tensor of shape {x.size()}")
    if not is_mask(index):
        return [wrap_index(as_index(index), x.size(dim))]
    mask = cast(aten.atleast_1d(index), torch.bool)
    check_mask(x, dim, mask)
    return true_coordinates(mask)


def check_mask(x: Tensor, dim: int, mask: Tensor) -> None:
    if mask.size() != x.size()[dim : dim + mask.dim()]:
        raise IndexError(
            f"a mask of shape {mask.size()} does not match shape {x.size()} at dimension {dim}"
        )


def lone_mask(x: Tensor, indices: List[Optional[Tensor]]) -> Optional[Tensor]:
    """The only index, if it is a mask, as a bool tensor that broadcasts with `x`."""
    last = indices[-1] if len(indices) > 0 else None
    if last is None:
        return None
    dim = len(indices) - 1
    if not is_mask(last) or any([index is not None for index in indices[:dim]]):
        return None
    check_mask(x, dim, last)
    return cast(last, torch.bool).view(last.size() + [1] * (x.dim() - dim - last.dim()))


@register_decomposition([aten.index.Tensor, aten._unsafe_index.Tensor])
def index(self: Tensor, indices: List[Optional[Tensor]]) -> Tensor:
    x, first, positions = resolved(self, indices)
    return take_at(x, first, positions) if len(positions) > 0 else self.clone()


@register_decomposition(aten.index_put_.default)
def index_put_(
    self: Tensor, indices: List[Optional[Tensor]], values: Tensor, accumulate: bool
) -> Tensor:
    source = values
    if source.dim() == 0:
        source = cast(source, self.dtype)
    require_dtype(source, self.dtype, "the values")

    # Elements that share memory are written where they lie, in order.
    if is_expanded(self):
        length = span(self.size(), self.stride())
        places = index(prims.view(prims.iota(length), self.size(), self.stride(), 0), indices)
        combine = "sum" if accumulate else "set"
        put_at_(prims.view(self, [length], [1], 0), 0, [places], source, combine)
        return self

    # Filling under a mask needs no positions, and so no count on the host.
    if source.numel() == 1 and not accumulate:
        mask = lone_mask(self, indices)
        if mask is not None:
            return prims.copy_(self, prims.where(mask, repeated(source, []), self))

    x, first, positions = resolved(self, indices)
    if len(positions) == 0:
        return self.add_(source) if accumulate else self.copy_(source)
    rank = len(indexed_size(x, first, positions))
    while source.dim() > rank and source.size(0) == 1:
        source = source[0]
    put_at_(x, first, positions, source, "sum" if accumulate else "set")
    return self


@register_decomposition(aten._index_put_impl_.default)
def index_put_impl_(
    self: Tensor, indices: List[Optional[Tensor]], values: Tensor, accumulate: bool, unsafe: bool
) -> Tensor:
    return index_put_(self, indices, values, accumulate)


@register_decomposition([aten.index_put.default, aten._unsafe_index_put.default])
def index_put(
    self: Tensor, indices: List[Optional[Tensor]], values: Tensor, accumulate: bool
) -> Tensor:
    return index_put_(self.clone(), indices, values, accumulate)
