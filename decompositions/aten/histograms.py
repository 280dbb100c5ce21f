"""Counts of the elements that fall in each bin."""

import math
from typing import Optional

import torch
from taper import register_decomposition
from taper.dims import require_rank
from taper.factories import filled
from taper.promotion import (
    cast,
    constant,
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
    bins = prims.check(bins >= 0, bins, "the input must not be negative, but got {}")

    amounts = filled(self.size(), 1, torch.int64)
    if weights is not None:
        if weights.size() != self.size():
            raise RuntimeError(f"expected {self.numel()} weights, but got shape {weights.size()}")
        amounts = weights if weights.dtype == torch.float32 else cast(weights, torch.float64)
    totals = filled([max(int(bins.max()) + 1, minlength)], 0, amounts.dtype)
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
