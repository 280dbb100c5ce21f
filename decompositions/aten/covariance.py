"""Covariance and correlation matrices. Rows are variables, and columns are observations."""

from typing import Optional

import torch
from taper import register_decomposition
from taper.matrices import matrix_product
from taper.promotion import (
    cast,
    floating_dtype,
    require_floating,
    require_integral,
    require_not_bool,
    to_double,
    wide_dtype,
)
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


def observation_weights(weights: Optional[Tensor], count: int, name: str) -> Tensor:
    if weights is None:
        return torch.ones([count], dtype=torch.float64)
    if weights.dim() > 1 or weights.numel() != count:
        raise RuntimeError(f"expected {count} {name}, but got shape {weights.shape}")
    checked = prims.check(~(weights < 0), weights, name + " cannot be negative, but one is {}")
    return to_double(checked).view([count])


@register_decomposition(aten.cov.default)
def cov(
    self: Tensor, correction: int, fweights: Optional[Tensor], aweights: Optional[Tensor]
) -> Tensor:
    if self.dim() > 2:
        raise RuntimeError(f"expected at most 2 dimensions, but got shape {self.shape}")
    if fweights is not None:
        require_integral(fweights)
    if aweights is not None:
        require_floating(aweights)

    x = to_double(require_not_bool(self if self.dim() == 2 else self.reshape(1, self.numel())))
    reliability = observation_weights(aweights, x.size(1), "aweights")
    weights = observation_weights(fweights, x.size(1), "fweights") * reliability
    total = weights.sum()
    if fweights is not None or aweights is not None:
        total = prims.check(total != 0, total, "the weights sum to zero")

    deviations = x - (x * weights).sum(1, keepdim=True) / total
    freedom = (total - correction * (weights * reliability).sum() / total).clamp(min=0)
    dtype = wide_dtype(self.dtype) if self.is_floating_point() else x.dtype
    weighted = deviations if fweights is None and aweights is None else deviations * weights
    result = matrix_product(cast(deviations, dtype), cast(weighted, dtype).mH) / freedom
    return cast(result.squeeze(), floating_dtype(self.dtype))


@register_decomposition(aten.corrcoef.default)
def corrcoef(self: Tensor) -> Tensor:
    c = cov(self, 1, None, None)
    if c.dim() == 0:
        return c / c
    spread = c.diagonal().real.sqrt()
    result = c / spread.unsqueeze(1) / spread

    # Rounding can carry a correlation just past 1.
    if result.is_complex():
        return prims.complex(result.real.clamp(-1, 1), result.imag.clamp(-1, 1))
    return result.clamp(-1, 1)
