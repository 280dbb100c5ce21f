"""Derivatives of norms, variances and sums of exponentials."""

import math
from typing import List, Optional

import torch
from taper import register_derivative
from taper.promotion import widen
from taper.reduction import reduced_count, reduction_dims
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten


def with_dims(x: Tensor, input: Tensor, dims: List[int]) -> Tensor:
    """A reduction of `input` over `dims`, as if it had kept them."""
    return x.reshape([1 if dim in dims else input.size(dim) for dim in range(input.dim())])


@register_derivative(aten.linalg_vector_norm.default)
def vector_norm(
    grad: Tensor, self: Tensor, ord: Number, dim: Optional[List[int]], result: Tensor
) -> Tensor:
    """At a zero it is zero."""
    p, dims = float(ord), reduction_dims(self, dim)
    g, norm = with_dims(widen(grad), self, dims), with_dims(result, self, dims)
    if p == 0:
        return torch.zeros_like(self)
    if p == 1:
        return g * self.sgn()
    if p == 2:
        return self * torch.where(norm == 0, 0, g / norm)
    if math.isinf(p):
        is_extreme = (self.abs() == norm) | self.isnan()
        return self.sgn() * is_extreme * (g / is_extreme.sum(dims, keepdim=True))
    shares = torch.where((self == 0) | (norm == 0), 0, (self.abs() / norm).pow(p - 1))
    return g * self.sgn() * shares


@register_derivative(aten.var.correction)
def var(
    grad: Tensor, self: Tensor, dim: Optional[List[int]], correction: Optional[Number]
) -> Tensor:
    dims = reduction_dims(self, dim)
    freedom = reduced_count(self, dims) - (1.0 if correction is None else float(correction))
    x = widen(self)
    return with_dims(grad, self, dims) * (x - x.mean(dims, keepdim=True)) / (max(freedom, 0.0) / 2)


@register_derivative(aten.std.correction)
def std(
    grad: Tensor,
    self: Tensor,
    dim: Optional[List[int]],
    correction: Optional[Number],
    result: Tensor,
) -> Tensor:
    return var(torch.where(result == 0, 0, grad / (2 * result)), self, dim, correction)


@register_derivative(aten.logsumexp.default)
def logsumexp(grad: Tensor, self: Tensor, dim: List[int], result: Tensor) -> Tensor:
    dims = reduction_dims(self, dim)
    return with_dims(grad, self, dims) * torch.exp(self - with_dims(result, self, dims)).conj()
