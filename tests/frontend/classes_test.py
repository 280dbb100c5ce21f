from collections import namedtuple
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, List, NamedTuple, Optional

import torch


class Money:
    CENTS = 100

    def __init__(self, cents: int, tag: str = ""):
        self.cents = cents
        self.tag = tag
        self.history: List[int] = []

    @classmethod
    def whole(cls, units: int) -> "Money":
        return cls(units * cls.CENTS)

    @property
    def units(self) -> int:
        return self.cents // self.CENTS

    @units.setter
    def units(self, units: int):
        self.history.append(self.cents)
        self.cents = units * Money.CENTS

    def __add__(self, other: "Money") -> "Money":
        return Money(self.cents + other.cents)

    def __rmul__(self, times: int) -> "Money":
        return Money(self.cents * times)

    def __lt__(self, other: "Money") -> bool:
        return self.cents < other.cents

    def __bool__(self) -> bool:
        return self.cents != 0

    def __call__(self, rate: float) -> float:
        return self.cents * rate

    def __str__(self) -> str:
        return f"{self.cents}c"


def test_a_property_is_read_and_written_through_its_methods():
    money = Money.whole(2)
    money.units += 1
    assert (money.cents, money.history) == (300, [200])


def test_special_methods_give_operators_their_meaning():
    money = 2 * Money(5) + Money(1)
    assert f"{money}" == "11c"
    assert money > Money(3)
    assert money and not Money(0)
    assert money(0.5) == 5.5


def test_objects_without_eq_compare_by_identity():
    money = Money(1)
    assert money == money and money != Money(1)


def test_objects_sort_stably_by_lt():
    items = [Money(n % 3, str(n)) for n in range(7)]
    assert "".join([item.tag for item in sorted(items)]) == "0361425"
    items.sort(reverse=True)
    assert "".join([item.tag for item in items]) == "2514036"


def test_sum_adds_objects():
    assert sum([Money(1), Money(2)], Money(4)).cents == 7


def test_attributes_are_found_by_name():
    money = Money(4)
    assert hasattr(money, "cents") and not hasattr(money, "pounds")
    assert getattr(money, "cents") + getattr(money, "pounds", 10) == 14


class Link:
    def __init__(self, value: int, rest: Optional["Link"]):
        self.value = value
        self.rest = rest


def test_a_class_may_refer_to_itself():
    head = None
    for n in range(4):
        head = Link(n, head)
    digits = ""
    while head is not None:
        digits += str(head.value)
        head = head.rest
    assert digits == "3210"


class Logged:
    def __init__(self, log: List[str]):
        self.log = log

    def __enter__(self) -> int:
        self.log.append("enter")
        return len(self.log)

    def __exit__(self, kind: Any, value: Any, traceback: Any):
        self.log.append("exit")


def leave_early(log: List[str]) -> int:
    for i in range(3):
        with Logged(log) as size:
            if i == 0:
                continue
            return size
    return -1


def test_with_exits_on_every_path():
    log: List[str] = []
    assert leave_early(log) == 3
    assert log == ["enter", "exit", "enter", "exit"]


@dataclass
class Options:
    width: int
    scale: float = 1.0


def test_a_dataclass_gets_init_and_eq():
    options = Options(3)
    options.scale *= 2
    assert options == Options(scale=2.0, width=3)
    assert options != Options(3)


class Point(NamedTuple):
    x: int
    y: int = 7

    def total(self) -> int:
        return self.x + self.y


Pair = namedtuple("Pair", "first second")
Size = NamedTuple("Size", [("rows", int), ("columns", int)])


def test_named_tuples_come_in_three_spellings():
    assert Point(1).total() == 8
    assert Pair(torch.ones(2), torch.ones(3)).second.numel() == 3
    assert Size(2, columns=5) == (2, 5)


class Color(Enum):
    RED = auto()
    GREEN = auto()


def test_enum_members_have_names_and_values():
    assert [(color.name, color.value) for color in Color] == [("RED", 1), ("GREEN", 2)]
    assert Color(2) is Color.GREEN
    assert Color.RED in [Color.GREEN, Color.RED]
    assert str(Color.RED) == "Color.RED"


@dataclass
class Tally:
    count: int
    seen: List[int]


START = Tally(1, [2])


def advanced(tally: Tally = START):
    tally.count += 1
    tally.seen.append(0)
    return tally.count, len(tally.seen)


def test_an_object_that_is_a_constant_or_a_default_is_copied_for_each_use():
    assert advanced(START) == advanced(START) == advanced() == advanced() == (2, 2)
    assert (START.count, START.seen) == (1, [2])
