"""Python's modules and packages."""

import builtins
import sys
from collections.abc import Sequence

from atlas_miners.links.family import Family, Nowhere, Place, Value
from atlas_miners.links.workspace import folder_of, folders_above
from atlas_miners.syntax.facts import Kind

_SOURCE_FOLDERS = ("", "src/", "lib/")
_ENDINGS = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")
_EMPTY_BASES = {"ABC", "Generic", "Protocol", "object"}


class Python(Family):
    """`sys.path` is not known, so it is inferred from where the packages begin."""

    constructor = "__init__"
    super_constructs = False

    def module(self, path: str, spelled: str) -> Value:
        remember, folder = self.files.remember, folder_of(path)
        dotted = spelled.lstrip(".")
        if dots := len(spelled) - len(dotted):
            for _ in range(dots - 1):
                folder = folder_of(folder)
            found = self._at(folder + dotted.replace(".", "/"))
        else:
            roots = remember(self._roots, folder, if_circular=())
            found = remember(self._absolute, roots, dotted, if_circular=Nowhere.MISSING)
        return Nowhere.UNKNOWN if found is Nowhere.MISSING else found

    def foreign_base(self, name: str) -> Value:
        return Nowhere.MISSING if name in _EMPTY_BASES else Place("", name)

    def homes(self, owner: Place, key: str) -> Sequence[str]:
        return () if owner.path.endswith("/") else (owner.path,)

    def implied_member(self, owner: Place, name: str) -> Value:
        if owner.kind == Kind.METHOD:
            return self.through_getter(owner, name)
        return Nowhere.MISSING if owner.key else self._below(owner, name)

    def unbound(self, path: str, scope: str, name: str) -> Value:
        return Nowhere.OUTSIDE if hasattr(builtins, name) else Nowhere.UNKNOWN

    def passes_wildcard(self, name: str) -> bool:
        return not name.startswith("_")

    def _absolute(self, roots: tuple[str, ...], dotted: str) -> Value:
        top, _, rest = dotted.partition(".")
        found = self.files.remember(self._top_level, roots, top, if_circular=Nowhere.MISSING)
        if rest and isinstance(found, Place):
            found = self._below(found, rest)
        return self._in_shared_namespace(dotted) if rest and found is Nowhere.MISSING else found

    def _top_level(self, roots: tuple[str, ...], name: str) -> Value:
        near = [self._at(root + name) for root in roots]
        places = [found for found in near if isinstance(found, Place)]
        # As in Python, a folder with no `__init__.py` counts only if nothing else has the name.
        for place in places:
            if not place.path.endswith("/"):
                return place
        if name in sys.stdlib_module_names:
            return Nowhere.OUTSIDE
        elsewhere = [
            each
            for each in self.files.named(f"{name}/")
            if self._is_package(each) and not self._is_package(folder_of(each))
        ]
        if len(elsewhere) == 1:
            return self._at(elsewhere[0])
        return places[0] if places else Nowhere.MISSING

    def _in_shared_namespace(self, dotted: str) -> Value:
        """A namespace package can have parts in several projects."""
        top, _, rest = dotted.partition(".")
        parts = [each for each in self.files.named(f"{top}/") if not self._is_package(each)]
        found = {self._at(part + rest.replace(".", "/")) for part in parts} - {Nowhere.MISSING}
        return found.pop() if len(found) == 1 else Nowhere.MISSING

    def _roots(self, folder: str) -> tuple[str, ...]:
        tops = [up for up in folders_above(f"{folder}file") if not up or not self._is_package(up)]
        roots = [top + inner for top in tops for inner in _SOURCE_FOLDERS]
        return tuple(root for root in roots if not root or self.files.has(root))

    def _is_package(self, folder: str) -> bool:
        return self.files.has(f"{folder}__init__.py")

    def _below(self, package: Place, dotted: str) -> Value:
        folder = package.path.removesuffix("__init__.py").removesuffix("__init__.pyi")
        if folder and not folder.endswith("/"):
            return Nowhere.MISSING
        return self._at(folder.lstrip("/") + dotted.replace(".", "/"))

    def _at(self, stem: str) -> Value:
        is_folder = not stem or stem.endswith("/")
        for ending in (*_ENDINGS, "/"):
            if is_folder and not ending.startswith("/"):
                continue
            path = stem + ending[is_folder:]
            if not path or self.files.has(path):
                return Place(path or "/")
        return Nowhere.MISSING
