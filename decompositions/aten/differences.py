"""Differences between neighbours, and integrals by the trapezoid rule."""

from typing import Optional, Tuple

import torch
from taper import register_decomposition
from taper.dims import along, wrap_dim
from taper.promotion import (
    is_integral,
    require_not_bool,
    to_floating,
)
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten


def neighbours(x: Tensor, dim: int) -> Tuple[Tensor, Tensor]:
    """`x` without its last element along `dim`, and without its first."""
    return aten.slice(x, dim, 0, -1), aten.slice(x, dim, 1, None)


@register_decomposition(aten.diff.default)
def diff(
    self: Tensor, n: int, dim: int, prepend: Optional[Tensor], append: Optional[Tensor]
) -> Tensor:
    if self.dim() == 0:
        raise RuntimeError("expected at least one dimension, but got a 0-d tensor")
    if n < 0:
        raise RuntimeError(f"the order cannot be negative, but got {n}")
    dim = wrap_dim(dim, self.dim())
    if n == 0:
        return self.clone()

    pieces = [self]
    if prepend is not None:
        pieces.insert(0, prepend)
    if append is not None:
        pieces.append(append)
    x = torch.cat(pieces, dim) if len(pieces) > 1 else self
    for _ in range(min(n, max(x.size(dim), 1))):
        earlier, later = neighbours(x, dim)
        x = later ^ earlier if x.dtype == torch.bool else later - earlier
    return x


def trapezoid_heights(y: Tensor, dim: int) -> Tensor:
    earlier, later = neighbours(require_not_bool(y), dim)
    return (to_floating(earlier) + later) / 2


def trapezoid_areas(y: Tensor, x: Tensor, dim: int) -> Tensor:
    """As in PyTorch, integers wrap before they are halved."""
    dim = wrap_dim(dim, y.dim())
    if x.dim() == 1:
        if x.size(0) != y.size(dim):
            raise RuntimeError(f"expected {y.size(dim)} sample points, but got {x.size(0)}")
        x = along(x, dim, y.dim())
    elif x.dim() < y.dim():
        x = x.view([1] * (y.dim() - x.dim()) + x.shape)
    widths = require_not_bool(x).diff(1, dim)
    if is_integral(y) and is_integral(x):
        earlier, later = neighbours(require_not_bool(y), dim)
        return (earlier + later) * widths / 2
    return trapezoid_heights(y, dim) * widths


@register_decomposition([aten.trapezoid.x, aten.trapz.x])
def trapezoid(y: Tensor, x: Tensor, dim: int) -> Tensor:
    return trapezoid_areas(y, x, dim).sum(dim)


@register_decomposition(aten.trapezoid.dx)
def evenly_spaced_trapezoid(y: Tensor, dx: Number, dim: int) -> Tensor:
    return trapezoid_heights(y, dim).sum(dim) * dx


@register_decomposition(aten.trapz.dx)
def evenly_spaced_trapz(y: Tensor, dx: float, dim: int) -> Tensor:
    return evenly_spaced_trapezoid(y, dx, dim)


@register_decomposition(aten.cumulative_trapezoid.x)
def cumulative_trapezoid(y: Tensor, x: Tensor, dim: int) -> Tensor:
    return trapezoid_areas(y, x, dim).cumsum(dim)


@register_decomposition(aten.cumulative_trapezoid.dx)
def evenly_spaced_cumulative_trapezoid(y: Tensor, dx: Number, dim: int) -> Tensor:
    return (trapezoid_heights(y, dim) * dx).cumsum(dim)
