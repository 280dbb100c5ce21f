"""What operators meant in old archives."""

from numbers import Number
from typing import overload

import torch
from torch import Tensor


def _division_mode(self: Tensor, other: Tensor) -> str | None:
    if self.is_floating_point() or other.is_floating_point():
        return None
    return None if self.is_complex() or other.is_complex() else "trunc"


@overload
def div(self: Tensor, other: Tensor) -> Tensor:
    """Integers divided to an integer."""
    return torch.div(self, other, rounding_mode=_division_mode(self, other))


@overload
def div(self: Tensor, other: Number) -> Tensor:
    return torch.div(self, other, rounding_mode=_division_mode(self, torch.ops.prims.number(other)))


@overload
def div_(self: Tensor, other: Tensor) -> Tensor:
    return self.div_(other, rounding_mode=_division_mode(self, other))


@overload
def div_(self: Tensor, other: Number) -> Tensor:
    return self.div_(other, rounding_mode=_division_mode(self, torch.ops.prims.number(other)))


def full(
    size: list[int],
    fill_value: Number,
    dtype: int | None = None,
    layout: int | None = None,
    device: torch.device | None = None,
    pin_memory: bool | None = None,
) -> Tensor:
    """The fill value had no say in the dtype."""
    given = torch.float32 if dtype is None else dtype
    return torch.full(size, fill_value, dtype=given, layout=layout, device=device)


def linspace(
    start: Number,
    end: Number,
    steps: int | None = None,
    dtype: int | None = None,
    layout: int | None = None,
    device: torch.device | None = None,
    pin_memory: bool | None = None,
) -> Tensor:
    """The number of steps had a default."""
    count = 100 if steps is None else steps
    return torch.linspace(start, end, count, dtype=dtype, layout=layout, device=device)


def logspace(
    start: Number,
    end: Number,
    steps: int | None = None,
    base: float = 10.0,
    dtype: int | None = None,
    layout: int | None = None,
    device: torch.device | None = None,
    pin_memory: bool | None = None,
) -> Tensor:
    count = 100 if steps is None else steps
    return torch.logspace(start, end, count, base, dtype=dtype, layout=layout, device=device)
