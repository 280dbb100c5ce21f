"""Vector norms, and the distances and similarities that they define."""

import math
from typing import List, Optional

import torch
from taper import register_decomposition
from taper.complex_math import squared_magnitude
from taper.dims import other_dims, wrap_dim
from taper.promotion import (
    cast,
    promote,
    real_dtype,
    require_dtype,
    require_floating,
    widen,
)
from taper.reduction import norm_operand, reduced_count, reduction_dims, require_elements
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten


def p_norm(x: Tensor, p: float, dims: List[int], keepdim: bool) -> Tensor:
    """The norm of a widened tensor."""
    if p == 0:
        return torch.sum(x != 0, dims, keepdim, dtype=real_dtype(x.dtype))
    if p == 1 or reduced_count(x, dims) == 1:
        return x.abs().sum(dims, keepdim)
    if p == 2:
        return squared_magnitude(x).sum(dims, keepdim).sqrt()
    if p == math.inf:
        return x.abs().amax(dims, keepdim)
    if p == -math.inf:
        return x.abs().amin(dims, keepdim)
    return x.abs().pow(p).sum(dims, keepdim).pow(1 / p)


@register_decomposition(aten.linalg_vector_norm.default)
def vector_norm(
    self: Tensor, ord: Number, dim: Optional[List[int]], keepdim: bool, dtype: Optional[torch.dtype]
) -> Tensor:
    x = norm_operand(self, dtype)
    p = float(ord)
    dims = reduction_dims(x, dim)
    if p < 0 or p == math.inf:
        require_elements(x, dims)
    return cast(p_norm(widen(x), p, dims, keepdim), real_dtype(x.dtype))


@register_decomposition(aten.norm.Scalar)
def norm_all(self: Tensor, p: Number) -> Tensor:
    return aten.linalg_vector_norm(self, p, None, False)


@register_decomposition(aten.norm.ScalarOpt_dim)
def norm_dims(self: Tensor, p: Optional[Number], dim: List[int], keepdim: bool) -> Tensor:
    return aten.linalg_vector_norm(self, 2.0 if p is None else float(p), dim, keepdim)


@register_decomposition(aten.norm.ScalarOpt_dtype)
def norm_all_as(self: Tensor, p: Optional[Number], dtype: torch.dtype) -> Tensor:
    return aten.linalg_vector_norm(self, 2.0 if p is None else float(p), None, False, dtype=dtype)


@register_decomposition(aten.norm.ScalarOpt_dim_dtype)
def norm_dims_as(
    self: Tensor, p: Optional[Number], dim: List[int], keepdim: bool, dtype: torch.dtype
) -> Tensor:
    return aten.linalg_vector_norm(self, 2.0 if p is None else float(p), dim, keepdim, dtype=dtype)


def slice_norms(x: Tensor, p: Number, dim: int) -> Tensor:
    """The norm of each slice across `dim`, shaped to broadcast against `x`."""
    dims = other_dims([wrap_dim(dim, x.dim())], x.dim())
    return aten.linalg_vector_norm(x, p, dims, True) if len(dims) > 0 else x.abs()


@register_decomposition(aten.norm_except_dim.default)
def norm_except_dim(v: Tensor, pow: int, dim: int) -> Tensor:
    """Here a `dim` of -1 means that none is excepted."""
    return norm_all(v, pow) if dim == -1 else slice_norms(v, pow, dim)


@register_decomposition(aten._weight_norm.default)
def weight_norm(v: Tensor, g: Tensor, dim: int) -> Tensor:
    return v * (g / norm_except_dim(v, 2, dim))


@register_decomposition(aten.renorm.default)
def renorm(self: Tensor, p: Number, dim: int, maxnorm: Number) -> Tensor:
    if self.dim() < 2:
        raise RuntimeError(f"expected at least 2 dimensions, but got shape {self.shape}")
    if not (float(p) > 0 and float(maxnorm) >= 0):
        raise RuntimeError(f"expected p > 0 and maxnorm >= 0, but got {p} and {maxnorm}")
    x = widen(self)
    norms = slice_norms(x, p, dim)
    factors = torch.where(norms > maxnorm, float(maxnorm) / (norms + 1e-7), 1.0)
    return cast(x * factors, self.dtype).contiguous()


@register_decomposition(aten.dist.default)
def dist(self: Tensor, other: Tensor, p: Number) -> Tensor:
    return norm_all(self - other, p)


@register_decomposition(aten.pairwise_distance.default)
def pairwise_distance(x1: Tensor, x2: Tensor, p: float, eps: float, keepdim: bool) -> Tensor:
    return aten.linalg_vector_norm(x1 - x2 + eps, p, [-1], keepdim)


@register_decomposition(aten.cosine_similarity.default)
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int, eps: float) -> Tensor:
    if eps < 0:
        raise RuntimeError(f"eps cannot be negative, but got {eps}")
    first, second = promote(x1, x2)
    a, b = torch.broadcast_tensors([widen(require_floating(first)), widen(second)])
    a = a / aten.linalg_vector_norm(a, 2, [dim], True).clamp(min=eps)
    b = b / aten.linalg_vector_norm(b, 2, [dim], True).clamp(min=eps)
    return cast((a * b).sum(dim), first.dtype)


def row_distances(a: Tensor, b: Tensor, p: float) -> Tensor:
    if not (p >= 0):
        raise RuntimeError(f"p cannot be negative, but got {p}")
    differences = widen(require_floating(a)) - widen(b)
    if a.size(-1) == 0:
        return cast(differences.sum(-1), a.dtype)
    return cast(aten.linalg_vector_norm(differences, p, [-1]), a.dtype)


def euclidean_distances_by_product(x1: Tensor, x2: Tensor) -> Tensor:
    """`|a|^2 + |b|^2 - 2 a.b` is much faster for long rows, but cancels when they are close."""
    a, b = widen(require_floating(x1)), widen(x2)
    squares = (a * a).sum(-1).unsqueeze(-1) + (b * b).sum(-1).unsqueeze(-2) - 2 * (a @ b.mT)
    return cast(torch.where(squares <= 0, 0.0, squares.sqrt()), x1.dtype)


@register_decomposition([aten.cdist.default, aten._cdist_forward.default])
def cdist(x1: Tensor, x2: Tensor, p: float, compute_mode: Optional[int]) -> Tensor:
    if x1.dim() < 2 or x2.dim() < 2 or x1.size(-1) != x2.size(-1):
        raise RuntimeError(
            f"expected matrices with rows of one length, but got shapes {x1.shape} and {x2.shape}"
        )
    require_dtype(x2, x1.dtype, "x2")
    mode = 0 if compute_mode is None else compute_mode
    if mode not in [0, 1, 2]:
        raise RuntimeError(f"expected compute_mode to be 0, 1 or 2, but got {mode}")

    # Mode 1 allows a matrix product, and mode 0 allows it for more than 25 rows.
    allowed = mode == 1 or (mode == 0 and max(x1.size(-2), x2.size(-2)) > 25)
    if p == 2 and allowed and x1.size(-1) > 16:
        return euclidean_distances_by_product(x1, x2)
    return row_distances(x1.unsqueeze(-2), x2.unsqueeze(-3), p)


@register_decomposition([aten.pdist.default, aten._pdist_forward.default])
def pdist(self: Tensor, p: float) -> Tensor:
    if self.dim() != 2:
        raise RuntimeError(f"expected a matrix, but got shape {self.shape}")
    pairs = torch.triu_indices(self.size(0), self.size(0), 1)
    return row_distances(self.index_select(0, pairs[0]), self.index_select(0, pairs[1]), p)
