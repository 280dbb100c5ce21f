"""Airy's Ai in float64: a series near 0, an expansion to the left, an integral to the right."""

import math

import torch
from taper import register_decomposition
from taper.promotion import cast_floating, require_real, to_double
from taper.series import polynomial
from torch import Tensor

aten = torch.ops.aten


def near_zero(x: Tensor) -> Tensor:
    """`y'' = x y` gives each coefficient from the one three before it."""
    cube = x * x * x
    even, odd = torch.ones_like(x), torch.ones_like(x)
    for k in range(32, 0, -1):
        even = 1 + even * cube * (1 / (3 * k * (3 * k - 1)))
        odd = 1 + odd * cube * (1 / (3 * k * (3 * k + 1)))
    return even / (3 ** (2 / 3) * math.gamma(2 / 3)) - x * odd / (3 ** (1 / 3) * math.gamma(1 / 3))


def oscillating(z: Tensor) -> Tensor:
    """Ai(-z), as in DLMF 9.7.9."""
    zeta = z * z.sqrt() * (2 / 3)
    terms = [1.0]
    for k in range(1, 24):
        terms.append(terms[-1] * (6 * k - 5) * (6 * k - 3) * (6 * k - 1) / (216 * k * (2 * k - 1)))
    step, phase = -1 / (zeta * zeta), zeta - math.pi / 4
    waves = (
        phase.cos() * polynomial(step, terms[::2])
        + phase.sin() * polynomial(step, terms[1::2]) / zeta
    )
    return waves / (math.sqrt(math.pi) * z.sqrt().sqrt())


def decaying(x: Tensor) -> Tensor:
    """The trapezoid rule on `exp(-s^2) cos(s^3 / (3 x^(3/4)))`, from 0 to infinity."""
    root = x.sqrt().sqrt()
    s = torch.arange(1, 26, dtype=torch.float64) / 4
    heights = torch.exp(-s * s) * torch.cos(s * s * s / (3 * root * root * root).unsqueeze(-1))
    return torch.exp(x * x.sqrt() * (-2 / 3)) * (0.5 + heights.sum(-1)) / (4 * math.pi * root)


@register_decomposition(aten.special_airy_ai.default)
def airy_ai(x: Tensor) -> Tensor:
    z = to_double(require_real(x))
    result = torch.where(z > 2, decaying(z), torch.where(z < -7, oscillating(-z), near_zero(z)))
    return cast_floating(torch.where(z.isinf(), math.nan, result), x)
