"""The places in the code that a request is about: those it names, then those a search finds."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from atlas_miners.index import Index
from atlas_miners.outline import outline
from atlas_miners.roles import is_bookkeeping
from atlas_miners.search import Hit, search
from atlas_miners.search.query import MAX_CHARACTERS, meaningful, words_of
from atlas_miners.vectors.embedder import Embedder
from atlasd.agent.context.instructions import NAMES

_PATHS = "SELECT path FROM files WHERE worktree_id = ? AND blob_id IS NOT NULL"
# `a/b.py`, `a/b.py:12`, `a/b.py#L12`, and a Python traceback's `"a/b.py", line 12`.
_PATH = re.compile(r'(?<![\w./+-])([\w./+-]*\w)(?:(?::|#L|", line )(\d{1,9}))?')
_IDENTIFIER = re.compile(r"`([\w.:]+)(?:\(\))?`|\b(\w+(?:(?:\.|::)\w+)*)(\()?")
_LOOKS_LIKE_CODE = re.compile(r"_|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|\w\w(?:\.|::)\w\w")
_TASK_WORDS = frozenset(
    words_of(
        """a about add all an any broken bug bugs change changes check clean code codebase commit
        continue diff do does error errors explain fail failed failing fails failure find finish fix
        go help implement improve is issue it lint look make me my now on our pass passing please
        project red refactor repo repository review run so suite test tests that the them this up
        update what work works write you"""
    )
)
"""A request of these alone, as "fix the failing test" is, would match at random."""
_TRACEBACK = "Traceback (most recent call last):"
_FRAME = re.compile(r'^ *File ".*', re.MULTILINE)
_SHORT_LINES = 100
_NAMED_FILES, _IDENTIFIERS, _NAMESAKES, _HITS = 8, 8, 2, 12


@dataclass(frozen=True)
class Place:
    """A definition, a run of lines or a whole file."""

    path: str
    start_line: int
    end_line: int
    symbol: str | None = None
    line: int | None = None
    """The line that matters most, if one does."""
    is_named: bool = False
    is_file: bool = False

    def holds(self, other: "Place") -> bool:
        """Whether another place lies wholly in this one."""
        is_within = self.start_line <= other.start_line and other.end_line <= self.end_line
        return self.path == other.path and is_within


def find_places(index: Index, request: str, embedder: Embedder | None) -> list[Place]:
    """The most telling first, and each only once."""
    mentioned, words = _named_files(index, request[: 10 * MAX_CHARACTERS])
    at_lines = [each for each in mentioned if not each.is_file]
    symbols = [*at_lines, *_named_symbols(index, words, at_lines)]
    # A long file that is named along with a symbol in it only says where that is.
    located = {each.path for each in symbols}
    files = [each for each in mentioned if each.is_file]
    found = [*symbols, *(f for f in files if f.path not in located or f.end_line <= _SHORT_LINES)]
    if not _TASK_WORDS.issuperset(meaningful(words_of(words))):
        hits = search(index, words, _HITS, embedder).results
        hits.sort(key=lambda hit: all(hit.path != each.path for each in files))
        found += [_place(hit) for hit in hits if _is_news(hit.path)]
    distinct: dict[tuple[str, int, int], Place] = {}
    for place in found:
        distinct.setdefault((place.path, place.start_line, place.end_line), place)
    return list(distinct.values())


def _is_news(path: str) -> bool:
    """A changelog matches any request, and instructions are given anyway."""
    return not is_bookkeeping(path) and path.rpartition("/")[2] not in NAMES


def _named_files(index: Index, request: str) -> tuple[list[Place], str]:
    """The places that a request names by path, and the rest of its words."""
    by_name, mentions = defaultdict(list), []
    for (path,) in index.db.rows(_PATHS, (index.worktree,)):
        by_name[path.rpartition("/")[2]].append(path)

    def take(match: re.Match[str]) -> str:
        word, line = match.groups()
        is_plain = word.islower() and word.isalpha()  # `test` is a word before it is a script.
        path = None if is_plain else _resolve(word, by_name.get(word.rpartition("/")[2], []))
        mentions.extend([(path, int(line) if line else None)] if path else [])
        return "" if path else match[0]

    words = _PATH.sub(take, request)
    if _TRACEBACK in request:
        mentions.reverse()
        words = _FRAME.sub("", words.replace(_TRACEBACK, ""))
    places = [_at(index, *each) for each in islice(dict.fromkeys(mentions), _NAMED_FILES)]
    return places, words[:MAX_CHARACTERS]


def _resolve(word: str, namesakes: list[str]) -> str | None:
    """A path as written, with folders before it as in a traceback, or shortened if only one is."""
    if longer := [path for path in namesakes if f"/{word}".endswith(f"/{path}")]:
        return max(longer, key=len)
    shorter = [path for path in namesakes if path.endswith(f"/{word}")]
    return shorter[0] if len(shorter) == 1 else None


def _at(index: Index, path: str, line: int | None) -> Place:
    file = outline(index, path)
    if line is None or not 1 <= line <= file.lines:
        return Place(path, 1, max(file.lines, 1), is_named=True, is_file=True)
    if around := [each for each in file.symbols if each.start_line <= line <= each.end_line]:
        inner = around[-1]
        return Place(path, inner.start_line, inner.end_line, inner.symbol, line, is_named=True)
    return Place(path, max(line - 10, 1), min(line + 10, file.lines), None, line, is_named=True)


def _named_symbols(index: Index, request: str, known: list[Place]) -> Iterator[Place]:
    names = [
        quoted or bare
        for quoted, bare, call in _IDENTIFIER.findall(request)
        if quoted or call or _LOOKS_LIKE_CODE.search(bare)
        if not any(f".{each.symbol}".endswith(f".{quoted or bare}") for each in known)
    ]
    for name in islice(dict.fromkeys(names), _IDENTIFIERS):
        hits = search(index, name, 2 * _NAMESAKES).results
        exact = [hit for hit in hits if hit.why == ["exact name"]]
        # A field or a declaration of the same name is seldom what is meant.
        exact = [hit for hit in exact if hit.end_line > hit.start_line] or exact
        # A name that many definitions share says little; the other words must choose among them.
        if len(exact) <= _NAMESAKES:
            yield from (_place(hit, is_named=True) for hit in exact)


def _place(hit: Hit, *, is_named: bool = False) -> Place:
    line = hit.snippet[-1].line if hit.snippet and not is_named else None
    return Place(hit.path, hit.start_line, hit.end_line, hit.symbol, line, is_named)
