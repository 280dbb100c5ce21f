"""What scripts can ask of autograd, and the errors of asking wrongly."""

from typing import List

import torch
from taper.testing import assert_close, assert_equal, raises
from torch import Tensor


def leaf(values: List[float]) -> Tensor:
    return torch.tensor(values).requires_grad_()


def slope(y: Tensor, x: Tensor, again: bool = False) -> Tensor:
    gradient = torch.autograd.grad([y.sum()], [x], create_graph=again)[0]
    assert gradient is not None
    return gradient


def test_three_orders():
    x = leaf([1.0, 2.0])
    first = slope(x**4, x, True)
    second = slope(first, x, True)
    assert_close(first, torch.tensor([4.0, 32.0]))
    assert_close(second, torch.tensor([12.0, 48.0]))
    assert_close(slope(second, x), torch.tensor([24.0, 48.0]))


def test_seeds_and_unused_inputs():
    x, unused = leaf([1.0, 2.0]), leaf([3.0])
    seeds = [torch.tensor([1.0, -1.0]), None]
    got, none = torch.autograd.grad([x * x, x.sum()], [x, unused], seeds, allow_unused=True)
    assert got is not None and none is None
    assert_equal(got, torch.tensor([3.0, -3.0]))


def test_backward_accumulates():
    x = leaf([1.0, 2.0])
    assert x.grad is None
    middle = x * 3
    middle.retain_grad()
    total = (middle * middle).sum()
    total.backward(retain_graph=True)
    total.backward()
    assert_equal(x.grad, torch.tensor([36.0, 72.0]))
    assert_equal(middle.grad, torch.tensor([12.0, 24.0]))
    assert x.is_leaf and not middle.is_leaf and not x.grad.requires_grad


def test_modes_and_detach():
    x = leaf([2.0])
    with torch.no_grad():
        fixed = x * x
        with torch.enable_grad():
            moving = x * x
    assert not fixed.requires_grad and torch.is_grad_enabled()
    assert_equal(slope(fixed * x + moving + x.detach() * x, x), torch.tensor([10.0]))


def test_equal_leaves_stay_apart():
    a, b = torch.ones(1).requires_grad_(), torch.ones(1).requires_grad_()
    assert_equal(slope(2 * a + 3 * b, a), torch.tensor([2.0]))


def test_descent_under_no_grad():
    x = leaf([4.0])
    for _ in range(40):
        (x * x).sum().backward()
        with torch.no_grad():
            x.sub_(0.25 * x.grad)
            x.grad.zero_()
    assert_equal(x.detach(), torch.tensor([2.0**-38]))


def test_context_takes_the_gradients():
    x = leaf([1.0, 2.0])
    torch.distributed.autograd.backward(7, [(x * x).sum()])
    assert_equal(torch.distributed.autograd.get_gradients(7)[x], torch.tensor([2.0, 4.0]))
    assert x.grad is None


@raises("does not require grad")
def test_output_with_no_history():
    x = leaf([1.0])
    return slope(x.detach() * 2, x)


@raises("appears to not have been used")
def test_unused_input():
    return slope(leaf([1.0]), leaf([1.0]))


@raises("only for scalar outputs")
def test_vector_needs_a_seed():
    (leaf([1.0, 2.0]) * 2).backward()


@raises("a second time")
def test_second_walk():
    x = leaf([1.0])
    total = x.exp().sum()
    total.backward()
    total.backward()
    return x.grad


@raises("leaf Variable that requires grad is being used in an in-place operation")
def test_write_to_a_leaf():
    return leaf([1.0]).add_(1)


@raises("only Tensors of floating point dtype")
def test_integer_leaf():
    return torch.arange(3).requires_grad_()
