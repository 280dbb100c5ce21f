"""Derivatives of activations: each picks a side at its kinks, and stays finite far from zero."""

import math
from typing import Optional, Tuple

import torch
from taper import register_derivative
from taper.promotion import widen
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten
prims = torch.ops.prims


@register_derivative(aten.relu.default)
def relu(grad: Tensor, result: Tensor) -> Tensor:
    return torch.where(result <= 0, 0, grad)


@register_derivative(aten.hardtanh.default)
def hardtanh(grad: Tensor, self: Tensor, min_val: Number, max_val: Number) -> Tensor:
    return torch.where((self <= min_val) | (self >= max_val), 0, grad)


@register_derivative(aten.relu6.default)
def relu6(grad: Tensor, self: Tensor) -> Tensor:
    return hardtanh(grad, self, 0, 6)


@register_derivative(aten.clamp_min.default)
def clamp_min(grad: Tensor, self: Tensor, min: Number) -> Tensor:
    return torch.where(self > min, grad, 0)


@register_derivative(aten.clamp_max.default)
def clamp_max(grad: Tensor, self: Tensor, max: Number) -> Tensor:
    return torch.where(self < max, grad, 0)


@register_derivative(aten.clamp.default)
def clamp(grad: Tensor, self: Tensor, min: Optional[Number], max: Optional[Number]) -> Tensor:
    above = grad if min is None else clamp_min(grad, self, min)
    return above if max is None else clamp_max(above, self, max)


@register_derivative(aten.clamp.Tensor)
def clamp_between(
    grad: Tensor, self: Tensor, min: Optional[Tensor], max: Optional[Tensor]
) -> Tuple[Tensor, Tensor, Tensor]:
    """A tie with one bound is shared, and a tie with both goes to `self`."""
    low = prims.number(-math.inf) if min is None else min
    high = prims.number(math.inf) if max is None else max
    is_open, is_crossed = low < high, high < low
    at_low, at_high = is_open & (self == low), is_open & (self == high)
    shared = torch.where(at_low | at_high, grad / 2, grad)
    return (
        torch.where((self < low) | (self > high) | is_crossed, 0, shared),
        torch.where(((self < low) & (low <= high)) | at_low, shared, 0),
        torch.where(((self > high) & (low <= high)) | is_crossed | at_high, shared, 0),
    )


@register_derivative(aten.hardsigmoid.default)
def hardsigmoid(grad: Tensor, self: Tensor) -> Tensor:
    return torch.where((self > -3) & (self < 3), grad / 6, 0)


@register_derivative(aten.hardswish.default)
def hardswish(grad: Tensor, self: Tensor) -> Tensor:
    return torch.where(self <= -3, 0, torch.where(self < 3, grad * (self / 3 + 0.5), grad))


@register_derivative(aten.sigmoid.default)
def sigmoid(grad: Tensor, result: Tensor) -> Tensor:
    return grad * ((1 - result) * result).conj()


@register_derivative(aten.silu.default)
def silu(grad: Tensor, self: Tensor) -> Tensor:
    gate = widen(self).sigmoid()
    return grad * (gate * (1 + self * (1 - gate))).conj()


@register_derivative(aten.gelu.default)
def gelu(grad: Tensor, self: Tensor, approximate: str) -> Tensor:
    x = widen(self)
    if approximate == "none":
        density = torch.exp(-0.5 * x * x) * (1 / math.sqrt(2 * math.pi))
        return grad * (0.5 * (1 + torch.erf(x * math.sqrt(0.5))) + x * density)
    steepness = 2 * math.sqrt(2 / math.pi)
    gate = torch.sigmoid(steepness * (x + 0.044715 * (x * x * x)))
    return grad * (gate + x * gate * (1 - gate) * (steepness * (1 + 3 * 0.044715 * (x * x))))


@register_derivative(aten.mish.default)
def mish(grad: Tensor, self: Tensor) -> Tensor:
    x = widen(self)
    gate = aten.softplus(x).tanh()
    return grad * (gate + x * x.sigmoid() * (1 - gate * gate))


@register_derivative(aten.softplus.default)
def softplus(grad: Tensor, self: Tensor, beta: Number, threshold: Number) -> Tensor:
    scaled = widen(self) * beta
    return torch.where(scaled > threshold, grad, grad * scaled.sigmoid())


@register_derivative(aten.log_sigmoid.default)
def log_sigmoid(grad: Tensor, self: Tensor) -> Tensor:
    return grad * torch.sigmoid(-widen(self))


@register_derivative(
    [
        aten.softmax.int,
        aten.special_softmax.default,
        aten._softmax.default,
        aten._safe_softmax.default,
    ]
)
def softmax(grad: Tensor, dim: int, result: Tensor) -> Tensor:
    weighted = widen(grad) * result
    return weighted - result * weighted.sum(dim, keepdim=True)


@register_derivative(
    [aten.log_softmax.int, aten.special_log_softmax.default, aten._log_softmax.default]
)
def log_softmax(grad: Tensor, dim: int, result: Tensor) -> Tensor:
    return grad - widen(result).exp() * widen(grad).sum(dim, keepdim=True)
