"""Activation functions."""

import math
from typing import Any, Optional

import torch
from taper import register_decomposition
from taper.dims import along
from taper.promotion import (
    cast,
    checked_constant,
    constant,
    finite_range,
    is_integral,
    require_dtype,
    require_floating,
    require_floating_or_complex,
    require_not_bool,
    require_real,
    widen,
)
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten
prims = torch.ops.prims


@register_decomposition(aten.relu.default)
def relu(self: Tensor) -> Tensor:
    return prims.maximum(constant(0, self.dtype), require_not_bool(require_real(self)))


@register_decomposition(aten.hardtanh.default)
def hardtanh(self: Tensor, min_val: Number, max_val: Number) -> Tensor:
    if not is_integral(self):
        return self.clamp(min_val, max_val)
    if self.dtype == torch.uint8 and (int(min_val) < 0 or int(max_val) < 0):
        raise RuntimeError(f"uint8 cannot be limited to the range from {min_val} to {max_val}")
    return require_not_bool(self).clamp(int(min_val), int(max_val))


@register_decomposition(aten.relu6.default)
def relu6(self: Tensor) -> Tensor:
    return hardtanh(self, 0, 6)


@register_decomposition(aten.threshold.default)
def replace_below(self: Tensor, threshold: Number, value: Number) -> Tensor:
    x = widen(require_not_bool(self))
    below = x <= checked_constant(threshold, x.dtype)
    return torch.where(below, checked_constant(value, self.dtype), self)


@register_decomposition(aten.leaky_relu.default)
def leaky_relu(self: Tensor, negative_slope: Number) -> Tensor:
    return torch.where(require_floating(self) > 0, self, self * negative_slope)


def broadcast_prelu(self: Tensor, weight: Tensor) -> Tensor:
    require_dtype(weight, require_floating(self).dtype, "the weight")
    return torch.where(self > 0, self, self * weight)


@register_decomposition(aten.prelu.default)
def prelu(self: Tensor, weight: Tensor) -> Tensor:
    channels = self.size(1) if self.dim() > 1 else 1
    if weight.dim() > 1 or (weight.numel() != 1 and weight.numel() != channels):
        raise RuntimeError(
            f"expected one weight, or one for each of {channels} channels, "
            f"but got shape {weight.shape}"
        )
    slopes = along(weight, 1, self.dim()) if self.dim() > 1 else weight.squeeze()
    return broadcast_prelu(self, slopes)


@register_decomposition(aten.rrelu.default)
def rrelu(
    self: Tensor, lower: Number, upper: Number, training: bool, generator: Optional[Any]
) -> Tensor:
    low, high = float(lower), float(upper)
    if low > high:
        raise RuntimeError(f"the lower bound {lower} exceeds the upper bound {upper}")
    if not training:
        return leaky_relu(self, (low + high) / 2)
    fractions = torch.rand_like(require_floating(self), generator=generator)
    return broadcast_prelu(self, low + (high - low) * fractions)


@register_decomposition(aten.elu.default)
def elu(self: Tensor, alpha: Number, scale: Number, input_scale: Number) -> Tensor:
    x = widen(require_floating(self))
    negative = torch.expm1(x * input_scale) * (float(alpha) * float(scale))
    return cast(torch.where(x > 0, x * scale, negative), self.dtype)


@register_decomposition(aten.selu.default)
def selu(self: Tensor) -> Tensor:
    """The constants make a mean of 0 and a variance of 1 a fixed point."""
    return elu(self, 1.6732632423543772, 1.0507009873554805, 1)


@register_decomposition(aten.celu.default)
def celu(self: Tensor, alpha: Number) -> Tensor:
    if alpha == 0:
        raise RuntimeError("alpha cannot be 0")
    return elu(self, alpha, 1, 1 / float(alpha))


@register_decomposition(aten.gelu.default)
def gelu(self: Tensor, approximate: str) -> Tensor:
    x = widen(require_floating(self))
    if approximate == "none":
        return cast(0.5 * x * (1 + torch.erf(x * math.sqrt(0.5))), self.dtype)
    if approximate != "tanh":
        raise RuntimeError(f"expected approximate to be 'none' or 'tanh', but got '{approximate}'")

    # (1 + tanh(u)) / 2 is sigmoid(2 u), which is cheaper and does not cancel.
    u = math.sqrt(2 / math.pi) * (x + 0.044715 * (x * x * x))
    return cast(x / (1 + torch.exp(-2 * u)), self.dtype)


@register_decomposition(aten.silu.default)
def silu(self: Tensor) -> Tensor:
    x = widen(require_floating_or_complex(self))
    return cast(x / (1 + torch.exp(-x)), self.dtype)


@register_decomposition(aten.mish.default)
def mish(self: Tensor) -> Tensor:
    """`x tanh(softplus(x))`. That tanh is `n / (n + 2)`, where `n = e^x (e^x + 2)`."""
    x = widen(require_floating(self))
    e = x.clamp(max=20).exp()
    n = e * (e + 2)
    return cast(x * (n / (n + 2)), self.dtype)


@register_decomposition(aten.glu.default)
def glu(self: Tensor, dim: int) -> Tensor:
    if self.dim() == 0 or self.size(dim) % 2 != 0:
        raise RuntimeError(f"cannot halve dimension {dim} of shape {self.shape}")
    values, gates = widen(require_floating(self)).chunk(2, dim)
    return cast(values * gates.sigmoid(), self.dtype)


@register_decomposition(aten.softplus.default)
def softplus(self: Tensor, beta: Number, threshold: Number) -> Tensor:
    x = widen(require_floating(self))
    scaled = x * beta
    return cast(torch.where(scaled > threshold, x, scaled.exp().log1p() / beta), self.dtype)


@register_decomposition(aten.log_sigmoid.default)
def log_sigmoid(self: Tensor) -> Tensor:
    x = widen(require_floating(self))
    return cast(x.clamp(max=0) - torch.exp(-x.abs()).log1p(), self.dtype).contiguous()


@register_decomposition(aten.hardsigmoid.default)
def hardsigmoid(self: Tensor) -> Tensor:
    x = widen(require_floating(self))
    return cast(relu6(x + 3) / 6, self.dtype)


@register_decomposition(aten.hardswish.default)
def hardswish(self: Tensor) -> Tensor:
    x = widen(require_floating(self))
    return cast(x * relu6(x + 3) / 6, self.dtype)


@register_decomposition(aten.hardshrink.default)
def hardshrink(self: Tensor, lambd: Number) -> Tensor:
    return torch.where(require_floating(self).abs() <= lambd, 0.0, self)


@register_decomposition(aten.softshrink.default)
def softshrink(self: Tensor, lambd: Number) -> Tensor:
    x = widen(require_floating(self))
    if not (0 <= float(lambd) <= finite_range(self.dtype)[1]):
        raise RuntimeError(f"expected a finite lambda of at least 0, but got {lambd}")
    shrunk = torch.where(x > lambd, x - lambd, torch.where(x < -float(lambd), x + lambd, x * 0))
    return cast(shrunk, self.dtype)
