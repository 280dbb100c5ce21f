"""Reads and writes through index tensors and masks."""

import torch
import torch.nn.functional as F
from taper.testing import assert_close, assert_equal, raises


def test_indices_broadcast_and_count_from_the_end():
    x = torch.arange(12).view(3, 4)
    assert_equal(
        x[torch.tensor([[0], [-1]]), torch.tensor([1, -1])], torch.tensor([[1, 3], [9, 11]])
    )


def test_separated_indices_move_to_the_front():
    x, i = torch.arange(12).view(2, 3, 2), torch.tensor([0, 1])
    assert_equal(x[i, :, i], torch.tensor([[0, 2, 4], [7, 9, 11]]))


def test_masks_select_elements_or_slices():
    x = torch.arange(6).view(2, 3)
    assert_equal(x[x % 2 == 1], torch.tensor([1, 3, 5]))
    assert_equal(x[:, x[0] != 1], torch.tensor([[0, 2], [3, 5]]))
    assert_equal((x > 3).nonzero(), torch.tensor([[1, 1], [1, 2]]))
    assert x[x > 9].size() == [0]


def test_assignment_through_masks():
    x = torch.arange(5)
    x[x > 2] = torch.tensor([7, 8])
    x[x == 0] = -1
    assert_equal(x, torch.tensor([-1, 1, 2, 7, 8]))
    assert_equal(x.masked_scatter(x > 2, torch.tensor([5, 6, 9])), torch.tensor([-1, 1, 2, 5, 6]))


def test_repeated_indices_accumulate():
    index, ones = torch.tensor([0, 2, 0]), torch.ones(3)
    assert_equal(torch.zeros(3).index_put_([index], ones, True), torch.tensor([2.0, 0.0, 1.0]))
    assert_equal(torch.zeros(3).index_add(0, index, ones, alpha=2), torch.tensor([4.0, 0.0, 2.0]))
    assert_equal(index.bincount(minlength=4), torch.tensor([2, 0, 1, 0]))


def test_gather_reads_a_corner():
    x = torch.arange(9).view(3, 3)
    assert_equal(x.gather(1, torch.tensor([[2], [0]])), torch.tensor([[2], [3]]))
    assert_equal(x.take(torch.tensor([-1, 4])), torch.tensor([8, 4]))


def test_scatter_reduce_can_leave_self_out():
    x, index, src = torch.tensor([9, 9, 9]), torch.tensor([0, 0, 1]), torch.tensor([-1, -2, 4])
    assert_equal(
        x.scatter_reduce(0, index, src, "amax", include_self=False), torch.tensor([-1, 4, 9])
    )
    assert_equal(
        x.scatter_reduce(0, index, src, "mean", include_self=False), torch.tensor([-2, 4, 9])
    )
    assert_equal(x.scatter_reduce(0, index, src, "prod"), torch.tensor([18, 36, 9]))


def test_scatter_multiplies_complex_numbers():
    z = torch.view_as_complex(torch.tensor([[0.0, 1.0], [0.0, 1.0]]))
    product = z.scatter_reduce(0, torch.tensor([0, 0]), z, "prod")
    assert_equal(product.imag, torch.tensor([-1.0, 1.0]))


def test_embeddings():
    table = torch.arange(6.0).view(3, 2)
    index, offsets = torch.tensor([2, 0, 1]), torch.tensor([0, 2, 2])
    assert_equal(F.embedding(index[:2], table), torch.tensor([[4.0, 5.0], [0.0, 1.0]]))
    assert_equal(
        F.embedding_bag(index, table, offsets), torch.tensor([[2.0, 3.0], [0.0, 0.0], [2.0, 3.0]])
    )
    assert_equal(F.one_hot(index[:2]), torch.tensor([[0, 0, 1], [1, 0, 0]]))


def test_max_norm_rescales_the_rows_read():
    table = torch.tensor([[3.0, 4.0], [6.0, 8.0]])
    F.embedding(torch.tensor([1, 1]), table, max_norm=1.0)
    assert_close(table, torch.tensor([[3.0, 4.0], [0.6, 0.8]]))


def test_histc_includes_the_upper_edge():
    assert_equal(torch.tensor([0.0, 1.0, 4.0, 5.0]).histc(2, 0, 4), torch.tensor([2.0, 1.0]))


@raises("-4")
def test_index_is_reported_as_given():
    return torch.zeros(3)[torch.tensor([-4])]


@raises("a mask of shape [2] does not match shape [3]")
def test_mask_must_match():
    return torch.zeros(3)[torch.ones(2).bool()]


@raises("but got float32")
def test_indices_are_integers():
    return torch.zeros(3).index_select(0, torch.zeros(1))


@raises("than the 1 that source has")
def test_masked_scatter_needs_enough():
    return torch.zeros(2).masked_scatter(torch.ones(2).bool(), torch.ones(1))


@raises("label 3 is out of range for 3 classes")
def test_one_hot_checks_labels():
    return F.one_hot(torch.tensor([3]), 3)


@raises("expected out to be float32, but got float64")
def test_gather_does_not_convert_for_out():
    return torch.gather(torch.zeros(2), 0, torch.tensor([1]), out=torch.zeros(1).double())


@raises("elements share memory")
def test_an_expanded_out_is_not_resized():
    return torch.take(torch.zeros(2), torch.tensor([1]), out=torch.zeros(1).expand(3))


def test_a_bag_of_maxima_says_which_row_each_came_from():
    weight = torch.tensor([[1.0, 9.0], [5.0, 2.0], [3.0, 3.0]])
    results = torch.embedding_bag(weight, torch.tensor([0, 1, 2]), torch.tensor([0, 2]), mode=2)
    assert_equal(results[3], torch.tensor([[1, 0], [2, 2]]))
