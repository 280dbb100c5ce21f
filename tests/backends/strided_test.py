"""Operands that a vector cannot load whole, at lengths that end in part of a vector."""

from typing import List

import torch
from taper.testing import assert_equal


def test_a_strided_operand_that_every_row_shares():
    # More rows than a tile has, and more columns than one copy of the operands holds.
    pairs = torch.arange(2 * 4203).view(-1, 2).to(torch.int32)
    rows = torch.arange(67).to(torch.int32)[:, None]
    evens = 2 * torch.arange(4203, dtype=torch.int32)
    assert_equal(rows * pairs[:, 1] - pairs[:, 0], rows * (evens + 1) - evens)


def test_narrow_elements_in_the_last_vector():
    x = torch.arange(21).to(torch.int8)
    x[1::3] += x.flip(0)[:7]
    assert_equal(x[1::3], torch.arange(21, 35, 2, dtype=torch.int8))
    assert int(x[::3].sum()) == 63 and int(x[2::3].sum()) == 77


def test_interleaved_store_leaves_its_neighbours():
    for step in [2, 3, 4]:
        for length in [7, 16, 37]:
            target = torch.full([length, step], -1.0)
            target[:, 1] = torch.arange(length) * 2
            stored: List[float] = target.flatten().tolist()
            assert stored == [
                2.0 * (at // step) if at % step == 1 else -1.0 for at in range(length * step)
            ]
