"""Walking two versions of an API side by side."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from atlas_verify.api_surface.report import Difference, Place
from atlas_verify.api_surface.rules import Problem, Rules
from atlas_verify.api_surface.signatures import call_problems, shown, type_problems
from atlas_verify.api_surface.symbols import REQUIRED, SEALED, Kind, Members, Pair, Symbol

_ERRORS = ("Error", "Exception")
_INTERCHANGEABLE = {Kind.VALUE, Kind.PROPERTY}


def differences(pairs: Iterable[Pair], rules: Rules) -> list[Difference]:
    """What became of some public symbols and their members. Each difference is told once."""
    walk = _Walk(rules)
    for name, old, new in sorted(pairs, key=lambda pair: (pair[0].count("."), pair[0])):
        walk.pending.append((name, old, new, old.doubt, ""))
    while walk.pending:
        walk.visit(*walk.pending.popleft())
    return walk.finish()


class _Walk:
    """Breadth first, so that a symbol is met under its shortest name."""

    def __init__(self, rules: Rules) -> None:
        self.pending: deque[tuple[str, Symbol, Symbol | None, str, str]] = deque()
        self._rules = rules
        self._found: dict[object, Difference] = {}
        self._met: dict[object, str] = {}
        self._synonyms: dict[str, list[str]] = {}
        self._homes: set[str] = set()
        """The names of members under the class that defines them, rather than under an heir."""

    def visit(self, name: str, old: Symbol, new: Symbol | None, doubt: str, unseen: str) -> None:
        """`doubt` is why it may not be public, and `unseen` why it may not be gone."""
        if new is None:
            self._note(name, old, None, Problem("was removed", doubt or unseen))
            return
        if not new.public:
            self._note(name, old, new, Problem("is no longer public", doubt or new.doubt))
        first = self._met.setdefault((old.identity, new.identity, bool(doubt)), name)
        if first != name:
            self._synonyms.setdefault(first, []).append(name)
        elif Kind.UNKNOWN not in (old.kind, new.kind):
            for text, own_doubt in self._compare(name, old, new, doubt):
                self._note(name, old, new, Problem(text, doubt or own_doubt))

    def finish(self) -> list[Difference]:
        return [
            replace(each, names=tuple(dict.fromkeys([*each.names, *self._other_names(each.name)])))
            for each in self._found.values()
        ]

    def _compare(self, name: str, old: Symbol, new: Symbol, doubt: str) -> Iterator[Problem]:
        if old.kind is not new.kind and {old.kind, new.kind} != _INTERCHANGEABLE:
            yield Problem(f"was {old.kind} and is now {new.kind}", self._kind_doubt(old, new))
            return
        yield from _own_problems(old, new, self._rules)
        before, after = old.members(), new.members()
        yield from _growth_problems(old, before, after, self._rules)
        for key, member in before.named.items():
            if member.public:
                heir = after.named.get(key)
                unseen = "" if heir else after.doubt(member)
                inner = f"{name}.{key}".removeprefix(".")
                if old.kind is not Kind.MODULE and member.owner in ("", old.name):
                    self._homes.add(inner)
                self.pending.append((inner, member, heir, doubt or member.doubt, unseen))

    def _kind_doubt(self, old: Symbol, new: Symbol) -> str:
        kinds = {old.kind, new.kind}
        if Kind.ALIAS in kinds:
            return "the alias may stand for the same"
        if self._rules.nominal or kinds == {Kind.FUNCTION, Kind.PROPERTY}:
            return ""
        is_literal = new.kind is Kind.VALUE and new.value[:1] in tuple("0123456789'\"[")
        return "" if is_literal else "it may be usable as before"

    def _note(self, name: str, old: Symbol, new: Symbol | None, problem: Problem) -> None:
        place = Place(new.path, new.line) if new else None
        held = () if new else tuple(key for key, each in old.members().named.items() if each.public)
        found = Difference((name,), *problem, Place(old.path, old.line), place, held)
        key = (old.identity, problem.text)
        if known := self._found.get(key):
            first, second = sorted(
                (known, found), key=lambda each: (bool(each.doubt), each.name not in self._homes)
            )
            found = replace(first, names=first.names + second.names)
        self._found[key] = found

    def _other_names(self, name: str) -> Iterator[str]:
        parts = name.split(".")
        for length in range(len(parts), 0, -1):
            for synonym in self._synonyms.get(".".join(parts[:length]), ()):
                yield ".".join([synonym, *parts[length:]])


def _own_problems(old: Symbol, new: Symbol, rules: Rules) -> Iterator[Problem]:
    is_rewrapped = any(mark.startswith("@") for mark in old.marks ^ new.marks)
    rewrapped = "its decorators changed too" if is_rewrapped else ""
    for text, doubt in call_problems(old.signatures, new.signatures, rules):
        yield Problem(text, doubt or rewrapped)
    yield from type_problems("its type", old.type, new.type, rules)
    for mark in rules.must_keep:
        if mark in old.marks - new.marks:
            yield Problem(f"is no longer {mark}", rewrapped)
    for mark in rules.must_not_gain:
        if mark in new.marks - old.marks:
            yield Problem(f"is now {mark}", rewrapped)
    if old.value and new.value and old.value != new.value and "version" not in old.name.lower():
        change = f"from {shown(old.value)} to {shown(new.value)}"
        yield Problem(f"changed its value {change}", "code that names it still runs")


def _growth_problems(
    owner: Symbol, before: Members, after: Members, rules: Rules
) -> Iterator[Problem]:
    """What a type no longer is, and what it newly demands."""
    for base in sorted(before.bases - after.bases):
        is_relied_on = rules.nominal or base.endswith(_ERRORS)
        unseen = after.doubt(Symbol(base, Kind.INTERFACE, owner.path))
        doubt = unseen if is_relied_on else "users may not rely on that"
        yield Problem(f"no longer extends or implements `{base}`", doubt)
    if SEALED in owner.marks:
        return
    for name, member in after.named.items():
        known = before.named.get(name)
        if REQUIRED in member.marks and not (known and REQUIRED in known.marks):
            doubt = "users may only receive this type" if rules.structural else ""
            yield Problem(f"now makes its users supply or handle `{name}`", doubt)
