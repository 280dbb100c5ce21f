"""torchvision's operators, and torchaudio's filter."""

import torch
from taper.testing import assert_close, assert_equal, raises

vision = torch.ops.torchvision


def region(left: float, top: float, right: float, bottom: float):
    return torch.tensor([[0.0, left, top, right, bottom]])


def test_a_dropped_box_drops_no_other_even_across_blocks():
    left = torch.arange(300.0)
    boxes = torch.stack([left, left * 0, left + 2, left * 0 + 1], 1)
    assert_equal(vision.nms(boxes, -left, 0.3), torch.arange(0, 300, 2))
    assert_equal(vision.nms(boxes, left, 0.4), torch.arange(299, -1, -1))
    assert_equal(vision.nms(boxes[:0], left[:0], 0.4), torch.arange(0))


@raises("n boxes of 4 numbers")
def test_nms_needs_a_score_for_each_box():
    return vision.nms(torch.ones(2, 4), torch.ones(3), 0.5)


def test_roi_align_averages_a_ramp_to_the_centres_of_its_bins():
    ramp = torch.arange(8.0).expand(1, 1, 8, 8)
    for ratio in [-1, 2]:
        pooled = vision.roi_align(ramp, region(2, 2, 14, 6), 0.5, 1, 2, ratio, True)
        assert_close(pooled, torch.tensor([[[[2.0, 5.0]]]]))
    outside = vision.roi_align(ramp, region(20, 20, 24, 24), 1.0, 1, 1, 2, False)
    assert_equal(outside, torch.zeros(1, 1, 1, 1))


def test_roi_pool_rounds_its_corners_and_marks_an_empty_bin():
    x = torch.arange(16.0).view(1, 1, 4, 4)
    values, places = vision.roi_pool(x, region(1.5, 0, 5, 0.5), 1.0, 1, 2)
    assert_equal(values, torch.tensor([[[[7.0, 0.0]]]]))
    assert_equal(places, torch.tensor([[[[7, -1]]]], dtype=torch.int32))


def test_each_position_sensitive_bin_reads_its_own_channel():
    x = torch.arange(4.0).view(1, 4, 1, 1).expand(1, 4, 6, 6)
    values, channels = vision.ps_roi_align(x, region(1, 1, 5, 5), 1.0, 1, 2, 2)
    assert_close(values, torch.arange(4.0).view(1, 2, 1, 2))
    assert_equal(channels, values.round().int())
    assert_close(vision.ps_roi_pool(x, region(0, 0, 4, 4), 1.0, 1, 2)[0], values)


def test_offsets_move_a_convolution_between_pixels():
    x, weight = torch.arange(18.0).view(1, 2, 3, 3), torch.arange(16.0).view(2, 2, 2, 2)
    bias, mask = torch.tensor([1.0, 2.0]), torch.full([1, 4, 2, 2], 2.0)
    half_right = torch.tensor([0.0, 0.5]).repeat(4).view(1, 8, 1, 1).expand(1, 8, 2, 2)
    moved = vision.deform_conv2d(x, weight, half_right, mask, bias, 1, 1, 0, 0, 1, 1, 1, 1, True)
    doubled_midpoints = x + torch.constant_pad_nd(x[..., 1:], [0, 1])
    assert_close(moved, torch.conv2d(doubled_midpoints, weight, bias))


def test_a_recursive_filter_continues_from_earlier_outputs():
    fibonacci = torch.tensor([[[1.0, 1.0, 0, 0, 0, 0, 0]]])
    flipped = torch.tensor([[-1.0, -1.0, 1.0]])
    torch.ops.torchaudio._lfilter_core_loop(torch.zeros(1, 1, 5), flipped, fibonacci)
    assert_close(fibonacci, torch.tensor([[[1.0, 1, 2, 3, 5, 8, 13]]]))

    a, b = torch.tensor([[2.0, -1.0]]), torch.tensor([[2.0, 2.0]])
    filtered = torch.ops.torchaudio._lfilter(torch.tensor([[[4.0, 0, 0, 0]]]), a, b)
    assert_close(filtered, torch.tensor([[[4.0, 6, 3, 1.5]]]))
