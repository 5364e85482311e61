"""Choosing the definitions that fit a budget, and writing them out file by file."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from atlas_miners.escaping import on_one_line
from atlas_miners.index import Index
from atlas_miners.repo_map.folders import folders_line
from atlas_miners.repo_map.ranking import Definition, Key, Ranking
from atlas_miners.repo_map.tokens import line_tokens
from atlas_miners.search import search
from atlas_miners.search.query import checked

MIN_TOKENS = 50

_HITS = 40
_FOLDER_SHARE = 0.12
_MAX_FOLDER_TOKENS = 400
_SIGNATURE_CHARACTERS = 100
_CROWDING = 0.12
"""How much a shown definition lowers the next of its file, so that no file fills the map."""
_MISSES = 50
"""After so many definitions that do not fit, the budget counts as spent."""
_PATHS = "SELECT path FROM files WHERE worktree_id = ?"


@dataclass(frozen=True)
class Entry:
    """A definition on the map."""

    line: int
    depth: int
    """How many definitions enclose it."""
    signature: str

    def __str__(self) -> str:
        return f"{' ' * (1 + self.depth)}{self.line} {self.signature}"


@dataclass(frozen=True)
class MappedFile:
    """The definitions that are shown of one file, in its order."""

    path: str
    symbols: tuple[Entry, ...]


@dataclass(frozen=True)
class RepoMap:
    """The map as text, and its files as data, the most important first."""

    text: str
    tokens: int
    """The estimated size of `text`."""
    files: tuple[MappedFile, ...]
    matched: bool | None
    """Whether the query matched any definition, or None without a query."""


def draw_map(index: Index, budget: int, query: str = "") -> RepoMap:
    """The map of a worktree in at most `budget` tokens, centred on `query` if there is one."""
    ranking = Ranking(index)
    definitions = ranking.definitions
    hits = search(index, checked(query), _HITS).results if query.strip() else []
    scores = ranking.relevance(hits) if hits else ranking.importance()
    paths = [path for (path,) in index.db.rows(_PATHS, (index.worktree,))]
    central = {each.path for each in definitions.values() if not each.is_aside}
    folders = folders_line(paths, central, min(int(budget * _FOLDER_SHARE), _MAX_FOLDER_TOKENS))
    # Room is kept for the longest heading that there can be.
    opening = [_heading(len(definitions), len(definitions)), *folders]
    files = _fit(definitions, _in_order(definitions, scores), budget - _tokens(opening))
    lines = [_heading(sum(len(file.symbols) for file in files), len(definitions)), *folders]
    for file in files:
        lines += [on_one_line(file.path), *map(str, file.symbols)]
    matched = any(hit.symbol for hit in hits) if query.strip() else None
    return RepoMap("\n".join(lines), _tokens(lines), files, matched)


def _heading(shown: int, total: int) -> str:
    return f"Map of {shown} of {total} definitions, by file and line"


def _tokens(lines: list[str]) -> int:
    return sum(map(line_tokens, lines))


def _in_order(definitions: Mapping[Key, Definition], scores: Mapping[Key, float]) -> list[Key]:
    earlier: Counter[str] = Counter()
    lowered = {}
    for key in sorted(filter(scores.get, scores), key=scores.__getitem__, reverse=True):
        path = definitions[key].path
        lowered[key] = scores[key] / (1 + _CROWDING * earlier[path])
        earlier[path] += 1
    return sorted(lowered, key=lowered.__getitem__, reverse=True)


def _fit(
    definitions: Mapping[Key, Definition], order: list[Key], budget: int
) -> tuple[MappedFile, ...]:
    """Take each definition that fits, along with the path and the classes that lead to it."""
    chosen: dict[str, dict[Key, Entry]] = {}
    misses = 0
    for key in order:
        path = definitions[key].path
        entries = {
            each: Entry(definitions[each].start_line, depth, _shortened(definitions[each]))
            for depth, each in enumerate(_from_outermost(definitions, key))
            if each not in chosen.get(path, ())
        }
        cost = _tokens([on_one_line(path)] * (path not in chosen) + [*map(str, entries.values())])
        if cost <= budget:
            budget -= cost
            chosen.setdefault(path, {}).update(entries)
        elif (misses := misses + 1) >= _MISSES:
            break
    by_owner = partial(_from_outermost, definitions)
    return tuple(
        MappedFile(path, tuple(entries[key] for key in sorted(entries, key=by_owner)))
        for path, entries in chosen.items()
    )


def _from_outermost(definitions: Mapping[Key, Definition], key: Key) -> list[Key]:
    """A signature is a whole line, so an owner stands for a member that begins on its line."""
    chain = [key]
    while parent := definitions[chain[-1]].parent:
        if definitions[parent].start_line == definitions[chain[-1]].start_line:
            chain.pop()
        chain.append(parent)
    return chain[::-1]


def _shortened(definition: Definition) -> str:
    text = on_one_line(definition.signature or definition.name)
    if len(text) <= _SIGNATURE_CHARACTERS:
        return text
    comma = text.rfind(", ", 0, _SIGNATURE_CHARACTERS)
    return text[: comma + 2 if comma > 0 else _SIGNATURE_CHARACTERS] + "..."
