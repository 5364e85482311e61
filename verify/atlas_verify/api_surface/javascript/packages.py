"""The entry points of an npm package, and the files that its imports mean."""

import json
import re
from collections.abc import Iterator
from posixpath import basename, dirname, join, normpath
from typing import Any

from atlas_verify.api_surface.sides import Side, UnreadableError, folders_above

MANIFEST = "package.json"
SUFFIXES = (
    ".ts",
    ".tsx",
    ".mts",
    ".cts",
    ".js",
    ".jsx",
    ".mjs",
    ".cjs",
    ".d.ts",
    ".d.mts",
    ".d.cts",
)

_SUFFIX = re.compile(r"(\.d)?\.[cm]?[jt]sx?$")
_BUILT = re.compile(r"^((dist|lib|build|out|esm?|cjs|commonjs|types)/)+")


def manifest_of(side: Side, path: str) -> str | None:
    """The `package.json` of a file's package. One that only sets a module type is passed over."""
    for folder in folders_above(path):
        manifest = join(folder, MANIFEST)
        if fields(side, manifest).keys() & {"name", "private", "exports"}:
            return manifest
    return side.nearest(path, MANIFEST)


def fields(side: Side, manifest: str | None) -> dict[str, Any]:
    """What a manifest says."""
    return (side.parse(manifest, _read) if manifest else None) or {}


def entries(side: Side, manifest: str) -> dict[tuple[str, bool], str]:
    """The source of each entry point, by its subpath and by whether it only declares types."""
    said = fields(side, manifest)
    found: dict[tuple[str, bool], str] = {}
    exports = said.get("exports") or [
        said.get(key) for key in ("source", "module", "main", "types")
    ]
    if not isinstance(exports, dict) or not any(key.startswith(".") for key in exports):
        exports = {".": [exports, None if "exports" in said else "index"]}
    for subpath, targets in exports.items():
        for target in _strings(targets):
            for star, path in _sources(side, dirname(manifest), normpath(target)):
                name = subpath.removeprefix(".").replace("*", star)
                found.setdefault((name, ".d." in basename(path)), path)
    return found


def source_at(side: Side, spelled: str) -> str | None:
    """The file that a path means, where `x.js` may be compiled from `x.ts`."""
    if spelled in side.blobs and spelled.endswith(SUFFIXES):
        return spelled
    stems = (stem_of(spelled), normpath(join(spelled, "index")))
    return next((s + end for s in stems for end in SUFFIXES if s + end in side.blobs), None)


def stem_of(path: str) -> str:
    """A path without its suffix."""
    return _SUFFIX.sub("", path)


def _sources(side: Side, folder: str, target: str) -> Iterator[tuple[str, str]]:
    """The files behind a target, which may be built from `src/`, and what its `*` stands for."""
    unbuilt = _BUILT.sub("", target)
    for option in (join("src", unbuilt), target, unbuilt):
        spelled = normpath(join(folder, option))
        if "*" in spelled:
            start, _, end = stem_of(spelled).partition("*")
            stems = {stem_of(path): path for path in side.under(dirname(start), SUFFIXES)}
            fitting = [stem for stem in stems if stem.startswith(start) and stem.endswith(end)]
            found = [(stem.removeprefix(start).removesuffix(end), stems[stem]) for stem in fitting]
        else:
            found = [("", path)] if (path := source_at(side, spelled)) else []
        if found:
            yield from found
            return


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


def _read(side: Side, path: str) -> dict[str, Any]:
    try:
        said = json.loads(side.read(path))
    except ValueError as error:
        raise UnreadableError(getattr(error, "lineno", None), "does not parse") from None
    return said if isinstance(said, dict) else {}
