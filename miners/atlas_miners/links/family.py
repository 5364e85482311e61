"""What the resolver must be told about a family of languages."""

from collections.abc import Callable, Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

from atlas_miners.links.workspace import Workspace, folder_of
from atlas_miners.syntax.facts import CALL, DEFINED, Expression


class Place(NamedTuple):
    """A module, a package or a definition in this repository."""

    path: str
    key: str = ""
    kind: str | None = None
    """None for what is no symbol, such as a file."""
    instance: bool = False


class Nowhere(Enum):
    """Why an expression has no place."""

    OUTSIDE = auto()
    """It is known to come from the language or from a library."""
    UNKNOWN = auto()
    """It could be anything, so a call is matched by its name."""
    MISSING = auto()
    """It was not found here, and may yet be found in the next place to look."""


Value = Place | Nowhere
_UNKNOWN = Nowhere.UNKNOWN


class Family:
    """The rules of modules that most languages share. Each family changes a few."""

    constructor = ""
    """The method that runs when a class is called."""
    super_constructs = True
    """Whether `super()` runs the constructor of the base."""
    inherits_scope = True
    """Whether the names of a file are in sight from a module that is nested in it."""
    implicit_interfaces = False
    """Whether a call to an interface's method may reach any method of that name."""
    wrapper_members: Collection[str] = ()
    """Members of the wrappers that a declared type is read through, such as `Promise<T>`."""
    keywords: Collection[str] = ()
    """Names that no file can bind."""

    def __init__(self, files: Workspace, evaluate: Callable[[str, Expression], Value]) -> None:
        self.files = files
        self.evaluate = evaluate

    def module(self, path: str, spelled: str) -> Value:
        """The module that a file imports by this spelling."""
        return self.files.remember(self.find, self.outlook(path), spelled, if_circular=_UNKNOWN)

    def outlook(self, path: str) -> str:
        """As much of an importer's path as decides what it finds, so that others share answers."""
        return path

    def find(self, path: str, spelled: str) -> Value:
        """The module that has this spelling, as seen from the outlook `path`.

        Each family overrides either this or `module`.
        """
        raise NotImplementedError

    def homes(self, owner: Place, key: str) -> Sequence[str]:
        """The files in which a member of `owner` with this key may be defined, its own first."""
        return (owner.path,)

    def parts(self, owner: Place) -> Sequence[str]:
        """The files that may say what `owner` inherits."""
        return (owner.path,)

    def choose(self, owner: Place, found: Sequence[Place]) -> Value:
        """The one that is meant, of the definitions of a member in its homes."""
        return found[0] if len(found) == 1 or found[0].path == owner.path else Nowhere.UNKNOWN

    def implied_member(self, owner: Place, name: str) -> Value:
        """A member that no statement defines, such as a submodule."""
        return Nowhere.MISSING

    def through_getter(self, method: Place, name: str) -> Value:
        """A member of what a method returns. Only a getter has members without being called."""
        return self.evaluate(method.path, (DEFINED, method.key, CALL, name))

    def unbound(self, path: str, scope: str, name: str) -> Value:
        """What a name means that its file neither defines nor imports."""
        return Nowhere.UNKNOWN

    def foreign_base(self, name: str) -> Value:
        """A place with no path, if this base from elsewhere may hide members of those after it."""
        return Nowhere.MISSING

    def is_lexical(self, name: str) -> bool:
        """Whether a name is also sought in the classes and modules around the innermost one."""
        return True

    def passes_wildcard(self, name: str) -> bool:
        """Whether a wildcard import brings this name."""
        return True

    def is_constructor(self, called: Place) -> bool:
        """Whether calling something that is no type makes an instance of it."""
        return False

    def holds(self, package: str, path: str) -> bool:
        """Whether a file belongs to the package that has this folder for its place."""
        return (folder_of(path) or "/") == package
