"""Means and variances. A variance computes in float64, and rounds once."""

from typing import List, Optional, Tuple

import torch
from taper import register_decomposition
from taper.complex_math import squared_magnitude
from taper.promotion import (
    cast,
    real_dtype,
    require_floating,
    require_floating_or_complex,
    to_double,
    widen,
)
from taper.reduction import drop_dims, reduced_count, reduction_dims
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten
prims = torch.ops.prims


def squared_deviations(input: Tensor, dims: List[int]) -> Tensor:
    """Their sum, with `dims` kept. `sum(x^2) - n * mean(x)^2` would cancel to nothing."""
    x = to_double(input)
    count = reduced_count(x, dims)
    if count == 0 or x.dtype == input.dtype:
        return squared_magnitude(x - x.mean(dims, keepdim=True)).sum(dims, True)

    # Measured from one of the elements it cancels only some of the spare bits, and takes one pass.
    first = [1 if dim in dims else x.size(dim) for dim in range(x.dim())]
    shifted = x - prims.view(x, first, x.stride(), 0)
    excess = squared_magnitude(shifted.sum(dims, True)) / count
    return (squared_magnitude(shifted).sum(dims, True) - excess).clamp(min=0)


def variance(
    input: Tensor, dim: Optional[List[int]], correction: Optional[Number], keepdim: bool
) -> Tensor:
    dims = reduction_dims(require_floating_or_complex(input), dim)
    count = reduced_count(input, dims)
    freedom = count - (1.0 if correction is None else float(correction))
    squares = drop_dims(squared_deviations(input, dims), dims, keepdim)
    return squares / (max(freedom, 0.0) if count > 0 else 0.0)


@register_decomposition(aten.var.correction)
def var(
    self: Tensor, dim: Optional[List[int]], correction: Optional[Number], keepdim: bool
) -> Tensor:
    return cast(variance(self, dim, correction, keepdim), real_dtype(self.dtype))


@register_decomposition(aten.std.correction)
def std(
    self: Tensor, dim: Optional[List[int]], correction: Optional[Number], keepdim: bool
) -> Tensor:
    return cast(variance(self, dim, correction, keepdim).sqrt(), real_dtype(self.dtype))


@register_decomposition(aten.mean.dim)
def mean(
    self: Tensor, dim: Optional[List[int]], keepdim: bool, dtype: Optional[torch.dtype]
) -> Tensor:
    x = require_floating_or_complex(self if dtype is None else cast(self, dtype))
    dims = reduction_dims(x, dim)
    return cast(widen(x).sum(dims, keepdim) / reduced_count(x, dims), x.dtype)


@register_decomposition(aten.mean.default)
def mean_all(self: Tensor, dtype: Optional[torch.dtype]) -> Tensor:
    return mean(self, None, False, dtype)


@register_decomposition(aten.nanmean.default)
def nanmean(
    self: Tensor, dim: Optional[List[int]], keepdim: bool, dtype: Optional[torch.dtype]
) -> Tensor:
    x = require_floating(self) if dtype is None else require_floating(cast(self, dtype))
    return cast(to_double(x).nansum(dim, keepdim) / torch.sum(~x.isnan(), dim, keepdim), x.dtype)


@register_decomposition(aten.var_mean.correction)
def var_mean(
    self: Tensor, dim: Optional[List[int]], correction: Optional[Number], keepdim: bool
) -> Tuple[Tensor, Tensor]:
    return torch.var(self, dim, correction=correction, keepdim=keepdim), self.mean(dim, keepdim)


@register_decomposition(aten.std_mean.correction)
def std_mean(
    self: Tensor, dim: Optional[List[int]], correction: Optional[Number], keepdim: bool
) -> Tuple[Tensor, Tensor]:
    return torch.std(self, dim, correction=correction, keepdim=keepdim), self.mean(dim, keepdim)


# The older overloads say `unbiased` for a correction of 1.


@register_decomposition(aten.var.dim)
def var_dim(self: Tensor, dim: Optional[List[int]], unbiased: bool, keepdim: bool) -> Tensor:
    return torch.var(self, dim, correction=int(unbiased), keepdim=keepdim)


@register_decomposition(aten.var.default)
def var_all(self: Tensor, unbiased: bool) -> Tensor:
    return torch.var(self, correction=int(unbiased))


@register_decomposition(aten.std.dim)
def std_dim(self: Tensor, dim: Optional[List[int]], unbiased: bool, keepdim: bool) -> Tensor:
    return torch.std(self, dim, correction=int(unbiased), keepdim=keepdim)


@register_decomposition(aten.std.default)
def std_all(self: Tensor, unbiased: bool) -> Tensor:
    return torch.std(self, correction=int(unbiased))


@register_decomposition(aten.var_mean.dim)
def var_mean_dim(
    self: Tensor, dim: Optional[List[int]], unbiased: bool, keepdim: bool
) -> Tuple[Tensor, Tensor]:
    return torch.var_mean(self, dim, correction=int(unbiased), keepdim=keepdim)


@register_decomposition(aten.var_mean.default)
def var_mean_all(self: Tensor, unbiased: bool) -> Tuple[Tensor, Tensor]:
    return torch.var_mean(self, correction=int(unbiased))


@register_decomposition(aten.std_mean.dim)
def std_mean_dim(
    self: Tensor, dim: Optional[List[int]], unbiased: bool, keepdim: bool
) -> Tuple[Tensor, Tensor]:
    return torch.std_mean(self, dim, correction=int(unbiased), keepdim=keepdim)


@register_decomposition(aten.std_mean.default)
def std_mean_all(self: Tensor, unbiased: bool) -> Tuple[Tensor, Tensor]:
    return torch.std_mean(self, correction=int(unbiased))
