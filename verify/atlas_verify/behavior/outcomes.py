"""What came of a call, and when two outcomes count as the same."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from atlas_verify.behavior.worker.terms import NONE, Term, from_json

_RELATIVE, _ABSOLUTE = 1e-11, 1e-9
"""Floating-point arithmetic in another order is no other behaviour."""
_NUMBERS = ("bool", "int", "float")
_SEQUENCES = ("list", "tuple", "iterator")


class Ending(StrEnum):
    """How a call ended."""

    RETURNED = "returned"
    RAISED = "raised"
    """By a `raise` of the project's."""
    CRASHED = "crashed"
    """By any other exception."""
    UNBUILT = "unbuilt"
    """Its arguments could not be made."""
    EFFECT = "effect"
    ENDLESS = "endless"
    DIED = "died"


@dataclass(frozen=True)
class Outcome:
    """One call of one version."""

    ending: Ending
    result: Term = NONE
    """Of a call that raised, what it had yielded, or its exit code."""
    error: tuple[str, ...] = ()
    """The name of the exception's class, then those of its bases."""
    remark: str = ""
    printed: Term = NONE
    state: Term = NONE
    """What can be seen of `self` and the arguments afterwards."""
    mutated: frozenset[str] = frozenset()
    hidden: int = 0
    """A digest of all the state of `self`, or else of the result."""
    closure: Term | None = None
    """The signature of the result, if that is a function."""
    chance: str | None = None
    """What it consulted beside its arguments."""
    lines: frozenset[tuple[str, int]] = frozenset()

    @classmethod
    def from_json(cls, raw: Mapping[str, Any]) -> "Outcome":
        """Read a server's answer."""
        terms = {
            n: from_json(raw[n]) for n in ("result", "printed", "state", "closure") if raw.get(n)
        }
        return cls(
            Ending(raw["ending"]),
            terms.get("result", NONE),
            tuple(raw.get("error", ())),
            raw.get("remark", ""),
            terms.get("printed", NONE),
            terms.get("state", NONE),
            frozenset(raw.get("mutated", ())),
            raw.get("hidden", 0),
            terms.get("closure"),
            raw.get("chance"),
            frozenset(map(tuple, raw.get("lines", ()))),
        )

    def without(self, classes: frozenset[str]) -> "Outcome":
        """The same, if the names of these classes are taken for private ones."""

        def unnamed(term: Term) -> Term:
            atom = f"_{term.atom}" if term.kind == "object" and term.atom in classes else term.atom
            return Term(term.kind, atom, tuple(map(unnamed, term.parts)))

        if not classes:
            return self
        error = tuple(name for name in self.error if name not in classes)
        return replace(self, result=unnamed(self.result), state=unnamed(self.state), error=error)

    @property
    def is_promise(self) -> bool:
        """Whether a caller could rely on it."""
        return self.ending in (Ending.RETURNED, Ending.RAISED)

    @property
    def obstacle(self) -> str | None:
        """Why it cannot be compared with another."""
        return {
            Ending.UNBUILT: "its arguments cannot be rebuilt",
            Ending.EFFECT: self.remark,
            Ending.ENDLESS: "it does not finish",
            Ending.DIED: "it ends its process",
        }.get(self.ending)


@dataclass(frozen=True)
class Contrast:
    """Something that differs between two outcomes."""

    aspect: str
    """`ending`, `result`, `printed`, or the argument or attribute that was left otherwise."""
    old: Term = NONE
    new: Term = NONE


def contrast(old: Outcome, new: Outcome, *, any_order: bool = False) -> Contrast | None:
    """The first difference. An exception may get another message, or a more specific class."""
    if bool(old.error) != bool(new.error) or (old.error and old.error[0] not in new.error):
        return Contrast("ending")
    pairs = [("result", old.result, new.result), ("printed", old.printed, new.printed)]
    pairs += [
        each for each in _shared(old.state, new.state) if each[0] in old.mutated | new.mutated
    ]
    for aspect, before, after in pairs:
        if not _same(before, after, any_order):
            return _narrowed(Contrast(aspect, before, after), any_order)
    return None


def _narrowed(found: Contrast, any_order: bool) -> Contrast:
    """Of two objects, the attribute that differs."""
    if found.old.kind == found.new.kind == "object":
        for name, old, new in _shared(found.old, found.new):
            if not _same(old, new, any_order):
                return _narrowed(Contrast(f"{found.aspect}.{name}", old, new), any_order)
    return found


def _shared(old: Term, new: Term) -> list[tuple[str, Term, Term]]:
    """An attribute that came is no difference, and one that went is a matter of the API."""
    later = {field.atom: field.parts[0] for field in new.parts}
    return [(f.atom, f.parts[0], later[f.atom]) for f in old.parts if f.atom in later]


def _same(old: Term, new: Term, any_order: bool) -> bool:
    if old == new or "unseen" in (old.kind, new.kind):
        return True
    if old.kind != new.kind:
        # A member of an `IntEnum` or a `StrEnum` stands for its value.
        old, new = (t.parts[0] if t.kind == "member" and t.parts else t for t in (old, new))
    if old.kind in _NUMBERS and new.kind in _NUMBERS:
        return _is_same_number(old.atom, new.atom)
    if old.kind == new.kind == "object":
        is_same_class = old.atom == new.atom or old.atom.startswith("_")
        return is_same_class and all(_same(a, b, any_order) for _, a, b in _shared(old, new))
    if any_order and old.kind == new.kind:
        old, new = _sorted(old), _sorted(new)
    if old[:2] != new[:2] or len(old.parts) != len(new.parts):
        return False
    return all(_same(a, b, any_order) for a, b in zip(old.parts, new.parts, strict=True))


def _is_same_number(old: float, new: float) -> bool:
    if old == new or not (isinstance(old, float) or isinstance(new, float)):
        return old == new
    both_nan = math.isnan(old) and math.isnan(new)
    return both_nan or math.isclose(old, new, rel_tol=_RELATIVE, abs_tol=_ABSOLUTE)


def _sorted(term: Term) -> Term:
    if term.kind == "str":
        return Term("str", "".join(sorted(term.atom)))
    return (
        term._replace(parts=tuple(sorted(term.parts, key=repr)))
        if term.kind in _SEQUENCES
        else term
    )
