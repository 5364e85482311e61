"""Putting splices into a text, nested ones too, with the parentheses that the result needs."""

import ast
import re
import warnings
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from ast_grep_py import SgNode

from atlas_miners.codemods import chains
from atlas_miners.codemods.splicing import Kept, Splice
from atlas_miners.codemods.trees import (
    BLOCKS,
    STRINGS,
    indent_at,
    line_end,
    line_start,
    node_at,
    parse,
    span,
)

_LOOSE = re.compile(
    "binary|unary|comparison|boolean_op|not_op|conditional|ternary|lambda|arrow_f|closure_e|await"
    "|assignment|yield|cast_e|^as_e|satisfies|range|named_e|reference_e|sequence|instanceof"
    "|update_e|union_type|intersection_type|function_type"
)
"""The kinds of node that an operator next to them can pull apart."""
_OPERATOR = re.compile(r"[-+*/%<>=!&|^?~]|\b(not|and|or|in|is|if|as|await|instanceof|typeof)\b")
_MAX_ROUNDS = 4

Part = tuple[Splice, int]
"""A piece of a splice by its number, or the whole of it for -1."""


@dataclass
class Draft:
    """The new text, and where each splice and each hole ended up in it."""

    old: str
    splices: Sequence[Splice]
    wrapped: set[Part]
    language: str
    spans: dict[Part, tuple[int, int]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._starts = [each.start for each in self.splices]
        self._out: list[str] = []
        self._length = 0
        self._above: dict[int, list[str]] = {}
        for each in self.splices:
            if each.comments:
                self._above.setdefault(_statement_line(self.old, each), []).extend(each.comments)
        self._copy(0, len(self.old), None)
        self.text = "".join(self._out)

    def _write(self, text: str) -> None:
        self._out.append(text)
        self._length += len(text)

    def _copy(
        self, start: int, end: int, owner: Splice | None, shift: "_Shift | None" = None
    ) -> None:
        at = bisect_left(self._starts, start)
        while at < len(self.splices) and (each := self.splices[at]).start < end:
            at += 1
            if each.start >= start and each.end <= end and each is not owner:
                self._plain(start, each.start, shift)
                self._splice(each)
                start = each.end
        self._plain(start, end, shift)

    def _plain(self, start: int, end: int, shift: "_Shift | None") -> None:
        for at in sorted(at for at in self._above if start <= at <= end):
            ending = "\r\n" if self.old[: line_end(self.old, at)].endswith("\r\n") else "\n"
            self._write(self.old[start:at])
            for comment in self._above.pop(at):
                self._write(indent_at(self.old, at) + comment + ending)
            start = at
        self._write(shift(start, end) if shift else self.old[start:end])

    def _splice(self, each: Splice) -> None:
        self._write("(" * ((each, -1) in self.wrapped))
        began, indent = self._length, None
        for number, piece in enumerate(each.pieces):
            if isinstance(piece, str):
                self._write(piece)
                indent = piece.rpartition("\n")[2] if "\n" in piece else indent
                continue
            self._write("(" * ((each, number) in self.wrapped))
            first = self._length
            shift = None if indent is None else _shifter(self.old, each, piece, indent)
            self._copy(piece.start, piece.end, each, shift)
            if piece.node:
                self.spans[each, number] = (first, self._length)
            self._write(")" * ((each, number) in self.wrapped))
        self.spans[each, -1] = (began, self._length)
        self._write(")" * ((each, -1) in self.wrapped))


_Shift = Callable[[int, int], str]


def _shifter(text: str, each: Splice, kept: Kept, indent: str) -> _Shift:
    """Indents the later lines of a hole as the fix indents its first. Strings stay as they are."""
    old = indent_at(text, kept.start)
    strings = list(_strings(each.node))

    def shifted(start: int, end: int) -> str:
        def moved(found: re.Match[str]) -> str:
            is_text = any(first < start + found.start() < last for first, last in strings)
            return found[0] if is_text else "\n" + indent

        return re.sub(rf"\n{old}(?!\r?\n)", moved, text[start:end])

    return shifted


def _strings(node: SgNode) -> Iterator[tuple[int, int]]:
    if node.kind() in STRINGS:
        yield span(node)
    else:
        for child in node.children():
            yield from _strings(child)


def _statement_line(text: str, each: Splice) -> int:
    node = each.node
    while (parent := node.parent()) and parent.kind() not in BLOCKS:
        node = parent
    return line_start(text, span(node)[0])


def settled(text: str, splices: Sequence[Splice], language: str) -> tuple[Draft, SgNode]:
    """A draft in which parentheses hold together whatever its new neighbours would pull apart."""
    wrapped: set[Part] = set()
    tried: set[Part] = set()
    for _ in range(_MAX_ROUNDS):
        draft = Draft(text, splices, set(wrapped), language)
        root = parse(draft.text, language)
        needless = {part for part in wrapped if not _needs_parentheses(draft, root, part)}
        torn = {part for part in draft.spans if part not in tried and _is_torn(draft, root, part)}
        # A torn hole tears the code around it too, which may be whole once the hole is.
        torn -= {(each, -1) for each, piece in torn if piece >= 0}
        if not torn and not needless:
            break
        tried |= torn
        wrapped = (wrapped - needless) | torn
    return draft, root


def _is_torn(draft: Draft, root: SgNode, part: Part) -> bool:
    each, number = part
    start, end = draft.spans[part]
    if _reads_as_a_body(draft, part):
        return True
    if number < 0:
        own = "".join(piece for piece in each.pieces if isinstance(piece, str))
        parent = each.node.parent()
        is_exposed = parent is not None and parent.kind() != "expression_statement"
        at_risk = (
            is_exposed and span(each.node) == (each.start, each.end) and bool(_OPERATOR.search(own))
        )
    else:
        piece = each.pieces[number]
        assert isinstance(piece, Kept) and piece.node
        is_split = "\n" in draft.text[start:end] and piece.node.kind() not in BLOCKS
        if is_split and draft.language == "python" and _ends_early(draft.text, root, start, end):
            return True
        if draft.language in chains.LANGUAGES and _joins_a_chain(draft, root, part, piece.node):
            return True
        at_risk = is_split or bool(_LOOSE.search(piece.node.kind()))
    return at_risk and node_at(root, start, end) is None


def _joins_a_chain(draft: Draft, root: SgNode, part: Part, was: SgNode) -> bool:
    """Whether a hole's `?.` would now guard what follows it, or a `new` would split it."""
    start, end = draft.spans[part]
    if chains.meets_new(was, draft.text, start) and node_at(root, start, end) is None:
        return True
    if not chains.may_end_early(was) or chains.next_link(was):
        return False
    node = node_at(root, start, end)
    return node is not None and chains.skips_next_link(node)


def _reads_as_a_body(draft: Draft, part: Part) -> bool:
    """After JavaScript's arrow, an object needs parentheses."""
    each, number = part
    start = draft.spans[part][0]
    if not draft.text.startswith("{", start) or draft.language not in chains.LANGUAGES:
        return False
    piece = each.pieces[number] if number >= 0 else None
    node = piece.node if isinstance(piece, Kept) and piece.node else each.node
    return node.kind() not in BLOCKS and draft.text[:start].rstrip().endswith("=>")


def _ends_early(text: str, root: SgNode, start: int, end: int) -> bool:
    """Tree-sitter reads on past a line that ends in an operator, and Python only in brackets."""
    node = node_at(root, start, end)
    for parent in node.ancestors() if node else ():
        marks = [span(each)[0] for each in parent.children() if each.kind() in tuple("()[]{}")]
        if marks and marks[0] < start < marks[-1]:
            return False
    return not parses_as_python(text[start:end]) and parses_as_python(f"({text[start:end]})")


def _needs_parentheses(draft: Draft, root: SgNode, part: Part) -> bool:
    start, end = draft.spans[part]
    if draft.text.startswith("{", start) and draft.text[: start - 1].rstrip().endswith("=>"):
        return True
    if (node := node_at(root, start, end)) is None:
        return False
    if draft.language in chains.LANGUAGES and (
        chains.may_end_early(node) or chains.meets_new(node, draft.text, start - 1)
    ):
        return True
    return bool(_LOOSE.search(node.kind()) or "\n" in draft.text[start:end])


def parses_as_python(text: str) -> bool:
    """Whether the Python that runs Atlas can read a text."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
