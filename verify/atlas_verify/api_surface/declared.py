"""What the languages that are read by a query share in turning declarations into symbols."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from atlas_verify.api_surface.outline import Declaration
from atlas_verify.api_surface.symbols import Members, Parameter, Passing, Signature, Symbol

_PASSING = {"rest": Passing.REST, "keywords": Passing.KEYWORD_REST, "keyword": Passing.KEYWORD}


def signature_of(function: Declaration, spell: Callable[[str], str] = str) -> Signature:
    """A function's parameters and result, with `spell` applied to each type."""
    parameters = []
    for each in function.of("parameter"):
        passing = next((_PASSING[m] for m in _PASSING if m in each.marks), Passing.POSITION)
        required = not each["default"] and not each.marks & {"optional", "rest", "keywords"}
        parameters += [
            Parameter(name, passing, required, spell(each["type"]), each["default"])
            for name in each.all("name") or ["_"]
        ]
    return Signature(tuple(parameters), spell(function["type"]))


def anonymous(type_text: str, generics: Collection[str]) -> str:
    """A type with `_` for each type parameter, whose name is its author's own business."""
    return re.sub(r"\w+", lambda word: "_" if word[0] in generics else word[0], type_text)


def gathered(symbols: Iterable[tuple[str, Symbol]]) -> dict[str, Symbol]:
    """Symbols by name. The public overloads and conditional versions of one become one."""
    named: dict[str, Symbol] = {}
    for name, symbol in symbols:
        known = named.get(name)
        if known is None or symbol.public > known.public:
            named[name] = symbol
        elif symbol.public == known.public and symbol.signatures and known.signatures:
            signatures = tuple(dict.fromkeys(known.signatures + symbol.signatures))
            doubt = known.doubt and symbol.doubt
            marks = known.marks & symbol.marks | (known.marks | symbol.marks) & {"static"}
            named[name] = replace(known, signatures=signatures, marks=marks, doubt=doubt)
    return named


def inheriting(
    own: Mapping[str, Symbol], bases: Mapping[str, Members | None], *, overloads: bool = False
) -> Members:
    """A type's own members over those of its bases. None stands for a base out of sight."""
    known = [each for each in bases.values() if each]
    inherited = [item for each in known for item in each.named.items()]
    named = gathered([*own.items(), *inherited]) if overloads else dict(inherited[::-1]) | dict(own)

    def doubt(gone: Symbol) -> str:
        unseen = (f"`{name}` may still provide it" for name, each in bases.items() if not each)
        return next(unseen, "") or next(filter(None, (each.doubt(gone) for each in known)), "")

    return Members(named, frozenset(bases).union(*(each.bases for each in known)), doubt)


def once(load: Callable[[], Members]) -> Callable[[], Members]:
    """Work out members at the first call. A type that inherits from itself finds nothing there."""
    result: list[Members] = []

    def members() -> Members:
        if not result:
            result.append(Members())
            result[0] = load()
        return result[0]

    return members
