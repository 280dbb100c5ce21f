"""Operators that join a list of tensors into one."""

from typing import List

import torch
from taper import register_decomposition
from taper.dims import along, inserted, removed, replaced, require_rank, wrap_dim
from taper.layout import in_format_of, is_channels_last
from taper.promotion import cast, require_dtype
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def joined_dtype(tensors: List[Tensor]) -> torch.dtype:
    if len(tensors) == 0:
        raise RuntimeError("expected a non-empty list of tensors")
    dtype = tensors[0].dtype
    for x in tensors:
        dtype = torch.promote_types(dtype, x.dtype)
    return dtype


@register_decomposition(prims.concatenate.default)
def concatenate_one_by_one(tensors: List[Tensor], dim: int) -> Tensor:
    """For a list that no plan can take whole, since it is long or its length keeps changing."""
    length = sum([x.size(dim) for x in tensors])
    result = prims.empty(replaced(tensors[0].size(), dim, length), tensors[0].dtype)
    start = 0
    for x in tensors:
        prims.copy_(prims.view(result, x.size(), result.stride(), start * result.stride(dim)), x)
        start += x.size(dim)
    return result


@register_decomposition(aten.cat.default)
def cat(tensors: List[Tensor], dim: int) -> Tensor:
    dtype = joined_dtype(tensors)
    parts: List[Tensor] = []
    channels_last = True
    for x in tensors:
        if x.dim() == 0:
            raise RuntimeError("a 0-d tensor cannot be concatenated")
        # An empty vector joins with any shape.
        if x.dim() > 1 or x.numel() > 0:
            parts.append(cast(x, dtype))
        channels_last = channels_last and is_channels_last(x)
    if len(parts) == 0:
        return prims.empty([0], dtype)

    axis = wrap_dim(dim, parts[0].dim())
    for x in parts:
        if x.dim() != parts[0].dim() or removed(x.size(), axis) != removed(parts[0].size(), axis):
            raise RuntimeError(
                f"shapes must match except in dimension {axis}, "
                f"but got {parts[0].size()} and {x.size()}"
            )
    if len(parts) == 1 or (len(parts) == 2 and parts[0].size(axis) == 0):
        result = prims.contiguous(parts[-1])  # As when a cache starts out empty.
    else:
        result = prims.concatenate(parts, axis)
    return in_format_of(result, parts[0]) if channels_last else result


@register_decomposition(aten.stack.default)
def stack(tensors: List[Tensor], dim: int) -> Tensor:
    dtype = joined_dtype(tensors)
    shape = tensors[0].size()
    axis = wrap_dim(dim, len(shape) + 1)
    sizes = inserted(shape, axis, 1)
    parts: List[Tensor] = []
    for x in tensors:
        if x.size() != shape:
            raise RuntimeError(f"shapes must match, but got {shape} and {x.size()}")
        part = cast(x, dtype)
        parts.append(prims.view(part, sizes, inserted(part.stride(), axis, 0), 0))
    return prims.concatenate(parts, axis)


@register_decomposition(aten.hstack.default)
def hstack(tensors: List[Tensor]) -> Tensor:
    are_vectors = len(tensors) > 0 and tensors[0].dim() <= 1
    return cat(aten.atleast_1d(tensors), 0 if are_vectors else 1)


@register_decomposition(aten.vstack.default)
def vstack(tensors: List[Tensor]) -> Tensor:
    return cat(aten.atleast_2d(tensors), 0)


@register_decomposition(aten.dstack.default)
def dstack(tensors: List[Tensor]) -> Tensor:
    return cat(aten.atleast_3d(tensors), 2)


@register_decomposition(aten.column_stack.default)
def column_stack(tensors: List[Tensor]) -> Tensor:
    return cat([x if x.dim() > 1 else x.reshape([x.numel(), 1]) for x in tensors], 1)


@register_decomposition(aten.block_diag.default)
def block_diag(tensors: List[Tensor]) -> Tensor:
    if len(tensors) == 0:
        return prims.empty([1, 0], torch.float32)
    blocks = [require_rank(aten.atleast_2d(x), 2, "each block") for x in tensors]
    width = sum([block.size(1) for block in blocks])
    bands: List[Tensor] = []
    left = 0
    for block in blocks:
        bands.append(torch.constant_pad_nd(block, [left, width - left - block.size(1)]))
        left += block.size(1)
    return cat(bands, 0)


@register_decomposition(aten.meshgrid.default)
def meshgrid(tensors: List[Tensor]) -> List[Tensor]:
    dtype = joined_dtype(tensors)
    sizes = [x.numel() for x in tensors]
    grids: List[Tensor] = []
    for dim, x in enumerate(tensors):
        if x.dim() > 1:
            raise RuntimeError(f"expected 0-d or 1-d tensors, but got shape {x.size()}")
        grids.append(along(require_dtype(x, dtype, "every tensor"), dim, len(sizes)).expand(sizes))
    return grids


@register_decomposition(aten.meshgrid.indexing)
def meshgrid_indexed(tensors: List[Tensor], indexing: str) -> List[Tensor]:
    if indexing != "ij" and indexing != "xy":
        raise RuntimeError(f"indexing must be 'ij' or 'xy', but got '{indexing}'")
    if indexing == "ij" or len(tensors) < 2:
        return meshgrid(tensors)
    return [grid.transpose(0, 1) for grid in meshgrid(tensors)]


@register_decomposition(aten.cartesian_prod.default)
def cartesian_prod(tensors: List[Tensor]) -> Tensor:
    grids = meshgrid([require_rank(x, 1, "every tensor") for x in tensors])
    return tensors[0] if len(tensors) == 1 else stack(grids, -1).flatten(0, -2)


@register_decomposition(aten.combinations.default)
def combinations(self: Tensor, r: int, with_replacement: bool) -> Tensor:
    count = require_rank(self, 1, "the input").numel()
    if r < 0:
        raise RuntimeError(f"r must not be negative, but got {r}")
    if r == 0:
        return prims.empty([0], self.dtype)
    choices = stack(meshgrid([prims.iota(count)] * r), -1).flatten(0, -2)
    rises = choices[:, 1:] - choices[:, :-1]
    return self[choices[(rises >= (0 if with_replacement else 1)).all(1)]]


@register_decomposition(aten.pad_sequence.default)
def pad_sequence(
    sequences: List[Tensor], batch_first: bool, padding_value: float, padding_side: str
) -> Tensor:
    if padding_side != "left" and padding_side != "right":
        raise RuntimeError(f"padding_side must be 'left' or 'right', but got '{padding_side}'")
    longest = max([x.size(0) for x in sequences] + [0])
    padded: List[Tensor] = []
    for x in sequences:
        gap = x.new_full(replaced(x.size(), 0, longest - x.size(0)), padding_value)
        padded.append(cat([x, gap] if padding_side == "right" else [gap, x], 0))
    return stack(padded, 0 if batch_first else 1)
