"""Elementwise arithmetic, sums and softmax on sparse tensors."""

import math
from typing import List, Optional

import torch
from taper import register_decomposition, register_sparse
from taper.composite import values_of, with_values
from taper.dims import other_dims, wrap_dim, wrap_dims
from taper.sparse import (
    added_to,
    coalesced,
    coo,
    elements_at,
    entries,
    groups,
    in_layout,
    is_dense,
    matches,
    places,
    summed,
    without_duplicates,
)
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten


def require_same_shape(a: Tensor, b: Tensor) -> None:
    if a.shape != b.shape:
        raise RuntimeError(
            f"sparse tensors do not broadcast, but got shapes {a.shape} and {b.shape}"
        )


@register_sparse(aten.add.Tensor)
def add(self: Tensor, other: Tensor, alpha: Number) -> Tensor:
    require_same_shape(self, other)
    if is_dense(other):
        return torch.add(other * alpha, self)
    indices, values = entries(other)
    dtype = torch.promote_types(self.dtype, other.dtype)
    scaled = torch.add(torch.zeros_like(values, dtype=dtype), values, alpha=alpha)
    if is_dense(self):
        return added_to(
            self.to(dtype, copy=True, memory_format=torch.contiguous_format), other, scaled
        )
    own_indices, own_values = entries(self)
    both = coo(torch.cat([own_indices, indices], 1), torch.cat([own_values, scaled]), self.shape)
    return in_layout(
        coalesced(both)
        if self.is_sparse and self.is_coalesced() and other.is_sparse and other.is_coalesced()
        else both,
        self.layout,
    )


@register_sparse(aten.sub.Tensor)
def sub(self: Tensor, other: Tensor, alpha: Number) -> Tensor:
    return add(self, other, -alpha)


@register_sparse(aten.mul.Tensor)
def mul(self: Tensor, other: Tensor) -> Tensor:
    a, b = (other, self) if is_dense(self) else (self, other)
    if is_dense(b):
        factors = b if b.dim() == 0 else elements_at(b.expand(a.shape), entries(a)[0])
        return with_values(a, values_of(a) * factors)
    require_same_shape(a, b)
    indices, values = entries(coalesced(a))
    other_indices, other_values = entries(coalesced(b))
    left, right = matches(places(indices, a.shape), places(other_indices, a.shape))
    return in_layout(
        coo(indices[:, left], values[left] * other_values[right], a.shape, True), a.layout
    )


@register_sparse(aten.div.Tensor)
def div(self: Tensor, other: Tensor) -> Tensor:
    if not is_dense(other) or other.dim() > 0:
        raise RuntimeError("a sparse tensor can only be divided by a number or a 0-d tensor")
    return with_values(self, values_of(self) / other)


@register_sparse(aten.pow.Tensor_Scalar)
def power(self: Tensor, exponent: Number) -> Tensor:
    if exponent == 0:
        raise RuntimeError("a sparse tensor to the power 0 would be dense")
    x = without_duplicates(self)
    return with_values(x, values_of(x) ** exponent)


@register_sparse(aten.sum.default)
def total(self: Tensor, dtype: Optional[torch.dtype]) -> Tensor:
    return values_of(self).sum(dtype=dtype)


@register_decomposition(aten._sparse_sum.default)
@register_sparse(aten._sparse_sum.default)
def sparse_total(self: Tensor) -> Tensor:
    return total(self, None)


@register_decomposition(aten._sparse_sum.dtype)
@register_sparse(aten._sparse_sum.dtype)
def sparse_total_as(self: Tensor, dtype: torch.dtype) -> Tensor:
    return total(self, dtype)


@register_decomposition(aten._sparse_sum.dim)
@register_sparse(aten._sparse_sum.dim)
def sparse_sum(self: Tensor, dim: List[int]) -> Tensor:
    result = sum_over(self, dim, False, None)
    return result.to_dense() if result.sparse_dim() == 0 else result


@register_decomposition(aten._sparse_sum.dim_dtype)
@register_sparse(aten._sparse_sum.dim_dtype)
def sparse_sum_as(self: Tensor, dim: List[int], dtype: torch.dtype) -> Tensor:
    return sparse_sum(self.to(dtype), dim)


@register_sparse(aten.sum.dim_IntList)
def sum_over(
    self: Tensor, dim: Optional[List[int]], keepdim: bool, dtype: Optional[torch.dtype]
) -> Tensor:
    dims = list(range(self.dim())) if dim is None or len(dim) == 0 else wrap_dims(dim, self.dim())
    indices, values = entries(self)
    count = indices.size(0)
    inner = [each - count + 2 for each in dims if each >= count]
    values = values.unsqueeze(1).sum([1] + inner, True, dtype=dtype).squeeze(1)
    size = [1 if each in dims else self.size(each) for each in range(self.dim())]
    indices = indices * torch.tensor(
        [int(each not in dims) for each in range(count)], dtype=torch.int64
    ).unsqueeze(1)
    if keepdim:
        return in_layout(coalesced(coo(indices, values, size)), self.layout)
    kept = other_dims(dims, self.dim())
    rows = torch.tensor([each for each in kept if each < count], dtype=torch.int64)
    values = values.squeeze([each - 1 for each in inner])
    return coalesced(coo(indices.index_select(0, rows), values, [size[each] for each in kept]))


def softmax_of_entries(self: Tensor, dim: int, takes_log: bool) -> Tensor:
    """An absent element counts as minus infinity."""
    x = coalesced(self)
    indices, values = entries(x)
    axis = wrap_dim(dim, self.dim())
    if axis >= indices.size(0):
        inner = axis - indices.size(0) + 1
        return with_values(x, values.log_softmax(inner) if takes_log else values.softmax(inner))
    others = indices.clone()
    others[axis] = 0
    slots, chosen = groups(places(others, self.shape))
    largest = values.new_full([chosen.size(0)] + values.shape[1:], -math.inf)
    shifted = values - largest.index_reduce_(0, slots, values.detach(), "amax")[slots]
    totals = summed(shifted.exp(), slots, chosen.size(0))[slots]
    return with_values(x, shifted - totals.log() if takes_log else shifted.exp() / totals)


@register_decomposition(aten._sparse_softmax.int)
@register_sparse(aten._sparse_softmax.int)
def softmax(self: Tensor, dim: int, dtype: Optional[torch.dtype]) -> Tensor:
    return softmax_of_entries(self if dtype is None else self.to(dtype), dim, False)


@register_decomposition(aten._sparse_softmax.default)
@register_sparse(aten._sparse_softmax.default)
def softmax_widened(self: Tensor, dim: int, half_to_float: bool) -> Tensor:
    return softmax_of_entries(self.float() if half_to_float else self, dim, False)


@register_decomposition(aten._sparse_log_softmax.int)
@register_sparse(aten._sparse_log_softmax.int)
def log_softmax(self: Tensor, dim: int, dtype: Optional[torch.dtype]) -> Tensor:
    return softmax_of_entries(self if dtype is None else self.to(dtype), dim, True)


@register_decomposition(aten._sparse_log_softmax.default)
@register_sparse(aten._sparse_log_softmax.default)
def log_softmax_widened(self: Tensor, dim: int, half_to_float: bool) -> Tensor:
    return softmax_of_entries(self.float() if half_to_float else self, dim, True)
