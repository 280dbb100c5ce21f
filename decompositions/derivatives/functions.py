"""Derivatives of functions whose decompositions branch, iterate or work on bits."""

import math
from typing import Optional, Tuple

import torch
from taper import register_derivative
from torch import Tensor
from torch.types import Number

aten = torch.ops.aten


@register_derivative(aten.reciprocal.default)
def reciprocal(grad: Tensor, result: Tensor) -> Tensor:
    return -grad * (result * result).conj()


@register_derivative(aten.addcdiv.default)
def addcdiv(
    grad: Tensor, tensor1: Tensor, tensor2: Tensor, value: Number
) -> Tuple[Tensor, Tensor, Tensor]:
    by_divisor = -grad * (value * tensor1 / (tensor2 * tensor2)).conj()
    return grad, grad * (value / tensor2).conj(), by_divisor


@register_derivative(aten.rsqrt.default)
def rsqrt(grad: Tensor, result: Tensor) -> Tensor:
    return -0.5 * grad * result.pow(3).conj()


@register_derivative(aten.square.default)
def square(grad: Tensor, self: Tensor) -> Tensor:
    return grad * (2 * self).conj()


@register_derivative(aten.pow.Tensor_Scalar)
def power(grad: Tensor, self: Tensor, exponent: Number) -> Tensor:
    if exponent == 0:
        return torch.zeros_like(grad)
    return grad * (self.pow(exponent - 1) * exponent).conj()


@register_derivative(aten.abs.default)
def magnitude(grad: Tensor, self: Tensor) -> Tensor:
    return grad * self.sgn()


@register_derivative(aten.angle.default)
def angle(grad: Tensor, self: Tensor) -> Tensor:
    if not self.is_complex():
        return torch.zeros_like(grad)
    return torch.where(self == 0, 0, grad * 1j * self / self.abs().square())


@register_derivative(aten.hypot.default)
def hypot(grad: Tensor, self: Tensor, other: Tensor, result: Tensor) -> Tuple[Tensor, Tensor]:
    return grad * (self / result), grad * (other / result)


@register_derivative(aten.copysign.Tensor)
def copysign(grad: Tensor, self: Tensor, result: Tensor) -> Tuple[Tensor, None]:
    return grad * torch.where(self == 0, 0, result / self), None


@register_derivative(aten.nextafter.default)
def nextafter(grad: Tensor, self: Tensor, other: Tensor) -> Tuple[Tensor, None]:
    return torch.where(self != other, grad, 0), None


@register_derivative(aten.frexp.Tensor)
def frexp(grad: Tensor, result1: Tensor) -> Tensor:
    return torch.ldexp(grad, -result1)


@register_derivative(aten.sinc.default)
def sinc(grad: Tensor, self: Tensor) -> Tensor:
    x = torch.where(self == 0, 1, self) * math.pi
    slope = math.pi * (x * x.cos() - x.sin()) / (x * x)
    return grad * torch.where(self == 0, self * (-(math.pi**2) / 3), slope).conj()


@register_derivative(aten.sinh.default)
def sinh(grad: Tensor, self: Tensor) -> Tensor:
    return grad * self.cosh().conj()


@register_derivative(aten.cosh.default)
def cosh(grad: Tensor, self: Tensor) -> Tensor:
    return grad * self.sinh().conj()


@register_derivative(aten.asinh.default)
def asinh(grad: Tensor, self: Tensor) -> Tensor:
    return grad * torch.rsqrt(self * self + 1).conj()


@register_derivative(aten.acosh.default)
def acosh(grad: Tensor, self: Tensor) -> Tensor:
    if self.is_complex():
        return grad * (torch.rsqrt(self + 1) * torch.rsqrt(self - 1)).conj()
    return grad * torch.rsqrt(self * self - 1)


@register_derivative(aten.atanh.default)
def atanh(grad: Tensor, self: Tensor) -> Tensor:
    return grad / (1 - self * self).conj()


@register_derivative(aten.exp2.default)
def exp2(grad: Tensor, result: Tensor) -> Tensor:
    return grad * result.conj() * math.log(2)


@register_derivative(aten.logaddexp.default)
def logaddexp(grad: Tensor, self: Tensor, other: Tensor) -> Tuple[Tensor, Tensor]:
    return grad * torch.sigmoid(self - other).conj(), grad * torch.sigmoid(other - self).conj()


@register_derivative(aten.logaddexp2.default)
def logaddexp2(grad: Tensor, self: Tensor, other: Tensor) -> Tuple[Tensor, Tensor]:
    return logaddexp(grad, self * math.log(2), other * math.log(2))


@register_derivative(aten.logit.default)
def logit(grad: Tensor, self: Tensor, eps: Optional[float]) -> Tensor:
    slope = grad / (self * (1 - self))
    if eps is None:
        return torch.where((self < 0) | (self > 1), math.nan, slope)
    return torch.where((self < eps) | (self > 1 - eps), 0, slope)


@register_derivative(aten.xlogy.Tensor)
def xlogy(grad: Tensor, self: Tensor, other: Tensor) -> Tuple[Tensor, Tensor]:
    return torch.where((self == 0) & (other <= 0), 0, grad * other.log()), grad * self / other


@register_derivative(aten.special_xlog1py.default)
def xlog1py(grad: Tensor, self: Tensor, other: Tensor) -> Tuple[Tensor, Tensor]:
    by_self = torch.where((self == 0) & (other <= -1), 0, grad * other.log1p())
    return by_self, grad * self / (other + 1)


@register_derivative(aten.special_entr.default)
def entr(grad: Tensor, self: Tensor) -> Tensor:
    return -grad * (1 + self.log())


@register_derivative(aten.erfinv.default)
def erfinv(grad: Tensor, result: Tensor) -> Tensor:
    return grad * (math.sqrt(math.pi) / 2) * result.square().exp()


@register_derivative(aten.special_erfcx.default)
def erfcx(grad: Tensor, self: Tensor, result: Tensor) -> Tensor:
    return grad * (2 * self * result - 2 / math.sqrt(math.pi))


@register_derivative(aten.special_ndtri.default)
def ndtri(grad: Tensor, result: Tensor) -> Tensor:
    return grad * math.sqrt(2 * math.pi) * torch.exp(result.square() / 2)


@register_derivative(aten.special_log_ndtr.default)
def log_ndtr(grad: Tensor, self: Tensor, result: Tensor) -> Tensor:
    return grad * torch.exp(-(result + self.square() / 2)) / math.sqrt(2 * math.pi)


@register_derivative(aten.digamma.default)
def digamma(grad: Tensor, self: Tensor) -> Tensor:
    return grad * torch.polygamma(1, self)


@register_derivative(aten.polygamma.default)
def polygamma(grad: Tensor, n: int, self: Tensor) -> Tensor:
    return grad * torch.polygamma(n + 1, self)


@register_derivative(aten.i0.default)
def i0(grad: Tensor, self: Tensor) -> Tensor:
    return grad * torch.special.i1(self)


@register_derivative(aten.special_i0e.default)
def i0e(grad: Tensor, self: Tensor, result: Tensor) -> Tensor:
    return grad * (torch.special.i1e(self) - self.sign() * result)


@register_derivative(aten.special_i1.default)
def i1(grad: Tensor, self: Tensor, result: Tensor) -> Tensor:
    x = torch.where(self == 0, 1, self)
    return grad * torch.where(self == 0, 0.5, x.i0() - result / x)


@register_derivative(aten.special_i1e.default)
def i1e(grad: Tensor, self: Tensor, result: Tensor) -> Tensor:
    x = torch.where(self == 0, 1, self)
    return grad * torch.where(self == 0, 0.5, torch.special.i0e(x) - result * (x.sign() + 1 / x))


@register_derivative(aten.normal.Tensor_Tensor)
def draw_between(grad: Tensor) -> Tuple[None, None]:
    return None, None


@register_derivative([aten.normal.Tensor_float, aten.normal.float_Tensor])
def draw(grad: Tensor) -> None:
    return None
