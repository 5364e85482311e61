"""The ways to come by a report of Polygraph. Each imports only what it needs."""

import os
import stat
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from atlas_store.config import Config
from atlas_store.repo import Repo
from atlasd.cli.options import confirm
from atlasd.cli.progress import showing_progress

if TYPE_CHECKING:
    from atlas_verify.polygraph import Report, Request


def here(repo: Repo, config: Config, request: "Request") -> "Report":
    """Try every mutant on this machine."""
    from atlas_verify.polygraph import run_polygraph

    with showing_progress() as progress:
        return run_polygraph(repo, config, _despite_output(repo, request), progress)


def on_shard(
    repo: Repo, config: Config, request: "Request", index: int, count: int
) -> tuple["Report", object]:
    """Try one share of the mutants. Gives its report, and the document that `merge` reads."""
    from atlas_verify.polygraph.spread.shards import run_shard

    with showing_progress() as progress:
        shard = run_shard(repo, config, request, index, count, progress)
    return shard.report, shard.to_json()


def on_cluster(repo: Repo, config: Config, request: "Request", scheduler: str) -> "Report":
    """Have the workers of a Dask cluster try the mutants."""
    from atlas_verify.cluster import connect
    from atlas_verify.polygraph import run_polygraph
    from atlas_verify.polygraph.spread.dispatch import decide_on

    with connect(scheduler) as cluster, showing_progress() as progress:
        request = _despite_output(repo, request)
        return run_polygraph(repo, config, request, progress, partial(decide_on, cluster))


def by_mutmut(repo: Repo, config: Config, request: "Request", *, yes: bool) -> "Report":
    """Have mutmut make and decide the mutants."""
    from atlas_verify.polygraph.adapters.mutmut import run_mutmut

    with showing_progress() as progress:
        request = _despite_output(repo, request)
        return run_mutmut(repo, config, request, partial(confirm, yes=yes), progress)


def from_stryker(repo: Repo, config: Config, request: "Request", file: Path) -> "Report":
    """Judge a report that Stryker wrote."""
    from atlas_verify.polygraph.adapters.stryker import import_report

    return import_report(repo, config, request, file)


def _despite_output(repo: Repo, request: "Request") -> "Request":
    """The request, with the files that this command prints into not taken for the change."""
    from atlas_verify.polygraph.checkout import default_change

    streams = (os.fstat(stream.fileno()) for stream in (sys.stdout, sys.stderr))
    files = [found for found in streams if stat.S_ISREG(found.st_mode)]
    if request.paths or request.base or not files:
        return request

    def is_output(path: str) -> bool:
        return any(os.path.samestat(file, os.lstat(repo.root / path)) for file in files)

    return replace(request, change=default_change(repo, is_output))
