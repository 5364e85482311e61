"""Finding the mutants of a file, and choosing among those of a line."""

import pkgutil
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from tree_sitter import Node, Parser, Query, QueryCursor

from atlas_miners.syntax.languages import Language, grammar, language_of
from atlas_verify.polygraph.mutants import expressions, statements
from atlas_verify.polygraph.mutants.dialects import DIALECTS, Dialect
from atlas_verify.polygraph.mutants.edits import Edit, Operator, Worth, text
from atlas_verify.polygraph.mutants.mutant import Mutant, line_end, line_start
from atlas_verify.polygraph.mutants.regions import Region, map_regions

MAX_FILE_BYTES = 1_000_000
MAX_LINE_BYTES = 5_000
"""A longer line was minified or generated."""

_OPERATORS: Mapping[str, Callable[[Node, Dialect], Iterator[Edit]]] = {
    operator.__name__: operator
    for operator in (
        expressions.binary,
        expressions.step,
        expressions.unary,
        expressions.condition,
        expressions.number,
        expressions.boolean,
        expressions.string,
        expressions.opposite,
        statements.statement,
        statements.failure,
        statements.early_exit,
        statements.jump,
        statements.items,
        statements.returned,
        statements.assigned,
        statements.argument,
        statements.element,
    )
}
"""Each is applied to the nodes that a query captures by its name."""

_RANK = {operator: rank for rank, operator in enumerate(Operator)}
_DECLARATIONS = (".pyi", ".d.ts", ".d.mts", ".d.cts")
_EXCUSE = re.compile(r"polygraph: *excuse\b\W*(\w.*?)\s*(\*/)?$", re.MULTILINE | re.IGNORECASE)
# A `nonlocal` may need the name that `:=` binds, and a heredoc's text follows its statement.
_NEEDED_ELSEWHERE = (b":=", b"<<~", b"<<-")
_FUSING = re.compile(rb"[\w\x80-\xff]{2}|--|\+\+|/[/*]|\*\*")


@dataclass(frozen=True)
class Excused:
    """A mutant that is not tried, because a comment on its line gives a reason."""

    mutant: Mutant
    reason: str


@dataclass(frozen=True)
class Found:
    """The mutants of one file, by line and then the most telling first."""

    mutants: tuple[Mutant, ...] = ()
    excused: tuple[Excused, ...] = ()
    skipped: str | None = None
    """Why some or all of the lines asked for could not be mutated."""


def find_mutants(
    path: str, source: bytes, lines: Collection[int] | None, *, exhaustive: bool, per_line: int
) -> Found:
    """The mutants of some lines, or of the whole file.

    An exhaustive search has no cap per line, and takes in logging, messages and the mutants that
    are often equivalent.
    """
    language = language_of(path)
    if language is None or path.endswith(_DECLARATIONS):
        return Found()
    if len(source) > MAX_FILE_BYTES:
        return Found(skipped=f"it is larger than {MAX_FILE_BYTES:,} bytes")
    root = Parser(grammar(language)).parse(source).root_node
    captures = QueryCursor(_query(language)).captures(root)
    regions = map_regions(len(source), captures)
    errors = [e for e in captures.get("error", ()) if regions[e.start_byte] != Region.NEVER]
    wanted, skipped = _readable_lines(source, lines, errors)
    by_line: dict[int, list[tuple[Edit, Mutant]]] = defaultdict(list)
    for edit, near in _edits(regions, captures, DIALECTS[language.name], wanted, exhaustive):
        if (mutant := _fitted(path, source, edit, near)) and mutant.line in wanted:
            by_line[mutant.line].append((edit, mutant))
    chosen = [
        mutant
        for _, candidates in sorted(by_line.items())
        for mutant in _choose(source, candidates, None if exhaustive else per_line)
    ]
    reasons = _excuses(captures.get("comment", ()))
    return Found(
        tuple(mutant for mutant in chosen if mutant.line not in reasons),
        tuple(Excused(mutant, reasons[mutant.line]) for mutant in chosen if mutant.line in reasons),
        skipped,
    )


@cache
def _query(language: Language) -> Query:
    names = DIALECTS[language.name].queries
    files = [pkgutil.get_data(__package__, f"queries/{name}.scm") or b"" for name in names]
    return Query(grammar(language), b"\n".join([*files, b"(ERROR) @error"]).decode())


def _readable_lines(
    source: bytes, lines: Collection[int] | None, errors: Sequence[Node]
) -> tuple[set[int], str | None]:
    """The lines asked for that can be mutated, and why the others cannot."""
    rows = source.split(b"\n")
    wanted = set(range(1, len(rows) + 1) if lines is None else lines)
    long = wanted & {n for n, row in enumerate(rows, 1) if len(row) > MAX_LINE_BYTES}
    broken = wanted & {line for error in errors for line in _lines_of(error)}
    reasons = [f"line {min(long)} is longer than {MAX_LINE_BYTES:,} bytes"] if long else []
    reasons += [f"line {min(broken)} could not be parsed"] if broken else []
    return wanted - long - broken, ", and ".join(reasons) or None


def _lines_of(node: Node) -> range:
    return range(node.start_point.row + 1, node.end_point.row + 2)


def _edits(
    regions: bytearray,
    captures: Mapping[str, Sequence[Node]],
    dialect: Dialect,
    wanted: set[int],
    exhaustive: bool,
) -> Iterator[tuple[Edit, Node]]:
    for name, operator in _OPERATORS.items():
        for node in captures.get(name, ()):
            region = regions[node.start_byte]
            if region == Region.NEVER or (region != Region.CODE and not exhaustive):
                continue
            if wanted.isdisjoint(_lines_of(node)) or node.has_error or node.is_extra:
                continue
            # One mutant tells whether any test reads a message or a declaration.
            most = 1 if name == "string" and region != Region.CODE else None
            for edit in islice(operator(node, dialect), most):
                is_code = regions[edit.start] == Region.CODE
                yield edit if is_code else replace(edit, worth=Worth.EXTRA), node


def _fitted(path: str, source: bytes, edit: Edit, near: Node) -> Mutant | None:
    """The edit as a mutant that keeps every line break and fuses with neither neighbour."""
    old, new = source[edit.start : edit.end], edit.text.encode(errors="surrogateescape")
    if any(mark in old and mark not in new for mark in _NEEDED_ELSEWHERE):
        return None
    before, after = source[edit.start - 1 : edit.start], source[edit.end : edit.end + 1]
    if edit.operator is not Operator.STRING:
        new = b" " + new if _FUSING.fullmatch(before + (new or after)[:1]) else new
        new = new + b" " if _FUSING.fullmatch(new[-1:] + after) else new
    new += b"".join(re.findall(rb"\r?\n", old)[new.count(b"\n") :])
    if old == new:
        return None
    rows = zip(old.split(b"\n"), new.split(b"\n"), strict=True)
    unaltered = next(number for number, (was, now) in enumerate(rows) if was != now)
    line = near.start_point.row + 1 + source.count(b"\n", near.start_byte, edit.start) + unaltered
    return Mutant(path, line, edit.start, edit.end, new, edit.operator.value, edit.hint)


def _choose(source: bytes, candidates: list[tuple[Edit, Mutant]], cap: int | None) -> list[Mutant]:
    """The distinct mutants of one line. Each operator has a turn before any has a second."""
    candidates.sort(key=lambda pair: (pair[0].worth, pair[0].start, pair[0].end, pair[0].text))
    if cap is not None:
        best = min(candidates[0][0].worth, Worth.BLUNT)
        candidates = [pair for pair in candidates if pair[0].worth == best]
    turns: Counter[Operator] = Counter()
    distinct: dict[tuple[int, bytes], tuple[tuple[int, ...], Mutant]] = {}
    for edit, mutant in candidates:
        first, last = line_start(source, mutant.start), line_end(source, mutant.end)
        result = source[first : mutant.start] + mutant.replacement + source[mutant.end : last]
        turns[edit.operator] += 1
        order = (edit.worth, turns[edit.operator], _RANK[edit.operator])
        distinct.setdefault((first, result), (order, mutant))
    return [mutant for _, mutant in sorted(distinct.values(), key=lambda pair: pair[0])][:cap]


def _excuses(comments: Sequence[Node]) -> dict[int, str]:
    return {
        comment.start_point.row + 1: found[1]
        for comment in comments
        if (found := _EXCUSE.search(text(comment)))
    }
