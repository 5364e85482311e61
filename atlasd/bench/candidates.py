"""The merged work of a branch, in the units in which it landed, and what git says of it."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby

from atlas_miners.forge import pull_request_in
from atlas_miners.mainline.landings import Landing, Part, line_to
from atlas_miners.roles import is_bookkeeping
from atlas_miners.syntax.languages import language_of
from atlas_store import git
from atlas_store.repo import Repo
from atlasd.bench.copies import is_deciding

MAX_LINES = 1000
_REBASE_SECONDS = 10
"""A rebase stamps its commits within moments of each other."""
_CONTAINERS = {"src", "lib", "app", "pkg", "internal", "packages", "crates", "main", "java"}
_KINDS = (
    ("fix", r"\b(fix(e[sd])?|bug(s|fix)?|regression|crash\w*|incorrect\w*|wrong\w*|broken)\b"),
    ("feature", r"\b(feat\w*|add(s|ed)?|support\w*|implement\w*|allow\w*|introduc\w*)\b"),
)


class Reason(StrEnum):
    """Why merged work is no task. The names, in lower case, are those of the JSON."""

    NO_SOURCE = "changed no source"
    NO_TESTS = "changed no test"
    REVERT = "is a revert"
    TOO_LARGE = f"changed more than {MAX_LINES:,} lines of source"
    NO_COMMAND = "has no test command"
    NO_STATEMENT = "has no description but its code"
    BROKEN = "could not be checked out or set up"
    TOO_SLOW = "has tests that run out of time"
    RED = "has tests that fail on the change"
    GREEN = "has tests that pass on the base"
    FLAKY = "has tests that differ from run to run"
    DUPLICATE = "repeats another task, as a backport does"


@dataclass(frozen=True)
class Candidate:
    """A merge, a squash, or commits that were rebased together."""

    base: str
    parts: tuple[Part, ...]
    """The one that landed it comes first."""
    sizes: dict[str, int]
    """The lines added and removed, by path."""

    @property
    def commit(self) -> str:
        return self.parts[0].id

    @property
    def sources(self) -> list[str]:
        """The files of code, the most changed first."""
        code = (p for p in self.sizes if language_of(p) and not is_bookkeeping(p))
        return sorted((p for p in code if not is_deciding(p)), key=lambda p: -self.sizes[p])

    @property
    def tests(self) -> list[str]:
        return list(filter(is_deciding, self.sizes))

    @property
    def lines(self) -> int:
        return sum(self.sizes[path] for path in self.sources)

    @property
    def flaw(self) -> Reason | None:
        """What rules it out before anything is run."""
        flaws = {
            Reason.NO_SOURCE: not self.sources,
            Reason.NO_TESTS: not self.tests,
            Reason.REVERT: self.parts[0].is_revert,
            Reason.TOO_LARGE: self.lines > MAX_LINES,
        }
        return next((reason for reason, holds in flaws.items() if holds), None)

    @property
    def area(self) -> str:
        """Its main file's path, up to the second name that is more than `src` or the like."""
        names = posixpath.splitext(self.sources[0])[0].split("/")
        named = [at for at, name in enumerate(names, 1) if name not in _CONTAINERS]
        return "/".join(names[: named[1]] if named[1:] else names)


def kind_of(statement: str) -> str:
    """`fix`, `feature` or `change`, guessed from the title and else from the rest."""
    for text in (statement.partition("\n")[0], statement):
        found = Counter({kind: len(re.findall(words, text, re.I)) for kind, words in _KINDS})
        if found.total():
            return found.most_common(1)[0][0]
    return "change"


def candidates(repo: Repo, line: Sequence[Landing]) -> Iterator[Candidate]:
    """Newest first. A commit that lacks source or tests is joined to those rebased with it."""
    singles = (
        _candidate(repo, each.commit.parents[0], each.parts)
        for each in _unbundled(line)
        if each.commit.parents
    )
    for is_piece, group in groupby(singles, _is_piece):
        run = list(group)
        yield from _joined(repo, run) if is_piece else run


def _unbundled(line: Sequence[Landing]) -> Iterator[Landing]:
    """The merge of a branch that took pull requests of its own stands for those."""
    for landing in reversed(line):
        inner = line_to(landing.commit.parents[1], landing.merged) if landing.merged else []
        numbered = [each for each in inner if pull_request_in(each.commit.message)]
        title, message = landing.commit.title, landing.commit.message
        is_own_work = bool(pull_request_in(message)) and not title.lower().startswith("merge ")
        is_bundle = len(numbered) > is_own_work
        yield from _unbundled(inner) if is_bundle else [landing]


def _is_piece(each: Candidate) -> bool:
    is_whole = each.sources and each.tests
    return not (is_whole or each.parts[0].parents[1:] or pull_request_in(each.parts[0].message))


def _joined(repo: Repo, pieces: list[Candidate]) -> Iterator[Candidate]:
    while pieces:
        series = [pieces.pop(0)]
        while pieces and _follows(series[-1].parts[0], pieces[0].parts[0]):
            series.append(pieces.pop(0))
        parts = tuple(each.parts[0] for each in series)
        yield _candidate(repo, series[-1].base, parts) if series[1:] else series[0]


def _follows(later: Part, earlier: Part) -> bool:
    is_together = later.email == earlier.email and abs(later.at - earlier.at) <= _REBASE_SECONDS
    return is_together and later.parents == (earlier.id,)


def _candidate(repo: Repo, base: str, parts: tuple[Part, ...]) -> Candidate:
    listed = repo.git("diff-tree", "-r", "-z", "--numstat", "--no-renames", base, parts[0].id)
    rows = (row.split("\t", 2) for row in git.fields(listed))
    sizes = {path: sum(int(n) for n in counts if n != "-") for *counts, path in rows}
    return Candidate(base, parts, sizes)
