"""`atlas doctor --index`: whether the vectors of the bound embedder carry signal."""

from collections.abc import Container, Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from atlas_miners.history import History, Renames, query_history, recent_change_sets
from atlas_miners.index import Index, query, sync
from atlas_miners.vectors.embedder import Embedder
from atlas_miners.vectors.filling import Coverage, coverage
from atlas_miners.vectors.reading import Matrix, sample_vectors
from atlas_miners.vectors.signal import (
    MIN_EXAMPLES,
    Probe,
    Spread,
    co_change_probe,
    module_probe,
    spread,
)
from atlas_store.config import Config
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.health.finding import Finding, Status
from atlasd.models.embedding import bind_embedder, embed_pending

_COMMITS = 2000
_MONITORED = 2000
_ANOTHER_MODEL = "Bind another model as roles.embedder in models.yaml."


def check_vectors(repo: Repo, config: Config, progress: Progress) -> Iterator[Finding]:
    """Bring the index and its vectors up to date, and examine them."""
    embedder = bind_embedder(config, patient=True)
    sync(repo, config, progress)
    for warning in embed_pending(repo, config, progress, recheck=True):
        yield Finding("embedder", Status.FAIL, warning)

    def read(index: Index) -> tuple[Coverage, dict[str, Matrix]]:
        return coverage(index, embedder), sample_vectors(index, embedder)

    covered, passages = query(repo, config, read, progress)
    yield _coverage(covered, embedder)
    if not passages:
        return
    commits = query_history(repo, lambda history: _commits(history, passages), progress)
    progress("Probing the vectors", 0, 0)
    vectors = np.concatenate(list(passages.values()))
    # On matrices this small, threads only get in each other's way.
    with threadpool_limits(1):
        yield _collapse(spread(vectors[:: 1 + len(vectors) // _MONITORED]))
        yield _probe("module probe", module_probe(passages), "passages in two or more files")
        yield _probe("co-change probe", co_change_probe(passages, commits), "pairs of files")


def _commits(history: History, present: Container[str]) -> list[frozenset[str]]:
    changes = recent_change_sets(history, Renames(history, present), _COMMITS)
    return [each.paths for each in changes]


def _coverage(covered: Coverage, embedder: Embedder) -> Finding:
    if not covered.files:
        return Finding("vectors", Status.WARN, "not checked: there is no source file to embed")
    detail = f"{covered.embedded:,} of {counted(covered.files, 'source file')}, by {embedder.name}"
    if covered.embedded < covered.files:
        return Finding("vectors", Status.WARN, detail, "`atlas sync --vectors` makes the rest.")
    return Finding("vectors", Status.OK, detail)


def _collapse(found: Spread | None) -> Finding:
    if found is None:
        return Finding("collapse", Status.WARN, f"not checked: it takes {MIN_EXAMPLES} passages")
    figures = (
        f"effective rank {found.effective_rank:.0f} of {found.full_rank}, "
        f"top component {found.top_share:.0%}"
    )
    if found.is_collapsed:
        return Finding("collapse", Status.FAIL, f"collapsed: {figures}", _ANOTHER_MODEL)
    return Finding("collapse", Status.OK, f"none: {figures}")


def _probe(name: str, probe: Probe | None, examples: str) -> Finding:
    if probe is None:
        return Finding(name, Status.WARN, f"not checked: it takes {MIN_EXAMPLES} {examples}")
    figures = (
        f"{probe.accuracy:.0%} right against a majority baseline of {probe.baseline:.0%}, "
        f"on {probe.examples:,} examples"
    )
    if probe.finds_signal:
        return Finding(name, Status.OK, f"signal: {figures}")
    return Finding(name, Status.WARN, f"no clear signal: {figures}", _ANOTHER_MODEL)
