"""Gradients through views, writes, containers, and control flow that data decides."""

from typing import Dict, List

import torch
from taper.testing import assert_close, assert_equal
from torch import Tensor


def slope(y: Tensor, x: Tensor, again: bool = False) -> Tensor:
    gradient = torch.autograd.grad([y.sum()], [x], create_graph=again)[0]
    assert gradient is not None
    return gradient


def test_views():
    x = torch.zeros(2, 3).requires_grad_()
    y = x.t()[1:].sum() + 2 * x.diagonal().sum() + x[0].expand(4, 3).sum() + x.unfold(1, 2, 1).sum()
    assert_equal(slope(y, x), torch.tensor([[7.0, 7.0, 6.0], [1.0, 5.0, 2.0]]))


def test_a_write_shows_through_an_older_view():
    x = torch.tensor([1.0, 2.0, 3.0]).requires_grad_()
    base = x * 1
    head = base[:2]
    base[1:].mul_(5)
    base[0] = 7.0
    assert_equal(slope(head, x), torch.tensor([0.0, 5.0, 0.0]))


def test_containers():
    x = torch.tensor([3.0]).requires_grad_()
    table: Dict[str, List[Tensor]] = {"powers": [x]}
    for _ in range(2):
        table["powers"].append(table["powers"][-1] * x)
    assert_equal(slope(torch.stack(table["powers"]), x), torch.tensor([34.0]))


def test_a_loop_that_data_ends():
    x = torch.tensor(2.0).requires_grad_()
    y = x
    while bool(y < 20):
        y = y * x
    first = slope(y, x, True)
    assert_equal(first.detach(), torch.tensor(80.0))
    assert_equal(slope(first, x), torch.tensor(160.0))


def test_sizes_that_data_decides():
    x = torch.tensor([1.0, -2.0, 3.0]).requires_grad_()
    squares = x * x
    first = slope(squares[x > 0] * x.sum(), x, True)
    assert_equal(first.detach(), torch.tensor([14.0, 10.0, 22.0]))
    assert_equal(slope(first[0], x), torch.tensor([8.0, 2.0, 8.0]))


def test_a_later_write_leaves_what_was_saved():
    x = torch.tensor([1.0, 2.0]).requires_grad_()
    history = torch.zeros(3, 2)
    history[0] = x
    for step in range(1, int(x.detach().sum())):
        history[step] = history[step - 1].clone() * x
    assert_equal(slope(history[2], x), torch.tensor([3.0, 12.0]))


def test_random_numbers_are_those_of_the_forward_pass():
    x = torch.ones(64).requires_grad_()
    y = torch.dropout(x, 0.5, True)
    assert float(y.sum()) > 0
    assert_equal(slope(y, x), y.detach())


def test_a_long_chain():
    x = torch.tensor(1.0, dtype=torch.float64).requires_grad_()
    y = x
    for _ in range(3000):
        y = y + 0.001 * x
    assert_close(slope(y, x), torch.tensor(4.0, dtype=torch.float64))
