"""Decompositions as PyTorch's users write them. Each differs from the built-in one, to be seen."""

import functools

import torch
import torch._prims_common as utils
import torch.nn.functional as F
from taper.testing import assert_close, assert_equal, raises
from torch._decomp import register_decomposition
from torch._prims_common.wrappers import elementwise_type_promotion_wrapper, out_wrapper

aten = torch._ops.ops.aten


def shifted(x, amount=None):
    return x if amount is None else x + amount


@register_decomposition([aten.hardswish, aten.mish.default])
@out_wrapper()
def plus_three(a):
    return shifted(shifted(shifted(a), 1), torch.tensor(2.0))


def test_helpers_are_specialised_at_each_call():
    assert_equal(F.hardswish(torch.ones(1)), torch.tensor([4.0]))
    assert_equal(F.mish(torch.ones(1)), torch.tensor([4.0]))


@register_decomposition(aten.softshrink)
def checked(x, size=0.5):
    torch._check(size < 1, lambda: f"{size} is too much")
    return x * functools.reduce(lambda a, b: a * b, x.shape, 1)


def test_lambdas_are_called():
    assert_equal(F.softshrink(torch.ones(2, 3)), torch.full([2, 3], 6.0))


@raises("2.0 is too much")
def test_a_check_fails_with_its_message():
    return F.softshrink(torch.ones(1), 2.0)


@register_decomposition(aten.hypot)
@elementwise_type_promotion_wrapper(
    type_promoting_args=("a", "b"),
    type_promotion_kind=utils.ELEMENTWISE_TYPE_PROMOTION_KIND.INT_TO_FLOAT,
)
def promoted(a, b):
    return a * b / b


def test_promotion_computes_wide_and_rounds_once():
    large = torch.tensor([1000.0], dtype=torch.float16)
    assert_equal(torch.hypot(large, large), large)
    assert_equal(torch.hypot(torch.tensor([3]), torch.tensor([2])), torch.tensor([3.0]))


@register_decomposition(aten.fliplr)
def first_column(x):
    found = []
    for _ in range(1):
        found.append(torch.zeros([1], dtype=torch.long))
    return aten._unsafe_index(x, [None] + found)


def test_a_list_keeps_its_items_when_its_type_widens():
    assert_equal(torch.tensor([[1, 2], [3, 4]]).fliplr(), torch.tensor([[1], [3]]))


@register_decomposition(aten.mm.default)
def doubled(left, right):
    return 2 * aten.mm(left, right)


def test_each_product_reaches_mm_and_mm_reaches_the_built_in_one():
    x, four = torch.ones(2, 2), torch.full([2, 2], 4.0)
    assert_equal(x.mm(x), four)
    assert_equal(x @ x, four)
    assert_equal(F.linear(x, x), four)
    assert_equal(torch.addmm(x, x, x), four + 1)
    assert_equal(torch.matmul(x.expand(1, 2, 2), x), four.unsqueeze(0))


@register_decomposition(aten.cumsum.default)
def only_vectors(x, dim, *, dtype=None):
    if x.dim() != 1:
        return NotImplemented
    return -x


def test_not_implemented_leaves_a_case_to_the_built_in_one():
    assert_close(torch.ones(2).cumsum(0), -torch.ones(2))
    assert_close(torch.ones(1, 2).cumsum(1), torch.tensor([[1.0, 2.0]]))
