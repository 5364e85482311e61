"""Drawing seeded values of a shape, and varying recorded ones, with a liking for boundaries."""

from collections.abc import Sequence
from random import Random

from atlas_verify.behavior.worker.terms import Term, scalar

_INTEGERS = (0, 1, -1, 2, 3, -2, 5, 7, 10, -10, 100, -100, 255, 256, 1000)
_FLOATS = (0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, 0.1, 0.005, 2.675, 99.99, 100.0)
_TEXTS = (
    *("", "a", " ", "A", "ab", "0", "12", "-1", "1.5", "a b", " a ", "a  b", "Hello World"),
    *("a\n", "a\nb", "\t", "a,b", "a.b", "a/b", "a-b", "a_b", "a=b", "é", "aa", "aba"),
)
_LARGE = (65_537, 1_000_003, -1_000_003)
_EXACT, _USUAL, _MODEST = 2**50, 3000, 12
"""Limits on integers. Beyond the first, arithmetic through floats is no longer exact."""
_MAX_LENGTH = 130
_SEQUENCES = ("list", "set", "frozenset", "iterator", "tuples")
_VARYING = ("bool", "int", "float", "str", "bytes")
_UNKNOWN = ("opaque", "unannotated")
_OPTIONAL = ("optional", "optional keyword", "rest", "keywords")
_ANY = Term("union", None, (Term("int"), Term("str")))


def can_draw(shape: Term) -> bool:
    """Whether a value of this shape can be made. A collection can always be empty."""
    if shape.kind == "union":
        return any(map(can_draw, shape.parts))
    if shape.kind == "call":
        return all(can_draw(p.parts[0]) for p in shape.parts[1:] if p.kind not in _OPTIONAL)
    if shape.kind in ("tuple", "function"):
        return all(map(can_draw, shape.parts))
    if shape.kind == "record":
        return all(can_draw(pair.parts[1]) for pair in shape.parts)
    return bool(shape.parts) if shape.kind == "choice" else shape.kind not in _UNKNOWN


class Values:
    """The source of one function's arguments."""

    def __init__(self, random: Random, constants: Sequence[int | float | str]) -> None:
        self._limit = _EXACT
        self._random = random
        self._numbers = [each for each in constants if not isinstance(each, str)]
        self._texts = [each for each in constants if isinstance(each, str)]
        self._recent: list[Term] = []

    def begin_call(self) -> None:
        """Within one call, values tend to repeat, since equal arguments are a boundary too."""
        self._recent.clear()

    def stay_below(self, number: float) -> None:
        """Draw smaller numbers from now on, as a call with this one took too long."""
        self._limit = min(self._limit, _USUAL if number > _USUAL else _MODEST)

    def draw(self, shape: Term) -> Term:
        """A value of a shape that `can_draw`."""
        kind, _, parts = shape
        choose = self._random.choice
        if kind in ("union", "any"):
            return self.draw(choose([each for each in parts or _ANY.parts if can_draw(each)]))
        if kind == "choice":
            return Term(kind, None, (choose(parts),))
        if kind in (*_SEQUENCES, "dict"):
            return self._collection(shape)
        if kind == "call":
            return Term(kind, None, (parts[0], *self._arguments(parts[1:])))
        if kind == "record":
            return Term(kind, None, tuple(p.with_part(1, self.draw(p.parts[1])) for p in parts))
        if kind == "function" and parts[0].kind == "any":
            return Term(kind)
        return Term(kind, None, tuple(map(self.draw, parts))) if parts else self._scalar(kind)

    def vary(self, value: Term) -> Term:
        """A value of the same type that differs in one place, if it has any that can."""
        kind, atom, parts = value
        random = self._random
        if kind in ("int", "float") and random.random() < 0.4:
            return scalar(random.choice((atom + 1, atom - 1, -atom, atom * 2)))
        if kind in ("str", "bytes") and random.random() < 0.6:
            return _text_term(kind, self._edited(atom))
        if kind in _VARYING:
            return self._scalar(kind)
        if not parts or kind == "choice":
            return value
        places = [at for at, part in enumerate(parts) if part.parts or part.kind in _VARYING]
        index = 1 if kind == "pair" else random.choice(places or range(len(parts)))
        varied = self.vary(parts[index])
        options = [value.with_part(index, varied)]
        if kind in (*_SEQUENCES, "dict"):
            options += [Term(kind), value.with_part(index), Term(kind, None, (varied,))]
            options += [value.with_part(index, parts[index], each) for each in (varied, parts[0])]
            options.append(Term(kind, None, parts[::-1]))
        return random.choice(options)

    def _arguments(self, parameters: Sequence[Term]) -> list[Term]:
        found = []
        for role, name, (shape, *_) in parameters:
            is_wanted = role.startswith("optional") and self._random.random() < 0.4
            if role.startswith("required") or (is_wanted and can_draw(shape)):
                value = self.draw(shape)
                found.append(value if role == "required" else Term("keyword", name, (value,)))
        return found

    def _collection(self, shape: Term) -> Term:
        # Items of any type are still of one type: few functions are meant for a mixture.
        shapes = [Term("int") if each.kind == "any" else each for each in shape.parts]
        length = self._random.choice((0, 1, 1, 2, 2, 3, 3, 4, 6))
        if self._random.random() < 0.15 and not any(each.parts for each in shapes):
            length = self._length()
        items = [tuple(map(self.draw, shapes)) for _ in range(length * all(map(can_draw, shapes)))]
        if shapes[0].kind in _VARYING and self._random.random() < 0.3:
            items.sort(key=lambda item: item[0].atom, reverse=self._random.random() < 0.5)
        if shape.kind == "dict":
            return Term("dict", None, tuple(Term("pair", None, item) for item in items))
        return Term(shape.kind.removesuffix("s"), None, tuple(item[0] for item in items))

    def _length(self) -> int:
        """One at which a constant may be a limit."""
        limits = [int(each) for each in self._numbers if each < _MAX_LENGTH] or [_MODEST]
        return max(self._random.choice(limits) + self._random.choice((-1, 0, 1)), 0)

    def _scalar(self, kind: str) -> Term:
        earlier = [each for each in self._recent if each.kind == kind]
        if kind == "NoneType":
            return Term(kind)
        if kind == "bool":
            return scalar(self._random.random() < 0.5)
        if earlier and self._random.random() < 0.2:
            return self._random.choice(earlier)
        if kind in ("int", "float"):
            value = scalar(self._integer() if kind == "int" else self._float())
        else:
            value = _text_term(kind, self._text())
        self._recent.append(value)
        return value

    def _integer(self) -> int:
        random, roll = self._random, self._random.random()
        if self._numbers and roll < 0.35:
            times = random.choice((1, 1, 1, 1, 1, -1, 2, int(random.choice(self._numbers))))
            value = int(random.choice(self._numbers)) * times + random.choice((-1, 0, 0, 1))
        else:
            spread = random.choice((_MODEST, 40, 130, _USUAL))
            value = (
                random.choice(_INTEGERS) if roll < 0.55 else random.randint(-spread // 2, spread)
            )
        value = random.choice(_LARGE) if roll > 0.98 else value
        return value % _MODEST if abs(value) > self._limit else value

    def _float(self) -> float:
        random, roll = self._random, self._random.random()
        if self._numbers and roll < 0.35:
            return float(random.choice(self._numbers)) + random.choice((0, 0, 0.01, -0.01))
        if roll < 0.6:
            return random.choice(_FLOATS)
        return float(self._integer()) if roll < 0.75 else round(random.uniform(-50, 200), 3)

    def _text(self) -> str:
        roll = self._random.random()
        if roll < 0.1:
            return "a" * self._length()
        return self._piece() if roll < 0.55 else self._edited(self._edited(self._piece()))

    def _piece(self) -> str:
        use_constant = self._texts and self._random.random() < 0.5
        return self._random.choice(self._texts if use_constant else _TEXTS)

    def _edited(self, text: str) -> str:
        piece, at = self._piece(), self._random.randint(0, len(text))
        grown = (text + piece, piece + text, text[:at] + piece + text[at:], piece + text + piece)
        return self._random.choice((*grown, *grown, text[:at], text.upper(), text * 2, f" {text}"))


def _text_term(kind: str, text: str) -> Term:
    return scalar(text if kind == "str" else text.encode("latin-1", "replace"))
