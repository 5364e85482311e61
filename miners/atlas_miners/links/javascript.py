"""The modules of JavaScript and TypeScript: relative paths, `tsconfig` paths and workspaces."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from atlas_miners.links.family import Family, Nowhere, Place, Value
from atlas_miners.links.workspace import folder_of, folders_above
from atlas_miners.syntax.facts import EXPORTS, Kind

_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts")
_SUFFIX = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
_BUILT = re.compile(r"^(?:\./)?(?:dist|build|lib|out)/(?:(?:esm|cjs|types)/)?")
# A `tsconfig.json` may have comments and trailing commas.
_NOT_JSON = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)')
_TRAILING_COMMA = re.compile(r",(?=\s*[}\]])")
_MAX_EXTENDS = 8
_GLOBALS = re.compile(
    "Array|Buffer|Date|Error|JSON|Map|Math|Number|Object|Promise|Reflect|RegExp|Set|String|Symbol"
    "|console|document|process|require|window"
)
_NODE_MODULES = re.compile(
    "node:.*|assert|buffer|child_process|crypto|events|fs|https?|net|os|path|stream|url|util"
)


class JavaScript(Family):
    """A module's place is the key `exports` of its file, for `import` and `require` alike."""

    constructor = "constructor"
    wrapper_members = ("then", "catch", "finally")

    def outlook(self, path: str) -> str:
        return f"{folder_of(path)}file"

    def implied_member(self, owner: Place, name: str) -> Value:
        if owner.key == EXPORTS and name == "default":
            return owner
        is_function = owner.kind in (Kind.FUNCTION, Kind.METHOD) and not owner.instance
        if is_function and name in ("call", "apply", "bind"):
            return owner
        return self.through_getter(owner, name) if owner.kind == Kind.METHOD else Nowhere.MISSING

    def unbound(self, path: str, scope: str, name: str) -> Value:
        if name == EXPORTS:
            return self._exports(path)
        return Nowhere.OUTSIDE if _GLOBALS.fullmatch(name) else Nowhere.UNKNOWN

    def is_constructor(self, called: Place) -> bool:
        return called.kind == Kind.FUNCTION and called.key.rpartition(".")[2][:1].isupper()

    def find(self, path: str, spelled: str) -> Value:
        folder = folder_of(path)
        if spelled.startswith("."):
            return self._at(folder + spelled) or Nowhere.UNKNOWN
        for target in self._mapped(folder, spelled):
            if found := self._at(target):
                return found
        name = "/".join(spelled.split("/")[: 2 if spelled.startswith("@") else 1])
        packages = self.files.remember(self._read_packages, if_circular=None) or {}
        if len(folders := packages.get(name, [])) == 1:
            return self._in_package(folders[0], f".{spelled[len(name) :]}") or Nowhere.UNKNOWN
        return Nowhere.OUTSIDE if self._is_library(folder, name) else Nowhere.UNKNOWN

    def _is_library(self, folder: str, name: str) -> bool:
        manifests = [self._json(f"{up}package.json") for up in folders_above(f"{folder}file")]
        lists = ("dependencies", "devDependencies", "peerDependencies")
        listed = any(name in _object(each.get(key)) for each in manifests for key in lists)
        return listed or _NODE_MODULES.fullmatch(name) is not None

    def _at(self, target: str) -> Place | None:
        target = posixpath.normpath(target or ".")
        folder = "" if target == "." else f"{target}/"
        if found := self._file(target):
            return found
        if self.files.has(f"{folder}package.json"):
            return self._in_package(folder, ".")
        return self._file(f"{folder}index")

    def _file(self, target: str) -> Place | None:
        # TypeScript imports `x.ts` as `x.js`.
        stem = _SUFFIX.sub("", target)
        tried = [target] * (stem != target) + [stem + suffix for suffix in _SUFFIXES]
        return next((self._exports(path) for path in tried if self.files.has(path)), None)

    def _exports(self, path: str) -> Place:
        return Place(path, EXPORTS, self.files.entry(path, EXPORTS)[0])

    def _in_package(self, folder: str, inside: str) -> Place | None:
        """What a package's manifest offers is often built, so its source is sought as well."""
        manifest = self._json(f"{folder}package.json")
        exported = manifest.get("exports")
        targets = list(_matches(_object(exported), inside))
        if inside == ".":
            whole = None if any(key.startswith(".") for key in _object(exported)) else exported
            targets += _strings([whole, *map(manifest.get, ("source", "module", "main", "types"))])
        for target in (*targets, inside, f"src/{inside}"):
            for each in (_BUILT.sub("src/", target), target):
                stem = posixpath.normpath(folder + each)
                if found := self._file(stem) or self._file(posixpath.normpath(f"{stem}/index")):
                    return found
        return None

    def _mapped(self, folder: str, spelled: str) -> Iterator[str]:
        """Where the nearest `tsconfig.json`, or one that it extends, sends a bare specifier."""
        names = ("tsconfig.json", "jsconfig.json")
        above = folders_above(f"{folder}file")
        path = next((up + name for up in above for name in names if self.files.has(up + name)), "")
        for _ in range(_MAX_EXTENDS):
            config, home = self._json(path), folder_of(path)
            options = _object(config.get("compilerOptions"))
            base = next(_strings(options.get("baseUrl")), None)
            for target in _matches(_object(options.get("paths")), spelled):
                yield f"{home}{base or '.'}/{target}"
            if base is not None:
                yield f"{home}{base or '.'}/{spelled}"
            if not (extended := next(_strings(config.get("extends")), None)):
                return
            path = posixpath.normpath(home + extended).removesuffix(".json") + ".json"

    def _read_packages(self) -> dict[str, list[str]]:
        packages: dict[str, list[str]] = {}
        for manifest in self.files.named("package.json"):
            for name in _strings(self._json(manifest).get("name")):
                packages.setdefault(name, []).append(folder_of(manifest))
        return packages

    def _json(self, path: str) -> dict[str, Any]:
        return self.files.remember(self._read_json, path, if_circular=None) or {}

    def _read_json(self, path: str) -> dict[str, Any]:
        text = _NOT_JSON.sub(lambda found: found[1] or "", self.files.header(path))
        try:
            return _object(json.loads(_TRAILING_COMMA.sub("", text)))
        except (ValueError, RecursionError):
            return {}


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _strings(value: object) -> Iterator[str]:
    """Every string in a JSON value, in order."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, list | dict):
            pending += reversed(list(value.values()) if isinstance(value, dict) else value)


def _matches(patterns: dict[str, Any], spelled: str) -> Iterator[str]:
    """The targets of the patterns, each with at most one `*`, that fit; the longest first."""
    for pattern in sorted(patterns, key=lambda each: -len(each.partition("*")[0])):
        before, star, after = pattern.partition("*")
        if spelled == pattern or (star and spelled.startswith(before) and spelled.endswith(after)):
            filling = spelled[len(before) : len(spelled) - len(after)]
            yield from (target.replace("*", filling) for target in _strings(patterns[pattern]))
