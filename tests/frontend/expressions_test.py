import math
from math import sqrt as root
from typing import Dict, List, Optional, Tuple

import torch
from taper.testing import assert_equal, raises

LIMIT = 2
LIMIT = LIMIT * 4
SQUARES = [n * n for n in range(LIMIT) if n % 2 == 1]
TOTAL = sum(SQUARES, 100)
JOINED = sum([[1], [2, 3]], [0])
Row = List[Optional[int]]


def test_module_constants_are_evaluated_in_order():
    assert (LIMIT, SQUARES) == (8, [1, 9, 25, 49])


def test_a_module_constant_may_be_a_sum_with_a_start():
    assert (TOTAL, JOINED) == (184, [0, 1, 2, 3])


def test_a_function_is_the_same_under_any_name():
    local = math.sqrt
    assert root(4.0) == local(4.0) == 2.0


def test_a_function_may_import():
    from math import floor, pi

    assert floor(pi) == 3


def test_eager_spellings_of_keywords_are_taken():
    x = torch.ones(2, 3, requires_grad=False)
    assert list(torch.sum(input=x, axis=1, keepdims=True).shape) == [2, 1]
    assert x.grad is None


def test_a_display_takes_its_type_from_its_context():
    rows: Dict[str, Row] = {"a": []}
    rows["b"] = [None] * 2
    rows["a"].append(1)
    nested = [[], [1]]
    nested[0].append(2)
    assert str(rows) == "{'a': [1], 'b': [None, None]}"
    assert nested == [[2], [1]]


def test_starred_parts_spread():
    first, *middle, last = [1, 2, 3, 4]
    assert [last, *middle, *(first, 0), *range(2)] == [4, 2, 3, 1, 0, 0, 1]
    shape = [2, 3]
    assert list(torch.zeros(12).view(*shape, -1).shape) == [2, 3, 2]


@raises("unpack")
def test_unpacking_checks_the_length_of_a_list():
    first, *middle, last = [1]
    assert first + last + len(middle) > 0


def test_tuples_slice_repeat_and_compare():
    items = (1, "a", 2.5, True)
    assert items[::-2] == (True, "a")
    assert items[-9:2] + (0,) * 2 == (1, "a", 0, 0)
    assert (1, 2) < (1, 3) and None not in (1, 2)
    assert max((1, "b"), (1, "c"), (0, "d"))[1] == "c"
    assert (4, 5, 4).count(4) == 2


def test_slices_of_lists_are_assigned_and_deleted():
    items = [0, 1, 2, 3, 4]
    items[1:3] = [9]
    del items[::3]
    assert items == [9, 3]


def test_an_augmented_target_is_evaluated_once():
    places = [0, 1]
    items = [10, 20]
    items[places.pop()] //= 3
    assert (items, places) == ([10, 6], [0])


def test_f_strings_take_conversions_and_specifications():
    name, width = "é", 6
    assert f"{{{name!r}}} {math.pi:{width}.2f} {width=}\x21\101" == "{'é'}   3.14 width=6!A"


def test_the_most_negative_int_is_a_literal():
    assert -9223372036854775808 + 1 == -0x7FFF_FFFF_FFFF_FFFF
    assert -(2**2) == -4


def typed_by_comment(pair, scale=2):
    # type: (Tuple[int, int], int) -> int
    return sum(pair) * scale


def test_a_type_comment_types_the_parameters():
    pair: Tuple[int, int] = (1, 2)
    assert typed_by_comment(pair) == 6


def test_a_number_on_the_left_keeps_the_dtype_of_the_tensor():
    x = torch.tensor([2, 4], dtype=torch.int8)
    assert_equal(9 - x, torch.tensor([7, 5], dtype=torch.int8))
    assert_equal(9 // x, torch.tensor([4, 2], dtype=torch.int8))
    assert_equal(9 % x, torch.tensor([1, 1], dtype=torch.int8))
    assert_equal(2**x, torch.tensor([4, 16], dtype=torch.int8))
    assert_equal(1 << x, torch.tensor([4, 16], dtype=torch.int8))
    assert_equal(2 / x, torch.tensor([1.0, 0.5]))
    assert_equal(3 < x, torch.tensor([False, True]))


def test_sum_adds_tensors():
    rows = [torch.ones(2, dtype=torch.int16) * n for n in range(4)]
    assert_equal(sum(rows), torch.tensor([6, 6], dtype=torch.int16))


def test_view_tells_a_dtype_from_a_size():
    x = torch.zeros(3)
    assert x.view(3).dtype == torch.float32
    assert x.view(torch.int32).dtype == torch.int32
    assert x.int().view(x.dtype).dtype == torch.float32
    bits = torch.int32 if x.element_size() == 4 else torch.int64
    assert x.view(bits).dtype == torch.int32


def test_the_where_method_takes_its_condition_first():
    x = torch.tensor([1, 2])
    assert_equal(x.where(x > 1, -x), torch.tensor([-1, 2]))
