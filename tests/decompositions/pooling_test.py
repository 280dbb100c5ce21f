"""Pooling, and windows as columns."""

import torch
import torch.nn.functional as F
from taper.testing import assert_equal, raises


def test_max_pool_finds_the_first_maximum():
    x = torch.tensor([[-5.0, -1.0, -1.0, -3.0, -2.0]])
    values, indices = F.max_pool1d(x, 3, 2, 1, return_indices=True)
    assert_equal(values, torch.tensor([[-1.0, -1.0, -2.0]]))
    assert_equal(indices, torch.tensor([[1, 1, 4]]))


def test_large_windows_have_the_maxima_that_their_indices_name():
    x = (torch.arange(2 * 13 * 17) * 89 % 251).float().view(1, 2, 13, 17)
    for ceil_mode in [False, True]:
        want = F.max_pool2d_with_indices(x, [9, 11], [1, 2], [4, 3], [1, 2], ceil_mode)[0]
        assert_equal(F.max_pool2d(x, [9, 11], [1, 2], [4, 3], [1, 2], ceil_mode), want)


def test_ceil_mode_adds_a_partial_window():
    x = torch.arange(9.0).view(1, 3, 3)
    assert_equal(F.max_pool2d(x, 2, ceil_mode=True), torch.tensor([[[4.0, 5.0], [7.0, 8.0]]]))
    assert_equal(F.avg_pool2d(x, 2, ceil_mode=True), torch.tensor([[[2.0, 3.5], [6.5, 8.0]]]))


def test_padding_may_count_in_the_average():
    x = torch.tensor([[2.0, 4.0]])
    assert_equal(F.avg_pool1d(x, 2, 1, 1), torch.tensor([[1.0, 3.0, 2.0]]))
    assert_equal(F.avg_pool1d(x, 2, 1, 1, count_include_pad=False), torch.tensor([[2.0, 3.0, 4.0]]))


def test_adaptive_windows_overlap_when_uneven():
    x = torch.arange(5.0).view(1, 5)
    assert_equal(F.adaptive_avg_pool1d(x, 3), torch.tensor([[0.5, 2.0, 3.5]]))
    assert_equal(F.adaptive_avg_pool1d(x, 1), torch.tensor([[2.0]]))
    assert_equal(F.adaptive_max_pool1d(x, 3, True)[1], torch.tensor([[1, 3, 4]]))


def test_unpooling_puts_maxima_back():
    values, indices = F.max_pool1d(torch.tensor([[1.0, 2.0, 4.0, 3.0]]), 2, return_indices=True)
    assert_equal(F.max_unpool1d(values, indices, 2), torch.tensor([[0.0, 2.0, 4.0, 0.0]]))


def test_fold_adds_up_overlapping_windows():
    columns = F.unfold(torch.tensor([[[1.0, 2.0, 3.0]]]), [1, 2])
    assert_equal(columns, torch.tensor([[1.0, 2.0], [2.0, 3.0]]))
    assert_equal(F.fold(columns, [1, 3], [1, 2]), torch.tensor([[[1.0, 4.0, 3.0]]]))


@raises("does not fit size [2, 2]")
def test_kernel_must_fit():
    return F.max_pool2d(torch.zeros(1, 2, 2), 3)


@raises("more than half of kernel")
def test_padding_is_at_most_half_a_kernel():
    return F.avg_pool1d(torch.zeros(1, 9), 2, 1, 2)


def test_a_window_that_is_all_padding_has_an_index_near_the_image():
    values, indices = F.max_pool1d(torch.ones(1, 2), 2, 1, 1, 3, return_indices=True)
    assert_equal(values, torch.tensor([[-float("inf")]]))
    assert_equal(indices, torch.tensor([[2]]))
