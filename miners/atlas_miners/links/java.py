"""Java's packages."""

from collections.abc import Sequence

from atlas_miners.links.family import Family, Nowhere, Place, Value
from atlas_miners.links.workspace import folder_of
from atlas_miners.syntax.facts import CONSTRUCTOR, DEFINED


class Java(Family):
    """A package is every file that declares it. Its place is its name, written as a folder."""

    constructor = CONSTRUCTOR

    def find(self, path: str, spelled: str) -> Value:
        parts = spelled.split(".")
        for count in range(1, len(parts)):
            name, package = parts[count], ".".join(parts[:count])
            if name[:1].isupper():
                found = _nearest(path, self._classes(package, name))
                if len(found) != 1:
                    return Nowhere.UNKNOWN if found else Nowhere.OUTSIDE
                return self.evaluate(found[0], (DEFINED, *parts[count:]))
        return Place("/".join(parts) + "/")

    def homes(self, owner: Place, key: str) -> Sequence[str]:
        if owner.key:
            return (owner.path,)
        if owner.path.endswith("/"):
            return self._classes(owner.path[:-1].replace("/", "."), key)
        if self.files.entry(owner.path, key) != (None, ()):
            return (owner.path,)
        return _nearest(owner.path, self._classes(self.files.header(owner.path), key))

    def unbound(self, path: str, scope: str, name: str) -> Value:
        return Nowhere.OUTSIDE if name[:1].isupper() else Nowhere.UNKNOWN

    def holds(self, package: str, path: str) -> bool:
        return f"/{folder_of(path)}".endswith(f"/{package}")

    def _classes(self, package: str, name: str) -> list[str]:
        return [
            path
            for path in self.files.definers(name)
            if path.endswith(".java") and self.files.header(path) == package
        ]


def _nearest(path: str, classes: list[str]) -> list[str]:
    """Of classes with one full name, those in the same project as `path`, if it has any."""
    project = f"/{path}".rpartition("/src/")[0]
    return [each for each in classes if f"/{each}".startswith(f"{project}/src/")] or classes
