"""Rust's API: what `pub` paths lead to from the root of a library crate that is published."""

import tomllib
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname, join, normpath
from typing import Any, NamedTuple

from atlas_miners.roles import is_test
from atlas_verify.api_surface.audience import is_sideline
from atlas_verify.api_surface.outline import altered
from atlas_verify.api_surface.rust.items import Library
from atlas_verify.api_surface.sides import Side, UnreadableError
from atlas_verify.api_surface.symbols import Pair


class _Target(NamedTuple):
    name: str
    root: str
    is_published: bool = True


def may_hold_api(side: Side, path: str) -> bool:
    """Whether a file lies among the sources of a library."""
    target = _target(side, path)
    if not target or not target.is_published or is_sideline(target.root):
        return False
    folder = join(dirname(target.root), "")
    inner = path.removeprefix(folder)
    return path.startswith(folder) and not (inner.startswith(("bin/", "main.rs")) or is_test(inner))


def pairs(old: Side, new: Side, changed: Sequence[str]) -> Iterator[Pair]:
    """Each crate in which a declaration changed, as a whole."""
    paths = altered(old, new, changed)
    now = {target.name: target for path in paths if (target := _target(new, path))}
    for name, root, _ in sorted({target for path in paths if (target := _target(old, path))}):
        heir = now[name].root if name in now else root
        after = Library(new, heir).symbol(name) if heir in new.blobs else None
        if after or old.audience.admits(root, by_convention=True):
            yield name, Library(old, root).symbol(name), after


def _target(side: Side, path: str) -> _Target | None:
    """The library of the package that holds a file."""
    if not (manifest := side.nearest(path, "Cargo.toml")):
        root = side.nearest(path, "lib.rs")
        return _Target("crate", root) if root else None
    tables = side.parse(manifest, _read_manifest) or {}
    package, library = tables.get("package", {}), tables.get("lib", {})
    root = normpath(join(dirname(manifest), str(library.get("path", "src/lib.rs"))))
    name = str(library.get("name") or package.get("name") or basename(dirname(manifest)) or "crate")
    is_published = package.get("publish") not in (False, [])
    is_there = root in side.blobs and root.endswith(".rs")
    return _Target(name.replace("-", "_"), root, is_published) if is_there else None


def _read_manifest(side: Side, path: str) -> dict[str, dict[str, Any]]:
    try:
        tables = tomllib.loads(side.read(path).decode())
    except ValueError:
        raise UnreadableError(None, "does not parse") from None
    return {name: table for name, table in tables.items() if isinstance(table, dict)}
