"""The writers of every line of the working tree, and what can be summed from them."""

import hashlib
import json
from collections.abc import Container, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from itertools import groupby
from typing import Any, NamedTuple

from atlas_miners.provenance.attribution import attribute_working_file
from atlas_miners.provenance.blame import Commit, Origin, blame
from atlas_miners.provenance.contents import read_file
from atlas_miners.provenance.evidence import Evidence, Explained
from atlas_miners.provenance.marks import split_lines
from atlas_miners.provenance.outside import credits_in
from atlas_store import git, objects
from atlas_store.ledger import open_ledger
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo

_CACHE = "blame-v1"
_PARALLEL_BLAMES = 4


class SurveyedFile(NamedTuple):
    """A text file. Its lines have a commit only where outside evidence may speak of them."""

    path: str
    lines: list[Explained]


def survey(
    repo: Repo, under: str = ".", trusted: Container[str] = (), progress: Progress = silent
) -> Iterator[SurveyedFile]:
    """Each text file at or below a path. Blame is slow, so it is asked only where it can matter."""
    paths = [p for p in repo.files() if under in (".", p) or p.startswith(f"{under}/")]
    progress("Reading history", 0, 0)
    commits = repo.git("rev-list", "--ignore-missing", "HEAD", "--").decode().split()
    said = credits_in(repo, commits)
    names, credited = _former_names(repo) if commits else {}, _paths_changed_by(repo, said)
    blamed = [path for path in paths if not credited.isdisjoint({path, *names.get(path, ())})]
    runs = _blame_all(repo, blamed, set(commits), progress)
    with open_ledger(repo) as ledger:
        evidence = Evidence(repo, ledger, said, trusted)
        for done, path in enumerate(paths):
            progress("Attributing files", done, len(paths))
            if content := read_file(repo.root / path):
                origins = _origins(runs.get(path, ()))
                known = {path, *names.get(path, ())}
                writers = attribute_working_file(repo, ledger, known, content, trusted)
                numbers = range(1, len(split_lines(content)) + 1)
                yield SurveyedFile(path, evidence.explain(content, numbers, writers, origins))


def _former_names(repo: Repo) -> dict[str, set[str]]:
    """The names that each path has had."""
    options = ("-z", "--reverse", "--format=", "--name-status", "--diff-filter=R", "-M", "-l1000")
    # A partial clone would have to fetch to compare files, and stops there instead.
    listed = git.fields(repo.git("log", *options, "HEAD", "--", ok=(0, 128), env=git.OFFLINE))
    names: dict[str, set[str]] = {}
    for old, new in zip(listed[1::3], listed[2::3], strict=False):
        names[new] = {old, *names.get(old, ()), *names.get(new, ())}
    return names


def _paths_changed_by(repo: Repo, commits: Iterable[str]) -> set[str]:
    options = ("--stdin", "-r", "-c", "-z", "--root", "--no-commit-id", "--name-only")
    listed = "".join(f"{commit}\n" for commit in commits).encode()
    return set(git.fields(repo.git("diff-tree", *options, stdin=listed)))


def _blame_all(
    repo: Repo, paths: list[str], history: set[str], progress: Progress
) -> dict[str, list[Any]]:
    """The runs of each file, which hold while its text does and their commits are in history."""
    stored = json.loads(objects.load(repo, _CACHE, "") or b"{}")

    def runs_of(path: str) -> list[Any]:
        content = read_file(repo.root / path) or b""
        digest, count = hashlib.sha256(content).hexdigest(), len(split_lines(content))
        was, runs = stored.get(path, (None, []))
        if was != digest or not history.issuperset(run[2][0] for run in runs):
            origins = blame(repo, path, range(1, count + 1))
            runs = list(_runs(origins))
            if len(origins) == count and not repo.is_shallow:
                stored[path] = (digest, runs)
        return list(runs)

    pool, found = ThreadPoolExecutor(_PARALLEL_BLAMES), {}
    try:
        for path, runs in zip(paths, pool.map(runs_of, paths), strict=True):
            found[path] = runs
            progress("Following lines to their commits", len(found), len(paths))
    finally:  # What was read before a Ctrl-C is not read again.
        pool.shutdown(cancel_futures=True)
        if paths:
            objects.save(repo, _CACHE, "", json.dumps(stored).encode())
    return found


def _runs(origins: Mapping[int, Origin]) -> Iterator[tuple[Any, ...]]:
    rows = enumerate(sorted(origins.items()))
    for _, run in groupby(rows, lambda r: (r[1][0] - r[0], r[1][1].line - r[0], r[1][1][:2])):
        (_, (number, first)), *rest = run
        yield number, len(rest) + 1, astuple(first.commit), first.path, first.line


def _origins(runs: Iterable[Any]) -> dict[int, Origin]:
    found = {}
    for number, count, fields, path, line in runs:
        commit = Commit(*fields)
        found.update({number + n: Origin(commit, path, line + n) for n in range(count)})
    return found
