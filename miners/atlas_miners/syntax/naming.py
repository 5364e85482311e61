"""What a definition is called, and what it belongs to."""

from tree_sitter import Node

from atlas_miners.syntax.chains import GLOBAL, UNSEEN, Chain, Chains
from atlas_miners.syntax.facts import CALL, CONSTRUCTOR, EXPORTS, VALUES, Kind, join
from atlas_miners.syntax.languages import Language
from atlas_miners.syntax.scopes import Captures, Scope

_MAX_ODD_NAME = 80
_METHOD = Kind.METHOD.value


class Naming:
    """Names the definitions of one file. `home` is the scope in which one is written."""

    def __init__(self, language: Language, chains: Chains) -> None:
        self._language = language
        self._chains = chains

    def owner_and_name(
        self, home: Scope, named: Node, captures: Captures, kind: str
    ) -> tuple[Chain, str]:
        """What a definition belongs to, where that is not simply the scope around it."""
        chain = self._chains.of(named)
        if chain[0] == GLOBAL:
            chain = chain[1:]
        if chain in ((), (UNSEEN,)):
            chain = (self._chains.text(named).strip("\"':")[:_MAX_ODD_NAME],)
        if "owner" in captures:
            return self._chains.of(captures["owner"][0]), chain[-1]
        # A method of an object that has no name cannot be reached by any.
        if kind == _METHOD and not home.is_class and home.kind not in VALUES:
            return (UNSEEN,), chain[-1]
        return chain[:-1], chain[-1]

    def place(
        self, home: Scope, owner: Chain, name: str, captures: Captures, serial: int
    ) -> tuple[str, str]:
        """A definition's key, and its name as it is shown. `serial` tells unnamed owners apart."""
        if not owner:
            last = CONSTRUCTOR if "constructor" in captures else name
            return join(home.key, last), join(home.qualified, name)
        if owner[0] in self._language.receivers and home.namespace.is_class:
            home, owner = home.namespace, owner[1:]
        elif owner[0] == UNSEEN or CALL in owner or owner[0] in self._language.receivers:
            return join(home.key, f"<{serial}>.{name}"), join(home.qualified, name)
        elif not self._language.implicit_receiver:
            home = home.binder(owner[0])
        path = ".".join((*owner, name))
        return join(home.key, path), join(home.qualified, path.removeprefix(f"{EXPORTS}."))
