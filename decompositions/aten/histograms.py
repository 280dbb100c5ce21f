"""Counts of the elements that fall in each bin."""

import math
from typing import List, Optional, Tuple

import torch
from taper import register_decomposition
from taper.dims import require_min_rank, require_rank
from taper.factories import filled
from taper.promotion import (
    cast,
    constant,
    require_dtype,
    require_floating,
    require_integral,
    require_not_bool,
    widen,
)
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten
prims = torch.ops.prims


@register_decomposition(aten.bincount.default)
def bincount(self: Tensor, weights: Optional[Tensor], minlength: int) -> Tensor:
    if minlength < 0:
        raise RuntimeError(f"minlength must not be negative, but got {minlength}")
    if require_rank(self, 1, "the input").numel() == 0:
        return filled([minlength], 0, torch.int64)
    bins = cast(require_not_bool(require_integral(self)), torch.int64)
    least, most = bins.min(), bins.max()
    if int(least) < 0:
        raise RuntimeError(f"the input must not be negative, but got {int(least)}")

    length = max(int(most) + 1, minlength)
    amounts = constant(1, torch.int64).expand(self.size())
    if weights is not None:
        if weights.size() != self.size():
            raise RuntimeError(f"expected {self.numel()} weights, but got shape {weights.size()}")
        amounts = weights if weights.dtype == torch.float32 else cast(weights, torch.float64)
    totals = filled([length], 0, amounts.dtype)
    return prims.scatter_(totals, [0], [bins], amounts, "sum")


@register_decomposition(aten.histc.default)
def histc(self: Tensor, bins: int, min: Number, max: Number) -> Tensor:
    if bins <= 0:
        raise RuntimeError(f"bins must be positive, but got {bins}")
    x = widen(require_floating(self)).reshape([-1])
    low, high = constant(min, x.dtype), constant(max, x.dtype)
    if float(min) == float(max) and x.numel() > 0:
        low, high = x.min(), x.max()
    margin = cast(low == high, x.dtype)
    low, high = low - margin, high + margin
    width = high - low
    width = prims.check((width > 0) & (width < math.inf), width, "the range has a width of {}")

    # Elements outside the range are counted in a spare bin.
    place = ((x - low) * bins / width).clamp_max(bins - 1)
    slots = cast(torch.where((x >= low) & (x <= high), place, bins), torch.int64)
    counts = filled([bins + 1], 0, torch.int64)
    prims.scatter_(counts, [0], [slots], filled(x.size(), 1, torch.int64), "sum")
    return prims.convert(counts[:bins], self.dtype)


def even_edges(x: Tensor, bins: int, bounds: Optional[List[float]]) -> Tensor:
    if bins <= 0:
        raise RuntimeError(f"bins must be positive, but got {bins}")
    low, high = 0.0, 1.0
    if bounds is not None:
        low, high = bounds
    elif x.numel() > 0:
        low, high = float(x.min()), float(x.max())
    if not (math.isfinite(low) and math.isfinite(high) and low <= high):
        raise RuntimeError(f"the range [{low}, {high}] is not finite, or is reversed")
    margin = 0.5 if low == high else 0.0
    return torch.linspace(low - margin, high + margin, bins + 1, dtype=x.dtype)


def coordinates(points: Tensor, count: int) -> List[Tensor]:
    if require_min_rank(points, 2).size(-1) != count:
        raise RuntimeError(
            f"points of shape {points.shape} need {points.size(-1)} sets of bins, not {count}"
        )
    return points.flatten(0, -2).unbind(1)


@register_decomposition(aten.histogramdd.TensorList_bins)
def between_edges(
    self: Tensor,
    bins: List[Tensor],
    range: Optional[List[float]],
    weight: Optional[Tensor],
    density: bool,
) -> Tuple[Tensor, List[Tensor]]:
    amounts = torch.ones(self.shape[:-1], dtype=require_floating(self).dtype)
    if weight is not None:
        amounts = require_dtype(weight, self.dtype, "the weight")
        if weight.shape != self.shape[:-1]:
            raise RuntimeError(
                f"expected weights of shape {self.shape[:-1]}, but got {weight.shape}"
            )

    slots = filled([amounts.numel()], 0, torch.int64)
    is_inside = slots == 0
    volumes = self.new_ones([])
    for x, edges in zip(coordinates(self, len(bins)), bins):
        count = (
            require_rank(require_dtype(edges, self.dtype, "the edges"), 1, "the edges").size(0) - 1
        )
        if count < 1:
            raise RuntimeError("expected at least two edges")
        is_inside = is_inside & (x >= edges[0]) & (x <= edges[-1])
        slots = slots * count + (torch.searchsorted(edges, x, right=True) - 1).clamp(0, count - 1)
        volumes = volumes.unsqueeze(-1) * edges.diff()

    totals = self.new_zeros([volumes.numel() + 1])
    totals.index_add_(0, torch.where(is_inside, slots, volumes.numel()), amounts.flatten())
    counts = totals[:-1].view(volumes.shape)
    return counts / counts.sum() / volumes if density else counts, [edges.clone() for edges in bins]


@register_decomposition(aten.histogramdd.default)
def histogramdd(
    self: Tensor,
    bins: List[int],
    range: Optional[List[float]],
    weight: Optional[Tensor],
    density: bool,
) -> Tuple[Tensor, List[Tensor]]:
    if range is not None and len(range) != 2 * len(bins):
        raise RuntimeError(f"expected a range of {2 * len(bins)} numbers, but got {range}")
    edges = [
        even_edges(x, bins[dim], None if range is None else range[2 * dim : 2 * dim + 2])
        for dim, x in enumerate(coordinates(require_floating(self), len(bins)))
    ]
    return between_edges(self, edges, None, weight, density)


@register_decomposition(aten.histogramdd.int_bins)
def evenly_binned(
    self: Tensor, bins: int, range: Optional[List[float]], weight: Optional[Tensor], density: bool
) -> Tuple[Tensor, List[Tensor]]:
    return histogramdd(self, [bins] * self.size(-1), range, weight, density)


@register_decomposition(aten.histogram.bins_tensor)
def histogram_between(
    self: Tensor, bins: Tensor, weight: Optional[Tensor], density: bool
) -> Tuple[Tensor, Tensor]:
    amounts = None if weight is None else weight.flatten()
    counts, edges = between_edges(self.flatten().unsqueeze(1), [bins], None, amounts, density)
    return counts, edges[0]


@register_decomposition(aten.histogram.bin_ct)
def histogram(
    self: Tensor, bins: int, range: Optional[List[float]], weight: Optional[Tensor], density: bool
) -> Tuple[Tensor, Tensor]:
    return histogram_between(self, even_edges(require_floating(self), bins, range), weight, density)
