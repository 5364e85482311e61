"""Making up the calls of one function from its signature and from what the tests passed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from atlas_verify.behavior.clues import Clues
from atlas_verify.behavior.recordings import Arguments, pickle_key
from atlas_verify.behavior.shrinking import simpler
from atlas_verify.behavior.values import Values, can_draw
from atlas_verify.behavior.worker.terms import FROM_A_TEST, NONE, Term, scalar

_INTEGERS = Term("list", None, (Term("int"),))
_GUESS = Term("union", None, (Term("int"), Term("int"), Term("str"), _INTEGERS))
_KEYS = Term("choice", None, (scalar("a"), scalar("b")))
_FOLLOW_UPS = 6


@dataclass(frozen=True)
class Case:
    """A script to perform on both versions."""

    script: Term
    is_guess: bool = False
    """Whether nothing told the type of one of its arguments."""
    is_recorded: bool = False
    """Whether a test made this very call, with nothing drawn afresh."""

    @property
    def mixes_objects(self) -> bool:
        """Whether a test's object meets one of another call, or a new `self`, that is foreign."""
        receiver, last = self.script.parts[0], self.script.parts[-1]
        has_new_self = receiver.kind == "call" and not self.is_recorded
        return len(_origins(self.script)) > 1 or bool(has_new_self and _origins(last))


@dataclass(frozen=True)
class Callee:
    """Something to call, and what the tests passed to it."""

    signature: Term
    recorded: Sequence[Arguments] = ()


class NoArgumentError(Exception):
    """No value is known for the parameter that it names."""


class Calls:
    """The cases of one function. The same seed gives the same ones."""

    def __init__(
        self,
        seed: str,
        clues: Clues,
        function: Callee,
        constructor: Callee | None,
        methods: Sequence[Term],
    ) -> None:
        self.lacking: str | None = None
        """A parameter for want of which a case could not be made."""
        self._random = Random(seed)
        self.values = Values(self._random, clues.constants)
        self._usage = clues.usage
        self._function = function
        self._constructor = constructor
        self._methods = methods
        self._is_guess = False

    def recorded(self) -> list[Case]:
        """The calls that the tests made, with anything that could not be kept drawn afresh."""
        return list(
            dict.fromkeys(c for given in self._function.recorded for c in self._case(given))
        )

    def bordering(self, recorded: Sequence[Case], count: int) -> list[Case]:
        """Recorded calls with one value moved towards zero or emptiness."""
        cases = [Case(each, case.is_guess) for case in recorded for each in simpler(case.script)]
        return self._random.sample(cases, min(count, len(cases)))

    def seeded(self, count: int, promising: Sequence[Case]) -> list[Case]:
        """Fresh calls, and variations of those that have reached new lines."""
        cases: list[Case] = []
        for _ in range(count):
            if promising and self._random.random() < 0.25:
                cases.append(self._varied(self._random.choice(promising)))
            else:
                cases += self._case(None)
        return list(dict.fromkeys(cases))

    def observing(self, case: Case) -> Iterator[Case]:
        """The case followed by a public method, which may show what private state has become."""
        *before, last = case.script.parts
        start = (*before, last) if self._constructor else (last,)
        count = min(len(self._methods), _FOLLOW_UPS)
        for method in self._random.sample(self._methods, count):
            yield from self._continued(case, start, method)

    def applying(self, case: Case, closure: Term) -> Iterator[Case]:
        """The case followed by a call of the function that it returned."""
        *before, last = case.script.parts
        for _ in range(_FOLLOW_UPS):
            yield from self._continued(case, before, closure.with_part(0, last))

    def _continued(self, case: Case, start: Sequence[Term], signature: Term) -> Iterator[Case]:
        self._is_guess = case.is_guess
        try:
            last = self._call(Callee(signature), None)
        except NoArgumentError:
            return
        yield Case(Term("script", None, (*start, last)), self._is_guess)

    def _case(self, given: Arguments | None) -> list[Case]:
        self._is_guess = False
        self.values.begin_call()
        try:
            parts = (*self._receiver(given), self._call(self._function, given))
        except NoArgumentError as error:
            self.lacking = str(error)
            return []
        signature = self._function.signature
        names = {each.atom for each in signature.parts[1:] if signature.kind == "call"}
        names |= {"self"} if self._constructor else set()
        is_recorded = given is not None and names <= given.keys()
        return [Case(Term("script", None, parts), self._is_guess, is_recorded)]

    def _receiver(self, given: Arguments | None) -> list[Term]:
        """One that a test used, or a new one with a few calls behind it."""
        if self._constructor is None:
            return [NONE]
        known = [each["self"] for each in self._function.recorded if "self" in each]
        if given and "self" in given:
            return [given["self"]]
        if known and self._random.random() < 0.5:
            return [self._random.choice(known)]
        parts = [self._call(self._constructor, None)]
        for _ in range(self._random.choice((0, 1, 1, 2, 3)) if self._methods else 0):
            method = self._random.choice(self._methods)
            is_itself = method.parts[0] == self._function.signature.parts[0]
            if is_itself or can_draw(method):
                parts.append(self._call(self._function if is_itself else Callee(method), None))
        return parts

    def _call(self, callee: Callee, given: Arguments | None) -> Term:
        """The call that a test made, if `given`, else one with some or all arguments changed."""
        if callee.signature.kind != "call":
            return callee.signature
        target, *parameters = callee.signature.parts
        keeping = 1.0
        if given is None:
            given = self._random.choice(callee.recorded) if callee.recorded else {}
            keeping = self._random.choice((0, 0.5, 0.8))
        arguments = []
        for parameter in parameters:
            value = given.get(parameter.atom)
            if value is None or self._random.random() >= keeping:
                value = self._argument(parameter, callee.recorded)
            arguments += _passed(parameter, value)
        return Term("call", None, (target, *arguments))

    def _argument(self, parameter: Term, recorded: Sequence[Arguments]) -> Term | None:
        """None leaves out one that is optional."""
        role, name, (shape, *_) = parameter
        random, is_required = self._random, role.startswith("required")
        known = [each[name] for each in recorded if name in each]
        if not is_required and random.random() < 0.4:
            return None
        if shape.kind == "unannotated" and all(each == NONE for each in known):
            shape = self._usage.get(name, shape)
        if role in ("rest", "keywords"):
            return self._surplus(parameter, known)
        is_declared = can_draw(shape) and not (known and _is_vague(shape))
        if known and (not is_declared or random.random() < 0.3):
            value = random.choice(known)
            return value if _has_choices(shape) else self.values.vary(value)
        if is_declared or not is_required:
            return self.values.draw(shape) if is_declared else None
        if shape.kind != "unannotated":
            raise NoArgumentError(name)
        self._is_guess = True
        return self.values.draw(_GUESS)

    def _surplus(self, parameter: Term, known: Sequence[Term]) -> Term | None:
        """What is passed for `*args` or `**kwargs`."""
        role, _, (shape, *_) = parameter
        if any(each.parts for each in known) and self._random.random() < 0.7:
            return self.values.vary(self._random.choice(known))
        if shape.kind == "unannotated":
            self._is_guess, shape = True, _GUESS
        items = (
            Term("tuples", None, (shape,)) if role == "rest" else Term("dict", None, (_KEYS, shape))
        )
        return self.values.draw(items)

    def _varied(self, case: Case) -> Case:
        return Case(self.values.vary(case.script), case.is_guess)


def _origins(term: Term) -> set[str]:
    """The recorded calls that its objects come from. Dates, paths and functions fit anywhere."""
    held = (each for each in term.walk() if each.kind == "held")
    return {pickle_key(each) for each in held if str(each.atom).endswith(FROM_A_TEST)}


def _passed(parameter: Term, value: Term | None) -> list[Term]:
    """A default is left to each version, as the new one's may mean nothing to the old."""
    role, name, (shape, *default) = parameter
    if value is None:
        return []
    if role == "rest":
        return list(value.parts)
    if role == "keywords":
        named = {(key.parts or [key])[0].atom: each for _, _, (key, each) in value.parts}
        return [Term("keyword", key, (each,)) for key, each in named.items()]
    if role.startswith("optional") and default and _unplaced(value) == _unplaced(default[0]):
        return []
    if _has_choices(shape) and value.kind in ("str", "int"):
        value = Term("choice", None, (value,))
    return [value if role == "required" else Term("keyword", name, (value,))]


def _unplaced(term: Term) -> object:
    return str(term.atom).rpartition(":")[2] if term.kind == "held" else term


def _has_choices(shape: Term) -> bool:
    return any(each.kind == "choice" for each in shape.walk())


def _is_vague(shape: Term) -> bool:
    """Whether the tests know better than the annotation what is meant to be passed."""
    return shape.kind != "call" and any(
        each.kind in ("any", "function", "unannotated") for each in shape.walk()
    )
