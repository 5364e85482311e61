"""Reading a node such as `a.b(x).c` as the chain `("a", "b", CALL, "c")`."""

import re
from collections.abc import Mapping

from tree_sitter import Node

from atlas_miners.syntax.facts import CALL
from atlas_miners.syntax.languages import Language, Step

Chain = tuple[str, ...]
"""Names and calls, in order."""

UNSEEN = "?"
"""The head of a chain that begins with something other than a name."""
LOADED = "<module>"
"""The head of a chain that has the name of a module next."""
DEFINED_HERE = "<key>"
"""The head of a chain that has the key of a definition next."""
MEMBER = "<member>"
"""The head of a chain whose next name is no local variable."""
GLOBAL = "<global>"
"""The head of a chain that begins with `::`."""

MAX_STEPS = 12
_MAX_PLAIN_BYTES = 120
_PLAIN = re.compile(rb"[A-Za-z_$@#\x80-\xff][\w$\x80-\xff]*(?:(?:\.|::)[\w$\x80-\xff]+)*[?!]?")
_LOADING = re.compile(rb"""(?:require|import)\(\s*["']([^"'\n]+)["']\s*\)""")
# `Optional[X]`, `X | None` and `"X"` offer what X offers.
_WRAPPED_TYPE = re.compile(
    rb"""(?:: *)?["']?(?:(?:\w+\.)?(\w+)[\[<])?["']?([\w.]+)["']?[\]>]?"""
    rb"""(?: *\| *(?:None|null|undefined))*["']?"""
)
_TOKENS_BEFORE = re.compile(rb"(\.\s*|::)?\b((?:\w+(?:::|\.))*\w+)$")
# The same few chains come up in file after file.
_KNOWN: dict[str, dict[bytes, Chain]] = {}
_MAX_KNOWN = 50_000


class Chains:
    """Reads the chains of one file."""

    def __init__(self, source: bytes, language: Language) -> None:
        self.source = source
        self._steps: Mapping[str, Step] = language.steps
        self._wrappers = language.wrappers
        self.plain = _KNOWN.setdefault(language.family, {})
        """The chains of dotted names that have been met, by their text."""
        if len(self.plain) > _MAX_KNOWN:
            self.plain.clear()
        self._is_javascript = language.family == "javascript"

    def text(self, node: Node) -> str:
        """The source of a node."""
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def of(self, node: Node) -> Chain:
        """The chain of an expression."""
        return self._dotted(node) or self._walk(node)

    def ending_at(self, token: Node) -> Chain:
        """The chain that ends in a name, where the grammar has left the code as raw tokens."""
        end = token.end_byte
        found = _TOKENS_BEFORE.search(self.source, max(end - _MAX_PLAIN_BYTES, 0), end)
        if found is None:
            return (UNSEEN,)
        return (UNSEEN, *self._split(found[2])) if found[1] else self._split(found[2])

    def of_type(self, node: Node) -> Chain:
        """The chain of a value that is declared to have this type."""
        wrapped = _WRAPPED_TYPE.fullmatch(self.source, node.start_byte, node.end_byte)
        if wrapped and (wrapped[1] is None or wrapped[1] in self._wrappers):
            return (*self._split(wrapped[2]), CALL)
        return (*self.of(node), CALL)

    def _dotted(self, node: Node) -> Chain | None:
        """The common case, which needs no visit to any child."""
        start, end = node.byte_range
        if end - start > _MAX_PLAIN_BYTES:
            return None
        text = self.source[start:end]
        chain = self.plain.get(text)
        if chain is None and _PLAIN.fullmatch(text):
            chain = self.plain[text] = self._split(text)
        return chain

    def _split(self, text: bytes) -> Chain:
        dotted = text.decode(errors="replace").replace("::", ".")
        if self._is_javascript:
            dotted = dotted.replace(".prototype", "").replace("module.exports", "exports")
        return tuple(dotted.split("."))

    def _walk(self, node: Node) -> Chain:
        tail: Chain = ()
        for _ in range(MAX_STEPS):
            step = self._steps.get(node.type)
            if step is None:
                break
            if step.calls:
                if self._is_javascript and (
                    found := _LOADING.fullmatch(self.source, *node.byte_range)
                ):
                    return (LOADED, found[1].decode(errors="replace"), *tail)
                tail = (CALL, *tail)
            if step.name and (name := node.child_by_field_name(step.name)):
                tail = (self.text(name), *tail)
            inner = _child(node, step.inner)
            if inner is None:
                if self.source.startswith(b"::", node.start_byte):
                    return (GLOBAL, *tail)
                return tail if tail and tail[0] != CALL else (UNSEEN,)
            if head := self._dotted(inner):
                return head + tail
            node = inner
        return (UNSEEN, *tail)


def _child(node: Node, which: str | int) -> Node | None:
    if isinstance(which, str):
        return node.child_by_field_name(which)
    return node.named_child(which) if node.named_child_count > which else None
