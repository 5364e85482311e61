"""What one match is replaced with: the fix, laid out as the matched code was.

The match and the fix are both read as rows of tokens and holes. Where two neighbours of the fix are
neighbours in the match, what stood between them stays: spaces, line breaks, comments, a last comma.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from ast_grep_py import SgNode

from atlas_miners.codemods import chains
from atlas_miners.codemods.codemod import METAVARIABLE, Rule
from atlas_miners.codemods.trees import (
    BLOCKS,
    SHORTHANDS,
    indent_at,
    is_comment,
    line_end,
    line_start,
    span,
)

_TOKEN = re.compile(r"\w+|\S")
_FIX_TOKEN = re.compile(rf"(?P<gap>\s*)(?P<token>{METAVARIABLE.pattern}|\w+|\S)")
_BRACKETS = {"[": "(", "{": "(", "]": ")", "}": ")"}
_ONLY_LAYOUT = re.compile(r"[\s,;\\]*")
_LIST = re.compile(
    "(arguments|parameters|list|modifiers|decorated_definition)$"
    "|^(array|object|dictionary|hash|literal_value|array_(expression|initializer))$"
)
_WRAPPER = re.compile("(expression_statement|literal_element|type_parameter|type_elem)$")
_TUPLE = re.compile("tuple|expression_list|pattern_list|^set$")
_SEMICOLON = re.compile(r";(?=[ \t]*(//.*)?\r?$)(?!.*\s*[(\[`+/-](?![/*]))", re.MULTILINE)
"""One that ends its line, where the next line would not be read as going on with this one."""


class Kept(NamedTuple):
    """A stretch of the old text that the new has too."""

    start: int
    end: int
    node: SgNode | None = None
    """Set for a hole of one node, which must still be one node afterwards."""


@dataclass(frozen=True, eq=False)
class Splice:
    """A stretch of a file, and the pieces that take its place."""

    node: SgNode
    start: int
    end: int
    pieces: tuple[str | Kept, ...]
    comments: tuple[str, ...] = ()
    """Those that have no place among the pieces."""
    problem: str | None = None
    """Why this match must be left to the user."""


class _Item(NamedTuple):
    token: str
    start: int
    end: int
    node: SgNode | None = None


def splice(rule: Rule, node: SgNode, text: str) -> Splice:
    """The replacement for a match of a rule in a text."""
    start, end = span(node)
    if not rule.fix:
        problem = None if _can_go(node) else "the code around it would change its meaning"
        return replace(removal(node, text), problem=problem)
    holes = dict(_holes(rule, node))
    reader = _Reader(text, holes, _vocabulary(tuple(rule.patterns)))
    items = _without_terminators(list(reader.items(node)), rule.fix)
    start, end = (items[0].start, items[-1].end) if items else (start, end)
    if rule.drops_semicolon and _SEMICOLON.match(text, end):
        end += 1
    empty = frozenset(name for name in rule.holes if not holes.get(name) and not _made(node, name))
    fix = _fix_tokens(rule.fix, empty)
    gaps = _kept_gaps(items, fix, text, any("\n" in each for each in rule.patterns))
    line = text[start : line_end(text, start)]
    new_line = ("\r\n" if line.endswith("\r\n") else "\n") + indent_at(text, start)
    pieces: list[str | Kept] = []
    for at, (gap, token) in enumerate(fix):
        pieces.append(gaps.get(at) or gap.replace("\n", new_line))
        if not METAVARIABLE.fullmatch(token):
            pieces.append(token)
        elif (name := token.lstrip("$")) in holes:
            pieces.append(Kept(*holes[name][1:]))
        else:
            pieces.append(_made(node, name))
    kept = [piece for piece in pieces if isinstance(piece, Kept)]

    def lost(stretches: Sequence[tuple[int, int]]) -> list[str]:
        inside = [(first, last) for first, last in stretches if start <= first < end]
        return [text[a:b] for a, b in inside if not any(k.start <= a < k.end for k in kept)]

    extras = [each for each in lost(reader.extras) if not _ONLY_LAYOUT.fullmatch(each)]
    problem = f"the fix has no place for `{extras[0].split()[0]}`" if extras else None
    if node.kind() in SHORTHANDS and ":" not in rule.fix:
        problem = "it is both a key and a variable"
    if rule.language in chains.LANGUAGES and _leaves_its_chain(holes, fix):
        problem = "a `?.` guards it now, and would not guard the fix"
    comments = tuple(each.rstrip() for each in lost(reader.comments))
    return Splice(node, start, end, tuple(filter(None, pieces)), comments, problem)


def _leaves_its_chain(holes: dict[str, _Item], fix: Sequence[tuple[str, str]]) -> bool:
    """As when `a?.b.length` becomes `size(a?.b)`, which is called though `a` is null."""
    guards = {e.token for e in holes.values() if e.node and chains.skips_next_link(e.node)}
    tokens = [token for _, token in fix]
    return bool(guards and tokens[1:]) and any(
        token in guards and after not in (".", "[", "(", "?", "!")
        for token, after in pairwise([*tokens, ""])
    )


def _made(node: SgNode, name: str) -> str:
    return node.get_transformed(name) or ""


def _holes(rule: Rule, node: SgNode) -> Iterator[tuple[str, _Item]]:
    for name, is_run in rule.holes.items():
        if is_run:
            nodes = node.get_multiple_matches(name)
            if nodes := [n for n in nodes if n.kind() not in ",;" and not is_comment(n.kind())]:
                yield name, _Item(f"$$${name}", span(nodes[0])[0], span(nodes[-1])[1])
        elif found := node.get_match(name):
            yield name, _Item(f"${name}", *span(found), found)


class _Reader:
    """Reads a match as items. ast-grep lets it hold more than the pattern, such as an `async`."""

    def __init__(self, text: str, holes: dict[str, _Item], vocabulary: frozenset[str]) -> None:
        self._text, self._vocabulary = text, vocabulary
        self._holes = {item.start: item for item in holes.values()}
        self._repeated = {text[item.start : item.end] for item in holes.values()}
        self._done = 0
        self.comments: list[tuple[int, int]] = []
        self.extras: list[tuple[int, int]] = []

    def items(self, node: SgNode) -> Iterator[_Item]:
        start, end = span(node)
        hole = self._holes.get(start)
        if end <= self._done:
            return
        if hole and end <= hole.end:
            self._done = hole.end
            yield hole
        elif is_comment(node.kind()):
            self.comments.append((start, end))
        elif self._text[start:end] in self._repeated:
            yield _Item("", start, end)
        elif self._is_extra(start, end):
            self.extras.append((start, end))
        else:
            for child in node.children():
                yield from self._tokens(start, span(child)[0])
                yield from self.items(child)
                start = max(span(child)[1], self._done)
            yield from self._tokens(start, end)

    def _tokens(self, start: int, end: int) -> Iterator[_Item]:
        for found in _TOKEN.finditer(self._text, start, end):
            yield _Item(found[0], *found.span())

    def _is_extra(self, start: int, end: int) -> bool:
        if not self._vocabulary or any(start <= at < end for at in self._holes):
            return False
        tokens = _TOKEN.findall(self._text, start, end)
        telling = tokens[:1] + [token for token in tokens if token.isidentifier()]
        return self._vocabulary.isdisjoint(telling) and not any(
            each in self._text[start:end] for each in self._repeated if len(tokens) > 1
        )


@cache
def _vocabulary(patterns: tuple[str, ...]) -> frozenset[str]:
    """The tokens of the patterns. It is empty where they do not tell what a match holds."""
    code = " ".join(patterns)
    if re.search(r"\$_|\$\$\$(?![A-Z])", code):
        return frozenset()
    return frozenset(_TOKEN.findall(METAVARIABLE.sub(" ", code)))


def _without_terminators(items: list[_Item], fix: str) -> list[_Item]:
    if items and items[-1].token == ";" and not fix.endswith(";"):
        items.pop()
    following = [_BRACKETS.get(item.token, item.token) for item in items[1:]]
    return [
        item
        for item, after in zip(items, [*following, ""], strict=False)
        if (item.token, after) != (",", ")")
    ]


@cache
def _fix_tokens(fix: str, empty: frozenset[str]) -> tuple[tuple[str, str], ...]:
    """Each token with the gap before it. A hole that holds nothing goes, with one comma."""
    for name in empty:
        hole = rf"\$(\$\$)?{name}\b"
        fix = re.sub(rf",\s*{hole}|{hole}(,\s*)?", "", fix)
    return tuple((found["gap"], found["token"]) for found in _FIX_TOKEN.finditer(fix))


@cache
def _alignment(old: tuple[str, ...], new: tuple[str, ...]) -> dict[int, int]:
    """For each token of the fix that the match has too, its place there."""
    ours, theirs = ([_BRACKETS.get(token, token) for token in side] for side in (old, new))
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    return {b + step: a + step for a, b, size in blocks for step in range(size)}


def _kept_gaps(
    items: Sequence[_Item], fix: Sequence[tuple[str, str]], text: str, pattern_breaks: bool
) -> dict[int, Kept]:
    """The old gaps that stay, by the token of the fix that they come before."""
    tokens = tuple(token for _, token in fix)
    places = _alignment(tuple(item.token for item in items), tokens)
    gaps: dict[int, Kept] = {}
    for at in range(1, len(fix)):
        left, right = places.get(at - 1, len(items)), places.get(at, 0)
        previous, this = (_BRACKETS.get(token, token) for token in tokens[at - 1 : at + 1])
        if left + 1 < len(items) and (right == left + 1 or previous in ("(", ",")):
            pair = items[left : left + 2]
        elif right and this == ")":
            pair = items[right - 1 : right + 1]
        else:
            continue
        gap = Kept(pair[0].end, pair[1].start)
        between = text[gap.start : gap.end]
        if between.lstrip().startswith(",") and (previous in ("(", ",") or this != ")"):
            continue
        is_same = (pair[0].token, pair[1].token) == tokens[at - 1 : at + 1]
        breaks, fix_breaks = "\n" in between, "\n" in fix[at][0]
        if is_same:
            stays = pattern_breaks or not fix_breaks
        else:
            stays = breaks and not fix_breaks and (previous, this) != ("(", ")")
        if stays and gap not in gaps.values():
            gaps[at] = gap
    return gaps


def _can_go(node: SgNode) -> bool:
    """Whether it is a whole statement or item. Without `b`, `f(a, b.c)` would read `f(a.c)`."""
    parent = node.parent()
    while parent and _WRAPPER.match(parent.kind()) and len(parent.named_children()) == 1:
        node, parent = parent, parent.parent()
    if parent is None or parent.kind() in BLOCKS or node.kind() == "decorator":
        return True
    if _TUPLE.search(parent.kind()):
        # With too few items, a tuple is a value in parentheses, and a set a dictionary.
        others = [n for n in parent.named_children() if n != node and not is_comment(n.kind())]
        return len(others) > (parent.kind() != "set")
    return bool(_LIST.search(parent.kind()))


def removal(node: SgNode, text: str) -> Splice:
    """Take a node out, with its comma, or with its line if nothing else is on it."""
    start, end = span(node)
    after = re.compile(r"[ \t]*[,;]?[ \t]*").match(text, end)
    assert after is not None
    first, last = line_start(text, start), line_end(text, after.end())
    if not text[first:start].strip() and not text[after.end() : last].strip():
        return Splice(node, first, last, ())
    before = text[:start].rstrip()
    if "," not in after[0] and before.endswith(","):
        return Splice(node, len(before) - 1, end, ())
    return Splice(node, start, after.end(), ())
