"""Ruby's constants, which are global, and its classes, which any file may reopen."""

import posixpath
from collections.abc import Sequence

from atlas_miners.links.family import Family, Nowhere, Place, Value
from atlas_miners.links.workspace import folder_of, folders_above
from atlas_miners.syntax.facts import Kind

_LOAD_PATH = ("lib/", "test/", "spec/")


class Ruby(Family):
    """`require` binds no name, so a name is sought in every file."""

    constructor = "initialize"

    def find(self, path: str, spelled: str) -> Value:
        file = spelled.removesuffix(".rb") + ".rb"
        if spelled.startswith("./"):
            near = [posixpath.normpath(folder_of(path) + file)]
        else:
            near = [above + inner + file for above in folders_above(path) for inner in _LOAD_PATH]
        if found := next(filter(self.files.has, near), None):
            return Place(found)
        named = self.files.named(posixpath.basename(file))
        gems = [each for each in named if each.endswith(f"/lib/{file}")]
        return Place(gems[0]) if len(gems) == 1 else Nowhere.OUTSIDE

    def homes(self, owner: Place, key: str) -> Sequence[str]:
        # A method at the top of another file is in sight only if that file happens to be loaded.
        if not owner.key and not key[:1].isupper():
            return (owner.path,)
        return self._with_others(owner, key)

    def parts(self, owner: Place) -> Sequence[str]:
        return self._with_others(owner, owner.key) if owner.kind == Kind.CLASS else (owner.path,)

    def choose(self, owner: Place, found: Sequence[Place]) -> Value:
        first = found[0]
        if first.kind not in (Kind.CLASS, Kind.MODULE):
            return super().choose(owner, found)
        # By convention, `RateLimit` is at home in `rate_limit.rb` and only reopened elsewhere.
        file = f"/{first.key.rpartition('.')[2].lower()}.rb"
        at_home = [each for each in found if f"/{each.path}".replace("_", "").endswith(file)]
        if len(at_home) == 1 and (first.kind == Kind.MODULE or first.path != owner.path):
            return at_home[0]
        return first if first.kind == Kind.MODULE else super().choose(owner, found)

    def is_lexical(self, name: str) -> bool:
        return name[:1].isupper()

    def implied_member(self, owner: Place, name: str) -> Value:
        return owner if name == "new" and owner.kind == Kind.CLASS else Nowhere.MISSING

    def unbound(self, path: str, scope: str, name: str) -> Value:
        if name == "new" and self.files.entry(path, scope)[0] == Kind.CLASS:
            return Place(path, scope, Kind.CLASS.value)
        if name[:1].isupper() and not self.files.definers(name):
            return Nowhere.UNKNOWN if scope else Nowhere.OUTSIDE
        return Nowhere.UNKNOWN

    def _with_others(self, owner: Place, key: str) -> list[str]:
        others = [path for path in self.files.definers(key) if path.endswith(".rb")]
        return list(dict.fromkeys([owner.path, *others]))
