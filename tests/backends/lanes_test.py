"""Scans, integer division and short rows, which the CPU vectorises in ways of their own."""

import math
from typing import List

import torch
from taper.testing import assert_equal


def scrambled(count: int):
    return torch.arange(count) * 89 % 251 - 100


def test_integer_scans_carry_from_vector_to_vector():
    for count in [15, 16, 17, 100]:
        x = scrambled(2 * count).view(2, count)
        before = torch.ones(count, count, dtype=torch.int64).tril()
        assert_equal(x.cumsum(1), (x[:, None] * before).sum(2))
        assert_equal(x.char().cummin(1)[0], x.char()[:, None].where(before == 1, 127).amin(2))


def test_a_running_maximum_keeps_nan():
    for place in [0, 7, 16, 36]:
        x = torch.arange(37.0)
        x[place] = math.nan
        values, indices = x.cummax(0)
        assert_equal(values[:place], x[:place])
        assert bool(values[place:].isnan().all())
        assert_equal(indices, torch.arange(37).clamp_max(place))


def test_division_is_exact_on_both_sides_of_32_bits():
    for top in [(1 << 31) - 1, 1 << 31, (1 << 53) + 1, 0x7FFFFFFFFFFFFFFF]:
        for dtype in [torch.int32, torch.int64] if top < 1 << 31 else [torch.int64]:
            left = [top - index if index % 2 == 0 else index - 2 - top for index in range(40)]
            right = [[1, -1, 3, -7, top, -top, top - 1][index % 7] for index in range(40)]
            x, y = torch.tensor(left, dtype=dtype), torch.tensor(right, dtype=dtype)
            quotients: List[int] = [a // b for a, b in zip(left, right)]
            remainders: List[int] = [a % b for a, b in zip(left, right)]
            assert_equal(x // y, torch.tensor(quotients, dtype=dtype))
            assert_equal(x % y, torch.tensor(remainders, dtype=dtype))


def test_short_rows_leave_their_neighbours_alone():
    for dtype in [torch.uint8, torch.float16, torch.float32, torch.float64, torch.complex64]:
        for width in [2, 3, 4]:
            whole = (scrambled(9 * 6) % 7).view(9, 6).to(dtype)
            want = whole.t().contiguous()
            order = torch.tensor([8, 0, 3, 3, 7, 1, 1, 1, 2])
            for column in range(width):
                want[1 + column].index_add_(0, order, whole[:, width - 1 - column][order])
            whole[:, 1 : 1 + width].index_add_(0, order, whole[:, :width].flip(1)[order])
            assert_equal(whole, want.t())
