"""Lists, tuples and dicts."""

from typing import Any, Dict, List, Optional

import torch
from taper.testing import raises
from torch.nn.modules.utils import _list_with_default, _pair


def test_slices_clamp_in_both_directions():
    xs = [0, 1, 2, 3, 4]
    assert xs[-99:2] == [0, 1] and xs[3:99] == [3, 4] and len(xs[3:1]) == 0
    assert xs[::-2] == [4, 2, 0] and xs[99:1:-1] == [4, 3, 2] and xs[1:-99:-1] == [1, 0]
    assert xs[::9223372036854775807] == [0] and xs[:: -9223372036854775807 - 1] == [4]


def test_slices_are_assigned_and_deleted():
    xs = [0, 1, 2, 3, 4]
    xs[1:3] = [9]
    assert xs == [0, 9, 3, 4]
    xs[::-1] = xs
    assert xs == [4, 3, 9, 0]
    del xs[::2]
    assert xs == [3, 0]


def test_a_list_extends_itself():
    xs = [1, 2]
    same = xs
    xs.extend(xs)
    xs += [3]
    xs *= 2
    assert same == [1, 2, 1, 2, 3, 1, 2, 1, 2, 3]


def test_insert_clamps_and_pop_counts_from_the_end():
    xs = [1]
    xs.insert(99, 2)
    xs.insert(-99, 0)
    assert xs.pop(-2) == 1 and xs == [0, 2] and len(xs * -1) == 0


def test_searching_compares_by_value():
    rows = [[1], [2], [1]]
    assert [2] in rows and rows.count([1]) == 2 and rows.index([2]) == 1
    assert rows.index([1], 1) == 2
    rows.remove([1])
    assert rows == [[2], [1]]


def test_sorting_is_stable_in_both_directions():
    xs = [0.0, 1.0, -0.0]
    assert str(sorted(xs)) == "[0.0, -0.0, 1.0]"
    xs.sort(reverse=True)
    assert str(xs) == "[1.0, 0.0, -0.0]"


def test_sequences_are_ordered_by_their_first_difference():
    assert [1, 2] < [1, 3] and [1] < [1, 0] and (1, "b") > (1, "a") and (1, 2) == (1.0, 2.0)


def test_reductions():
    assert sum([1, 2], 10) == 13 and sum([True, True]) == 2 and sum([1j, 2j]) == 3j
    assert any(["", "a"]) and not all([1.0, -0.0])


def test_a_dict_keeps_the_order_of_insertion():
    d = {"b": 1, "a": 2}
    d["b"] = 3
    d.update({"c": 4, "a": 5})
    assert list(d.items()) == [("b", 3), ("a", 5), ("c", 4)]
    assert d.popitem() == ("c", 4) and d == {"a": 5, "b": 3} and d != {"a": 5}


def test_missing_keys_give_defaults():
    d: Dict[int, float] = {}
    assert d.get(1) is None and d.get(1, None) is None and d.get(1, 2.0) == 2
    assert d.pop(1, 3.0) == 3 and d.setdefault(1, 4.0) == 4 and d.setdefault(1, 5.0) == 4


def test_a_tensor_is_a_key_by_identity():
    x = torch.tensor(1)
    d = {x: 1}
    assert x in d and torch.tensor(1) not in d


def test_equal_numbers_hash_alike():
    assert hash(5) == 5 and hash(5.0) == 5 and hash((1, "a")) == hash((1.0, "a"))


def test_sizes_are_filled_in():
    sizes: List[Optional[int]] = [None, 3]
    assert _pair(3) == [3, 3] and _list_with_default(sizes, [1, 7, 8]) == [7, 3]


def test_a_list_that_holds_itself_prints():
    xs: List[Any] = [1]
    xs.append(xs)
    text = str(xs)
    xs.clear()
    assert text == "[1, [...]]"


@raises("list index -3 is out of range for length 2")
def test_an_index_is_checked():
    return [1, 2][-3]


@raises("KeyError: 'b'")
def test_a_missing_key_is_named():
    return {"a": 1}["b"]


@raises("expected 2 values to unpack, but got 3")
def test_unpacking_checks_the_length():
    a, b = list(range(3))
    return a + b


@raises("cannot assign 1 items to a slice of 2")
def test_a_strided_slice_keeps_its_length():
    xs = [1, 2, 3]
    xs[::2] = [0]
    return xs


@raises("out of memory")
def test_a_huge_repeat_fails():
    return [1, 2] * (1 << 62)


def test_a_key_that_is_nan_is_updated_and_popped_like_any_other():
    table = {1.0: 1, float("nan"): 2}
    table.update(table)
    assert table.popitem()[1] == 2
    assert table == {1.0: 1}
