"""Derivatives of the primitives that reduce, scan, join and index."""

from typing import List, Tuple

import torch
from taper import register_derivative
from taper.dims import along, other_dims, replaced, wrap_dim
from taper.factories import filled
from taper.layout import broadcast_size
from taper.promotion import cast, constant, wide_dtype, widen
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def shifted(x: Tensor, dim: int, steps: int, fill: int) -> Tensor:
    """Each element moves on along `dim`, or back if `steps` is negative."""
    kept = x.narrow(dim, max(-steps, 0), x.size(dim) - abs(steps))
    gap = filled(replaced(x.size(), dim, abs(steps)), fill, x.dtype)
    return prims.concatenate([gap, kept] if steps > 0 else [kept, gap], dim)


def product_of_others(x: Tensor, dim: int) -> Tensor:
    """It divides by nothing, so zeros do no harm."""
    before = prims.scan(shifted(x, dim, 1, 1), dim, "prod")
    return before * prims.scan(shifted(x.flip(dim), dim, 1, 1), dim, "prod").flip(dim)


@register_derivative(prims.reduce.default)
def reduce(grad: Tensor, self: Tensor, dims: List[int], combine: str, result: Tensor) -> Tensor:
    if combine == "sum" or self.numel() == 0:
        return grad.expand(self.size())
    if combine == "prod":
        for dim in dims:
            grad = grad * product_of_others(self, dim)
            self = prims.reduce(self, [dim], "prod")
        return grad
    is_best = (self == result) | (self != self)
    return is_best * (grad / prims.reduce(cast(is_best, torch.int64), dims, "sum"))


@register_derivative(prims.scan.default)
def scan(grad: Tensor, self: Tensor, dim: int, combine: str, result: Tensor) -> Tensor:
    if combine == "sum" or self.numel() == 0:
        return prims.scan(grad.flip(dim), dim, "sum").flip(dim)
    if combine == "prod":
        # total[i] = grad[i] + self[i + 1] * total[i + 1], over a span that doubles in each pass.
        total, factor, span = grad, shifted(self, dim, -1, 0), 1
        while span < self.size(dim):
            total = total + factor * shifted(total, dim, -span, 0)
            factor, span = factor * shifted(factor, dim, -span, 0), 2 * span
        return total * shifted(result, dim, 1, 1)
    positions = along(prims.iota(self.size(dim)), dim, self.dim())
    latest = prims.scan(torch.where((self == result) | (self != self), positions, 0), dim, "max")
    return prims.scatter_(filled(self.size(), 0, grad.dtype), [dim], [latest], grad, "sum")


@register_derivative(prims.concatenate.default)
def concatenate(grad: Tensor, tensors: List[Tensor], dim: int) -> List[Tensor]:
    return grad.split_with_sizes([x.size(dim) for x in tensors], dim)


@register_derivative(prims.gather.default)
def gather(grad: Tensor, self: Tensor, dims: List[int], indices: List[Tensor]) -> Tensor:
    """Where `self` was broadcast, its one element takes the sum, as if it were indexed there."""
    spread = [dim for dim in other_dims(dims, self.dim()) if self.size(dim) != grad.size(dim)]
    zeros = [filled([1] * self.dim(), 0, torch.int64) for _ in spread]
    total = filled(self.size(), 0, wide_dtype(grad.dtype))
    return prims.scatter_(total, dims + spread, indices + zeros, widen(grad), "sum")


def taken(x: Tensor, dims: List[int], indices: List[Tensor], source: Tensor) -> Tensor:
    """For each element that was scattered, the element of `x` where it went."""
    values = prims.gather(x, dims, indices)
    return values.expand(broadcast_size([values, source]))


@register_derivative(prims.scatter_.default)
def scatter(
    grad: Tensor,
    self: Tensor,
    dims: List[int],
    indices: List[Tensor],
    source: Tensor,
    combine: str,
    result: Tensor,
) -> Tuple[Tensor, None, Tensor]:
    if combine == "sum":
        return grad, None, taken(grad, dims, indices, source)
    if combine == "set":
        rest = prims.scatter_(grad.clone(), dims, indices, constant(0, grad.dtype), "set")
        return rest, None, taken(grad, dims, indices, source)
    if combine == "prod":
        # A product is that of its factors that are not zero, times that of those that are.
        is_zero = source == 0
        factors = torch.where(is_zero, 1, source)
        others = prims.scatter_(torch.ones_like(grad), dims, indices, factors, "prod")
        zeros = prims.scatter_(
            torch.zeros_like(grad), dims, indices, cast(is_zero, grad.dtype), "sum"
        )
        lone = prims.scatter_(torch.zeros_like(grad), dims, indices, source * is_zero, "sum")
        left = taken(zeros, dims, indices, source) - cast(is_zero, grad.dtype)
        rest = torch.where(
            left == 0, 1, (taken(lone, dims, indices, source) - source * is_zero) * (left == 1)
        )
        by_source = taken(grad * self * others, dims, indices, source) / factors * rest
        return grad * others * torch.where(zeros == 0, 1, lone * (zeros == 1)), None, by_source
    stays = cast(self == result, grad.dtype)
    wins = cast(source == taken(result, dims, indices, source), grad.dtype)
    share = grad / prims.scatter_(stays.clone(), dims, indices, wins, "sum")
    return stays * share, None, wins * taken(share, dims, indices, source)


@register_derivative([aten.max.dim, aten.min.dim])
def extreme(grad: Tensor, self: Tensor, dim: int, keepdim: bool, result1: Tensor) -> Tensor:
    if self.dim() == 0:
        return grad
    axis = wrap_dim(dim, self.dim())
    size = replaced(self.size(), axis, 1)
    is_chosen = along(prims.iota(self.size(axis)), axis, self.dim()) == result1.reshape(size)
    return torch.where(is_chosen, grad.reshape(size), 0)


@register_derivative([aten.median.default, aten.nanmedian.default])
def median(grad: Tensor, self: Tensor, result: Tensor) -> Tensor:
    is_median = (self == result) | (self.isnan() & result.isnan())
    return is_median * (grad / is_median.sum())


@register_derivative(aten.embedding.default)
def embedding(
    grad: Tensor, weight: Tensor, indices: Tensor, padding_idx: int, scale_grad_by_freq: bool
) -> Tensor:
    return aten.embedding_dense_backward(
        grad, indices, weight.size(0), padding_idx, scale_grad_by_freq
    )


@register_derivative(aten.index_fill.int_Tensor)
def index_fill(grad: Tensor, dim: int, index: Tensor) -> Tuple[Tensor, None, Tensor]:
    """An index that is repeated counts once."""
    is_filled = torch.zeros_like(grad, dtype=torch.bool).index_fill_(dim, index, True)
    return torch.where(is_filled, 0, grad), None, torch.where(is_filled, grad, 0)
