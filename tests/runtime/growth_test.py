"""Work that would take minutes if it were quadratic, and what must stay right while it is not."""

from typing import List

import torch
from taper.testing import assert_equal
from torch import Tensor


def test_a_long_string_is_indexed_sliced_and_searched_in_place():
    text = "aé€😀" * 5000
    found, at = 0, text.find("€")
    while at >= 0:
        assert text[at] == "€" and text[at - 1 : at + 2] == "é€😀" and text.startswith("😀", at + 1)
        found, at = found + 1, text.find("€", at + 1)
    assert found == 5000 and text.rfind("é", 0, 131) == 129 and text[19999:0:-9999] == "😀aé"


def test_a_near_miss_is_searched_for_once_from_either_end():
    text, part = "a" * 400000, "a" * 100000
    assert text.find(part + "b") == -1 and text.rfind(part + "b" + part) == -1
    assert ("b" + text).rfind("ba") == 0 and text.rfind("") == 400000


def test_appending_to_a_string_leaves_its_other_holders_alone():
    text, kept = "", [""]
    for i in range(300):
        for j in range(100):
            if j % 2 == 0:
                text += "é" if i == 200 else "ab"
        before = text
        text += "."
        assert len(before) + 1 == len(text)
        if i % 100 == 1:
            kept.append(text)
    assert [len(each) for each in kept] == [0, 202, 10302, 20352]
    assert text[20199:20202] == ".éé"
    assert text[-3:] == "ab."


def test_a_string_that_a_loop_only_reads_does_not_grow():
    stem = "x" * 40
    for i in range(100 + len(stem)):
        assert len(stem + str(i % 10)) == 41


def test_a_queue_is_whole_to_every_operator():
    queue = list(range(1000))
    alias = queue
    for i in range(600):
        assert queue.pop(0) == i and queue[0] == i + 1 and len(alias) == 999
        queue.append(1000 + i)
        del queue[-1]
        if i % 2 == 0:
            queue.extend([0])
            queue[-1] = 7
            assert queue.pop(len(queue) - 1) == 7
        queue.append(1000 + i)
        assert i % 100 != 0 or alias == list(range(i + 1, i + 1001))
    assert queue[:2] == [600, 601] and sum(queue) == 1099500


def test_many_tensors_are_joined_one_by_one():
    for count in [3, 5, 9, 700]:
        rows: List[Tensor] = []
        for i in range(count):
            rows.append(torch.full([2], i))
        want = torch.arange(count).unsqueeze(1).expand(count, 2)
        assert_equal(torch.stack(rows), want)
        assert_equal(torch.stack(rows, 1), want.t())
        assert_equal(torch.cat(rows + [torch.ones(0)]), want.flatten().float())
        assert_equal(torch.cat(want.split(1)), want)


def test_put_writes_through_any_strides():
    x = torch.zeros(3, 4)
    x.t().put_(torch.tensor([1, -1, 1]), torch.tensor([1.0, 2.0, 3.0]), True)
    assert x[1, 0] == 4 and x[2, 3] == 2 and x.sum() == 6
