"""Pooling each region of an image to a grid of bins.

A region is a row of `rois`: the number of its image, and then left, top, right and bottom. The
position-sensitive forms read each bin from a channel of its own.

What a bin reads is the product of some rows and some columns, so each axis is worked out alone.
"""

import math
from typing import List, NamedTuple, Tuple

import torch
from taper import register_decomposition
from taper.dims import require_rank
from taper.indexing import take_at
from taper.promotion import cast, finite_range, require_dtype, require_floating, widen
from torch import Tensor

torchvision = torch.ops.torchvision
prims = torch.ops.prims


class Taps(NamedTuple):
    """Along one axis, each (regions, bins, taps)."""

    places: Tensor
    weights: Tensor
    counts: Tensor  # Whether the tap counts at all. A weight of zero would let a NaN through.


def corners(input: Tensor, rois: Tensor, scale: float, height: int, width: int) -> List[Tensor]:
    """Left, top, right and bottom in the input's pixels, each (regions, 1, 1)."""
    require_dtype(rois, require_floating(require_rank(input, 4, "input")).dtype, "rois")
    if rois.dim() != 2 or rois.size(1) != 5:
        raise RuntimeError(f"each region must be a row of 5 numbers, but got shape {rois.shape}")
    if height < 1 or width < 1:
        raise RuntimeError(f"cannot pool to {height} by {width} bins")
    return list((widen(rois[:, 1:, None, None]) * scale).unbind(1))


def numbered_taps(needed: Tensor) -> Tensor:
    """As many as the largest region needs."""
    return prims.iota(1 if needed.numel() == 0 else max(int(needed.max()), 1))


def sampled_taps(
    start: Tensor, length: Tensor, bins: int, ratio: int, size: int
) -> Tuple[Taps, Tensor]:
    """The two neighbours of points spread evenly over each bin, and the number of those points."""
    step = length / bins
    samples = torch.full_like(step, ratio) if ratio > 0 else step.ceil()
    sample = prims.iota(ratio) if ratio > 0 else numbered_taps(samples)
    point = start + prims.iota(bins)[:, None] * step + (sample + 0.5) * step / samples
    counts = (sample < samples) & (point >= -1) & (point <= size)

    point = torch.where(counts, point, 0).clamp(0, size - 1)
    low = cast(point, torch.int64)
    places = torch.cat([low, (low + 1).clamp_max(size - 1)], 2)
    weights = torch.cat([1 - (point - low), point - low], 2)
    return Taps(places, weights, torch.cat([counts, counts], 2)), samples


def covered_taps(start: Tensor, length: Tensor, bins: int, size: int, end: int) -> Taps:
    """The whole pixels that each bin touches, below `end`."""
    step = length.clamp_min(1) / bins
    bin = prims.iota(bins)[:, None]
    first = cast(((bin * step).floor() + start).clamp(0, end), torch.int64)
    after = cast((((bin + 1) * step).ceil() + start).clamp(0, end), torch.int64)
    places = first + numbered_taps(after - first)
    return Taps(places.clamp_max(size - 1), torch.ones_like(step), places < after)


def down(x: Tensor) -> Tensor:
    """In the shape (regions, channels, rows of bins, columns of bins, taps down, taps across)."""
    return x[:, None, :, None, :, None]


def across(x: Tensor) -> Tensor:
    return x[:, None, None, :, None, :]


def own_channels(input: Tensor, rois: Tensor, height: int, width: int) -> Tensor:
    """The channel of each bin, in the shape of the result."""
    if input.size(1) % (height * width) != 0:
        raise RuntimeError(f"cannot share {input.size(1)} channels among {height} by {width} bins")
    channels = prims.iota(input.size(1)).view(input.size(1) // (height * width), height, width)
    return channels.expand(rois.size(0), -1, -1, -1)


def read_taps(input: Tensor, rois: Tensor, channels: Tensor, rows: Taps, columns: Taps) -> Tensor:
    images = cast(rois[:, 0], torch.int64).view(rois.size(0), 1, 1, 1, 1, 1)
    places = [images, channels[..., None, None], down(rows.places), across(columns.places)]
    return widen(take_at(input, 0, places))


def weighted_sums(
    input: Tensor, rois: Tensor, channels: Tensor, rows: Taps, columns: Taps
) -> Tensor:
    weights = down(rows.weights) * across(columns.weights)
    terms = read_taps(input, rois, channels, rows, columns) * weights
    return torch.where(down(rows.counts) & across(columns.counts), terms, 0).sum([4, 5])


def all_channels(input: Tensor) -> Tensor:
    return prims.iota(input.size(1))[:, None, None]


def whole_pixels(coordinates: List[Tensor]) -> List[Tensor]:
    """Halves round away from zero."""
    return [x.trunc() + (2 * x.frac()).trunc() for x in coordinates]


@register_decomposition(torchvision.roi_align.default)
def roi_align(
    input: Tensor,
    rois: Tensor,
    spatial_scale: float,
    pooled_height: int,
    pooled_width: int,
    sampling_ratio: int,
    aligned: bool,
) -> Tensor:
    edges = corners(input, rois, spatial_scale, pooled_height, pooled_width)
    left, top, right, bottom = [edge - (0.5 if aligned else 0.0) for edge in edges]
    least = -math.inf if aligned else 1.0
    height, width = (bottom - top).clamp_min(least), (right - left).clamp_min(least)
    rows, tall = sampled_taps(top, height, pooled_height, sampling_ratio, input.size(2))
    columns, wide = sampled_taps(left, width, pooled_width, sampling_ratio, input.size(3))
    sums = weighted_sums(input, rois, all_channels(input), rows, columns)
    return cast(sums / (tall * wide).clamp_min(1)[:, None], input.dtype).contiguous()


@register_decomposition(torchvision.ps_roi_align.default)
def ps_roi_align(
    input: Tensor,
    rois: Tensor,
    spatial_scale: float,
    pooled_height: int,
    pooled_width: int,
    sampling_ratio: int,
) -> Tuple[Tensor, Tensor]:
    edges = corners(input, rois, spatial_scale, pooled_height, pooled_width)
    left, top, right, bottom = [edge - 0.5 for edge in edges]
    rows, tall = sampled_taps(top, bottom - top, pooled_height, sampling_ratio, input.size(2))
    columns, wide = sampled_taps(left, right - left, pooled_width, sampling_ratio, input.size(3))
    channels = own_channels(input, rois, pooled_height, pooled_width)
    means = weighted_sums(input, rois, channels, rows, columns) / (tall * wide)[:, None]
    return cast(means, input.dtype).contiguous(), channels.int().contiguous()


@register_decomposition(torchvision.roi_pool.default)
def roi_pool(
    input: Tensor, rois: Tensor, spatial_scale: float, pooled_height: int, pooled_width: int
) -> Tuple[Tensor, Tensor]:
    """Each bin's maximum, never a NaN, and its first flat position. An empty bin's is 0."""
    edges = corners(input, rois, spatial_scale, pooled_height, pooled_width)
    left, top, right, bottom = whole_pixels(edges)
    height, width = input.size(2), input.size(3)
    rows = covered_taps(top, bottom - top + 1, pooled_height, height, height)
    columns = covered_taps(left, right - left + 1, pooled_width, width, width)

    values = read_taps(input, rois, all_channels(input), rows, columns)
    inside = down(rows.counts) & across(columns.counts)
    lowest = finite_range(torch.float32)[0]
    competes = inside & (values > lowest)
    best = torch.where(competes, values, lowest).amax([4, 5], keepdim=True)
    flat = down(rows.places) * width + across(columns.places)
    first = torch.where(competes & (values == best), flat, height * width).amin([4, 5])
    maxima = torch.where(inside.any([4, 5]), best[..., 0, 0], 0)
    positions = first.masked_fill(first == height * width, -1)
    return cast(maxima, input.dtype).contiguous(), positions.int().contiguous()


@register_decomposition(torchvision.ps_roi_pool.default)
def ps_roi_pool(
    input: Tensor, rois: Tensor, spatial_scale: float, pooled_height: int, pooled_width: int
) -> Tuple[Tensor, Tensor]:
    """torchvision's bins never reach the last row or the last column."""
    edges = corners(input, rois, spatial_scale, pooled_height, pooled_width)
    left, top, right, bottom = whole_pixels(edges)
    rows = covered_taps(top, bottom - top, pooled_height, input.size(2), input.size(2) - 1)
    columns = covered_taps(left, right - left, pooled_width, input.size(3), input.size(3) - 1)
    channels = own_channels(input, rois, pooled_height, pooled_width)
    areas = (down(rows.counts) & across(columns.counts)).sum([4, 5])
    means = weighted_sums(input, rois, channels, rows, columns) / areas.clamp_min(1)
    return cast(means, input.dtype).contiguous(), channels.int().contiguous()
