"""Sampling images at the points of a grid, whose coordinates run from -1 to 1, width first."""

from typing import List, Tuple

import torch
from taper import register_decomposition
from taper.dims import along, any_below
from taper.promotion import cast, constant, require_dtype, require_floating, widen
from taper.resampling import added, taps
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims

NEAREST = 1
BICUBIC = 2

BORDER = 1
REFLECTION = 2


def in_pixels(coordinate: Tensor, length: int, align_corners: bool) -> Tensor:
    if align_corners:
        return (coordinate + 1) * ((length - 1) / 2)
    return (coordinate + 1) * (length / 2) - 0.5


def brought_inside(position: Tensor, length: int, padding_mode: int, align_corners: bool) -> Tensor:
    if padding_mode == REFLECTION:
        edge, width = (0.0, length - 1) if align_corners else (-0.5, length)
        if width > 0:
            folded = (position - edge).abs() % (2 * width)
            position = torch.minimum(folded, 2 * width - folded) + edge
    elif padding_mode != BORDER:
        return position
    return position.nan_to_num(0.0).clamp(0, length - 1)


def grid_taps(
    coordinate: Tensor, length: int, interpolation_mode: int, padding_mode: int, align_corners: bool
) -> Tuple[List[Tensor], List[Tensor]]:
    """The pixels that count along one dimension, which may lie outside, with their weights."""
    position = in_pixels(coordinate, length, align_corners)
    if interpolation_mode == BICUBIC:
        points, weights = taps(position, True)
        return [brought_inside(at, length, padding_mode, align_corners) for at in points], weights
    position = brought_inside(position, length, padding_mode, align_corners)
    if interpolation_mode == NEAREST:
        return [position.round()], [constant(1, position.dtype)]
    return taps(position, False)


def check_grid(input: Tensor, grid: Tensor) -> None:
    rank = input.dim() - 2
    fits = (rank == 2 or rank == 3) and grid.dim() == input.dim() and 0 not in input.size()[2:]
    if not fits or grid.size(0) != input.size(0) or grid.size(-1) != rank:
        raise RuntimeError(f"a grid of shape {grid.size()} cannot sample shape {input.size()}")
    require_dtype(grid, require_floating(input).dtype, "the grid")


@register_decomposition(
    [aten.grid_sampler.default, aten.grid_sampler_2d.default, aten.grid_sampler_3d.default]
)
def grid_sampler(
    input: Tensor, grid: Tensor, interpolation_mode: int, padding_mode: int, align_corners: bool
) -> Tensor:
    check_grid(input, grid)
    rank = input.dim() - 2
    if interpolation_mode < 0 or interpolation_mode > (BICUBIC if rank == 2 else NEAREST):
        raise RuntimeError(
            f"there is no interpolation mode {interpolation_mode} in {rank} dimensions"
        )

    # Each corner is a pixel for each dimension so far, whether they are inside, and a weight.
    no_indices: List[Tensor] = []
    corners = [(no_indices, prims.number(True), prims.number(1))]
    for dim, length in enumerate(input.size()[2:]):
        coordinate = widen(grid.select(-1, rank - 1 - dim).unsqueeze(1))
        longer: List[Tuple[List[Tensor], Tensor, Tensor]] = []
        points, shares = grid_taps(
            coordinate, length, interpolation_mode, padding_mode, align_corners
        )
        for at, share in zip(points, shares):
            fits = (at >= 0) & (at < length)
            index = cast(torch.where(fits, at, 0), torch.int64)
            for indices, inside, weight in corners:
                longer.append((indices + [index], inside & fits, weight * share))
        corners = longer

    x, dims = widen(input), list(range(2, input.dim()))
    terms = [
        torch.where(inside, prims.gather(x, dims, indices), 0) * weight
        for indices, inside, weight in corners
    ]
    return cast(added(terms), input.dtype).contiguous()


@register_decomposition(aten.affine_grid_generator.default)
def affine_grid_generator(theta: Tensor, size: List[int], align_corners: bool) -> Tensor:
    rank = len(size) - 2
    if (rank != 2 and rank != 3) or any_below(size, 1) or theta.size() != [size[0], rank, rank + 1]:
        raise RuntimeError(f"matrices of shape {theta.size()} cannot make a grid for size {size}")
    matrices = widen(require_floating(theta)).view([size[0]] + [1] * rank + [rank, rank + 1])
    grid = matrices[..., rank]
    for dim, length in enumerate(size[2:]):
        width = max(length - 1, 1) if align_corners else length
        coordinate = cast(2 * prims.iota(length) - (length - 1), grid.dtype) / width
        grid = grid + along(coordinate, dim + 1, rank + 2) * matrices[..., rank - 1 - dim]
    return cast(grid, theta.dtype).contiguous()
