"""Rust's crates and modules."""

import posixpath
import re
from collections.abc import Sequence

from atlas_miners.links.family import Family, Nowhere, Place, Value
from atlas_miners.links.workspace import folder_of, folders_above
from atlas_miners.syntax.facts import FREE, TYPES, Kind

_NAME = re.compile(r"""^\[(?:package|lib)\][^\[]*?^name\s*=\s*["']([\w-]+)""", re.MULTILINE)
_OWNERS_OF_FOLDERS = ("mod.rs", "lib.rs", "main.rs")
_FOLDERS_OF_ROOTS = ("bin", "tests", "examples", "benches")
_PRELUDE = {"Box", "Default", "Err", "None", "Ok", "Option", "Result", "Some", "String", "Vec"}


class Rust(Family):
    """Modules are found by Cargo's conventions for naming files."""

    inherits_scope = False
    implicit_interfaces = True
    wrapper_members = ("clone", "as_ref", "as_mut", "borrow", "deref")
    keywords = ("crate", "self", "super")

    def find(self, path: str, spelled: str) -> Value:
        if not spelled.startswith("./"):
            return self._crate(spelled)
        owns_folder = posixpath.basename(path) in _OWNERS_OF_FOLDERS or self._is_root(path)
        stem = (folder_of(path) if owns_folder else path.removesuffix(".rs") + "/") + spelled[2:]
        return self._first(f"{stem}.rs", f"{stem}/mod.rs")

    def homes(self, owner: Place, key: str) -> Sequence[str]:
        if owner.kind not in TYPES or "." in owner.key:
            return (owner.path,)
        crate = self._crate_folder(owner.path)
        others = [
            path
            for path in self.files.definers(key, crate)
            if path.endswith(".rs") and path != owner.path and self._names(path, owner)
        ]
        return [owner.path, *others]

    def implied_member(self, owner: Place, name: str) -> Value:
        return self._above(owner.path, owner.key) if name == "super" else Nowhere.MISSING

    def unbound(self, path: str, scope: str, name: str) -> Value:
        if name == "self":
            return Place(path, scope, Kind.MODULE.value if scope else None)
        if name == "super":
            return self._above(path, scope)
        if name == "crate":
            return self._root(path)
        if name[:1].isupper():
            return Nowhere.OUTSIDE if name in _PRELUDE else Nowhere.UNKNOWN
        found = self._crate(name)
        # A macro is in sight without being imported.
        return Nowhere.UNKNOWN if found is Nowhere.OUTSIDE and self.files.definers(name) else found

    def _names(self, path: str, owner: Place) -> bool:
        """Whether an `impl` of this name in another file is one of `owner`."""
        meant = self.evaluate(path, (FREE, "", owner.key))
        return isinstance(meant, Place) and meant[:2] == owner[:2]

    def _above(self, path: str, key: str) -> Value:
        if key:
            outer = key.rpartition(".")[0]
            return Place(path, outer, Kind.MODULE.value if outer else None)
        folder = folder_of(folder_of(path) if path.endswith("/mod.rs") else path)
        return self._first(f"{folder[:-1]}.rs", *(folder + each for each in _OWNERS_OF_FOLDERS))

    def _root(self, path: str) -> Value:
        if self._is_root(path):
            return Place(path)
        above = folders_above(path)
        return self._first(*(folder + name for folder in above for name in ("lib.rs", "main.rs")))

    def _is_root(self, path: str) -> bool:
        folder = folder_of(path)
        if posixpath.basename(path) in ("lib.rs", "main.rs", "build.rs"):
            return posixpath.basename(path) != "build.rs" or self.files.has(f"{folder}Cargo.toml")
        project = (
            folder_of(folder).removesuffix("src/") if folder.endswith("bin/") else folder_of(folder)
        )
        is_target = posixpath.basename(folder[:-1]) in _FOLDERS_OF_ROOTS
        return is_target and self.files.has(f"{project}Cargo.toml")

    def _crate_folder(self, path: str) -> str:
        return next((up for up in folders_above(path) if self.files.has(f"{up}Cargo.toml")), "")

    def _crate(self, name: str) -> Value:
        folders = (self.files.remember(self._read_crates, if_circular=None) or {}).get(name)
        if folders is None:
            return Nowhere.OUTSIDE
        return self._first(f"{folders[0]}src/lib.rs") if len(folders) == 1 else Nowhere.UNKNOWN

    def _read_crates(self) -> dict[str, list[str]]:
        crates: dict[str, list[str]] = {}
        for manifest in self.files.named("Cargo.toml"):
            for name in {
                each.replace("-", "_") for each in _NAME.findall(self.files.header(manifest))
            }:
                crates.setdefault(name, []).append(folder_of(manifest))
        return crates

    def _first(self, *paths: str) -> Value:
        return next((Place(path) for path in paths if self.files.has(path)), Nowhere.UNKNOWN)
