"""The edits between two versions of a file, as pairs of syntax nodes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from atlas_miners.codemods.imports import is_import
from atlas_miners.codemods.trees import BLOCKS, RUN, Node, node_at, parse
from atlas_miners.syntax.languages import Language, language_of

MAX_EDIT_CHARACTERS = 200_000
"""A larger node is not taken for one edit, though its parts are."""

_LEVELS_ABOVE = 3
_MAX_SURROUNDING_CHARACTERS = 5_000
_MIN_LIKENESS = 0.3
_MAX_PAIRINGS = 2_500
_MAX_DEPTH = 150
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Revision:
    """One file before and after someone changed it, with plain line ends and no byte order mark."""

    path: str
    before: str
    after: str
    origin: str = ""
    """What the caller knows it by, such as the id of a recorded edit."""

    @classmethod
    def of(cls, path: str, before: bytes, after: bytes, origin: str = "") -> "Revision":
        old, new = (
            content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
            for content in (before, after)
        )
        return cls(path, old, new, origin)


@dataclass(frozen=True, eq=False)
class Edit:
    """A node and what it became. Edits nest: each is also offered with some code around it."""

    revision: Revision
    language: Language
    before: Node
    after: Node
    parts: tuple["Edit", ...] = ()
    """The smallest edits inside it. One that is itself among the smallest has none."""
    is_statement: bool = False

    @property
    def smallest(self) -> tuple["Edit", ...]:
        return self.parts or (self,)

    @cached_property
    def line(self) -> int:
        """Its first line before the change."""
        return self.revision.before.count("\n", 0, self.before.start) + 1

    @property
    def place(self) -> str:
        return f"{self.revision.path}:{self.line}"

    @property
    def drops_semicolon(self) -> bool:
        old, new = (side.source[side.end : side.end + 1] for side in (self.before, self.after))
        return old == ";" != new and bool(self.after.tokens)

    @cached_property
    def shape(self) -> str:
        """The edit with `_` for whatever it only carries along, as in `f ( _ ) => _ . f ( )`."""
        old, new = _subtrees(self.before), _subtrees(self.after)
        sides = (_outline(self.before, new), _outline(self.after, old))
        return " => ".join(re.sub(r"\b_( _\b)+", "_", " ".join(side)) for side in sides)


def edits_in(revision: Revision) -> list[Edit]:
    """Every edit to code that was there before. New statements, imports and comments are none."""
    language = language_of(revision.path)
    if language is None or revision.before == revision.after:
        return []
    old, new = (
        Node.of(parse(text, language.name), text) for text in (revision.before, revision.after)
    )
    differ = _Differ(revision, language)
    differ.compare(old, new, 0, is_statement=False)
    return differ.edits


class _Differ:
    def __init__(self, revision: Revision, language: Language) -> None:
        self._revision, self._language = revision, language
        self.edits: list[Edit] = []

    def compare(
        self, old: Node, new: Node, depth: int, *, is_statement: bool
    ) -> tuple[list[Edit], int]:
        """The smallest edits of this statement in a node, and how far below it they meet."""
        if old.text == new.text or depth > _MAX_DEPTH or (is_statement and is_import(old.text)):
            return [], 0
        if old.kind in BLOCKS and old.kind == new.kind and not old.is_atom:
            for before, after in _statement_pairs(old, new):
                with suppress(RecursionError):  # Such a statement was generated, not edited.
                    self.compare(before, after, depth + 1, is_statement=True)
            return [], 0
        pairs = _child_pairs(old, new)
        if pairs is None:
            for bodies in _changed_bodies(old, new):
                self.compare(*bodies, depth + 1, is_statement=False)
            return self._add(old, new, [], is_statement), 0
        below = [self.compare(*pair, depth + 1, is_statement=False) for pair in pairs]
        below = [(parts, levels) for parts, levels in below if parts]
        parts = [part for found, _ in below for part in found]
        levels = below[0][1] + 1 if len(below) == 1 else 0
        if parts and levels <= _LEVELS_ABOVE and old.core is old:
            self._add(old, new, parts, is_statement)
        return parts, levels

    def _add(self, old: Node, new: Node, parts: list[Edit], is_statement: bool) -> list[Edit]:
        if old.end - old.start > (_MAX_SURROUNDING_CHARACTERS if parts else MAX_EDIT_CHARACTERS):
            return []
        new = self._with_old_bodies(old, new)
        if old.tokens == new.tokens:
            return []
        edit = Edit(self._revision, self._language, old.core, new.core, tuple(parts), is_statement)
        self.edits.append(edit)
        return [edit]

    def _with_old_bodies(self, old: Node, new: Node) -> Node:
        """What changed in the body of a definition is no part of an edit to its head."""
        source, end = new.source, new.end
        for before, after in reversed(_changed_bodies(old, new)):
            source = source[: after.start] + before.text + source[after.end :]
            end += len(before.text) - len(after.text)
        if source is new.source:
            return new
        root = parse(source, self._language.name)
        found = node_at(root, new.start, end) or node_at(root, new.start, end + 1)
        return Node.of(found, source) if found else new


def _changed_bodies(old: Node, new: Node) -> list[tuple[Node, Node]]:
    olds, news = (list(_bodies(side)) for side in (old, new))
    pairs = zip(olds, news, strict=True) if len(olds) == len(news) else ()
    return [(before, after) for before, after in pairs if before.text != after.text]


def _bodies(node: Node) -> Iterator[Node]:
    for child in node.children:
        yield from [child] if child.kind in BLOCKS else _bodies(child)


def _child_pairs(old: Node, new: Node) -> list[tuple[Node, Node]] | None:
    """Each child with what it became, or None if the node changed as a whole."""
    if pairs := _without_a_decorator(old, new):
        return pairs
    if old.kind != new.kind or old.is_atom or new.is_atom:
        return None
    if len(old.children) == len(new.children):
        pairs = list(zip(old.children, new.children, strict=True))
        same_frame = all(a.text == b.text for a, b in pairs if not (a.is_named and b.is_named))
        return pairs if same_frame else None
    if old.is_list and len(old.children) == len(new.children) + 1:
        for at, child in enumerate(old.children):
            rest = old.children[:at] + old.children[at + 1 :]
            if [each.text for each in rest] == [each.text for each in new.children]:
                return [(child, Node.run([], new.source))]
    added = len(new.children) - len(old.children)
    if added > 0 and old.children[0].is_atom and new.children[added - 1].kind == ".":
        # Ruby and Java have no node for the `a.b` of `a.b(c)`, which is what `b` has become.
        qualified = Node.run(new.children[: added + 1], new.source)
        others = zip(old.children[1:], new.children[added + 1 :], strict=True)
        return [(old.children[0], qualified), *others]
    return None


def _without_a_decorator(old: Node, new: Node) -> list[tuple[Node, Node]]:
    if old.kind != "decorated_definition":
        return []
    *olds, definition = old.children
    *news, successor = new.children if new.kind == old.kind else [new]
    for gone in olds:
        if [each.text for each in olds if each is not gone] == [each.text for each in news]:
            return [(gone, Node.run([], new.source)), (definition, successor)]
    return []


def _statement_pairs(old: Node, new: Node) -> Iterator[tuple[Node, Node]]:
    before, after = ([each for each in side.children if each.is_named] for side in (old, new))
    olds, news = ([each.text for each in side] for side in (before, after))
    matcher = SequenceMatcher(None, olds, news, autojunk=False)
    for tag, start, end, new_start, new_end in matcher.get_opcodes():
        gone = [each for each in before[start:end] if not is_import(each.text)]
        come = [each for each in after[new_start:new_end] if not is_import(each.text)]
        if tag == "equal":
            continue
        if len(gone) == len(come):
            yield from zip(gone, come, strict=True)
        elif not come:
            yield from ((each, Node.run([], new.source)) for each in gone)
        elif len(gone) * len(come) <= _MAX_PAIRINGS:
            yield from _likeliest_pairs(gone, come)
            if len(gone) == 1:
                yield gone[0], Node.run(come, new.source)


def _likeliest_pairs(gone: Sequence[Node], come: Sequence[Node]) -> Iterator[tuple[Node, Node]]:
    """Pair statements by the words that they share, where some were also added or removed."""
    words = {node: Counter(_WORD.findall(node.text)) for node in (*gone, *come)}

    def likeness(pair: tuple[Node, Node]) -> float:
        old, new = words[pair[0]], words[pair[1]]
        return 2 * (old & new).total() / (old.total() + new.total() or 1)

    taken: set[Node] = set()
    for pair in sorted(((old, new) for old in gone for new in come), key=likeness, reverse=True):
        if taken.isdisjoint(pair) and likeness(pair) >= _MIN_LIKENESS:
            taken.update(pair)
            yield pair


def _subtrees(node: Node) -> set[tuple[str, ...]]:
    return {node.tokens}.union(*map(_subtrees, node.children))


def _outline(node: Node, carried: set[tuple[str, ...]]) -> list[str]:
    if node.is_named and node.tokens and node.tokens in carried and not node.is_list:
        return ["_"]
    if node.is_atom and node.kind != RUN:
        return [node.text]
    return [word for child in node.children for word in _outline(child, carried)]
