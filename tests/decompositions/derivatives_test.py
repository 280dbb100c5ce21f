"""The built-in derivatives, against finite differences, and at kinks and far from zero."""

from typing import List

import torch
import torch.nn.functional as F
from taper.testing import assert_close, assert_equal, assert_gradient, weighed
from torch import Tensor


def noise(size: List[int]) -> Tensor:
    return (torch.arange(torch.empty(size).numel(), dtype=torch.float64) ** 2 + 1).sin().view(size)


def results(family: str, x: Tensor) -> List[Tensor]:
    if family == "elementwise":
        y = 2 + x.flip(0)
        return [x.tan() / y, y.pow(x), x.atan2(y), y.log().sqrt().lgamma(), x.asin().erf()]
    if family == "activations":
        return [F.gelu(x), F.silu(x), F.mish(x), F.softplus(x), x.softmax(0), x.log_softmax(1)]
    if family == "accumulation":
        index = torch.tensor([2, 0, 2, 1])
        return [x.prod(0), x.cumprod(1), x.amax(1), x[index], x.index_add(0, index, x * x)]
    if family == "statistics":
        return [x.std(0), x.norm(3.0), x.logsumexp(1), F.layer_norm(x, [4], x[0], x[1])]
    if family == "products":
        image, heads = x.view(1, 1, 4, 4), x.view(1, 2, 4, 2)
        convolved = F.conv2d(image, x[:2, :3].reshape(1, 1, 2, 3), x[0, :1], [2, 1], 1)
        attended = F.scaled_dot_product_attention(heads, heads.cos(), heads, is_causal=True)
        return [x @ x.t(), convolved, F.max_pool2d(image, 2), attended, torch.fft.rfft(x)]
    positive = x @ x.t() + torch.eye(4)
    spectra = [torch.linalg.eigvalsh(positive), torch.linalg.svdvals(x)]
    return spectra + [torch.linalg.cholesky(positive), torch.linalg.solve(positive, x), x.det()]


def check(family: str):
    x, step = (0.9 * noise([4, 4])).requires_grad_(), 1e-6 * (5 * noise([4, 4])).cos()
    weighed(results(family, x)).backward()
    with torch.no_grad():
        assert_gradient(x.grad, results(family, x + step), results(family, x - step), step)


def test_elementwise():
    check("elementwise")


def test_activations():
    check("activations")


def test_accumulation():
    check("accumulation")


def test_statistics():
    check("statistics")


def test_products():
    check("products")


def test_factorisations():
    check("factorisations")


def slope(y: Tensor, x: Tensor) -> Tensor:
    gradient = torch.autograd.grad([y.sum()], [x])[0]
    assert gradient is not None
    return gradient


def test_kinks_and_ties():
    x = torch.zeros(2).requires_grad_()
    assert_equal(slope(x.relu() + x.abs() + x.norm(), x), torch.zeros(2))
    assert_equal(slope(torch.maximum(x, torch.zeros(2)) + x.amax() / 2, x), torch.ones(2))
    assert_equal(slope(x.max(0)[0], x), torch.tensor([1.0, 0.0]))
    assert_equal(slope((x + torch.tensor([0.0, 3.0])).prod(), x), torch.tensor([3.0, 0.0]))


def test_large_arguments():
    x = torch.tensor([-1000.0, 1000.0]).requires_grad_()
    y = x.sigmoid() + F.softplus(x) + F.silu(x) + F.elu(x) + x.tanh()
    assert_close(slope(y, x), torch.tensor([0.0, 3.0]))
