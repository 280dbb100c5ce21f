"""The gamma function's logarithm, its derivatives and its incomplete forms, and zeta.

All but `lgamma` compute in float64.
"""

import math
from typing import List

import torch
from taper import register_decomposition
from taper.promotion import (
    cast,
    cast_floating,
    promote,
    promote_floating,
    require_floating,
    require_not_bool,
    require_real,
    to_double,
    to_floating,
    to_wide_floating,
)
from taper.series import polynomial
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims

# An argument is moved up by this much, with a recurrence, before an asymptotic series is used.
SHIFT = 10


def bernoulli_numbers() -> List[float]:
    """B2, B4, ..., B16."""
    return [1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510]


@register_decomposition(aten.lgamma.default)
def lgamma(self: Tensor) -> Tensor:
    return prims.lgamma(to_floating(require_real(self)))


@register_decomposition(aten.mvlgamma.default)
def mvlgamma(self: Tensor, p: int) -> Tensor:
    if p < 1:
        raise RuntimeError(f"expected p to be at least 1, but got {p}")
    x = to_wide_floating(require_not_bool(self))
    terms = torch.lgamma(x.unsqueeze(-1) - 0.5 * cast(prims.iota(p), x.dtype))
    return cast_floating(terms.sum(-1) + p * (p - 1) / 4 * math.log(math.pi), self)


def positive_digamma(x: Tensor) -> Tensor:
    y = x + SHIFT
    coefficients = [b / (2 * k + 2) for k, b in enumerate(bernoulli_numbers())]
    inverse_square = 1 / (y * y)
    result = y.log() - 0.5 / y - inverse_square * polynomial(inverse_square, coefficients)
    for k in range(1, SHIFT):
        result = result - 1 / (x + k)
    return result - 1 / x


@register_decomposition(aten.digamma.default)
def digamma(self: Tensor) -> Tensor:
    x = to_double(require_real(self))
    result = positive_digamma(torch.where(x < 0, 1 - x, x))
    offset = x - x.round()
    reflected = torch.where(offset == 0, math.nan, result - math.pi / torch.tan(math.pi * offset))
    return cast_floating(torch.where(x < 0, reflected, result), self)


def positive_zeta(s: Tensor, q: Tensor) -> Tensor:
    """The sum of `(q + k)^-s` over k: a few terms, then the Euler-Maclaurin formula."""
    y = q + SHIFT
    tail = 0.5 + y / (s - 1)
    factor = s / (2 * y)
    for k, b in enumerate(bernoulli_numbers()):
        tail = tail + b * factor
        factor = factor * (s + (2 * k + 1)) * (s + (2 * k + 2)) / (y * y)
        factor = factor / ((2 * k + 3) * (2 * k + 4))

    last = y.pow(-s)
    result = torch.where(last == 0, 0.0, last * tail)
    for k in range(SHIFT):
        result = result + (q + k).pow(-s)
    return result


@register_decomposition(aten.special_zeta.default)
def zeta(self: Tensor, other: Tensor) -> Tensor:
    a, b = promote_floating(self, other)
    s, q = to_double(require_real(a)), to_double(b)

    # For q < 0, the terms with a negative base are a difference of two more such sums.
    start = torch.where(q < 0, q - q.floor(), q)
    negatives = torch.pow(-1.0, s) * (positive_zeta(s, q.ceil() - q) - positive_zeta(s, 1 - q))
    result = positive_zeta(s, start) + torch.where(q < 0, negatives, 0.0)

    pole = (s == 1) | ((q <= 0) & (q == q.floor()))
    return cast(torch.where(s < 1, math.nan, torch.where(pole, math.inf, result)), a.dtype)


@register_decomposition(aten.polygamma.default)
def polygamma(n: int, self: Tensor) -> Tensor:
    if n < 0:
        raise RuntimeError(f"expected n to be at least 0, but got {n}")
    if n == 0:
        return digamma(self)
    scale = math.exp(math.lgamma(n + 1.0)) * (1 if n % 2 == 1 else -1)
    return cast_floating(scale * torch.special.zeta(n + 1, to_double(self)), self)


@register_decomposition(aten.polygamma_.default)
def polygamma_in_place(self: Tensor, n: int) -> Tensor:
    return self.copy_(polygamma(n, require_floating(self)))


def lower_gamma_series(a: Tensor, x: Tensor, terms: int) -> Tensor:
    """The sum of `x^k / (a (a + 1) ... (a + k))`, for `x < a + 1`."""
    steps = x.unsqueeze(-1) / (a.unsqueeze(-1) + prims.iota(terms) + 1)
    return (1 + steps.cumprod(-1).sum(-1)) / a


def upper_gamma_fraction(a: Tensor, x: Tensor, terms: int) -> Tensor:
    """Legendre's continued fraction, evaluated from its far end, for `x >= a + 1`."""
    excess = x - a
    denominator = excess + (2 * terms + 1)
    for k in range(terms, 0, -1):
        denominator = excess + (2 * k - 1) + k * (a - k) / denominator
    return 1 / denominator


def uniform_gamma_tail(a: Tensor, x: Tensor) -> Tensor:
    """The integral on the side of `x` away from `a`, by Temme's expansion for large `a`."""
    excess = (x - a) / a
    half_square = excess - excess.log1p()
    eta = torch.sqrt(2 * half_square).copysign(excess)
    first = [-1 / 3, 1 / 12, -2 / 135, 1 / 864, 1 / 2835, -139 / 777600, 1 / 25515]
    second = [-1 / 540, -1 / 288, 1 / 378, -77 / 77760, 1 / 4860]
    third = [25 / 6048, -139 / 51840, 1 / 1296]
    series = polynomial(eta, first) + (polynomial(eta, second) + polynomial(eta, third) / a) / a
    correction = torch.exp(-a * half_square) * series / torch.sqrt(2 * math.pi * a)
    return 0.5 * torch.erfc(torch.sqrt(a * half_square)) + correction * torch.where(x < a, -1, 1)


def incomplete_gamma(self: Tensor, other: Tensor, upper: bool) -> Tensor:
    """Computes whichever tail is the smaller, and takes the other as its complement."""
    shape, point = promote(self, other)
    a, x = to_double(require_floating(shape)), to_double(point)
    uniform = (a > 100) & (torch.abs(x - a) < 0.4 * a)
    below = torch.where(uniform, x < a, x < a + 1)

    factor = torch.where(below, lower_gamma_series(a, x, 100), upper_gamma_fraction(a, x, 60))
    tail = torch.exp(a * x.log() - x - a.lgamma()) * factor
    tail = torch.where(uniform, uniform_gamma_tail(a, x), tail)
    tail = torch.where((a == 0) | a.isinf() | x.isinf(), 0.0, tail)

    below = below & (a > 0)
    undefined = ~(a >= 0) | ~(x >= 0) | ((a == x) & ((a == 0) | a.isinf()))
    result = torch.where(below == upper, 1 - tail, tail)
    result = torch.where(undefined, math.nan, result)

    # At an end of its range one argument settles the answer, even if the other is NaN.
    is_none = (a.isnan() & (x == 0)) | ((a == math.inf) & x.isnan())
    result = torch.where(is_none, float(upper), result)
    return cast(torch.where(a.isnan() & (x == math.inf), float(not upper), result), shape.dtype)


@register_decomposition(aten.igamma.default)
def igamma(self: Tensor, other: Tensor) -> Tensor:
    return incomplete_gamma(self, other, False)


@register_decomposition(aten.igammac.default)
def igammac(self: Tensor, other: Tensor) -> Tensor:
    return incomplete_gamma(self, other, True)
