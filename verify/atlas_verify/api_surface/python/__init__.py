"""Python's API, read by griffe.

Only the names whose definitions differ are compared. They are followed outwards, through imports
and subclasses, to the public modules that offer them.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from posixpath import dirname, join

from atlas_verify.api_surface.python.exposure import all_names, module_symbol
from atlas_verify.api_surface.python.layout import SUFFIXES, Layout, stem_of
from atlas_verify.api_surface.python.modules import Modules
from atlas_verify.api_surface.sides import Side, folders_above
from atlas_verify.api_surface.symbols import Kind, Pair, Symbol


def may_hold_api(side: Side, path: str) -> bool:
    """A private module can, through a re-export."""
    return Layout(side).is_shipped(path)


def pairs(old: Side, new: Side, changed: Sequence[str]) -> Iterator[Pair]:
    """Each public module that offers a name whose definition changed."""
    before, after = Modules(old), Modules(new)
    for path in changed:
        after.reading(path)
    paths = {module for path in changed if (module := before.layout.at(stem_of(path)))}
    suspects = _spread(before, {path: _altered(before, after, path) for path in sorted(paths)})
    for path, names in suspects.items():
        if before.layout.is_public(path):
            name, heir = before.layout.name(path), _heir(before, after, path)
            symbol = module_symbol(after, heir, names) if heir else _namespace(new, name, path)
            yield name, module_symbol(before, path, names), symbol


def _heir(before: Modules, after: Modules, path: str) -> str | None:
    """The file that is the same module after the change."""
    if same := after.layout.at(stem_of(path)):
        return same
    moved = after.layout.find(before.layout.name(path), path)
    return moved if moved not in before.side.blobs else None


def _namespace(new: Side, name: str, path: str) -> Symbol | None:
    """A package that lost its `__init__.py` can still be imported if it holds modules."""
    is_left = "__init__." in path and new.under(dirname(path), SUFFIXES)
    return Symbol(name, Kind.MODULE, path) if is_left else None


def _altered(before: Modules, after: Modules, path: str) -> set[str]:
    """The names of a module that are no longer defined as they were."""
    heir = _heir(before, after, path)
    old, new = _shapes(before, path), _shapes(after, heir) if heir == path else {}
    names = {name for name in {*old, *new} if old.get(name) != new.get(name)}
    affects_all = any("*" in name or name in ("__all__", "__getattr__") for name in names)
    return names | all_names(before, path) if affects_all else names


def _shapes(modules: Modules, path: str) -> dict[str, list[object]]:
    shapes: dict[str, list[object]] = defaultdict(list)
    for _, reading in modules.readings(path):
        for name, shape in reading.shapes.items():
            shapes[name] += shape
    return shapes


def _spread(before: Modules, altered: dict[str, set[str]]) -> dict[str, set[str]]:
    """Add the names, in any module, that stand for an altered one or inherit from it."""
    suspects = {path: set(names) for path, names in altered.items()}
    pending = [(path, names) for path, names in altered.items() if names]
    while pending:
        path, names = pending.pop()
        for other in _dependents(before, path, names):
            if fresh := _derived(before, other, names) - suspects.get(other, set()):
                suspects.setdefault(other, set()).update(fresh)
                pending.append((other, fresh))
    return suspects


def _dependents(before: Modules, path: str, names: set[str]) -> Iterator[str]:
    """The modules through which users may reach some names of a file.

    A break in a public name shows in its own module, so only its packages are worth a look.
    """
    side, layout = before.side, before.layout
    packages = {
        found for folder in folders_above(path) if (found := layout.at(join(folder, "__init__")))
    }
    exports = before.exports(path)
    shown = (exports or {n for n in names if n[0] != "_"}) if layout.is_public(path) else set()
    yield from sorted({path, *packages})
    if hidden := names - shown - {"__all__"}:
        stem = stem_of(path)
        word = re.escape(stem.rpartition("/")[2])
        imports = re.compile(os.fsencode(rf"\b{word}(\s+import |\.|,|\)|\s+as |$)"), re.MULTILINE)
        words = re.compile("|".join(map(re.escape, [*sorted(hidden), "import *"])).encode())
        for other in before.library:
            content = side.read(other)
            is_inside = other.startswith(f"{stem}/")
            may_import = is_inside or (os.fsencode(word) in content and imports.search(content))
            if may_import and words.search(content):
                yield other


def _derived(before: Modules, path: str, names: set[str]) -> set[str]:
    """The names of a module that it may re-export, or whose definitions name one of `names`."""
    derived = set()
    for _, reading in before.readings(path):
        derived |= reading.built_on(names)
        if reading.wildcards:
            derived |= names & all_names(before, path)
    return derived
