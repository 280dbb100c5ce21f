"""Numbers that a block writes straight into its owner's registers, and what must not disturb."""

import torch


def unknown(number: int) -> int:
    """The same number, which no pass can fold."""
    return int(torch.tensor([number]).sum())


def test_loop_rotates_what_it_carries():
    a, b, c = 1, 2, 3
    for _ in range(unknown(4)):
        a, b, c = b, c, a + 10
    assert [a, b, c] == [12, 13, 21]


def test_old_value_is_read_after_the_new_one_is_made():
    low, high = 0, 1
    for _ in range(unknown(10)):
        following = low + high
        low = high * 1 + low * 0
        high = following
    assert [low, high] == [55, 89]


def test_one_value_goes_to_two_variables():
    a, b = 1, 0
    for _ in range(unknown(3)):
        a = a + b + 1
        b = a
    assert [a, b] == [11, 11]


def test_inner_loop_and_branch_feed_the_outer_loop():
    total, before = 0, 0
    for i in range(unknown(4)):
        old = total
        for j in range(i):
            total = total + j if j % 2 == 1 else total + 10
        before = before + old
    assert [total, before] == [42, 31]


def test_loop_of_no_passes_keeps_its_inputs():
    total = 5.0
    for i in range(unknown(-2)):
        total = total + i
    assert total == 5.0


def test_condition_is_also_carried():
    count, goes_on = 0, unknown(1) > 0
    while goes_on:
        count += 1
        goes_on = count < 3
    assert count == 3
    assert not goes_on
