"""The backward operators. A linear map's is its transpose: <g, f(x)> equals <backward(g), x>."""

from typing import List

import torch
from taper.testing import assert_close, assert_equal
from torch import Tensor

aten = torch.ops.aten
ALL = [True, True, True]


def noise(size: List[int]) -> Tensor:
    return (torch.arange(torch.empty(size).numel(), dtype=torch.float64) ** 2).sin().view(size)


def assert_transposed(g: Tensor, y: Tensor, gradient: Tensor, x: Tensor):
    assert gradient.size() == x.size()
    assert abs(float((g * y).sum() - (gradient * x).sum())) < 1e-9


def test_pooling():
    x = noise([2, 5, 6])
    y = aten.avg_pool2d(x, [3, 2], [2, 2], [1, 0], True, False)
    g = noise(y.size()).cos()
    assert_transposed(
        g, y, aten.avg_pool2d_backward(g, x, [3, 2], [2, 2], [1, 0], True, False, None), x
    )
    y, indices = aten.max_pool2d_with_indices(x, [3, 2], [2, 2], [1, 0])
    back = aten.max_pool2d_with_indices_backward(
        g, x, [3, 2], [2, 2], [1, 0], [1, 1], False, indices
    )
    assert_transposed(g, y, back, x)
    g = noise([2, 3, 7])
    y = aten._adaptive_avg_pool2d(x, [3, 7])
    assert_transposed(g, y, aten._adaptive_avg_pool2d_backward(g, x), x)


def test_convolution():
    x, weight = noise([2, 4, 8]), noise([4, 2, 3])
    for transposed in [False, True]:
        extra = [1 if transposed else 0]
        y = aten.convolution(x, weight, None, [2], [1], [2], transposed, extra, 2)
        g = noise(y.size()).cos()
        to_x, to_weight, to_bias = aten.convolution_backward(
            g, x, weight, [4], [2], [1], [2], transposed, extra, 2, ALL
        )
        assert_transposed(g, y, to_x, x)
        assert_transposed(g, y, to_weight, weight)
        assert_close(to_bias, g.sum([0, 2]))


def test_embedding_skips_the_padding_row_and_may_average():
    g, rows = torch.tensor([[1.0], [3.0], [5.0]]), torch.tensor([2, 0, 2])
    assert_equal(
        aten.embedding_dense_backward(g, rows, 3, 0, True), torch.tensor([[0.0], [0], [3]])
    )


def test_normalization_matches_a_finite_difference():
    x, weight, g = noise([2, 4, 3]), noise([4]) + 2, noise([2, 4, 3]).cos()
    step = noise([2, 4, 3]).flip(1)
    _, mean, scale = aten.native_group_norm(x, weight, None, 2, 4, 3, 2, 1e-5)
    to_x, to_weight, _ = aten.native_group_norm_backward(g, x, mean, scale, weight, 2, 4, 3, 2, ALL)
    above, below = [torch.group_norm(x + h * step, 2, weight) for h in [1e-5, -1e-5]]
    assert abs(float((g * (above - below)).sum() / 2e-5 - (to_x * step).sum())) < 1e-6
    assert_transposed(g, torch.group_norm(x, 2, weight), to_weight, weight)

    weight = noise([4, 3]) + 2
    y, mean, scale = aten.native_layer_norm(x, [4, 3], weight, None, 1e-5)
    to_x, to_weight, _ = aten.native_layer_norm_backward(
        g, x, [4, 3], mean, scale, weight, None, ALL
    )
    above, below = [torch.layer_norm(x + h * step, [4, 3], weight) for h in [1e-5, -1e-5]]
    assert abs(float((g * (above - below)).sum() / 2e-5 - (to_x * step).sum())) < 1e-6
    assert_transposed(g, y, to_weight, weight)
