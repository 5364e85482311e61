"""Applying a codemod to one text, and checking the result by a second parse."""

import ast
import re
import warnings
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from ast_grep_py import SgNode

from atlas_miners.codemods.codemod import Rule
from atlas_miners.codemods.splicing import Kept, Splice, splice
from atlas_miners.codemods.trees import (
    BLOCKS,
    STRINGS,
    errors_in,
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
_MAX_HALVINGS = 24

Part = tuple[Splice, int]
"""A piece of a splice by its number, or the whole of it for -1."""


@dataclass(frozen=True)
class Site:
    """One match, as the lines that it stands on."""

    start: int
    """Its position in the text, by which it can be declined."""
    line: int
    before: str
    after: str
    problem: str | None = None
    """Why it was left as it is."""


@dataclass(frozen=True)
class Rewritten:
    """A text after a codemod."""

    text: str
    root: SgNode
    sites: tuple[Site, ...]
    spans: tuple[tuple[int, int], ...] = ()
    """Where the new code stands in `text`."""


def rewrite(
    rules: Sequence[Rule],
    text: str,
    wanted: Callable[[Splice], bool] = lambda _: True,
    root: SgNode | None = None,
) -> Rewritten:
    """Apply rules of one language. A match that cannot be rewritten safely is left, with why."""
    language = rules[0].language
    root = root or parse(text, language)
    found = {span(n): splice(rule, n, text) for rule in rules[::-1] for n in rule.find(root)}
    splices = sorted(filter(wanted, found.values()), key=lambda each: (each.start, -each.end))
    problems = {each: each.problem for each in splices if each.problem}
    sound = [each for each in splices if each not in problems]
    if not sound:
        return Rewritten(text, root, tuple(_sites(text, splices, problems, None)))
    draft, new_root = _settled(text, sound, language)
    if _is_broken(language, text, root, draft.text, new_root):
        broken = _culprits(text, root, sound, language) or sound
        problems.update(dict.fromkeys(broken, "the result would not parse"))
        draft, new_root = _settled(text, [s for s in sound if s not in problems], language)
        if _is_broken(language, text, root, draft.text, new_root):
            problems.update(dict.fromkeys(sound, "the result would not parse"))
            return Rewritten(text, root, tuple(_sites(text, splices, problems, None)))
    spans = tuple(where for (_, piece), where in draft.spans.items() if piece < 0)
    return Rewritten(draft.text, new_root, tuple(_sites(text, splices, problems, draft)), spans)


@dataclass
class _Draft:
    """The new text, and where each splice and each hole ended up in it."""

    old: str
    splices: Sequence[Splice]
    wrapped: set[Part]
    is_python: bool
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


def _settled(text: str, splices: Sequence[Splice], language: str) -> tuple[_Draft, SgNode]:
    """A draft in which parentheses hold together whatever its new neighbours would pull apart."""
    wrapped: set[Part] = set()
    tried: set[Part] = set()
    for _ in range(_MAX_ROUNDS):
        draft = _Draft(text, splices, set(wrapped), language == "python")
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


def _is_torn(draft: _Draft, root: SgNode, part: Part) -> bool:
    each, number = part
    start, end = draft.spans[part]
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
        if is_split and draft.is_python and _ends_early(draft.text, root, start, end):
            return True
        at_risk = is_split or bool(_LOOSE.search(piece.node.kind()))
    return at_risk and node_at(root, start, end) is None


def _ends_early(text: str, root: SgNode, start: int, end: int) -> bool:
    """Tree-sitter reads on past a line that ends in an operator, and Python only in brackets."""
    node = node_at(root, start, end)
    for parent in node.ancestors() if node else ():
        marks = [span(each)[0] for each in parent.children() if each.kind() in tuple("()[]{}")]
        if marks and marks[0] < start < marks[-1]:
            return False
    return not _is_python(text[start:end]) and _is_python(f"({text[start:end]})")


def _needs_parentheses(draft: _Draft, root: SgNode, part: Part) -> bool:
    start, end = draft.spans[part]
    node = node_at(root, start, end)
    return node is not None and bool(_LOOSE.search(node.kind()) or "\n" in draft.text[start:end])


def _is_broken(language: str, old: str, old_root: SgNode, new: str, new_root: SgNode) -> bool:
    if language == "python":
        # Tree-sitter takes much that Python refuses, so Python judges what it could read before.
        if _is_python(new):
            return False
        if _is_python(old):
            return True
    return (errors := errors_in(new_root)) > 0 and errors > errors_in(old_root)


def _is_python(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _culprits(text: str, root: SgNode, splices: Sequence[Splice], language: str) -> list[Splice]:
    """The splices that break a text, found by halving. Past a limit, all suspects count."""
    suspects = [splices]
    for _ in range(_MAX_HALVINGS):
        group = next((each for each in suspects if len(each) > 1), None)
        if group is None:
            break
        suspects.remove(group)
        for half in (group[: len(group) // 2], group[len(group) // 2 :]):
            draft, new_root = _settled(text, half, language)
            if _is_broken(language, text, root, draft.text, new_root):
                suspects.append(half)
    return [each for group in suspects for each in group]


def _sites(
    text: str, splices: Sequence[Splice], problems: dict[Splice, str], draft: _Draft | None
) -> Iterator[Site]:
    line, counted = 1, 0
    for each in splices:
        line += text.count("\n", counted, each.start)
        counted = each.start
        before = _lines(text, each.start, each.end)
        if each in problems:
            yield Site(each.start, line, before, before, problems[each])
        elif draft and (where := draft.spans.get((each, -1))):
            is_gone = not each.pieces and text[each.start : each.end].endswith("\n")
            yield Site(each.start, line, before, "" if is_gone else _lines(draft.text, *where))


def _lines(text: str, start: int, end: int) -> str:
    return text[line_start(text, start) : line_end(text, max(start, end - 1))].rstrip("\r\n")
