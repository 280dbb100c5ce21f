"""Running sums, products and extremes."""

from typing import Optional, Tuple

import torch
from taper import register_decomposition
from taper.dims import along, size_at, wrap_dim
from taper.promotion import (
    cast,
    constant,
    require_floating_or_complex,
    require_not_bool,
    require_real,
    to_double,
    widen,
)
from taper.reduction import accumulator_dtype
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def scan(x: Tensor, dim: int, combine: str) -> Tensor:
    position = wrap_dim(dim, x.dim())
    return prims.scan(x, position, combine) if x.dim() > 0 else x.clone()


def scan_by_doubling(x: Tensor, dim: int, combine: str) -> Tensor:
    """A scan by "prod" or "logaddexp", where the primitive has none. Each pass doubles the span."""
    dim = wrap_dim(dim, x.dim())
    size = size_at(x, dim)
    span = 1
    while span < size:
        earlier, later = x.narrow(dim, 0, size - span), x.narrow(dim, span, size - span)
        combined = earlier * later if combine == "prod" else torch.logaddexp(earlier, later)
        x = torch.cat([x.narrow(dim, 0, span), combined], dim)
        span *= 2
    return prims.contiguous(x)


@register_decomposition(aten.cumsum.default)
def cumsum(self: Tensor, dim: int, dtype: Optional[torch.dtype]) -> Tensor:
    return scan(require_not_bool(cast(self, accumulator_dtype(self, dtype))), dim, "sum")


@register_decomposition(aten.cumprod.default)
def cumprod(self: Tensor, dim: int, dtype: Optional[torch.dtype]) -> Tensor:
    x = require_not_bool(cast(self, accumulator_dtype(self, dtype)))
    if x.is_complex():
        return cast(scan_by_doubling(to_double(x), dim, "prod"), x.dtype)
    return scan(x, dim, "prod")


def unwound(sums: Tensor, z: Tensor, dim: int) -> Tensor:
    """Complex logarithms are known only up to turns of 2 pi. This picks those of a serial scan.

    There, a term that outweighs the sum so far sets the angle, and any other term nudges it.
    """
    first = along(prims.iota(z.size(dim)), dim, z.dim()) == 0
    previous = sums.roll(1, dim)
    angles = torch.where(first, z, torch.logaddexp(z, previous)).imag
    sets = first | (z.real >= previous.real)
    nudges = torch.where(sets, 0.0, angles - previous.imag).cumsum(dim)
    setter = running_extreme(sets, dim, "max")[1]
    return prims.complex(sums.real, (angles - nudges).gather(dim, setter) + nudges).contiguous()


@register_decomposition(aten.logcumsumexp.default)
def logcumsumexp(self: Tensor, dim: int) -> Tensor:
    x = widen(require_floating_or_complex(self))
    if x.is_complex() and x.dim() > 0:
        z = to_double(x)
        sums = scan_by_doubling(z, dim, "logaddexp")
        return cast(unwound(sums, z, wrap_dim(dim, z.dim())), self.dtype)
    if x.dtype == torch.float32 and x.numel() > 1:
        # Float64 has the range and the digits for plain sums, unless a line rises steeply.
        first = x.detach().narrow(dim, 0, 1)
        if bool((x - first < 300).all()):
            is_first = along(prims.iota(x.size(dim)), wrap_dim(dim, x.dim()), x.dim()) == 0
            rest = scan((to_double(x) - first).exp() - cast(is_first, torch.float64), dim, "sum")
            return cast(rest.log1p() + first, self.dtype)
    return cast(scan_by_doubling(x, dim, "logaddexp"), self.dtype)


def running_extreme(x: Tensor, dim: int, combine: str) -> Tuple[Tensor, Tensor]:
    """The index is that of the latest element to match the record."""
    values = scan(require_real(x), dim, combine)
    if x.dim() == 0:
        return values, constant(0, torch.int64)
    positions = along(prims.iota(x.size(dim)), wrap_dim(dim, x.dim()), x.dim())
    return values, scan(torch.where((x == values) | x.isnan(), positions, 0), dim, "max")


@register_decomposition(aten.cummax.default)
def cummax(self: Tensor, dim: int) -> Tuple[Tensor, Tensor]:
    return running_extreme(self, dim, "max")


@register_decomposition(aten.cummin.default)
def cummin(self: Tensor, dim: int) -> Tuple[Tensor, Tensor]:
    return running_extreme(self, dim, "min")
