"""The error function, its inverse, and the normal distribution's functions made from them."""

import math

import torch
from taper import register_decomposition
from taper.promotion import cast_floating, require_real, to_double, to_floating, to_wide_floating
from taper.series import polynomial
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims

# Least-squares fits of `erfinv(y) / y`, good to 3e-8, in `w = -log(1 - y^2)` and in its root.
MIDDLE = [
    1.62354201,
    0.241630415,
    -0.00573818033,
    -0.000836205212,
    0.000195114385,
    -1.27036515e-05,
    -1.77136695e-06,
    4.47635576e-07,
    -1.89364094e-08,
    -5.43397344e-09,
    6.53433194e-10,
]
TAILS = [
    3.0838856,
    1.00525837,
    0.00537156873,
    -0.00373958585,
    0.0024841427,
    -0.00174941815,
    0.000985705361,
    -0.000237813328,
    -3.96627912e-05,
]


@register_decomposition(aten.erf.default)
def erf(self: Tensor) -> Tensor:
    return prims.erf(to_floating(require_real(self)))


@register_decomposition(aten.erfc.default)
def erfc(self: Tensor) -> Tensor:
    return prims.erfc(to_floating(require_real(self)))


@register_decomposition(aten.special_erfcx.default)
def erfcx(self: Tensor) -> Tensor:
    """`exp(x^2) erfc(x)`, from the asymptotic series where `erfc` would underflow."""
    x = to_double(require_real(self))
    series = polynomial(-0.5 / (x * x), [1.0, 1.0, 3.0, 15.0, 105.0, 945.0, 10395.0, 135135.0])
    result = torch.where(x < 25, torch.exp(x * x) * x.erfc(), series / x / math.sqrt(math.pi))
    return cast_floating(result, self)


def inverse_erf(y: Tensor, complement: Tensor, steps: int) -> Tensor:
    """The `x` whose `erf` is `y`, for `y >= 0`. `complement` is `1 - y`, known more accurately.

    Winitzki's approximation is good to 0.2%, and each of Halley's steps triples the digits.
    """
    central = y < 0.5
    logarithm = torch.log(complement * (1 + y))
    middle = 2 / (math.pi * 0.147) + logarithm / 2
    x = torch.sqrt((torch.sqrt(middle * middle - logarithm / 0.147) - middle).clamp(min=0))
    for _ in range(steps):
        excess = torch.where(central, x.erf() - y, complement - x.erfc())
        x = x - excess / (2 / math.sqrt(math.pi) * torch.exp(-x * x) + x * excess)
    return torch.where(complement == 0, math.inf, x)


@register_decomposition(aten.erfinv.default)
def erfinv(self: Tensor) -> Tensor:
    y = to_wide_floating(require_real(self))
    if y.dtype == torch.float64:
        return inverse_erf(y.abs(), 1 - y.abs(), 3).copysign(y)
    w = -torch.log((1 - y) * (1 + y))
    ratio = torch.where(w < 6, polynomial(w - 3, MIDDLE), polynomial(w.sqrt() - 3.25, TAILS))
    return cast_floating(y * torch.where(w == math.inf, w, ratio), self)


@register_decomposition(aten.special_ndtr.default)
def ndtr(self: Tensor) -> Tensor:
    x = to_wide_floating(self)
    return cast_floating(0.5 * torch.erfc(x * -math.sqrt(0.5)), self)


@register_decomposition(aten.special_log_ndtr.default)
def log_ndtr(self: Tensor) -> Tensor:
    t = to_double(self) * math.sqrt(0.5)
    lower_tail = torch.log(0.5 * erfcx(-t)) - t * t
    return cast_floating(torch.where(t < 0, lower_tail, torch.log1p(-0.5 * t.erfc())), self)


@register_decomposition(aten.special_ndtri.default)
def ndtri(self: Tensor) -> Tensor:
    p = to_double(require_real(self))
    x = inverse_erf(torch.abs(2 * p - 1), 2 * torch.minimum(p, 1 - p), 5)
    return cast_floating((math.sqrt(2.0) * x).copysign(p - 0.5), self)
