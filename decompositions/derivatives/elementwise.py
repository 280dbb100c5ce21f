"""Derivatives of the elementwise primitives, and of operators that share them."""

import math
from typing import Tuple

import torch
from taper import register_derivative
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


@register_derivative(prims.add.default)
def add(grad: Tensor) -> Tuple[Tensor, Tensor]:
    return grad, grad


@register_derivative(prims.sub.default)
def sub(grad: Tensor) -> Tuple[Tensor, Tensor]:
    return grad, -grad


@register_derivative(prims.neg.default)
def neg(grad: Tensor) -> Tensor:
    return -grad


@register_derivative(prims.mul.default)
def mul(grad: Tensor, self: Tensor, other: Tensor) -> Tuple[Tensor, Tensor]:
    return grad * other, grad * self


@register_derivative(prims.div.default)
def div(grad: Tensor, self: Tensor, other: Tensor) -> Tuple[Tensor, Tensor]:
    return grad / other, -grad * (self / other / other)


@register_derivative(prims.rem.default)
def rem(grad: Tensor, self: Tensor, other: Tensor) -> Tuple[Tensor, Tensor]:
    return grad, -grad * (self / other).trunc()


@register_derivative(prims.pow.default)
def power(grad: Tensor, self: Tensor, other: Tensor, result: Tensor) -> Tuple[Tensor, Tensor]:
    by_base = torch.where(other == 0, 0.0, grad * (other * self.pow(other - 1)))
    return by_base, grad * torch.where((self == 0) & (other >= 0), 0.0, result * self.log())


@register_derivative(prims.atan2.default)
def atan2(grad: Tensor, self: Tensor, other: Tensor) -> Tuple[Tensor, Tensor]:
    squared = self * self + other * other
    scaled = grad * torch.where(squared == 0, 0.0, squared.reciprocal())
    return scaled * other, scaled * -self


@register_derivative([prims.maximum.default, aten.fmax.default])
def maximum(grad: Tensor, self: Tensor, other: Tensor) -> Tuple[Tensor, Tensor]:
    shared = torch.where(self == other, grad / 2, grad)
    return torch.where(self < other, 0.0, shared), torch.where(self > other, 0.0, shared)


@register_derivative([prims.minimum.default, aten.fmin.default])
def minimum(grad: Tensor, self: Tensor, other: Tensor) -> Tuple[Tensor, Tensor]:
    return maximum(grad, other, self)


@register_derivative(prims.abs.default)
def magnitude(grad: Tensor, self: Tensor) -> Tensor:
    return grad * self.sign()


@register_derivative([prims.floor.default, prims.trunc.default, prims.round.default])
def staircase(grad: Tensor) -> Tensor:
    return torch.zeros_like(grad)


@register_derivative(prims.product_error.default)
def rounding_error() -> Tuple[None, None]:
    return None, None


@register_derivative(prims.sqrt.default)
def sqrt(grad: Tensor, result: Tensor) -> Tensor:
    return grad / (2 * result)


@register_derivative(prims.exp.default)
def exp(grad: Tensor, result: Tensor) -> Tensor:
    return grad * result


@register_derivative(prims.expm1.default)
def expm1(grad: Tensor, result: Tensor) -> Tensor:
    return grad * (result + 1)


@register_derivative(prims.log.default)
def log(grad: Tensor, self: Tensor) -> Tensor:
    return grad / self


@register_derivative(prims.log1p.default)
def log1p(grad: Tensor, self: Tensor) -> Tensor:
    return grad / (self + 1)


@register_derivative(prims.log2.default)
def log2(grad: Tensor, self: Tensor) -> Tensor:
    return grad / (self * math.log(2))


@register_derivative(prims.log10.default)
def log10(grad: Tensor, self: Tensor) -> Tensor:
    return grad / (self * math.log(10))


@register_derivative(prims.sin.default)
def sin(grad: Tensor, self: Tensor) -> Tensor:
    return grad * self.cos()


@register_derivative(prims.cos.default)
def cos(grad: Tensor, self: Tensor) -> Tensor:
    return grad * -self.sin()


@register_derivative(prims.tan.default)
def tan(grad: Tensor, result: Tensor) -> Tensor:
    return grad * (1 + result * result)


@register_derivative(prims.asin.default)
def asin(grad: Tensor, self: Tensor) -> Tensor:
    return grad * torch.rsqrt(1 - self * self)


@register_derivative(prims.acos.default)
def acos(grad: Tensor, self: Tensor) -> Tensor:
    return grad * -torch.rsqrt(1 - self * self)


@register_derivative(prims.atan.default)
def atan(grad: Tensor, self: Tensor) -> Tensor:
    return grad / (self * self + 1)


@register_derivative(prims.tanh.default)
def tanh(grad: Tensor, result: Tensor) -> Tensor:
    return grad * (1 - result * result)


@register_derivative(prims.erf.default)
def erf(grad: Tensor, self: Tensor) -> Tensor:
    return grad * (2 / math.sqrt(math.pi) * torch.exp(-self * self))


@register_derivative(prims.erfc.default)
def erfc(grad: Tensor, self: Tensor) -> Tensor:
    return -erf(grad, self)


@register_derivative(prims.lgamma.default)
def lgamma(grad: Tensor, self: Tensor) -> Tensor:
    return grad * self.digamma()


@register_derivative(prims.complex.default)
def from_parts(grad: Tensor) -> Tuple[Tensor, Tensor]:
    return grad.real, grad.imag


@register_derivative(prims.where.default)
def where(grad: Tensor, condition: Tensor) -> Tuple[None, Tensor, Tensor]:
    return None, torch.where(condition, grad, 0), torch.where(condition, 0, grad)


@register_derivative([prims.check.default, prims.copy_.default])
def second_operand(grad: Tensor) -> Tuple[None, Tensor]:
    return None, grad


@register_derivative([prims.convert.default, prims.contiguous.default, prims.transfer.default])
def copy(grad: Tensor) -> Tensor:
    return grad
