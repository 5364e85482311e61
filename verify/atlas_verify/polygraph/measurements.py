"""What Polygraph last found in each file, for the report's map of test strength."""

import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from atlas_miners.provenance.contents import read_file
from atlas_miners.roles import is_test
from atlas_store import objects
from atlas_store.repo import Repo
from atlas_verify.polygraph.outcomes import Status
from atlas_verify.polygraph.report import Report, Result, Verdict

_KIND = "measurements-v1"


@dataclass(frozen=True)
class Measurement:
    """The decided mutants of one content of a file, under one state of the tests."""

    at: float
    source: str
    tests: str
    """Both are hashes."""
    is_whole: bool
    """Whether every line was tried, and not only those of a change."""
    mutants: Mapping[str, tuple[int, bool]]
    """The line of each, and whether the tests caught it."""
    changed: str | None = None
    """`code` or `tests`, if it is out of date."""


def keep_measurements(
    repo: Repo, sources: Mapping[str, bytes], report: Report, *, whole_files: bool
) -> None:
    """Add a run to what is known of the `sources` that it mutated."""
    if report.verdict is Verdict.INCONCLUSIVE and not report.score:
        return
    by_path: dict[str, list[Result]] = defaultdict(list)
    for mutant in report.mutants:
        by_path[mutant.path].append(mutant)
    tests = _tests_hash(repo) if by_path else ""
    for path in by_path.keys() & sources.keys():
        decided = {
            f"{each.start}:{each.end}:{each.replacement}": (each.line, each.status.caught)
            for each in by_path[path]
            if each.status is not Status.NOT_RUN
        }
        is_whole = whole_files and all(m.status != Status.NOT_RUN for m in by_path[path])
        if decided:
            source = _hash(sources[path])
            _keep(repo, path, Measurement(time.time(), source, tests, is_whole, decided))


def measurements(repo: Repo, paths: Iterable[str]) -> dict[str, Measurement]:
    """For each file that has one, that of its present content, or else the latest."""
    latest = {path: kept for path in paths if (kept := _load(repo, path))}
    tests, found = _tests_hash(repo) if latest else "", {}
    for path, kept in latest.items():
        source = _hash(read_file(repo.root / path))
        best = _load(repo, f"{path}\0{source}") or kept
        changed = "code" if best.source != source else "tests" if best.tests != tests else None
        found[path] = replace(best, changed=changed)
    return found


def _keep(repo: Repo, path: str, new: Measurement) -> None:
    """Also by content, so that a run in another worktree does not displace it."""
    exact = f"{path}\0{new.source}"
    if (old := _load(repo, exact)) and old.tests == new.tests and not new.is_whole:
        new = replace(new, is_whole=old.is_whole, mutants={**old.mutants, **new.mutants})
    with suppress(OSError):  # A full or read-only disk must not cost the verdict.
        for key in (exact, path):
            objects.save(repo, _KIND, key, json.dumps(vars(new)).encode())


def _load(repo: Repo, key: str) -> Measurement | None:
    kept = objects.load(repo, _KIND, key)
    return Measurement(**json.loads(kept)) if kept else None


def _tests_hash(repo: Repo) -> str:
    tests = sorted(filter(is_test, repo.files()))
    return _hash(repr([(path, _hash(read_file(repo.root / path))) for path in tests]).encode())


def _hash(content: bytes | None) -> str:
    return hashlib.sha256(content or b"").hexdigest()
