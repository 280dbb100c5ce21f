"""Samples from distributions with parameters."""

import math
from typing import Any, List, Optional

import torch
from taper import register_decomposition
from taper.bits import random_exponential, random_normal, random_uniform
from taper.factories import chosen_dtype
from taper.indexing import compacted
from taper.layout import broadcast_size
from taper.promotion import cast, require_floating, require_real, to_double, wide_dtype, widen
from torch import Tensor

aten = torch.ops.aten
prims = torch.ops.prims


@register_decomposition([aten.uniform_.default, aten._no_grad_uniform_.default])
def uniform_(self: Tensor, low: float, high: float, generator: Optional[Any]) -> Tensor:
    if not (low <= high and math.isfinite(high - low)):
        raise RuntimeError(f"expected a finite range, but got one from {low} to {high}")
    parts = torch.view_as_real(self) if self.is_complex() else self
    fractions = widen(random_uniform(parts.size(), parts.dtype, generator))
    values = cast(low + fractions * (high - low), parts.dtype)
    # Rounding may reach the bound, which the range excludes.
    parts.copy_(values.masked_fill(values == high, low))
    return self


def require_positive(value: float, name: str) -> float:
    if not value > 0.0:
        raise RuntimeError(f"{name} must be positive, but got {value}")
    return value


def normal_values(
    size: List[int], mean: Tensor, std: Tensor, dtype: torch.dtype, generator: Any
) -> Tensor:
    spread = prims.check(require_real(std) >= 0, std, "std must not be negative, but got {}")
    wide = wide_dtype(dtype)
    return cast(
        cast(mean, wide) + cast(spread, wide) * random_normal(size, dtype, generator), dtype
    )


@register_decomposition(aten.normal.Tensor_Tensor)
def normal(mean: Tensor, std: Tensor, generator: Optional[Any]) -> Tensor:
    return normal_values(broadcast_size([mean, std]), mean, std, mean.dtype, generator)


@register_decomposition(aten.normal.Tensor_float)
def normal_around(mean: Tensor, std: float, generator: Optional[Any]) -> Tensor:
    return normal_values(mean.size(), mean, prims.number(std), mean.dtype, generator)


@register_decomposition(aten.normal.float_Tensor)
def normal_spread_by(mean: float, std: Tensor, generator: Optional[Any]) -> Tensor:
    return normal_values(std.size(), prims.number(mean), std, std.dtype, generator)


@register_decomposition(aten.normal.float_float)
def normal_of_size(
    mean: float,
    std: float,
    size: List[int],
    generator: Optional[Any],
    dtype: Optional[torch.dtype],
    layout: Optional[int],
    device: Optional[torch.device],
    pin_memory: Optional[bool],
) -> Tensor:
    chosen = chosen_dtype(dtype, layout, torch.float32)
    return normal_values(size, prims.number(mean), prims.number(std), chosen, generator)


@register_decomposition([aten.normal_.default, aten._no_grad_normal_.default])
def normal_(self: Tensor, mean: float, std: float, generator: Optional[Any]) -> Tensor:
    return self.copy_(
        normal_values(self.size(), prims.number(mean), prims.number(std), self.dtype, generator)
    )


@register_decomposition(aten.log_normal_.default)
def log_normal_(self: Tensor, mean: float, std: float, generator: Optional[Any]) -> Tensor:
    z = random_normal(self.size(), require_floating(self).dtype, generator)
    return self.copy_(torch.exp(mean + require_positive(std, "std") * z))


@register_decomposition(aten.exponential_.default)
def exponential_(self: Tensor, lambd: float, generator: Optional[Any]) -> Tensor:
    return self.copy_(
        random_exponential(self.size(), self.dtype, generator) / require_positive(lambd, "lambd")
    )


@register_decomposition(aten.cauchy_.default)
def cauchy_(self: Tensor, median: float, sigma: float, generator: Optional[Any]) -> Tensor:
    angle = math.pi * (
        random_uniform(require_floating(self).size(), torch.float64, generator) - 0.5
    )
    return self.copy_(median + require_positive(sigma, "sigma") * angle.tan())


@register_decomposition(aten.geometric_.default)
def geometric_(self: Tensor, p: float, generator: Optional[Any]) -> Tensor:
    if not (p > 0.0 and p < 1.0):
        raise RuntimeError(f"p must be between 0 and 1, but got {p}")
    return self.copy_(
        torch.ceil(random_exponential(self.size(), torch.float64, generator) / -math.log1p(-p))
    )


def few_events(rate: Tensor, generator: Any) -> Tensor:
    """For rates below 10: how many counts have a total chance that the draw exceeds."""
    chance = torch.exp(-rate)
    left = random_uniform(rate.size(), torch.float64, generator) - chance
    count = torch.zeros_like(rate)
    for _ in range(2):
        for _ in range(24):
            count = count + (left > 0)
            chance = chance * rate / count.clamp_min(1)
            left = left - chance
    return count


def many_events(rate: Tensor, generator: Any) -> Tensor:
    """For rates of 10 or more: one try of Hormann's transformed rejection, or -1 if it fails."""
    u = random_uniform(rate.size(), torch.float64, generator) - 0.5
    v = random_uniform(rate.size(), torch.float64, generator)
    b = 0.931 + 2.53 * rate.sqrt()
    a, margin = 0.02483 * b - 0.059, 0.5 - u.abs()
    count = ((2 * a / margin + b) * u + rate + 0.43).floor()
    height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b)
    # Stirling's series, arranged so that large terms cancel exactly.
    n = count + 1
    rest = (1 / 12 - (1 / 360 - 1 / (1260 * n * n)) / (n * n)) / n + 0.5 * math.log(2 * math.pi)
    log_chance = (n - rate) - count * torch.log1p((n - rate) / rate) - rest
    fits = torch.log(height * n.sqrt()) <= log_chance
    return torch.where(fits & (count >= 0), count, -1.0)


@register_decomposition(aten.poisson.default)
def poisson(self: Tensor, generator: Optional[Any]) -> Tensor:
    rate = to_double(require_floating(self)).reshape([-1])
    valid = (rate >= 0) & (rate < math.inf)
    rate = prims.check(valid, rate, "a rate must be finite and not negative, but got {}")
    result = rate.new_zeros(rate.size())
    everywhere = torch.arange(rate.size(0), device=rate.device)
    small = compacted(everywhere, rate < 10)
    result[small] = few_events(rate[small], generator)
    pending = compacted(everywhere, rate >= 10)
    while pending.size(0) > 0:
        tries = many_events(rate[pending], generator)
        result[pending] = tries
        pending = compacted(pending, tries < 0)
    return cast(result, self.dtype).view(self.size())


@register_decomposition(aten.binomial.default)
def binomial(count: Tensor, prob: Tensor, generator: Optional[Any]) -> Tensor:
    """Walks out from the mode, on both sides in turn, until the chances add up to the draw."""
    n, p = torch.broadcast_tensors(
        to_double(require_floating(count)).floor().clamp_min(0),
        to_double(require_floating(prob)).clamp(0, 1),
    )
    if n.numel() == 0:
        return cast(n, count.dtype).clone()
    mode = ((n + 1) * p).floor().minimum(n)
    ways = (n + 1).lgamma() - (mode + 1).lgamma() - (n - mode + 1).lgamma()
    up = down = torch.exp(ways + torch.xlogy(mode, p) + torch.special.xlog1py(n - mode, -p))
    left, result = random_uniform(n.size(), torch.float64, generator) - up, mode
    for step in range(1, int(9 * (n * p * (1 - p)).nan_to_num(0.0, 0.0).max().sqrt()) + 30):
        up = torch.where(
            mode + step <= n, up * (n - mode - step + 1) / (mode + step) * p / (1 - p), 0.0
        )
        down = torch.where(
            step <= mode, down * (mode - step + 1) / (n - mode + step) * (1 - p) / p, 0.0
        )
        result = torch.where((left >= 0) & (left < up), mode + step, result)
        result = torch.where((left >= up) & (left < up + down), mode - step, result)
        left = left - up - down
    return cast(result, count.dtype)


def coin_flips(x: Tensor, p: Tensor, generator: Any) -> Tensor:
    """Shaped like `x` and of its dtype: 1 with probability `p`, and otherwise 0."""
    chance = widen(require_floating(p))
    message = "a probability must be between 0 and 1, but got {}"
    chance = prims.check((chance >= 0) & (chance <= 1), chance, message)
    return cast(random_uniform(x.size(), chance.dtype, generator) < chance.expand_as(x), x.dtype)


@register_decomposition(aten.bernoulli.default)
def bernoulli(self: Tensor, generator: Optional[Any]) -> Tensor:
    return coin_flips(self, self, generator)


@register_decomposition(aten.bernoulli.p)
def bernoulli_with(self: Tensor, p: float, generator: Optional[Any]) -> Tensor:
    return coin_flips(self, prims.number(p), generator)


@register_decomposition(aten.bernoulli.Tensor)
def bernoulli_each(self: Tensor, p: Tensor, generator: Optional[Any]) -> Tensor:
    return coin_flips(self, p, generator)


@register_decomposition(aten.multinomial.default)
def multinomial(
    self: Tensor, num_samples: int, replacement: bool, generator: Optional[Any]
) -> Tensor:
    if self.dim() != 1 and self.dim() != 2:
        raise RuntimeError(f"expected a vector or a matrix of weights, but got shape {self.size()}")
    categories = self.size(-1)
    if num_samples <= 0 or categories == 0 or (num_samples > categories and not replacement):
        raise RuntimeError(f"cannot draw {num_samples} samples from {categories} categories")

    weights = to_double(require_floating(self))
    valid = (weights >= 0) & (weights < math.inf)
    weights = prims.check(valid, weights, "weights must be finite and not negative, but got {}")
    total = weights.sum(-1, keepdim=True)
    shares = weights / prims.check(total > 0, total, "the weights add up to {}")

    if replacement:
        ends = shares.cumsum(-1)
        draws = (
            random_uniform(self.size()[:-1] + [num_samples], torch.float64, generator)
            * ends[..., -1:]
        )
        return torch.searchsorted(ends, draws, right=True)
    # Each category rings after an exponential time with its share as the rate: the first ones win.
    speeds = shares / random_exponential(self.size(), torch.float64, generator)
    return speeds.topk(num_samples)[1]
