"""Sorting, and the statistics that are read off sorted values. Ties keep their order."""

import math
from typing import Optional, Tuple

import torch
from taper import register_decomposition
from taper.dims import along, replaced, size_at, wrap_dim
from taper.layout import described, strides_like, with_strides
from taper.promotion import cast, constant, require_dtype, require_real
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


@register_decomposition(aten.sort.default)
def sort(self: Tensor, dim: int, descending: bool) -> Tuple[Tensor, Tensor]:
    values, order = sorted_along(self, wrap_dim(dim, self.dim()), descending)
    if self.dim() == 0:
        return values[0], order[0]
    strides = strides_like(self, None)
    return with_strides(values, strides), with_strides(order, strides)


def sorted_along(x: Tensor, dim: int, descending: bool) -> Tuple[Tensor, Tensor]:
    """The sorted values and where they came from. A 0-d tensor is taken as a vector."""
    keys = aten.atleast_1d(require_real(x))
    order = prims.argsort(keys, dim, descending)
    return prims.gather(keys, [dim], [order]), order


@register_decomposition(aten.sort.stable)
def sort_stably(
    self: Tensor, stable: Optional[bool], dim: int, descending: bool
) -> Tuple[Tensor, Tensor]:
    return sort(self, dim, descending)


@register_decomposition(aten.argsort.default)
def argsort(self: Tensor, dim: int, descending: bool) -> Tensor:
    return sort(self, dim, descending)[1]


@register_decomposition(aten.argsort.stable)
def argsort_stably(self: Tensor, stable: bool, dim: int, descending: bool) -> Tensor:
    return sort(self, dim, descending)[1]


@register_decomposition(aten.msort.default)
def msort(self: Tensor) -> Tensor:
    return sort(self, 0, False)[0]


def positions_at(x: Tensor, dim: int, descending: bool, ranks: Tensor) -> Tensor:
    """Where the elements of those ranks lie along `dim`. The ranks broadcast off it."""
    wanted = ranks.expand(replaced(x.size(), dim, ranks.size(dim) if ranks.dim() > 0 else 1))
    if x.is_cuda:
        return prims.gather(prims.argsort(x, dim, descending), [dim], [wanted])
    return prims.select_ranks(x, dim, descending, wanted)


def first_positions(x: Tensor, k: int, dim: int, descending: bool) -> Tensor:
    return positions_at(x, dim, descending, along(prims.iota(k), dim, x.dim()))


def contenders(lines: Tensor, k: int, largest: bool) -> Tensor:
    """In order, positions in the last dimension that include those of the best `k` elements.

    Those elements lie in the `k` blocks with the best extremes, or after the last whole block.
    """
    last, length = lines.dim() - 1, lines.size(-1)
    width = int(math.sqrt(length / k))
    blocks = lines.unfold(last, width, width)
    if largest:
        extremes = blocks.amax(-1)
    elif lines.is_floating_point():
        missing = blocks.isnan()
        extremes = (
            blocks.masked_fill(missing, math.inf).amin(-1).masked_fill(missing.all(-1), math.nan)
        )
    else:
        extremes = blocks.amin(-1)

    chosen = first_positions(extremes, k, last, largest).sort(last)[0]
    inside = (chosen.unsqueeze(-1) * width + prims.iota(width)).flatten(-2)
    rest = torch.arange(length - length % width, length)
    return torch.cat([inside, rest.expand(lines.size()[:-1] + [-1])], last)


def best_positions(x: Tensor, k: int, dim: int, largest: bool) -> Tensor:
    if k == 0 or x.size(dim) < max(256 * k, 2048):
        return first_positions(x, k, dim, largest)
    positions = contenders(x.movedim(dim, -1), k, largest).movedim(-1, dim)
    order = first_positions(prims.gather(x, [dim], [positions]), k, dim, largest)
    return prims.gather(positions, [dim], [order])


@register_decomposition(aten.topk.default)
def topk(self: Tensor, k: int, dim: int, largest: bool, sorted: bool) -> Tuple[Tensor, Tensor]:
    axis = wrap_dim(dim, self.dim())
    if k < 0 or k > size_at(self, axis):
        raise RuntimeError(f"k = {k} is out of range for a dimension of size {size_at(self, axis)}")
    if self.dim() == 0:
        return sort(self, 0, largest)
    best = best_positions(require_real(self), k, axis, largest)
    return prims.gather(self, [axis], [best]), best


def nonempty_dim(x: Tensor, dim: int) -> int:
    axis = wrap_dim(dim, x.dim())
    if size_at(x, axis) == 0:
        raise IndexError(f"dimension {axis} of shape {x.size()} has no elements to choose from")
    return axis


def picked(x: Tensor, dim: int, index: Tensor, keepdim: bool) -> Tuple[Tensor, Tensor]:
    """From each line along `dim`, the element at `index`, and that index."""
    value = prims.gather(aten.atleast_1d(x), [dim], [index])
    if keepdim and x.dim() > 0:
        return value, index
    return value.squeeze(dim), index.squeeze(dim)


def at_rank(x: Tensor, dim: int, rank: Tensor, keepdim: bool) -> Tuple[Tensor, Tensor]:
    return picked(x, dim, positions_at(aten.atleast_1d(require_real(x)), dim, False, rank), keepdim)


@register_decomposition(aten.kthvalue.default)
def kthvalue(self: Tensor, k: int, dim: int, keepdim: bool) -> Tuple[Tensor, Tensor]:
    axis = nonempty_dim(self, dim)
    if k < 1 or k > size_at(self, axis):
        raise RuntimeError(f"k = {k} is out of range for a dimension of size {size_at(self, axis)}")
    return at_rank(self, axis, prims.number(k - 1), keepdim)


def count_numbers(x: Tensor, dim: int) -> Tensor:
    """How many elements along `dim` are not NaN. They sort before the others."""
    return (x == x).sum(dim, keepdim=True)


@register_decomposition(aten.median.dim)
def median(self: Tensor, dim: int, keepdim: bool) -> Tuple[Tensor, Tensor]:
    axis = nonempty_dim(self, dim)
    size, numbers = size_at(self, axis), count_numbers(self, axis)
    rank = torch.where(numbers < size, numbers, (size - 1) // 2)
    return at_rank(self, axis, rank, keepdim)


@register_decomposition(aten.nanmedian.dim)
def nanmedian(self: Tensor, dim: int, keepdim: bool) -> Tuple[Tensor, Tensor]:
    axis = nonempty_dim(self, dim)
    rank = (count_numbers(self, axis) - 1).clamp_min(0) // 2
    return at_rank(self, axis, rank, keepdim)


@register_decomposition(aten.median.default)
def median_of_all(self: Tensor) -> Tensor:
    if self.numel() == 0:
        return constant(math.nan, self.dtype)
    return median(self.reshape([-1]), 0, False)[0]


@register_decomposition(aten.nanmedian.default)
def nanmedian_of_all(self: Tensor) -> Tensor:
    if self.numel() == 0:
        return constant(math.nan, self.dtype)
    return nanmedian(self.reshape([-1]), 0, False)[0]


@register_decomposition(aten.mode.default)
def mode(self: Tensor, dim: int, keepdim: bool) -> Tuple[Tensor, Tensor]:
    axis = nonempty_dim(self, dim)
    values, order = sorted_along(self, axis, False)
    place = along(prims.iota(values.size(axis)), axis, values.dim())
    run_start = prims.scan(torch.where(values != values.roll(1, axis), place, 0), axis, "max")
    longest = (place - run_start).argmax(axis, keepdim=True)
    return picked(self, axis, prims.gather(order, [axis], [longest]), keepdim)


def quantiles(
    x: Tensor, q: Tensor, dim: Optional[int], keepdim: bool, interpolation: str, skip_nan: bool
) -> Tensor:
    if x.numel() == 0 or (x.dtype != torch.float32 and x.dtype != torch.float64):
        raise RuntimeError(f"expected some float32 or float64 values, but got {described(x)}")
    if require_dtype(q, x.dtype, "q").dim() > 1:
        raise RuntimeError(f"q must be 0-d or 1-d, but got shape {q.size()}")
    shares = prims.check((q >= 0) & (q <= 1), q, "q must be between 0 and 1, but got {}")

    lines, kept = x.reshape([-1]), [1] * x.dim()
    if dim is not None:
        axis = wrap_dim(dim, x.dim())
        if x.dim() > 0:
            lines, kept = x.movedim(axis, -1), replaced(x.size(), axis, 1)
    values = lines.sort(-1)[0]
    last = values.size(-1) - 1
    numbers = count_numbers(lines, -1)
    # The last value is NaN if any is.
    is_nan = numbers == 0 if skip_nan else numbers <= last
    result = value_at_rank(
        values, (shares * (numbers - 1)).masked_fill(is_nan, last), interpolation
    )
    return result.movedim(-1, 0).reshape(q.size() + (kept if keepdim else lines.size()[:-1]))


def value_at_rank(values: Tensor, rank: Tensor, interpolation: str) -> Tensor:
    """Reads sorted lines at a rank that may lie between two elements."""
    below = values.gather(-1, cast(rank.floor(), torch.int64))
    above = values.gather(-1, cast(rank.ceil(), torch.int64))
    if interpolation == "linear":
        return torch.lerp(below, above, rank - rank.floor())
    if interpolation == "midpoint":
        return torch.lerp(below, above, 0.5)
    if interpolation == "nearest":
        return torch.where(rank.round() > rank, above, below)
    if interpolation == "lower" or interpolation == "higher":
        return below if interpolation == "lower" else above
    raise RuntimeError(
        f"interpolation must be linear, lower, higher, midpoint or nearest, but got {interpolation}"
    )


@register_decomposition(aten.quantile.default)
def quantile(
    self: Tensor, q: Tensor, dim: Optional[int], keepdim: bool, interpolation: str
) -> Tensor:
    return quantiles(self, q, dim, keepdim, interpolation, False)


@register_decomposition(aten.quantile.scalar)
def one_quantile(
    self: Tensor, q: float, dim: Optional[int], keepdim: bool, interpolation: str
) -> Tensor:
    return quantiles(self, constant(q, self.dtype), dim, keepdim, interpolation, False)


@register_decomposition(aten.nanquantile.default)
def nanquantile(
    self: Tensor, q: Tensor, dim: Optional[int], keepdim: bool, interpolation: str
) -> Tensor:
    return quantiles(self, q, dim, keepdim, interpolation, True)


@register_decomposition(aten.nanquantile.scalar)
def one_nanquantile(
    self: Tensor, q: float, dim: Optional[int], keepdim: bool, interpolation: str
) -> Tensor:
    return quantiles(self, constant(q, self.dtype), dim, keepdim, interpolation, True)
