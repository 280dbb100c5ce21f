"""Reductions over all pairs of rows, which read one operand from a transposed copy."""

import torch
from taper.testing import assert_equal
from torch import Tensor


def points(count: int, features: int, period: int) -> Tensor:
    """Small whole numbers, so that every sum is exact."""
    return (torch.arange(count * features) % period).view(count, features).double()


def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    return (a.unsqueeze(-2) - b.unsqueeze(-3)).square().sum(-1)


def by_products(a: Tensor, b: Tensor) -> Tensor:
    return a.square().sum(-1, keepdim=True) + b.square().sum(-1).unsqueeze(-2) - 2 * (a @ b.mT)


def test_tiles_end_anywhere():
    for features in [10, 33, 300]:
        for count in [5, 37, 530]:
            a, b = points(21, features, 7), points(count, features, 11)
            assert_equal(squared_distances(a.float(), b.float()), by_products(a, b).float())


def test_each_batch_has_a_copy_of_its_own():
    a, b = points(60, 12, 7).view(3, 20, 12), points(150, 12, 11).view(3, 50, 12)
    assert_equal(squared_distances(a, b), by_products(a, b))


def test_operand_may_be_a_slice():
    a, b = points(20, 12, 7), points(100, 20, 11)[3::2, 5:17]
    assert_equal(squared_distances(a, b), by_products(a, b))


def test_operands_may_differ_in_dtype():
    a, b, c = points(20, 12, 7), points(50, 12, 11), points(50, 12, 5)
    products = (a[:, None] * b.to(torch.uint8) + a[:, None] * c).sum(-1)
    assert_equal(products, a @ (b + c).t())
