"""Convolutions. float32 and float64 are computed in unrelated ways, so each checks the other."""

from typing import List

import torch
import torch.nn.functional as F
from taper.testing import assert_equal, raises
from torch import Tensor


def digits(sizes: List[int]) -> Tensor:
    x = torch.empty(sizes)
    return (torch.arange(x.numel()).square() % 23 % 7 - 3).float().view(sizes)


def test_the_kernel_slides_without_being_reversed():
    x, weight = torch.tensor([[1.0, 2.0, 3.0, 4.0]]), torch.tensor([[[1.0, 10.0]]])
    assert_equal(F.conv1d(x, weight, torch.tensor([0.5])), torch.tensor([[21.5, 32.5, 43.5]]))


def test_same_padding_puts_the_odd_element_last():
    got = F.conv1d(torch.tensor([[1, 2, 3]]), torch.tensor([[[1, 10]]]), padding="same")
    assert_equal(got, torch.tensor([[21, 32, 3]]))


def test_a_transposed_convolution_overlaps_scaled_kernels():
    x, weight = torch.tensor([[1.0, 10.0]]), torch.tensor([[[1.0, 2.0, 3.0]]])
    got = F.conv_transpose1d(x, weight, torch.ones(1), stride=2, output_padding=1)
    assert_equal(got, torch.tensor([[2.0, 3.0, 14.0, 21.0, 31.0, 1.0]]))


def test_the_library_agrees_with_patches():
    x, bias = digits([2, 4, 7, 12])[..., ::2], digits([24])[::2]
    for groups in [1, 2, 4]:
        weight = digits([12, 4 // groups, 3, 2])
        got = F.conv2d(x, weight, bias, [2, 1], [1, 3], [1, 2], groups)
        want = F.conv2d(x.double(), weight.double(), bias.double(), [2, 1], [1, 3], [1, 2], groups)
        assert_equal(got, want.float())


def test_the_library_agrees_with_patches_when_transposed():
    x, weight = digits([2, 4, 3, 2, 4]), digits([4, 3, 2, 3, 2])
    got = F.conv_transpose3d(x, weight, None, 2, 1, [0, 1, 1], 2, [2, 1, 1])
    want = F.conv_transpose3d(x.double(), weight.double(), None, 2, 1, [0, 1, 1], 2, [2, 1, 1])
    assert_equal(got, want.float())


def test_the_result_is_channels_last_only_if_the_input_is():
    x, weight = digits([1, 3, 4, 4]), digits([2, 3, 2, 2])
    assert F.conv2d(x, weight).stride() == [18, 9, 3, 1]
    x = x.contiguous(memory_format=torch.channels_last)
    assert F.conv2d(x, weight).stride() == [18, 1, 6, 2]


def test_an_empty_batch_gives_an_empty_result():
    assert_equal(F.conv1d(torch.ones(0, 2, 5), torch.ones(3, 2, 2)), torch.ones(0, 3, 4))


@raises("takes 2 channels, but the input has 3")
def test_channels_must_match():
    print(F.conv1d(torch.ones(1, 3, 5), torch.ones(4, 2, 2)))


@raises("too small for a kernel of size [3]")
def test_the_kernel_must_fit():
    print(F.conv1d(torch.ones(1, 1, 4), torch.ones(1, 1, 3), dilation=2))


def test_a_stride_may_dwarf_the_input():
    x = torch.ones(1, 1, 4)
    assert_equal(F.conv1d(x, x, stride=1 << 40), torch.tensor([[[4.0]]]))


def test_the_result_has_the_strides_of_pytorch():
    image = torch.ones(2, 2, 3).permute(2, 0, 1).unsqueeze(0)
    assert torch.conv2d(image, torch.ones(2, 3, 1, 1)).is_contiguous()
    weight = torch.ones(2, 2, 2, 1).permute(0, 3, 1, 2)
    assert torch.conv2d(torch.ones(1, 1, 3, 3), weight).stride() == [8, 1, 4, 2]


def test_a_transposed_convolution_adds_a_kernel_for_each_input():
    x = torch.arange(2 * 6 * 3 * 4.0).view(2, 6, 3, 4) % 5 - 2
    for size, stride, gap in [(4, 2, 1), (3, 2, 1), (2, 3, 1), (3, 4, 2), (3, 1, 2)]:
        weight = torch.arange(6 * 5.0 * size * size).view(6, 5, size, size) % 7 - 3
        reach = (size - 1) * gap + 1
        want = torch.zeros(2, 5, 2 * stride + reach, 3 * stride + reach)
        for y in range(3):
            for z in range(4):
                top, left = y * stride, z * stride
                part = (x[:, :, y, z].view(2, 6, 1, 1, 1) * weight).sum(1)
                want[:, :, top : top + reach : gap, left : left + reach : gap] += part
        got = torch.conv_transpose2d(x, weight, None, stride, 1, 0, 1, gap)
        assert_equal(got, want[:, :, 1:-1, 1:-1])
