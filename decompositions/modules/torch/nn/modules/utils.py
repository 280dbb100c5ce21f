"""A number as the list that repeats it."""

from typing import List

from torch._jit_internal import (
    BroadcastingList1,
    BroadcastingList2,
    BroadcastingList3,
    BroadcastingList4,
)


def _single(x: BroadcastingList1[int]) -> List[int]:
    return x


def _pair(x: BroadcastingList2[int]) -> List[int]:
    return x


def _triple(x: BroadcastingList3[int]) -> List[int]:
    return x


def _quadruple(x: BroadcastingList4[int]) -> List[int]:
    return x
