"""Products with sparse matrices, which cost what their entries do."""

from typing import Optional

import torch
from taper import register_decomposition, register_sparse
from taper.composite import values_of, with_values
from taper.dims import require_rank
from taper.matrices import require_same_dtype
from taper.sparse import (
    coalesced,
    coo,
    entries,
    groups,
    in_layout,
    is_dense,
    matches,
    scaled_rows,
    summed,
)
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten


def require_factors(a: Tensor, b: Tensor, rank: int) -> None:
    require_same_dtype(a, b)
    if a.dim() != rank or b.dim() != rank or a.shape[:-2] + a.shape[-1:] != b.shape[:-1]:
        raise RuntimeError(f"cannot multiply shapes {a.shape} and {b.shape}")
    for x in [a, b]:
        if not is_dense(x) and x.dense_dim() > 0:
            raise RuntimeError("a sparse factor must have a number at each index")


def times_dense(a: Tensor, b: Tensor) -> Tensor:
    indices, values = entries(a)
    return summed(scaled_rows(values, b, indices[1]), indices[0], a.size(0))


@register_decomposition(aten._sparse_mm.default)
@register_sparse([aten.mm.default, aten._sparse_mm.default])
def mm(self: Tensor, mat2: Tensor) -> Tensor:
    require_factors(self, mat2, 2)
    if is_dense(mat2):
        return self.mm(mat2) if is_dense(self) else times_dense(self, mat2)
    if is_dense(self):
        return times_dense(mat2.t(), self.t()).t()
    indices, values = entries(self)
    other_indices, other_values = entries(coalesced(mat2))
    left, right = matches(indices[1], other_indices[0])
    pairs = torch.stack([indices[0][left], other_indices[1][right]])
    terms = coo(pairs, values[left] * other_values[right], [self.size(0), mat2.size(1)])
    return in_layout(coalesced(terms), self.layout)


@register_decomposition(aten._sparse_mm.reduce)
@register_sparse(aten._sparse_mm.reduce)
def reducing_mm(sparse: Tensor, dense: Tensor, reduce: str) -> Tensor:
    if reduce == "sum":
        return mm(sparse, dense)
    require_factors(sparse, dense, 2)
    indices, values = entries(sparse)
    terms, how = (
        scaled_rows(values, dense, indices[1]),
        "a" + reduce if reduce in ["max", "min"] else reduce,
    )
    return dense.new_zeros([sparse.size(0), dense.size(1)]).index_reduce_(
        0, indices[0], terms, how, include_self=False
    )


@register_sparse(aten.mv.default)
def mv(self: Tensor, vec: Tensor) -> Tensor:
    return mm(self, require_rank(vec, 1, "the vector").unsqueeze(1)).squeeze(1)


@register_sparse(aten.bmm.default)
def bmm(self: Tensor, mat2: Tensor) -> Tensor:
    require_factors(self, mat2, 3)
    indices, values = entries(self)
    terms = scaled_rows(values, mat2.flatten(0, 1), indices[0] * self.size(2) + indices[2])
    rows = summed(terms, indices[0] * self.size(1) + indices[1], self.size(0) * self.size(1))
    return rows.unflatten(0, self.shape[:2])


@register_sparse([aten.matmul.default, aten.linalg_matmul.default])
def matmul(self: Tensor, other: Tensor) -> Tensor:
    if other.dim() == 1:
        return mv(self, other)
    if self.dim() == 3 and not is_dense(self):
        return bmm(self, other)
    if is_dense(self) and self.dim() != 2:
        return mm(self.reshape(-1, self.size(-1)), other).reshape(self.shape[:-1] + other.shape[1:])
    if other.dim() > 2:
        moved = other.movedim(-2, 0)
        return mm(self, moved.flatten(1)).unflatten(1, moved.shape[1:]).movedim(0, -2)
    return mm(self, other)


@register_sparse(aten.linear.default)
def linear(input: Tensor, weight: Tensor, bias: Optional[Tensor]) -> Tensor:
    product = matmul(input, weight.t())
    return product if bias is None else product + bias


def scaled_sum(start: Tensor, product: Tensor, beta: Number, alpha: Number) -> Tensor:
    if is_dense(start):
        start = start.expand(product.shape)
    return torch.add(torch.zeros_like(start) if beta == 0 else start * beta, product, alpha=alpha)


@register_decomposition(aten._sparse_addmm.default)
@register_sparse([aten.addmm.default, aten._sparse_addmm.default])
def addmm(self: Tensor, mat1: Tensor, mat2: Tensor, beta: Number, alpha: Number) -> Tensor:
    return scaled_sum(self, mm(mat1, mat2), beta, alpha)


@register_sparse(aten.addmv.default)
def addmv(self: Tensor, mat: Tensor, vec: Tensor, beta: Number, alpha: Number) -> Tensor:
    return scaled_sum(self, mv(mat, vec), beta, alpha)


@register_decomposition(aten.sparse_sampled_addmm.default)
@register_sparse(aten.sparse_sampled_addmm.default)
def sampled_addmm(self: Tensor, mat1: Tensor, mat2: Tensor, beta: Number, alpha: Number) -> Tensor:
    require_factors(mat1, mat2, 2)
    if self.shape != [mat1.size(0), mat2.size(1)]:
        raise RuntimeError(f"a mask of shape {self.shape} does not fit the product")
    rows, columns = entries(self)[0].unbind(0)
    dots = (mat1.index_select(0, rows) * mat2.t().index_select(0, columns)).sum(1)
    return with_values(self, scaled_sum(values_of(self), dots, beta, alpha))


@register_decomposition(aten.hspmm.default)
@register_sparse(aten.hspmm.default)
def product_in_rows(mat1: Tensor, mat2: Tensor) -> Tensor:
    require_factors(mat1, mat2, 2)
    indices, values = entries(mat1)
    slots, chosen = groups(indices[0])
    rows = summed(scaled_rows(values, mat2, indices[1]), slots, chosen.size(0))
    return coo(indices[:1, chosen], rows, [mat1.size(0), mat2.size(1)], True)


@register_decomposition(aten.smm.default)
@register_sparse(aten.smm.default)
def smm(self: Tensor, mat2: Tensor) -> Tensor:
    rows, values = entries(product_in_rows(self, mat2))
    indices = torch.cartesian_prod(rows[0], torch.arange(mat2.size(1))).t()
    return coo(indices, values.flatten(), [self.size(0), mat2.size(1)], True)


@register_decomposition(aten.sspaddmm.default)
@register_sparse(aten.sspaddmm.default)
def sspaddmm(self: Tensor, mat1: Tensor, mat2: Tensor, beta: Number, alpha: Number) -> Tensor:
    return scaled_sum(self, smm(mat1, mat2), beta, alpha)
