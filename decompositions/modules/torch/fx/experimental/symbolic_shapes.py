"""Questions about sizes. In Taper each has a plain answer, which a plan guards by itself."""

from typing import List, overload


def guard_int(a: int) -> int:
    return a


def guard_or_false(a: bool) -> bool:
    return a


def guard_or_true(a: bool) -> bool:
    return a


def guard_size_oblivious(a: bool) -> bool:
    return a


def statically_known_true(a: bool) -> bool:
    return a


def sym_and(conditions: List[bool]) -> bool:
    return all(conditions)


def sym_or(conditions: List[bool]) -> bool:
    return any(conditions)


@overload
def sym_eq(x: int, y: int) -> bool:
    return x == y


@overload
def sym_eq(x: List[int], y: List[int]) -> bool:
    return x == y
