"""JavaScript's and TypeScript's API: what the entry points of a published package export.

Where no entry point can be found, the exports of every file count.
"""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname

from atlas_miners.roles import is_test
from atlas_verify.api_surface.audience import is_sideline
from atlas_verify.api_surface.javascript.packages import (
    MANIFEST,
    SUFFIXES,
    entries,
    fields,
    manifest_of,
    source_at,
    stem_of,
)
from atlas_verify.api_surface.javascript.scopes import Modules
from atlas_verify.api_surface.outline import altered
from atlas_verify.api_surface.sides import Side
from atlas_verify.api_surface.symbols import Pair

_NO_SOURCE = re.compile(r"\.(min|config|stories|bench|test-d)\.\w+$|(^|/)(\.[^/]*$|dist/|bin/)")
_PRIVATE = re.compile(r"(^|/)(_|internal/)")


def may_hold_api(side: Side, path: str) -> bool:
    """Whether a file is in a package that is published. Below `src/`, any may be re-exported."""
    outer = re.sub(r"(^|(?<=/))src/.*/", "", path)
    if is_test(path) or is_sideline(outer) or _NO_SOURCE.search(path):
        return False
    return not fields(side, manifest_of(side, path)).get("private")


def pairs(old: Side, new: Side, changed: Sequence[str]) -> Iterator[Pair]:
    """The entry points of each package in which a declaration or an entry point changed."""
    before, after = Modules(old), Modules(new)
    paths = altered(old, new, [path for path in changed if basename(path) != MANIFEST])
    paths += [p for p in changed if basename(p) == MANIFEST and entries(old, p) != entries(new, p)]
    offered: set[tuple[str, str, str | None]] = set()
    for path in paths:
        offered.update(_listed(old, new) if old.audience.public else _offered(old, new, path))
    for name, source, heir in sorted(offered, key=lambda each: each[:2]):
        symbol = before.symbol(source)
        if old.audience.admits(source, by_convention=True) and symbol.members().named:
            yield name, symbol, after.symbol(heir) if heir else None


def _offered(old: Side, new: Side, path: str) -> Iterator[tuple[str, str, str | None]]:
    """The public modules of a file's package: a name, its file, and its file after the change."""
    manifest = manifest_of(old, path)
    if manifest and (points := entries(old, manifest)):
        if manifest in new.unread:
            return
        package = str(fields(old, manifest).get("name") or basename(dirname(manifest)) or "index")
        now = entries(new, _moved(new, manifest, package))
        for (subpath, is_types), source in points.items():
            heir = now.get((subpath, is_types)) or now.get((subpath, not is_types))
            if not is_test(source):
                yield (
                    package + subpath,
                    source,
                    heir or (source if not now and source in new.blobs else None),
                )
    elif path in old.blobs and path.endswith(SUFFIXES) and not _PRIVATE.search(path):
        yield stem_of(path), path, source_at(new, path)


def _moved(new: Side, manifest: str, package: str) -> str:
    """Where a package's manifest is after the change."""
    options = (path for path in new.under("", (MANIFEST,)) if new.differs(path))
    return next((path for path in options if fields(new, path).get("name") == package), manifest)


def _listed(old: Side, new: Side) -> Iterator[tuple[str, str, str | None]]:
    for path in filter(old.audience.lists, old.under("", SUFFIXES)):
        yield stem_of(path), path, source_at(new, path)
