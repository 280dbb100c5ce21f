"""Operators that write or combine elements at the positions that an index tensor gives.

The in-place forms are the basic ones, since they touch only the indexed elements.
"""

import math
from typing import List, Optional, Tuple

import torch
from taper import register_decomposition
from taper.dims import along, replaced, require_rank, size_at, wrap_dim
from taper.factories import filled
from taper.indexing import as_index, combine_for, covered_part, index_vector, put_at_, wrap_index
from taper.layout import contiguous_strides, is_expanded, repeated
from taper.promotion import (
    cast,
    checked_constant,
    constant,
    is_integral,
    require_dtype,
    require_not_bool,
    require_real,
    widen,
)
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten
prims = torch.ops.prims


def combine_(x: Tensor, dim: int, index: Tensor, source: Tensor, combine: str) -> None:
    """`prims.scatter_` along one dimension, for every dtype."""
    if x.is_complex() and combine == "prod":
        # No two elements of one layer have the same target.
        for layer in range(index.size(dim)):
            targets = index.narrow(dim, layer, 1)
            products = prims.gather(x, [dim], [targets]) * source.narrow(dim, layer, 1)
            prims.scatter_(x, [dim], [targets], products, "set")
    else:
        prims.scatter_(x, [dim], [index], source, combine_for(x, combine))


def reduce_(
    x: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, include_self: bool
) -> None:
    """Reduces `source` into `x`. Elements that no index names keep their values."""
    if reduce == "amax" or reduce == "amin":
        if not include_self and x.is_floating_point():  # Unlike a copy, it ties with no source.
            worst = constant(-math.inf if reduce == "amax" else math.inf, x.dtype)
            combine_(x, dim, index, repeated(worst, source.size()), "set")
        elif not include_self:
            combine_(x, dim, index, source, "set")
        combine_(require_real(x), dim, index, source, reduce[1:])
        return

    if not include_self:
        identity = constant(1 if reduce == "prod" else 0, x.dtype)
        combine_(x, dim, index, repeated(identity, source.size()), "set")
    combine_(x, dim, index, source, "prod" if reduce == "prod" else "sum")
    if reduce == "mean":
        counts = filled(x.size(), int(include_self), torch.int64)
        combine_(counts, dim, index, filled(source.size(), 1, torch.int64), "sum")
        divisor = counts.clamp_min(1)
        x.copy_(require_not_bool(x) // divisor if is_integral(x) else widen(x) / divisor)


def require_reduction(reduce: str, choices: List[str]) -> str:
    if reduce not in choices:
        raise RuntimeError(f"reduce must be one of {choices}, but got '{reduce}'")
    return reduce


def scatter_operands(
    x: Tensor, dim: int, index: Tensor, src: Tensor
) -> Tuple[Tensor, int, Tensor, Tensor]:
    """The parts of `x` and `src` that `index` covers, none of them 0-d, with the wrapped `dim`."""
    axis = wrap_dim(dim, x.dim())
    require_dtype(src, x.dtype, "src")
    if index.numel() == 0:
        nothing = prims.empty([0], x.dtype)
        return nothing, 0, prims.iota(0), nothing.clone()
    positions = aten.atleast_1d(as_index(index))
    target = covered_part(x, positions, axis, "self")
    return target, axis, positions, covered_part(src, positions, -1, "src")


@register_decomposition(aten.scatter_.src)
def scatter_(self: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    target, axis, positions, source = scatter_operands(self, dim, index, src)
    combine_(target, axis, positions, source, "set")
    return self


@register_decomposition(aten.scatter_reduce_.two)
def scatter_reduce_(
    self: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, include_self: bool
) -> Tensor:
    require_reduction(reduce, ["sum", "prod", "mean", "amax", "amin"])
    target, axis, positions, source = scatter_operands(self, dim, index, src)
    reduce_(target, axis, positions, source, reduce, include_self)
    return self


@register_decomposition(aten.scatter_add_.default)
def scatter_add_(self: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    return scatter_reduce_(self, dim, index, src, "sum", True)


@register_decomposition(aten.scatter_.reduce)
def scatter_combine_(self: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str) -> Tensor:
    adds = require_reduction(reduce, ["add", "multiply"]) == "add"
    return scatter_reduce_(self, dim, index, src, "sum" if adds else "prod", True)


@register_decomposition(aten.scatter_.value)
def scatter_value_(self: Tensor, dim: int, index: Tensor, value: Number) -> Tensor:
    return scatter_(self, dim, index, repeated(checked_constant(value, self.dtype), index.size()))


@register_decomposition(aten.scatter_.value_reduce)
def scatter_combine_value_(
    self: Tensor, dim: int, index: Tensor, value: Number, reduce: str
) -> Tensor:
    src = repeated(checked_constant(value, self.dtype), index.size())
    return scatter_combine_(self, dim, index, src, reduce)


@register_decomposition(aten.scatter.src)
def scatter(self: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    return scatter_(prims.contiguous(self), dim, index, src)


@register_decomposition(aten.scatter_reduce.two)
def scatter_reduce(
    self: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, include_self: bool
) -> Tensor:
    return scatter_reduce_(prims.contiguous(self), dim, index, src, reduce, include_self)


@register_decomposition(aten.scatter_add.default)
def scatter_add(self: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    return scatter_add_(prims.contiguous(self), dim, index, src)


@register_decomposition(aten.scatter.reduce)
def scatter_combine(self: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str) -> Tensor:
    return scatter_combine_(prims.contiguous(self), dim, index, src, reduce)


@register_decomposition(aten.scatter.value)
def scatter_value(self: Tensor, dim: int, index: Tensor, value: Number) -> Tensor:
    return scatter_value_(prims.contiguous(self), dim, index, value)


@register_decomposition(aten.scatter.value_reduce)
def scatter_combine_value(
    self: Tensor, dim: int, index: Tensor, value: Number, reduce: str
) -> Tensor:
    return scatter_combine_value_(prims.contiguous(self), dim, index, value, reduce)


def slice_operands(
    x: Tensor, dim: int, index: Tensor, source: Tensor
) -> Tuple[Tensor, int, Tensor, Tensor]:
    """Like `scatter_operands`, for a vector of indices that each name a whole slice."""
    axis = wrap_dim(dim, x.dim())
    target, slices = aten.atleast_1d([x, require_dtype(source, x.dtype, "source")])
    positions = index_vector(index)
    expected = replaced(target.size(), axis, positions.numel())
    if slices.size() != expected:
        raise RuntimeError(f"expected source to have shape {expected}, but got {source.size()}")
    return target, axis, along(positions, axis, target.dim()), slices


@register_decomposition(aten.index_copy_.default)
def index_copy_(self: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    target, axis, positions, slices = slice_operands(self, dim, index, source)
    combine_(target, axis, positions, slices, "set")
    return self


@register_decomposition(aten.index_add_.default)
def index_add_(self: Tensor, dim: int, index: Tensor, source: Tensor, alpha: Number) -> Tensor:
    target, axis, positions, slices = slice_operands(self, dim, index, source)
    combine_(target, axis, positions, slices * checked_constant(alpha, self.dtype), "sum")
    return self


@register_decomposition(aten.index_reduce_.default)
def index_reduce_(
    self: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, include_self: bool
) -> Tensor:
    require_reduction(reduce, ["prod", "mean", "amax", "amin"])
    target, axis, positions, slices = slice_operands(self, dim, index, source)
    reduce_(target, axis, positions, slices, reduce, include_self)
    return self


@register_decomposition(aten.index_fill_.int_Tensor)
def index_fill_(self: Tensor, dim: int, index: Tensor, value: Tensor) -> Tensor:
    axis = wrap_dim(dim, self.dim())
    positions = wrap_index(index_vector(index), size_at(self, axis))
    element = cast(require_rank(value, 0, "value"), self.dtype)
    if is_expanded(self):
        skipped: List[Optional[Tensor]] = [None for _ in range(axis)]
        skipped.append(positions)
        return self.index_put_(skipped, element)
    put_at_(aten.atleast_1d(self), axis, [positions], element, "set")
    return self


@register_decomposition(aten.index_fill_.int_Scalar)
def index_fill_number_(self: Tensor, dim: int, index: Tensor, value: Number) -> Tensor:
    return index_fill_(self, dim, index, checked_constant(value, self.dtype))


@register_decomposition(aten.index_copy.default)
def index_copy(self: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    return index_copy_(prims.contiguous(self), dim, index, source)


@register_decomposition(aten.index_add.default)
def index_add(self: Tensor, dim: int, index: Tensor, source: Tensor, alpha: Number) -> Tensor:
    return index_add_(prims.contiguous(self), dim, index, source, alpha)


@register_decomposition(aten.index_reduce.default)
def index_reduce(
    self: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, include_self: bool
) -> Tensor:
    return index_reduce_(prims.contiguous(self), dim, index, source, reduce, include_self)


@register_decomposition(aten.index_fill.int_Tensor)
def index_fill(self: Tensor, dim: int, index: Tensor, value: Tensor) -> Tensor:
    return index_fill_(self.clone(), dim, index, value)


@register_decomposition(aten.index_fill.int_Scalar)
def index_fill_number(self: Tensor, dim: int, index: Tensor, value: Number) -> Tensor:
    return index_fill_number_(self.clone(), dim, index, value)


@register_decomposition(aten.put_.default)
def put_(self: Tensor, index: Tensor, source: Tensor, accumulate: bool) -> Tensor:
    if index.numel() != source.numel():
        raise IndexError(f"got {index.numel()} indices for {source.numel()} elements")
    positions = wrap_index(require_dtype(index, torch.int64, "the index"), self.numel())
    values = require_dtype(source, self.dtype, "source").reshape(index.size())
    combine = "sum" if accumulate else "set"
    if self.is_contiguous():
        put_at_(self.view([-1]), 0, [positions], values, combine)
    else:
        # The first coordinate is left unreduced, so that a position past the end is still an error.
        steps = contiguous_strides(self.size())
        inner = [positions // step % size for step, size in zip(steps[1:], self.size()[1:])]
        put_at_(self, 0, [positions // steps[0]] + inner, values, combine)
    return self
