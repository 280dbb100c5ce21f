"""Copies that repeat, reverse, rotate or shuffle elements."""

from typing import List, Optional, Tuple

import torch
from taper import register_decomposition
from taper.dims import inserted, require_min_rank, require_rank, wrap_dim, wrap_dims
from taper.indexing import as_index, passed_bounds
from taper.layout import copy_with_strides, in_format_of, reversed_view, strides_like
from taper.promotion import cast
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


@register_decomposition(aten.repeat.default)
def repeat(self: Tensor, repeats: List[int]) -> Tensor:
    added = len(repeats) - self.dim()
    if added < 0:
        raise RuntimeError(
            f"shape {self.size()} needs a count for each dimension, but got {repeats}"
        )
    sizes, strides = [1] * added + self.size(), [0] * added + self.stride()
    tiled_sizes: List[int] = []
    tiled_strides: List[int] = []
    for dim, count in enumerate(repeats):
        if count < 0:
            raise RuntimeError(f"counts must not be negative, but got {repeats}")
        tiled_sizes += [count, sizes[dim]]
        tiled_strides += [0, strides[dim]]
    tiles = prims.contiguous(prims.view(self, tiled_sizes, tiled_strides, 0))
    return tiles.view([count * size for count, size in zip(repeats, sizes)])


@register_decomposition(aten.tile.default)
def tile(self: Tensor, dims: List[int]) -> Tensor:
    return repeat(self, [1] * max(self.dim() - len(dims), 0) + dims)


def check_output_size(output_size: Optional[int], size: int) -> None:
    if output_size is not None:
        if output_size != size:
            raise RuntimeError(f"output_size is {output_size}, but the repeats add up to {size}")


@register_decomposition(aten.repeat_interleave.self_int)
def repeat_each(
    self: Tensor, repeats: int, dim: Optional[int], output_size: Optional[int]
) -> Tensor:
    if repeats < 0:
        raise RuntimeError(f"repeats must not be negative, but got {repeats}")
    x, axis = flat_or_along(self, dim)
    check_output_size(output_size, x.size(axis) * repeats)
    sizes, strides = inserted(x.size(), axis + 1, repeats), inserted(x.stride(), axis + 1, 0)
    return prims.contiguous(prims.view(x, sizes, strides, 0)).flatten(axis, axis + 1)


@register_decomposition(aten.repeat_interleave.Tensor)
def repeated_positions(repeats: Tensor, output_size: Optional[int]) -> Tensor:
    counts = require_rank(as_index(repeats), 1, "repeats")
    counts = prims.check(counts >= 0, counts, "repeats must not be negative, but got {}")
    total = counts.sum()
    size = int(total) if output_size is None else output_size
    total = prims.check(
        total == size, total, f"output_size is {size}, but the repeats add up to " + "{}"
    )
    # Clamping to the total changes no position, but keeps the total's check alive.
    positions = torch.minimum(passed_bounds(counts.cumsum(0), size), total + counts.size(0))
    return cast(positions, repeats.dtype)


@register_decomposition(aten.repeat_interleave.self_Tensor)
def repeat_by_counts(
    self: Tensor, repeats: Tensor, dim: Optional[int], output_size: Optional[int]
) -> Tensor:
    x, axis = flat_or_along(self, dim)
    if repeats.dim() > 1 or (repeats.numel() != 1 and repeats.numel() != x.size(axis)):
        raise RuntimeError(f"expected 1 or {x.size(axis)} repeats, but got shape {repeats.size()}")
    return x.index_select(axis, repeated_positions(repeats.expand([x.size(axis)]), output_size))


def flat_or_along(x: Tensor, dim: Optional[int]) -> Tuple[Tensor, int]:
    if dim is None:
        return x.reshape([-1]), 0
    return require_min_rank(x, 1), wrap_dim(dim, x.dim())


@register_decomposition(aten.flip.default)
def flip(self: Tensor, dims: List[int]) -> Tensor:
    backwards = reversed_view(self, wrap_dims(dims, self.dim()))
    return copy_with_strides(backwards, strides_like(self, None))


@register_decomposition(aten.fliplr.default)
def fliplr(self: Tensor) -> Tensor:
    return flip(require_min_rank(self, 2), [1])


@register_decomposition(aten.flipud.default)
def flipud(self: Tensor) -> Tensor:
    return flip(require_min_rank(self, 1), [0])


@register_decomposition(aten.rot90.default)
def rot90(self: Tensor, k: int, dims: List[int]) -> Tensor:
    if len(dims) != 2:
        raise RuntimeError(f"expected the 2 dimensions of a plane, but got {dims}")
    plane = wrap_dims(dims, require_min_rank(self, 2).dim())
    if k % 4 == 0:
        return prims.contiguous(self)
    if k % 4 == 2:
        return flip(self, plane)
    return flip(self, [plane[1] if k % 4 == 1 else plane[0]]).transpose(plane[0], plane[1])


def roll_along(x: Tensor, shift: int, dim: int) -> Tensor:
    size = x.size(dim)
    moved = shift % size
    return torch.cat([x.narrow(dim, size - moved, moved), x.narrow(dim, 0, size - moved)], dim)


@register_decomposition(aten.roll.default)
def roll(self: Tensor, shifts: List[int], dims: List[int]) -> Tensor:
    if len(shifts) != max(len(dims), 1):
        raise RuntimeError(f"shifts {shifts} do not pair up with dims {dims}")
    if self.numel() == 0:
        return self.clone()
    if len(dims) == 0:
        return roll_along(self.reshape([-1]), shifts[0], 0).view(self.size())
    result = require_min_rank(self, 1)
    for shift, dim in zip(shifts, dims):
        result = roll_along(result, shift, wrap_dim(dim, self.dim()))
    return result


def permute_last(x: Tensor, order: List[int]) -> Tensor:
    """A row-major copy of `x`, with its last dimensions in this order."""
    batch = x.dim() - len(order)
    return prims.contiguous(x.permute(list(range(batch)) + [batch + d for d in order]))


@register_decomposition(aten.pixel_shuffle.default)
def pixel_shuffle(self: Tensor, upscale_factor: int) -> Tensor:
    r = upscale_factor
    batch = require_min_rank(self, 3).size()[:-3]
    channels, height, width = self.size()[-3:]
    if r <= 0 or channels % (r * r) != 0:
        raise RuntimeError(f"{channels} channels cannot be spread over blocks of {r} by {r}")
    depth = channels // (r * r)
    blocks = permute_last(self.view(batch + [depth, r, r, height, width]), [0, 3, 1, 4, 2])
    return in_format_of(blocks.view(batch + [depth, height * r, width * r]), self)


@register_decomposition(aten.pixel_unshuffle.default)
def pixel_unshuffle(self: Tensor, downscale_factor: int) -> Tensor:
    r = downscale_factor
    batch = require_min_rank(self, 3).size()[:-3]
    channels, height, width = self.size()[-3:]
    if r <= 0 or height % r != 0 or width % r != 0:
        raise RuntimeError(f"a {height} by {width} image does not divide into blocks of {r} by {r}")
    rows, columns = height // r, width // r
    blocks = permute_last(self.view(batch + [channels, rows, r, columns, r]), [0, 2, 4, 1, 3])
    return in_format_of(blocks.view(batch + [channels * r * r, rows, columns]), self)


@register_decomposition(aten.channel_shuffle.default)
def channel_shuffle(self: Tensor, groups: int) -> Tensor:
    channels = require_min_rank(self, 3).size(1)
    if groups <= 0 or channels % groups != 0:
        raise RuntimeError(f"{channels} channels do not divide into {groups} groups")
    dealt = prims.contiguous(self.unflatten(1, [groups, channels // groups]).transpose(1, 2))
    return in_format_of(dealt.view(self.size()), self)
