"""Views: their elements, their strides, and that they share storage."""

import torch
from taper.testing import assert_equal, raises


def test_select_and_slice_count_from_the_end():
    x = torch.arange(12).view(3, 4)
    assert_equal(x[-1], torch.tensor([8, 9, 10, 11]))
    assert_equal(x[-2:, 1::2], torch.tensor([[5, 7], [9, 11]]))
    assert_equal(x.narrow(1, -3, 2), torch.tensor([[1, 2], [5, 6], [9, 10]]))


def test_slices_clamp_their_bounds():
    x = torch.arange(4)
    assert_equal(x[-100:100], torch.tensor([0, 1, 2, 3]))
    assert_equal(x[1::1000], torch.tensor([1]))
    assert x[3:1].size() == [0]


def test_writes_reach_the_base():
    x = torch.zeros(2, 3, dtype=torch.int64)
    x.t()[2].fill_(7)
    x.diagonal().add_(1)
    x.unbind()[1].mul_(2)
    assert_equal(x, torch.tensor([[1, 0, 7], [0, 2, 14]]))


def test_permutations_move_strides():
    x = torch.zeros(2, 3, 4)
    assert x.permute(2, 0, 1).stride() == [1, 12, 4]
    assert x.movedim([0, 1], [2, 0]).size() == [3, 4, 2]
    assert x.mT.stride() == [12, 1, 4]


def test_expand_repeats_without_copying():
    x = torch.arange(2).view(2, 1).expand(3, -1, 4)
    assert x.size() == [3, 2, 4] and x.stride() == [0, 1, 0]


def test_view_splits_and_merges_even_runs():
    x = torch.arange(48).view(2, 4, 6)[:, :, :4]
    assert x.view(8, 2, 2).stride() == [6, 2, 1]
    assert x.view(-1, 4).size() == [8, 4]


def test_reshape_copies_only_when_it_must():
    x = torch.arange(6).view(2, 3)
    x.t().reshape(-1).zero_()
    x.reshape(3, 2)[0].fill_(9)
    assert_equal(x, torch.tensor([[9, 9, 2], [3, 4, 5]]))


def test_in_place_views_change_the_tensor_itself():
    x = torch.zeros(2, 3)
    x.t_()
    x.unsqueeze_(0)
    assert x.size() == [1, 3, 2]


def test_unfold_overlaps_windows():
    assert_equal(torch.arange(6).unfold(0, 3, 2), torch.tensor([[0, 1, 2], [2, 3, 4]]))


def test_as_strided_offset_is_from_the_storage():
    assert_equal(torch.arange(6)[3:].as_strided([2], [2], 1), torch.tensor([1, 3]))


def test_complex_parts_are_views():
    pairs = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
    torch.view_as_complex(pairs).imag.neg_()
    assert_equal(pairs, torch.tensor([[1.0, -2.0], [3.0, -4.0]]))


def wide_views_of_copies(x):
    part = x[1:9]
    filled, patched = torch.empty_like(part), torch.zeros(12, dtype=x.dtype)
    filled.copy_(part)
    patched[4:] = part
    copies = [part.clone(), part * 1, -(-part), part.flip(0).flip(0), torch.cat([part]), filled]
    return torch.stack([copy.view(torch.int32) + 0 for copy in copies + [patched[4:]]])


def test_a_copy_can_be_viewed_as_wider_elements_wherever_its_source_starts():
    want = torch.tensor([0x04030201, 0x08070605], dtype=torch.int32).repeat(7, 1)
    x = torch.tensor([0, 1, 2, 3, 4, 5, 6, 7, 8], dtype=torch.uint8)
    assert_equal(wide_views_of_copies(x), want)
    pairs = torch.arange(5.0)[1:].clone().view(2, 2)
    assert_equal(torch.view_as_complex(pairs) * 1, torch.tensor([1 + 2j, 3 + 4j]))


def test_storage_offsets_count_from_the_storage():
    x = torch.zeros(4, 6)[1:]
    assert x.storage_offset() == 6 and x[1, 2:].storage_offset() == 14
    assert x.view(torch.int16).storage_offset() == 12 and x.clone().storage_offset() == 0


def test_splits_share_out_the_remainder():
    x = torch.arange(7)
    assert [part.numel() for part in x.chunk(3)] == [3, 3, 1]
    assert [part.numel() for part in x.tensor_split(3)] == [3, 2, 2]
    assert [part.numel() for part in x.tensor_split([5, 2, 9])] == [5, 0, 5, 0]
    assert_equal(x.split([2, 5])[1], torch.tensor([2, 3, 4, 5, 6]))


@raises("index 3 is out of bounds for dimension 0 with size 3")
def test_select_checks_its_index():
    return torch.zeros(3)[3]


@raises("cannot be viewed as [6]")
def test_view_refuses_to_copy():
    return torch.zeros(2, 3).t().view(6)


@raises("shape [4, -1] is invalid for input of size 6")
def test_reshape_checks_the_count():
    return torch.zeros(6).reshape(4, -1)


@raises("appears more than once")
def test_permute_rejects_repeats():
    return torch.zeros(2, 3).permute(0, -2)


@raises("cannot expand to [4]")
def test_expand_only_grows_ones():
    return torch.zeros(2).expand(4)


@raises("do not divide up")
def test_split_sizes_must_add_up():
    return torch.zeros(4).split([1, 2])[0]
