"""Following an expression through imports, aliases, types and bases to a definition."""

from collections.abc import Iterator

from atlas_miners.links.family import Family, Nowhere, Place, Value
from atlas_miners.links.workspace import Workspace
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
    join,
)

OUTSIDE, UNKNOWN, MISSING = Nowhere


class Resolver:
    """Evaluates the expressions of one family of languages."""

    def __init__(self, files: Workspace, family: type[Family]) -> None:
        self._files = files
        self.family = family(files, self.evaluate)

    def evaluate(self, path: str, expression: Expression) -> Value:
        """What an expression in a file stands for."""
        return self.trail(path, expression)[-1]

    def trail(self, path: str, expression: Expression) -> list[Value]:
        """What the expression stands for at its origin, and then after each step."""
        origin, where = expression[:2]
        steps, remember = expression[2:], self._files.remember
        value: Value = UNKNOWN
        if origin == FREE:
            value = remember(self._free, path, where, steps[0], if_circular=MISSING)
            steps = steps[1:]
        elif origin == DEFINED:
            value = Place(path, where, self._files.entry(path, where)[0])
        elif origin == MODULE:
            value = remember(self.family.module, path, where, if_circular=MISSING)
        trail = [value]
        for step in steps:
            if isinstance(value, Place):
                value = self.member(value, step)
            elif value is MISSING or step == CALL:
                value = UNKNOWN
            trail.append(value)
        return trail

    def member(self, owner: Place, step: str) -> Value:
        """Where one step leads from a place."""
        return self._files.remember(self._member, owner, step, if_circular=MISSING)

    def behind(self, place: Place) -> Value:
        """What a variable holds, or what a name is an alias of."""
        return self._files.remember(self._assigned, place.path, place.key, if_circular=MISSING)

    def _free(self, path: str, scope: str, name: str) -> Value:
        key = scope
        while True:
            kind = self._files.entry(path, key)[0] if key else None
            if kind in TYPES or kind == Kind.MODULE or not key:
                found = self._search(Place(path, key, kind), name, implied=False)
                if found is not MISSING:
                    return found
                if not key or (kind == Kind.MODULE and not self.family.inherits_scope):
                    return self.family.unbound(path, scope, name)
            key = key.rpartition(".")[0]

    def _member(self, owner: Place, step: str) -> Value:
        if step == CALL:
            return self._result(owner)
        if step == INHERITED:
            return Place(owner.path, owner.key, INHERITED)
        return self._search(owner, step, implied=True)

    def _result(self, called: Place) -> Value:
        if called.kind == INHERITED:
            return called
        if called.instance:
            return UNKNOWN
        if called.kind in TYPES or called.kind == Kind.MODULE:
            return called._replace(instance=True)
        if (returned := self.behind(Place(called.path, join(called.key, CALL)))) is not MISSING:
            return returned
        held = self.behind(called)
        return self.member(held, CALL) if isinstance(held, Place) else UNKNOWN

    def _search(self, owner: Place, name: str, *, implied: bool) -> Value:
        """Look in a place, and then in all that it stands for or inherits from."""
        for place in self._lineage(owner):
            if place != owner and not place.key and not self.family.passes_wildcard(name):
                continue
            if (found := self._own(place, name)) is not MISSING:
                return found
        return self.family.implied_member(owner, name) if implied else MISSING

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

    def _lineage(self, start: Place) -> Iterator[Place]:
        """A place, and lazily its ancestors, each after all those that inherit from it."""
        if start.kind != INHERITED:
            yield start
        key = start._replace(instance=False)
        yield from self._files.remember(self._ancestors, key, if_circular=())

    def _ancestors(self, start: Place) -> tuple[Place, ...]:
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
        key = join(place.key, INHERITED)
        parents = [
            self.evaluate(path, expression)
            for path in self.family.parts(place)
            for expression in self._files.entry(path, key)[1]
        ]
        if place.key and (place.kind in VALUES or place.kind in (None, Kind.TYPE)):
            parents.insert(0, self.behind(place))
        return [parent for parent in parents if isinstance(parent, Place)]

    def _assigned(self, path: str, key: str) -> Value:
        """The one thing that all assignments to a key agree on."""
        agreed: Value = MISSING
        for expression in self._files.entry(path, key)[1]:
            value = self.evaluate(path, expression)
            if value in (MISSING, UNKNOWN) or agreed not in (MISSING, value):
                return UNKNOWN
            agreed = value
        return agreed
