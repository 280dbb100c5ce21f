"""Norms, condition numbers, powers and exponentials of matrices."""

import math
from typing import List, Optional

import torch
from taper import register_decomposition
from taper.dims import other_dims, wrap_dims
from taper.matrices import identity_like, matrix_product, require_matrices, require_square
from taper.promotion import cast, real_dtype, require_floating_or_complex, to_double
from taper.reduction import norm_operand
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten


def as_last_dims(x: Tensor, dim: List[int], dtype: Optional[torch.dtype]) -> Tensor:
    """`x` in `dtype`, with the two dimensions `dim` moved last."""
    matrices = require_matrices(norm_operand(x, dtype))
    if len(dim) != 2:
        raise RuntimeError(f"a matrix norm takes two dimensions, but got {dim}")
    dims = wrap_dims(dim, x.dim())
    return matrices.permute(other_dims(dims, x.dim()) + dims)


def with_dims_kept(norms: Tensor, dim: List[int], keepdim: bool) -> Tensor:
    if keepdim:
        for position in sorted(wrap_dims(dim, norms.dim() + 2)):
            norms = norms.unsqueeze(position)
    return norms


@register_decomposition(aten.linalg_matrix_norm.default)
def matrix_norm(
    self: Tensor, ord: Number, dim: List[int], keepdim: bool, dtype: Optional[torch.dtype]
) -> Tensor:
    matrices = as_last_dims(self, dim, dtype)
    order = float(ord)
    if abs(order) == 2:
        candidates = torch.linalg.svdvals(matrices)
    elif abs(order) == 1 or abs(order) == math.inf:
        candidates = torch.linalg.vector_norm(matrices, 1, -2 if abs(order) == 1 else -1)
    else:
        raise RuntimeError(f"matrices have no norm of order {ord}")

    if order < 0:
        norms = candidates.amin(-1)
    else:
        norms = candidates.amax(-1) if candidates.size(-1) > 0 else candidates.sum(-1)
    return with_dims_kept(norms, dim, keepdim)


@register_decomposition(aten.linalg_matrix_norm.str_ord)
def named_matrix_norm(
    self: Tensor, ord: str, dim: List[int], keepdim: bool, dtype: Optional[torch.dtype]
) -> Tensor:
    matrices = as_last_dims(self, dim, dtype)
    if ord == "fro":
        return with_dims_kept(torch.linalg.vector_norm(matrices, 2, [-2, -1]), dim, keepdim)
    if ord == "nuc":
        return with_dims_kept(torch.linalg.svdvals(matrices).sum(-1), dim, keepdim)
    raise RuntimeError(f"matrices have no norm of order '{ord}'")


def norm_dims(x: Tensor, dim: Optional[List[int]]) -> List[int]:
    dims = list(range(x.dim())) if dim is None else dim
    if len(dims) != 1 and len(dims) != 2:
        raise RuntimeError(f"expected one or two dimensions, but got {dims} of shape {x.shape}")
    return dims


@register_decomposition(aten.linalg_norm.default)
def linalg_norm(
    self: Tensor,
    ord: Optional[Number],
    dim: Optional[List[int]],
    keepdim: bool,
    dtype: Optional[torch.dtype],
) -> Tensor:
    if ord is None:
        if dim is not None:
            norm_dims(self, dim)
        return torch.linalg.vector_norm(self, 2, dim, keepdim, dtype=dtype)
    dims = norm_dims(self, dim)
    if len(dims) == 2:
        return matrix_norm(self, ord, dims, keepdim, dtype)
    return torch.linalg.vector_norm(self, ord, dims, keepdim, dtype=dtype)


@register_decomposition(aten.linalg_norm.ord_str)
def named_linalg_norm(
    self: Tensor, ord: str, dim: Optional[List[int]], keepdim: bool, dtype: Optional[torch.dtype]
) -> Tensor:
    return named_matrix_norm(self, ord, norm_dims(self, dim), keepdim, dtype)


@register_decomposition(aten.frobenius_norm.dim)
def frobenius_norm(self: Tensor, dim: List[int], keepdim: bool) -> Tensor:
    if len(dim) > 2:
        raise RuntimeError(f"expected at most two dimensions, but got {dim}")
    return torch.linalg.vector_norm(self, 2, dim, keepdim)


@register_decomposition(aten.nuclear_norm.default)
def nuclear_norm(self: Tensor, keepdim: bool) -> Tensor:
    return named_linalg_norm(self, "nuc", None, keepdim, None)


@register_decomposition(aten.nuclear_norm.dim)
def nuclear_norm_dim(self: Tensor, dim: List[int], keepdim: bool) -> Tensor:
    return named_matrix_norm(self, "nuc", dim, keepdim, None)


def inverse_or_infinity(x: Tensor) -> Tensor:
    inverse, info = torch.linalg.inv_ex(x)
    return torch.where(info.view(info.shape + [1, 1]) == 0, inverse, math.inf)


@register_decomposition(aten.linalg_cond.default)
def cond(self: Tensor, p: Optional[Number]) -> Tensor:
    order = 2.0 if p is None else float(p)
    if require_matrices(self).numel() == 0:
        return self.new_zeros(self.shape[:-2], dtype=real_dtype(self.dtype))
    if abs(order) == 2:
        values = torch.linalg.svdvals(self)
        return values[..., 0] / values[..., -1] if order > 0 else values[..., -1] / values[..., 0]
    inverse = inverse_or_infinity(self)
    result = torch.linalg.matrix_norm(self, order) * torch.linalg.matrix_norm(inverse, order)
    return result.masked_fill(result.isnan(), math.inf)


@register_decomposition(aten.linalg_cond.p_str)
def named_cond(self: Tensor, p: str) -> Tensor:
    if p == "nuc":
        values = torch.linalg.svdvals(require_square(self))
        return values.sum(-1) * values.reciprocal().sum(-1)
    inverse = inverse_or_infinity(self)
    result = torch.linalg.matrix_norm(self, p) * torch.linalg.matrix_norm(inverse, p)
    return result.masked_fill(result.isnan(), math.inf)


@register_decomposition([aten.linalg_matrix_power.default, aten.matrix_power.default])
def matrix_power(self: Tensor, n: int) -> Tensor:
    require_square(self)
    square = torch.linalg.inv(self) if n < 0 else self
    result: Optional[Tensor] = None
    remaining = n
    while remaining != 0:
        if remaining % 2 == 1:
            result = square.clone() if result is None else matrix_product(result, square)
        remaining = (remaining + (1 if n < 0 else 0)) // 2
        if remaining != 0:
            square = matrix_product(square, square)
    return identity_like(self).contiguous() if result is None else result


def series_part(powers: List[Tensor], first: int) -> Tensor:
    total = powers[0] / float(math.factorial(first))
    for k in range(1, len(powers)):
        total = total + powers[k] / float(math.factorial(first + k))
    return total


@register_decomposition([aten.linalg_matrix_exp.default, aten.matrix_exp.default])
def matrix_exp(self: Tensor) -> Tensor:
    """Halves each matrix until its Taylor series converges fast, and then squares as often."""
    a = to_double(require_square(require_floating_or_complex(self)))
    if a.numel() == 0:
        return self.clone()
    norms = torch.linalg.matrix_norm(a, 1, keepdim=True)
    halvings = norms.log2().ceil().nan_to_num(0.0, 0.0, 0.0).clamp(min=0)
    small = a * torch.exp2(-halvings)

    # A polynomial in the fourth power whose coefficients are cubics.
    terms = 20 if real_dtype(self.dtype) == torch.float64 else 12
    square = matrix_product(small, small)
    powers = [identity_like(a), small, square, matrix_product(square, small)]
    fourth = matrix_product(square, square)
    result = series_part(powers, terms - 4)
    for first in range(terms - 8, -1, -4):
        result = series_part(powers, first) + matrix_product(fourth, result)
    for step in range(int(halvings.max())):
        result = torch.where(halvings > step, matrix_product(result, result), result)
    return cast(result, self.dtype)


@register_decomposition(aten.linalg_vander.default)
def linalg_vander(x: Tensor, N: Optional[int]) -> Tensor:
    points = torch.atleast_1d(x).unsqueeze(-1)
    count = points.size(-2) if N is None else N
    if count < 2:
        raise RuntimeError(f"N must be above 1, but got {count}")
    powers = points.expand(points.shape[:-1] + [count - 1]).cumprod(-1)
    return torch.cat([torch.ones_like(points, dtype=powers.dtype), powers], -1)
