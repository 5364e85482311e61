"""Go's modules and packages."""

import re
from collections.abc import Sequence

from atlas_miners.links.family import Family, Nowhere, Place, Value
from atlas_miners.links.workspace import folder_of, folders_above

_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.MULTILINE)
_BUILT_IN = re.compile(
    r"append|cap|clear|close|complex\d*|copy|delete|len|make|max|min|new|panic|print(ln)?|recover"
    r"|any|bool|byte|error|float\d+|rune|string|u?int(\d*|ptr)"
)


class Go(Family):
    """A package is a folder, and its files share their top-level names."""

    implicit_interfaces = True

    def find(self, path: str, spelled: str) -> Value:
        if f"{spelled}/".startswith(tuple(self._modules())):
            return self._package(path, spelled)
        vendored = [f"{above}vendor/{spelled}/" for above in folders_above(path)]
        return next((Place(each) for each in vendored if self.files.has(each)), Nowhere.OUTSIDE)

    def homes(self, owner: Place, key: str) -> Sequence[str]:
        is_package = owner.path.endswith("/")
        folder = owner.path.lstrip("/") if is_package else folder_of(owner.path)
        beside = [
            path
            for path in self.files.definers(key, folder)
            if path.endswith(".go") and folder_of(path) == folder and path != owner.path
        ]
        if is_package:
            # A package's own tests may add to it, but one called `x_test` is another package.
            return [path for path in beside if not self.files.header(path).endswith("_test")]
        package = self.files.header(owner.path)
        return [owner.path, *(path for path in beside if self.files.header(path) == package)]

    def unbound(self, path: str, scope: str, name: str) -> Value:
        return Nowhere.OUTSIDE if _BUILT_IN.fullmatch(name) else Nowhere.UNKNOWN

    def _package(self, path: str, spelled: str) -> Value:
        modules = self._modules()
        name = max((each for each in modules if f"{spelled}/".startswith(each)), key=len)
        # Where several modules bear one name, a file means the one that it is in.
        roots = [root for root in modules[name] if path.startswith(root)][-1:] or modules[name]
        folder = roots[0] + f"{spelled}/"[len(name) :]
        if len(roots) == 1 and (not folder or self.files.has(folder)):
            return Place(folder or "/")
        return Nowhere.UNKNOWN

    def _modules(self) -> dict[str, list[str]]:
        """The folders of the repository's modules, by name with a slash after it."""
        return self.files.remember(self._read_modules, if_circular=None) or {}

    def _read_modules(self) -> dict[str, list[str]]:
        modules: dict[str, list[str]] = {}
        for manifest in sorted(self.files.named("go.mod"), key=len):
            if declared := _MODULE.search(self.files.header(manifest)):
                modules.setdefault(f"{declared[1]}/", []).append(folder_of(manifest))
        return modules
