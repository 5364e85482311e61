"""Following an expression through imports, aliases, types and bases to a definition."""

from atlas_miners.links.family import Family, Nowhere, Place, Value
from atlas_miners.links.workspace import MAX_DEPTH, Workspace
from atlas_miners.syntax.facts import (
    CALL,
    DEFINED,
    FREE,
    INHERITED,
    MODULE,
    TYPES,
    VALUES,
    Expression,
    Kind,
    checksum,
    join,
    overload,
)

OUTSIDE, UNKNOWN, MISSING = Nowhere
_MODULE = Kind.MODULE.value
_NAMESPACES = {*TYPES, _MODULE, None}


class Resolver:
    """Evaluates the expressions of one family of languages."""

    def __init__(self, files: Workspace, family: type[Family]) -> None:
        self._files = files
        self.family = family(files, self.evaluate)

    def evaluate(self, path: str, expression: Expression) -> Value:
        """What an expression in a file stands for."""
        origin, where = expression[:2]
        steps = expression[2:]
        value: Value = UNKNOWN
        if origin == FREE:
            value = self._files.remember(self._free, path, where, steps[0], if_circular=MISSING)
            steps = steps[1:]
        elif origin == DEFINED:
            value = Place(path, where, self._files.entry(path, where)[0])
        elif origin == MODULE:
            value = self.family.module(path, where)
        for step in steps:
            value = self.step(value, step)
        return value

    def step(self, value: Value, step: str) -> Value:
        """Where one step leads from a value. What a library's function returns could be ours."""
        if isinstance(value, Place):
            return self._files.remember(self._member, value, step, if_circular=MISSING)
        return UNKNOWN if value is MISSING or step == CALL else value

    def taking(self, arity: int, method: Value) -> Value:
        """The method of this name that takes so many arguments: itself, or one that it inherits."""
        for _step in range(MAX_DEPTH):
            if not isinstance(method, Place) or method.kind != Kind.METHOD:
                break
            keys = (overload(method.key, count) for count in (arity, None))
            if any(self._files.entry(method.path, key)[0] for key in keys):
                break
            owner, _, name = method.key.rpartition(".")
            method = self.step(Place(method.path, owner, INHERITED), name)
        return method

    def behind(self, place: Place) -> Value:
        """What a variable holds, or what a name is an alias of."""
        return self._files.remember(self._assigned, place.path, place.key, if_circular=MISSING)

    def targets(self, place: Place, called: bool) -> tuple[tuple[str, int], ...]:
        """The path and binding of each symbol that a reference to a place reaches."""
        return self._files.remember(self._targets, place, called, if_circular=())

    def _targets(self, place: Place, called: bool) -> tuple[tuple[str, int], ...]:
        """A definition, what it is an alias of, and the constructor that a call of it runs."""
        if place.instance:
            return ()
        found = [place] if place.kind and place.kind != INHERITED else []
        constructs = (
            self.family.super_constructs if place.kind == INHERITED else place.kind in TYPES
        )
        if called and constructs and self.family.constructor:
            made = self.step(place, self.family.constructor)
            found += [made] if isinstance(made, Place) and made.kind else []
        targets = tuple((each.path, checksum(each.key)) for each in found)
        if place.key and (place.kind is None or place.kind in VALUES):
            held = self.behind(place)
            return targets + self.targets(held, called) if isinstance(held, Place) else targets
        return targets

    def _free(self, path: str, scope: str, name: str) -> Value:
        if name in self.family.keywords:
            return self.family.unbound(path, scope, name)
        key = scope
        while True:
            kind = self._files.entry(path, key)[0] if key else None
            if kind in _NAMESPACES:
                found = self._search(Place(path, key, kind), name)
                if found is not MISSING:
                    return found
                if not key or (kind == _MODULE and not self.family.inherits_scope):
                    return self.family.unbound(path, scope, name)
                if not self.family.is_lexical(name):
                    key = ""
            key = key.rpartition(".")[0]

    def _member(self, owner: Place, step: str) -> Value:
        if step == CALL:
            return self._result(owner)
        if step == INHERITED:
            return Place(owner.path, owner.key, INHERITED)
        if owner.instance and step in self.family.wrapper_members:
            return UNKNOWN
        found = self._search(owner, step)
        return self.family.implied_member(owner, step) if found is MISSING else found

    def _result(self, called: Place) -> Value:
        if called.kind == INHERITED:
            return called
        if called.instance:
            return UNKNOWN
        if called.kind in TYPES or self.family.is_constructor(called):
            return Place(called.path, called.key, called.kind, True)
        if (returned := self.behind(Place(called.path, join(called.key, CALL)))) is not MISSING:
            return returned
        held = self.behind(called)
        return self.step(held, CALL) if isinstance(held, Place) else UNKNOWN

    def _search(self, owner: Place, name: str) -> Value:
        """Look in a place, and then in all that it stands for or inherits from."""
        if owner.kind != INHERITED and (found := self._own(owner, name)) is not MISSING:
            return found
        if not owner.key and not self.family.passes_wildcard(name):
            return MISSING
        remember = self._files.remember
        if ancestors := remember(self._ancestors, *owner[:3], if_circular=()):
            return remember(self._inherited, ancestors, name, if_circular=MISSING)
        return MISSING

    def _inherited(self, ancestors: tuple[Place, ...], name: str) -> Value:
        for place in ancestors:
            if not place.path:
                return UNKNOWN
            if (found := self._own(place, name)) is not MISSING:
                return found
        return MISSING

    def _own(self, owner: Place, name: str) -> Value:
        key = join(owner.key, name)
        found = []
        for path in self.family.homes(owner, key):
            kind, values = self._files.entry(path, key)
            if kind:
                found.append(Place(path, key, kind))
            elif values and not found:
                held = self.behind(Place(path, key))
                # `from . import name` in a package defines that name by itself.
                implied = self.family.implied_member(owner, name) if held is UNKNOWN else MISSING
                return held if implied is MISSING else implied
        return self.family.choose(owner, found) if found else MISSING

    def _ancestors(self, path: str, key: str, kind: str | None) -> tuple[Place, ...]:
        """Each comes after all those that inherit from it."""
        start = Place(path, key, kind)
        # The reverse of a depth-first post-order is Python's order wherever diamonds are simple.
        seen, order = {start[:2]}, []
        stack = [(start, self._parents(start))]
        while stack:
            parents = stack[-1][1]
            if not parents:
                order.append(stack.pop()[0])
            elif (parent := parents.pop())[:2] not in seen:
                seen.add(parent[:2])
                stack.append((parent, self._parents(parent)))
        return tuple(reversed(order[:-1]))

    def _parents(self, place: Place) -> list[Place]:
        if not place.path:
            return []
        key = join(place.key, INHERITED)
        parents: list[Value] = []
        for path in self.family.parts(place):
            for expression in self._files.entry(path, key)[1]:
                parent = self._parent(Place(path, place.key, place.kind), expression)
                if place.key and isinstance(parent, Nowhere):
                    parent = self.family.foreign_base(expression[-1])
                parents.append(parent)
        if place.key and place.kind != INHERITED and self._files.entry(*place[:2])[1]:
            parents.insert(0, self.behind(place))
        return [parent for parent in parents if isinstance(parent, Place)]

    def _parent(self, place: Place, expression: Expression) -> Value:
        if expression[:2] != (FREE, place.key):
            return self.evaluate(place.path, expression)
        # The start of one wildcard import is not sought in the others, which would go in circles.
        name, *steps = expression[2:]
        value = self._own(place, name)
        if value is MISSING:
            value = self.family.unbound(place.path, place.key, name)
        for step in steps:
            value = self.step(value, step) if isinstance(value, Place) else value
        return value

    def _assigned(self, path: str, key: str) -> Value:
        """The one thing that all assignments to a key agree on."""
        agreed: Value = MISSING
        for expression in self._files.entry(path, key)[1]:
            value = self.evaluate(path, expression)
            if value in (MISSING, UNKNOWN) or agreed not in (MISSING, value):
                return UNKNOWN
            agreed = value
        return agreed
