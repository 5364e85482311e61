"""JavaScript's and TypeScript's functions, classes, objects and types as symbols."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from atlas_verify.api_surface.declared import inheriting, once, signature_of
from atlas_verify.api_surface.outline import Declaration
from atlas_verify.api_surface.symbols import REQUIRED, Kind, Members, Parameter, Signature, Symbol

if TYPE_CHECKING:
    from atlas_verify.api_surface.javascript.scopes import Scope

HOLDERS = ("function", "class", "interface", "object")
_AT_RUN_TIME = "a value"
_KINDS = {"class": Kind.CLASS, "interface": Kind.INTERFACE, "object": Kind.VALUE}
_PRECEDENCE = (Kind.CLASS, Kind.INTERFACE, Kind.FUNCTION, Kind.ALIAS, Kind.MODULE, Kind.PROPERTY)


def symbol_of(scope: "Scope", found: Declaration) -> Symbol | None:
    """What a declaration defines or refers to. None if that is surely missing."""
    is_type = found.role in ("interface", "alias")
    marks = found.marks & {"static", "abstract", "overload"} | set(found.all("modifier"))
    marks |= set() if is_type else {_AT_RUN_TIME}
    public = "hidden" not in found.marks and "private" not in marks
    name = found["name"].rpartition(".")[2]
    symbol = Symbol(name, Kind.VALUE, scope.path, found.line, public, marks=frozenset(marks))
    if "property" in found.marks:
        return replace(symbol, kind=Kind.PROPERTY)
    if found.role == "function":
        return replace(symbol, kind=Kind.FUNCTION, signatures=(_signature(found),))
    if found.role in _KINDS:
        members = once(partial(_members, scope, found))
        return replace(symbol, kind=_KINDS[found.role], members=members)
    if found.role == "namespace":
        return replace(scope.nested(found).symbol(name), public=public)
    if found.role == "alias":
        return replace(symbol, kind=Kind.ALIAS, type=found["type"])
    return _bound(scope, found, symbol)


def merged(symbols: Sequence[Symbol | None]) -> Symbol | None:
    """The declarations of one name as one: overloads, or a type and a value."""
    known = [each for each in symbols if each]
    if len(known) < 2:
        return next(iter(known), None)
    first = next((each for kind in _PRECEDENCE for each in known if each.kind is kind), known[-1])
    overloads = [each for each in known if "overload" in each.marks] or known
    signatures = tuple(dict.fromkeys(s for each in overloads for s in each.signatures))
    others = [each for each in known if each is not first]

    def members() -> Members:
        added = {key: s for each in others for key, s in each.members().named.items()}
        return replace(first.members(), named=added | dict(first.members().named))

    marks = first.marks.union(*(each.marks for each in others))
    return replace(first, signatures=signatures, marks=marks, members=once(members))


def _bound(scope: "Scope", found: Declaration, symbol: Symbol) -> Symbol | None:
    """A binding is what it is bound to."""
    if inner := found.of(*HOLDERS):
        held = symbol_of(scope, inner[0])
        public = symbol.public and bool(held and held.public)
        return held and replace(
            held, name=symbol.name, line=symbol.line, public=public, marks=symbol.marks
        )
    if found["source"] or found["reference"]:
        held = (
            scope.required(found["source"]) if found["source"] else scope.lookup(found["reference"])
        )
        if held is None or held.kind is not Kind.UNKNOWN:
            return held and replace(held, public=symbol.public)
        return replace(symbol, kind=Kind.UNKNOWN)
    return replace(symbol, type=found["type"], value=found["value"])


def _members(scope: "Scope", owner: Declaration) -> Members:
    declared = defaultdict(list)
    constructors = [each for each in owner.of("function") if each["name"] == "constructor"]
    fields = [p for each in constructors for p in each.of("parameter") if p["modifier"]]
    for each in owner.of("function", "binding") + fields:
        declared[each["name"].strip("'\"")].append(each)
    own = {}
    for name, versions in declared.items():
        if symbol := merged([symbol_of(scope, each) for each in versions]):
            own[name] = _as_member(name, symbol, versions[0], owner)
    if owner.role == "class" and not owner["base"]:
        implied = Symbol(
            "constructor", Kind.FUNCTION, scope.path, owner.line, signatures=(Signature(),)
        )
        own.setdefault("constructor", implied)
    bases = {}
    for written in owner.all("base") + [each["reference"] or "..." for each in owner.of("spread")]:
        name = re.split(r"[<(]", written)[0].strip()
        base = scope.lookup(name)
        is_seen = base and base.kind not in (Kind.UNKNOWN, Kind.ALIAS) and base.members().named
        bases[name.rpartition(".")[2] or name] = base.members() if base and is_seen else None
    members = inheriting(own, bases)
    return members if owner.role == "class" else replace(members, bases=frozenset())


def _as_member(name: str, symbol: Symbol, found: Declaration, owner: Declaration) -> Symbol:
    is_demanded = owner.role == "interface" and "optional" not in found.marks
    public = symbol.public and not name.startswith(("_", "#"))
    marks = symbol.marks - {"abstract", _AT_RUN_TIME}
    marks |= {REQUIRED} if public and (is_demanded or "abstract" in found.marks) else set()
    is_data = owner.role == "object" and symbol.kind is Kind.VALUE
    doubt = "it is a key of a plain object" if is_data else symbol.doubt
    return replace(symbol, public=public, marks=marks, doubt=doubt)


def _signature(function: Declaration) -> Signature:
    signature, text = signature_of(function), function.text
    if any(each.type for each in signature.parameters):
        return signature
    parameters = (
        replace(each, required=False) if _is_guarded(each, text) else each
        for each in signature.parameters
    )
    return replace(signature, parameters=tuple(parameters))


def _is_guarded(parameter: Parameter, function: str) -> bool:
    """Whether a function may cope with a missing argument: it tests it, or only hands it on."""
    name = re.escape(parameter.name)
    before = rf"(!|typeof |\.\.\.|if ?\(){name}\b(?!\.)"
    after = rf"\b{name} ?(\|\||&&|\?|[!=]==? ?(undefined|null|void))"
    # Its place in the list of parameters is the first match.
    is_handed_on = len(re.findall(rf"[(,=:]\s*{name}(?=\s*[,);}}\n])", function)) > 1
    is_opened = re.search(rf"\b{name}[.\[(]", function)
    return bool(
        re.search(f"arguments|{before}|{after}", function) or (is_handed_on and not is_opened)
    )
