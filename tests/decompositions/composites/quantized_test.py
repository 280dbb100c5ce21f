from typing import List

import torch
import torch.nn.functional as F
from taper.composite import wrap
from taper.testing import assert_equal, raises


def integers(size: List[int], low: int):
    return (torch.arange(torch.ones(size).numel()) * 89 % 256 + low).view(size)


def activations(size: List[int]):
    return torch._make_per_tensor_quantized_tensor(integers(size, 0).byte(), 0.5, 100)


def weights(size: List[int]):
    return wrap(
        "quantised", size, [integers(size, -128).char(), torch.ones([], dtype=torch.float64)]
    )


def test_quantising_rounds_to_even_and_clamps():
    q = torch.quantize_per_tensor(torch.tensor([-9.0, 0.25, 0.75, 999.0]), 0.5, 3, torch.quint8)
    assert (
        q.is_quantized and q.dtype == torch.quint8 and q.q_scale() == 0.5 and q.q_zero_point() == 3
    )
    assert_equal(q.int_repr(), torch.tensor([0, 3, 5, 255], dtype=torch.uint8))
    assert_equal(q.relu_().view(2, 2).t().dequantize(), torch.tensor([[0.0, 1.0], [0.0, 126.0]]))


def test_each_channel_may_have_a_scale():
    q = torch.quantize_per_channel(
        torch.ones(2, 2), torch.tensor([0.5, 0.25]), torch.tensor([0, 1]), 0, torch.qint8
    )
    assert q.q_per_channel_axis() == 0
    assert_equal(q.int_repr(), torch.tensor([[2, 2], [5, 5]], dtype=torch.int8))


def test_integer_products_are_exact_at_odd_sizes():
    for rows, inner, columns in [(1, 300, 5), (7, 33, 70), (13, 1, 1)]:
        x, w = activations([rows, inner]), weights([columns, inner])
        assert_equal(
            F.linear(x, w), F.linear(x.dequantize().double(), w.dequantize().double()).float()
        )


def test_integer_products_take_views_that_start_at_any_byte():
    x = activations([17])[1:].view(2, 8)
    assert_equal(
        F.linear(x, weights([3, 8])), F.linear(x.dequantize(), weights([3, 8]).dequantize())
    )
    a = integers([17], -128).char()[1:].view(2, 8)
    assert_equal(torch._int_mm(a, a.t()), a.int().mm(a.t().int()))


def test_integer_products_take_signed_inputs():
    x = torch._make_per_tensor_quantized_tensor(integers([2, 5, 4], -128).char(), 0.5, -3)
    w, kernel = weights([3, 4]), weights([3, 5, 2])
    assert_equal(F.linear(x, w), F.linear(x.dequantize(), w.dequantize()))
    got = torch.convolution(x, kernel, None, [1], [1], [1], False, [0], 1)
    assert_equal(got, F.conv1d(x.dequantize(), kernel.dequantize(), padding=1))


def test_integer_convolutions_pad_with_the_zero_point():
    for channels, groups in [(3, 1), (4, 2), (10, 2), (12, 3), (6, 6)]:
        x, w = activations([2, channels, 5, 6]), weights([6, channels // groups, 3, 3])
        got = torch.convolution(x, w, None, [2, 1], [2, 1], [1, 1], False, [0, 0], groups)
        assert_equal(got, F.conv2d(x.dequantize(), w.dequantize(), None, [2, 1], [2, 1], 1, groups))


def test_fake_quantising_passes_gradients_unless_it_clamps():
    x = torch.tensor([0.3, 9.0], requires_grad=True)
    y = torch.fake_quantize_per_tensor_affine(x, 0.25, 0, 0, 3)
    assert_equal(y, torch.tensor([0.25, 0.75]))
    gradient = torch.autograd.grad([y.sum()], [x])[0]
    assert gradient is not None
    assert_equal(gradient, torch.tensor([1.0, 0.0]))


@raises("does not implement aten::add.Tensor for quantised tensors")
def test_plain_arithmetic_is_refused():
    return activations([1]) + activations([1])
