"""`torch.sym_int` and its like, which are plain arithmetic here."""

from typing import overload

from torch.types import Number


def sym_int(a: Number) -> int:
    return int(a)


def sym_float(a: Number) -> float:
    return float(a)


def sym_not(a: bool) -> bool:
    return not a


@overload
def sym_max(a: int, b: int) -> int:
    return max(a, b)


@overload
def sym_max(a: float, b: float) -> float:
    return max(a, b)


@overload
def sym_min(a: int, b: int) -> int:
    return min(a, b)


@overload
def sym_min(a: float, b: float) -> float:
    return min(a, b)
