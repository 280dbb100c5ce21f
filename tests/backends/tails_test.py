"""Rows that end at each place in a vector, in loops light enough to have a tail and too costly."""

import torch
from taper.testing import assert_close, assert_equal
from torch import Tensor


def rows_of(length: int) -> Tensor:
    return (torch.arange(3 * length) % 7).float().view(3, length) / 4


def costly(x: Tensor) -> Tensor:
    return x.exp().tanh() + x.erf()


def test_costly_loop_stores_only_inside_its_row():
    whole = costly(rows_of(70))
    for length in range(1, 70):
        target = torch.full([3, 70], -1.0)
        target[:, :length] = costly(rows_of(70)[:, :length])
        assert_close(target[:, :length], whole[:, :length])
        assert_equal(target[:, length:], torch.full([3, 70 - length], -1.0))


def test_costly_reduction_leaves_out_the_lanes_past_its_row():
    running = costly(rows_of(70)).cumsum(1)
    for length in range(1, 70):
        assert_close(costly(rows_of(70)[:, :length]).sum(1), running[:, length - 1])


def test_cached_row_ends_anywhere():
    for length in range(1, 70):
        assert_close(rows_of(length).softmax(1).sum(1), torch.ones(3))


def test_check_ignores_the_lanes_past_the_end():
    for length in range(1, 40):
        divisors = torch.arange(1, length + 1)
        quotients = (divisors * 3 // divisors).float()
        assert_close(costly(quotients), costly(torch.full([length], 3.0)))
