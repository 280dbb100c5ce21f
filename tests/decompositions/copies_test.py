"""Conversions, memory formats, and new tensors."""

import torch
from taper.testing import assert_close, assert_equal, raises


def test_conversions_return_self_when_they_can():
    x = torch.zeros(2)
    x.float().add_(1)
    x.contiguous().add_(2)
    x.to(torch.float32, copy=True).add_(4)
    x.double().add_(8)
    assert_equal(x, torch.tensor([3.0, 3.0]))


def test_conversion_truncates_towards_zero():
    assert_equal(torch.tensor([1.9, -1.9]).long(), torch.tensor([1, -1]))
    assert_equal(torch.tensor([0.0, 0.1]).bool(), torch.tensor([False, True]))


def test_copies_keep_the_memory_order():
    x = torch.zeros(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
    assert x.stride() == [60, 1, 15, 3]
    assert x.clone().stride() == x.stride() and torch.ones_like(x).stride() == x.stride()
    assert x.clone(memory_format=torch.contiguous_format).stride() == [60, 20, 5, 1]


def test_copy_broadcasts_and_converts():
    assert_equal(
        torch.zeros(2, 2).copy_(torch.tensor([1, 2])), torch.tensor([[1.0, 2.0], [1.0, 2.0]])
    )


def test_an_expanded_tensor_can_be_filled():
    x = torch.zeros(2)
    x.expand(3, 2).fill_(5)
    assert_equal(x, torch.tensor([5.0, 5.0]))


def test_resize_keeps_the_leading_elements():
    x = torch.arange(6)
    assert_equal(x.resize_([2, 2]), torch.tensor([[0, 1], [2, 3]]))
    assert_equal(x.resize_([9])[:4], torch.tensor([0, 1, 2, 3]))


def test_view_scatters_leave_their_input_alone():
    x = torch.zeros(2, 2, dtype=torch.int64)
    assert_equal(x.select_scatter(torch.tensor([1, 2]), 1, 0), torch.tensor([[1, 0], [2, 0]]))
    assert_equal(x.diagonal_scatter(torch.tensor([3]), 1), torch.tensor([[0, 3], [0, 0]]))
    assert_equal(x, torch.tensor([[0, 0], [0, 0]]))


def test_full_takes_its_dtype_from_the_value():
    assert_equal(torch.full([1], True), torch.tensor([True]))
    assert_equal(torch.full([1], 3), torch.tensor([3]))
    assert_equal(torch.full([1], 0.5), torch.tensor([0.5]))


def test_arange_is_exact_for_large_integers():
    assert_equal(torch.arange((1 << 60), (1 << 60) + 5, 2) - (1 << 60), torch.tensor([0, 2, 4]))
    assert_equal(torch.arange(5, 0, -2), torch.tensor([5, 3, 1]))
    assert_equal(torch.arange(0, 1, 0.25), torch.tensor([0.0, 0.25, 0.5, 0.75]))


def test_spaced_values_include_both_ends():
    assert_equal(torch.linspace(-1, 1, 5), torch.tensor([-1.0, -0.5, 0.0, 0.5, 1.0]))
    assert_close(torch.logspace(0, 2, 3), torch.tensor([1.0, 10.0, 100.0]))


def test_windows_are_periodic_by_default():
    assert_close(torch.hann_window(4), torch.tensor([0.0, 0.5, 1.0, 0.5]))
    assert_close(torch.hamming_window(3, False), torch.tensor([0.08, 1.0, 0.08]))
    assert_close(torch.bartlett_window(4), torch.tensor([0.0, 0.5, 1.0, 0.5]))
    assert_close(torch.blackman_window(1), torch.tensor([1.0]))


@raises("300 cannot be converted to uint8")
def test_fill_value_must_fit():
    return torch.full([2], 300, dtype=torch.uint8)


@raises("cannot get from 0 to 3 in steps of -1")
def test_arange_needs_a_step_towards_the_end():
    return torch.arange(0, 3, -1)


def test_arange_counts_as_range_does():
    for start, end, step in [
        (-7, 5, 3),
        (-7, 6, 3),
        (2, 3, 5),
        (7, -5, -3),
        (8, -5, -3),
        (4, 4, -2),
    ]:
        assert torch.arange(start, end, step).numel() == len(list(range(start, end, step)))


def test_arange_may_span_more_than_int64_holds():
    step, last = 1 << 62, 0x7FFFFFFFFFFFFFFF
    want = torch.tensor([-last, 1 - step, 1, 1 + step])
    assert_equal(torch.arange(-last, last, step), want)
    assert_equal(torch.arange(last, -last, -step), -want)


def test_moving_to_the_same_device_copies_nothing():
    x = torch.zeros(2)
    x.to(x.device).type_as(x).to(x).add_(1)
    assert_equal(x, torch.ones(2))


@raises("128.0 cannot be converted to int8")
def test_fill_value_must_fit_once_truncated():
    return torch.zeros(1, dtype=torch.int8).masked_fill(torch.tensor([True]), 128.0)


@raises("cannot be converted to int64")
def test_fill_value_just_past_int64_is_refused():
    return torch.full([1], 2.0**63, dtype=torch.int64)


@raises("cannot be converted to int8")
def test_real_part_of_a_fill_value_must_fit():
    return torch.full([1], 300 + 0j, dtype=torch.int8)


@raises("cannot be converted to float32")
def test_fill_value_must_be_real():
    return torch.full([1], 1 + 2j, dtype=torch.float32)


def test_masked_fill_takes_the_values_that_full_does():
    x, mask = torch.zeros(1, dtype=torch.int8), torch.tensor([True])
    for value in [127.5, -128.5]:
        assert_equal(x.masked_fill(mask, value), torch.full_like(x, value))
    assert_equal(torch.full([1], 2 + 0j, dtype=torch.float32), torch.tensor([2.0]))


def test_fill_values_fit_once_truncated_or_wrapped():
    assert int(torch.full([1], 127.5, dtype=torch.int8)) == 127
    assert int(torch.full([1], -3, dtype=torch.uint8)) == 253
    assert int(torch.full([1], -9223372036854775807 - 1)) < 0
    assert int(torch.full([1], 9223372036854775807)) > 0
