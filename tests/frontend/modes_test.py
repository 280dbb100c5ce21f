"""`torch.autocast`, and what else a script may not have read and then ignored."""

import enum

import torch
from taper.testing import assert_equal
from torch import Tensor


def square(x: Tensor) -> Tensor:
    return x @ x


@torch.autocast("cpu", enabled=False)
def exact_square(x: Tensor) -> Tensor:
    return square(x)


def test_autocast_reaches_callees_and_ends_with_its_block():
    x = torch.full([1, 1], 1.001)
    with torch.autocast("cpu"):
        assert_equal(square(x), torch.ones(1, 1, dtype=torch.bfloat16))
        assert (square(x) + 1).dtype == torch.float32
        assert exact_square(x).dtype == torch.float32
        assert square(x.double()).dtype == torch.float64
    assert square(x).dtype == torch.float32


def test_autocast_for_another_device_changes_nothing():
    with torch.autocast("cuda"):
        assert square(torch.ones(1, 1)).dtype == torch.float32


class Pooling(enum.Enum):
    MEAN = 0
    AVERAGE = 0


class Reduction(enum.Enum):
    MEAN = 0


def test_members_of_two_enums_differ():
    assert Pooling.MEAN != Reduction.MEAN
    assert Pooling.MEAN == Pooling.AVERAGE and Pooling.AVERAGE.name == "MEAN"


def test_a_device_keeps_its_index():
    second = torch.device("cuda:1")
    assert str(second) == "cuda:1" and second.index == 1
    assert second != torch.device("cuda:0") and second != torch.ones(1).device
