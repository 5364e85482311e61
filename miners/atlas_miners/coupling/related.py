"""Ranking the files that belong with one file, each with its reasons."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from atlas_miners.coupling import blend
from atlas_miners.coupling.evidence import Evidence, Surroundings
from atlas_miners.history import History, query_history
from atlas_miners.index import Index, query
from atlas_miners.index.files import indexed_file
from atlas_store.config import Config
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo

_LISTED = "SELECT 1 FROM files WHERE worktree_id = ? AND path = CAST(? AS TEXT)"
_WORTH_A_MENTION = 0.2
"""The least similarity that is given beside other reasons."""


class ReasonKind(StrEnum):
    """The ways in which two files can belong together."""

    TEST = "test"
    CO_CHANGE = "co-change"
    IMPORT = "import"
    REFERENCE = "reference"
    SIMILARITY = "similarity"


@dataclass(frozen=True)
class Reason:
    """One fact about a pair of files."""

    kind: ReasonKind
    detail: str
    commit: str | None = None
    """For co-change, the latest commit that changed both."""


@dataclass(frozen=True)
class Relative:
    """A file that is likely to change when the one asked about does."""

    path: str
    score: float
    reasons: tuple[Reason, ...]


@dataclass(frozen=True)
class Related:
    """The answer for one file."""

    path: str
    commits: int
    """How many of its commits were counted."""
    results: tuple[Relative, ...]
    notes: tuple[str, ...]
    """What made the answer less than it could be."""


def find_related(
    repo: Repo, config: Config, path: str, limit: int, progress: Progress = silent
) -> Related:
    """The files most likely to change with `path`, which is relative to the root."""

    def ask(index: Index) -> Related:
        # A file that is left out, such as a large lock file, still has a history.
        if not index.db.row(_LISTED, (index.worktree, os.fsencode(path))):
            indexed_file(index, path)
        return query_history(repo, lambda history: rank(index, history), progress)

    def rank(index: Index, history: History) -> Related:
        around = Surroundings(index, history, progress)
        evidence = around.evidence(path)
        results = tuple(
            Relative(other, float(f"{score:.4g}"), tuple(_reasons(history, evidence, other)))
            for other, score in blend.ranking(around, evidence)[:limit]
        )
        return Related(path, evidence.co_change.commits, results, history.view.caveats)

    return query(repo, config, ask, progress)


def _reasons(history: History, evidence: Evidence, other: str) -> list[Reason]:
    found = []
    if other in evidence.partners:
        detail = "this test is named after it" if evidence.file.is_test else "its test, by name"
        found.append(Reason(ReasonKind.TEST, detail))
    if (company := evidence.co_change.company.get(other)) and company.commits:
        detail = f"changed together in {company.commits} of {evidence.co_change.commits}"
        latest = history.db.value("SELECT hash FROM commits WHERE id = ?", (company.latest,))
        found.append(Reason(ReasonKind.CO_CHANGE, detail, latest))
    found += _links(evidence, other)
    if (similarity := evidence.similarity[other]) >= _WORTH_A_MENTION or not found:
        found.append(Reason(ReasonKind.SIMILARITY, f"similar words ({similarity:.0%})"))
    return found


def _links(evidence: Evidence, other: str) -> Iterator[Reason]:
    if other in evidence.imported:
        yield Reason(ReasonKind.IMPORT, "imported by this file")
    elif other in evidence.used:
        yield Reason(ReasonKind.REFERENCE, "used by this file")
    if other in evidence.importing:
        yield Reason(ReasonKind.IMPORT, "imports this file")
    elif other in evidence.using:
        yield Reason(ReasonKind.REFERENCE, "uses this file")
