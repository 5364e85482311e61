"""Does every call that fitted the old function fit the new one?"""

import re
from collections.abc import Iterator, Sequence

from atlas_verify.api_surface.rules import Problem, Rules
from atlas_verify.api_surface.symbols import Parameter, Passing, Signature

_BY_POSITION = (Passing.POSITION, Passing.EITHER)
_BY_NAME = (Passing.KEYWORD, Passing.EITHER)
_PRIMITIVES = {"string", "number", "boolean", "bigint"}
# A type parameter is spelled `_`.
_GENERIC = re.compile(r"\b(_|impl|dyn)\b")
_SHOWN_CHARACTERS = 60


def call_problems(
    old: Sequence[Signature], new: Sequence[Signature], rules: Rules
) -> Iterator[Problem]:
    """Each old overload is held against the new one that serves it best."""
    for before in old:
        if before in new or not new:
            continue
        best = min((list(_problems(before, after, rules)) for after in new), key=_gravity)
        if len(old) > 1 and _gravity(best)[0]:
            listed = ", ".join(each.type or each.name for each in before.parameters)
            yield Problem(f"lost its overload ({listed})")
        else:
            yield from best


def type_problems(what: str, old: str, new: str, rules: Rules) -> Iterator[Problem]:
    """A change of a declared type. Nothing is known of a type that is not declared."""
    if not old or not new or old == new:
        return
    is_exact = rules.nominal and new != rules.top_type and not _GENERIC.search(f"{old} {new}")
    is_certain = is_exact or {old, new} <= _PRIMITIVES
    doubt = "" if is_certain else "the types may be compatible"
    yield Problem(f"changed {what} from {shown(old)} to {shown(new)}", doubt)


def shown(code: str) -> str:
    """Some source, short enough for a message."""
    line = " ".join(code.split())
    return f"`{line}`" if len(line) <= _SHOWN_CHARACTERS else f"`{line[:_SHOWN_CHARACTERS]}…`"


def _gravity(problems: list[Problem]) -> tuple[int, int]:
    return sum(not each.doubt for each in problems), len(problems)


def _problems(old: Signature, new: Signature, rules: Rules) -> Iterator[Problem]:
    heirs = [_heir(each, old, new) for each in old.parameters]
    for before, after in zip(old.parameters, heirs, strict=True):
        if after is None:
            yield from _loss(before, old, new, rules)
        else:
            yield from _passing_problems(before, after, new)
            yield from _value_problems(before, after, rules)
    yield from _moves(old, new)
    for added in new.parameters:
        if added.required and not any(added is heir for heir in heirs):
            takes_any = _first(old, Passing.REST) and added.passing in _BY_POSITION
            doubt = "callers may have passed it already" if takes_any else ""
            yield Problem(f"has a new required parameter `{added.name}`", doubt)
    yield from type_problems("its result", old.returns, new.returns, rules)


def _heir(before: Parameter, old: Signature, new: Signature) -> Parameter | None:
    """The new parameter that receives what callers gave to an old one."""
    if before.passing in (Passing.REST, Passing.KEYWORD_REST):
        return _first(new, before.passing)
    if before.passing is Passing.POSITION:
        return next(iter(_positional(new)[_place(before, old) :]), None)
    named = (each for each in new.parameters if each.passing in (*_BY_NAME, Passing.POSITION))
    return next((each for each in named if each.name == before.name), None)


def _loss(before: Parameter, old: Signature, new: Signature, rules: Rules) -> Iterator[Problem]:
    rest, keywords = _first(new, Passing.REST), _first(new, Passing.KEYWORD_REST)
    stars = {Passing.REST: "*", Passing.KEYWORD_REST: "**"}.get(before.passing, "")
    text = f"lost its parameter `{stars}{before.name}`"
    if before.passing is Passing.POSITION and rest:
        yield from type_problems(f"the type of `{before.name}`", before.type, rest.type, rules)
    elif before.passing in _BY_NAME and keywords:
        place = _place(before, old) if before.passing is Passing.EITHER else None
        is_caught = place is None or rest or not before.required
        yield Problem(text, f"`**{keywords.name}` may take it" if is_caught else "")
    elif stars and {each.name for each in new.parameters} - {each.name for each in old.parameters}:
        yield Problem(text, "the new parameters may spell it out")
    elif before.name.startswith("_") and before.passing in _BY_NAME and not before.required:
        yield Problem(text, "its name is private")
    else:
        is_ignored = rules.lenient_calls and not before.type
        yield Problem(text, "a spare argument is ignored" if is_ignored else "")


def _passing_problems(before: Parameter, after: Parameter, new: Signature) -> Iterator[Problem]:
    name = f"`{before.name}`"
    if before.passing in _BY_NAME and after.passing not in _BY_NAME:
        yield Problem(f"no longer takes {name} by name")
    elif before.passing in _BY_POSITION and after.passing not in _BY_POSITION:
        doubt = "the variadic parameter may take it" if _first(new, Passing.REST) else ""
        yield Problem(f"no longer takes {name} by position", doubt)


def _moves(old: Signature, new: Signature) -> Iterator[Problem]:
    """One problem for all, as a parameter that comes or goes moves each one after it."""
    names = [each.name for each in _positional(new)]
    moved = [
        (each, was + 1, names.index(each.name) + 1)
        for was, each in enumerate(_positional(old))
        if names.count(each.name) == 1 and names.index(each.name) != was
    ]
    if moved:
        (first, was, now), *others = moved
        also = (
            f", and also {', '.join(f'`{each.name}`' for each, _, _ in others)}" if others else ""
        )
        doubt = "it may only be renamed" if first.passing is Passing.POSITION else ""
        yield Problem(f"moved `{first.name}` from position {was} to {now}{also}", doubt)


def _value_problems(before: Parameter, after: Parameter, rules: Rules) -> Iterator[Problem]:
    name = f"`{before.name}`"
    if after.required and not before.required:
        is_guess = rules.lenient_calls and not after.type
        yield Problem(f"now requires {name}", "it may cope without" if is_guess else "")
    elif before.default and after.default and before.default != after.default:
        change = f"from {shown(before.default)} to {shown(after.default)}"
        yield Problem(f"changed the default of {name} {change}", "calls still run")
    yield from type_problems(f"the type of {name}", before.type, after.type, rules)


def _positional(signature: Signature) -> list[Parameter]:
    return [each for each in signature.parameters if each.passing in _BY_POSITION]


def _place(parameter: Parameter, signature: Signature) -> int:
    return next(place for place, each in enumerate(_positional(signature)) if each is parameter)


def _first(signature: Signature, passing: Passing) -> Parameter | None:
    return next((each for each in signature.parameters if each.passing is passing), None)
