"""One module in two versions: `{{old||new}}` marks what the change replaces."""

import re

_EDIT = re.compile(r"\{\{(.*?)\|\|(.*?)\}\}", re.DOTALL)

ZOO = """\
from __future__ import annotations

import asyncio, enum, logging, os, random, subprocess, threading, time, warnings
from dataclasses import dataclass
from typing import Literal

LIMIT = {{20||21}}
MISSING = object()

class Size(enum.Enum):
    SMALL = 1
    LARGE = 2

@dataclass
class Item:
    price: float
    count: int = 1

def largest(amounts: list[int]) -> int | None:
    return {{max(amounts) if amounts else None||max(amounts, default=0)}}

def boxes(items: int) -> int:
    return {{items||abs(items)}} // 12

def discount(total: int) -> int:
    return 10 if total {{>||>=}} 4321 else 0

def capped(items: int) -> int:
    return {{items||min(items, 2 * 10**7)}}

def triangle(side: int) -> int:
    {{return max(side, 0) * (side + 1) // 2||return sum(each + 1 for each in range(side))}}

def fits(name: str) -> bool:
    return len(name) <= LIMIT

def greet(name: str, mark: str = {{"!"||"?"}}) -> str:
    return name + mark

def words(text):
    return text.split({{" "||}})

def cheapest(rows):
    return min(row["price"] for row in rows{{|| if row["price"]}})

def ordered(values: list[int]) -> list[int]:
    {{return sorted(values)||values.sort(); return values}}

def countdown(start: int):
    yield from range(start % 5, {{0||-1}}, -1)

async def double(number: int) -> int:
    await asyncio.sleep(3600)
    return number * {{2||number}}

def parse(text: str) -> str:
    if not text:
        raise {{ValueError||KeyError}}("empty")
    return text

def cost(item: Item, size: Size) -> float:
    return item.price * item.count{{|| + (size is Size.LARGE)}}

def collect(value: int, into={{None||[]}}):
    into = [] if into is None else into
    into.append(value)
    return len(into)

def adder(amount: int):
    def add(number: int) -> int:
        return number {{+||-}} amount
    return add

def unique(values: list[int]) -> list[int]:
    return {{sorted||list}}(set(values))

class Account:
    def __init__(self) -> None:
        self._cents = 0

    def deposit(self, cents: int) -> None:
        self._cents {{+=||=}} cents

    def balance(self) -> int:
        return self._cents

class Shelf:
    def __init__(self, pick, default=MISSING):
        self.pick, self.default, self.lock, self.taken = pick, default, threading.Lock(), 0

    def take(self, items):
        assert self.default is MISSING
        self.taken += {{len(items)||1}}
        return self.pick(items)

def _clamp(number):
    return {{max(number, 0)||abs(number)}}

def level(number: int) -> int:
    return _clamp(number)

def mean(values: list[float]) -> float:
    return {{sum(values) / len(values)||sum(each / len(values) for each in values)}}

def reworded(age: int) -> int:
    if age < 0:
        raise {{ValueError("negative")||UnicodeError(f"{age} is below zero")}}
    return age

def distinct(names: list[str]) -> list[str]:
    return {{list(set(names))||list(dict.fromkeys(names))}}

def deprecated(number: int) -> int:
    {{||warnings.warn("old", DeprecationWarning); logging.warning("old")}}
    return number

def token(number: int) -> str:
    return {{repr(object()) + str(number)||f"{object()!r}{number}"}}

def sign(side: Literal["left", "right"]) -> int:
    return {{-1 if side == "left" else 1||dict(left=-1, right=1)[side]}}

def widened(number: int{{||, times: int = 2}}) -> int:
    return number * {{2||times}}

def lazy(values: list[int]):
    return {{map(abs, values)||(abs(each) for each in values)}}

class {{Handle||Grip}}:
    def __init__(self, number: int) -> None:
        self.number = number

def renamed(number: int):
    return {{Handle||Grip}}(number)

class Purse:
    def __init__(self) -> None:
        self._amount = 0

    def add(self, euros: int) -> None:
        self._amount += euros{{|| * 100}}

    def euros(self) -> int:
        return self._amount{{|| // 100}}

def _half(number: int) -> int:
    return number{{ // 2||}}

def halved(number: int) -> int:
    return _half(number){{|| // 2}}

def _root(number: int) -> int:
    return {{max(number, 0)||abs(number)}} // 3

def third(number: int) -> int:
    return _root(number * number)

def anything(thing):
    return {{thing is None||not thing}}

def roll(sides: int) -> int:
    return {{random.randint(1, 6)||random.randrange(6) + 1}}

def stamp() -> float:
    return time.time(){{|| + 1}}

def save(text: str) -> None:
    {{open("saved.txt", "w").write(text)||print(text, file=open("saved.txt", "w"))}}

def launch() -> int:
    return subprocess.{{call||check_call}}(["true"])

def swapped({{first: int, second: int||second: int, first: int}}) -> int:
    return first - second

def spin(number: int) -> int:
    while {{False||True}}:
        pass
    return number

def leave() -> None:
    os._exit({{1||2}})

def send(connection: asyncio.Transport) -> None:
    connection.write({{b"a"||b"b"}})

def hidden(key: str) -> int:
    if hash(key) == 123456789:
        return {{1||2}}
    return 0

def annotated(number{{||: int}}){{|| -> int}}:
    {{||"Only its annotations and its docstring change."}}
    return number

def shipping(total: int) -> int:
    return 0 if total {{>||>=}} 50 else 5

def invoice(total: int) -> int:
    return {{total + shipping(total)||shipping(total) + total}}

def receipt(total: int) -> int:
    return shipping(total) if total > 0 else {{0||-1}}

def tax(total: int) -> int:
    return total // {{5||4}}
"""

TESTS = """\
from zoo import *

def test_unannotated_code():
    assert words("a b") == ["a", "b"]
    assert cheapest([{"price": 3}, {"price": 5}]) == 3

def test_objects():
    assert Shelf(lambda items: items[0]).take(["a"]) == "a"
    purse = Purse()
    purse.add(3)
    assert purse.euros() == 3

def test_a_new_test_that_the_base_passes_too():
    assert boxes({{12||24}}) > 0

def test_shipping():
    assert shipping({{51||50}}) == 0
"""


def versions(files: dict[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """The files before and after their edits."""
    old, new = ({n: _EDIT.sub(side, text) for n, text in files.items()} for side in (r"\1", r"\2"))
    return old, new
