"""A `torch.Generator` is a tensor of two int64 numbers: its seed, and how often it has been drawn
from since."""

from typing import Any, Optional

import torch
from taper import register_decomposition
from taper.bits import generator_state, random_bits

aten = torch.ops.aten

DEFAULT_SEED = 67280421310721


@register_decomposition(aten.Generator.default)
def new_generator(device: Optional[torch.device], seed: Optional[int]) -> Any:
    return torch.tensor([DEFAULT_SEED if seed is None else seed, 0])


@register_decomposition(aten.manual_seed.generator)
def manual_seed(self: Any, seed: int) -> Any:
    return generator_state(self).copy_(torch.tensor([seed, 0]))


@register_decomposition(aten.initial_seed.default)
def initial_seed(self: Any) -> int:
    return int(generator_state(self)[0])


@register_decomposition(aten.seed.default)
def seed_at_random(self: Any) -> int:
    seed = int(random_bits([], None))
    manual_seed(self, seed)
    return seed
