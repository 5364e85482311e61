"""Handing a plan's mutants to the workers of a cluster."""

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from math import ceil
from pathlib import Path

from atlas_store.config import Config
from atlas_store.errors import AtlasError
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlas_verify.cluster import Cluster
from atlas_verify.polygraph.mutants import Mutant
from atlas_verify.polygraph.outcomes import Findings, Outcome, Status
from atlas_verify.polygraph.request import Request, Settings
from atlas_verify.polygraph.scope import Plan
from atlas_verify.polygraph.spread.baselines import reconcile, without_doubtful_kills
from atlas_verify.polygraph.spread.batches import Batch, Origin, decide_batch
from atlas_verify.projects import interpreter, load_projects, project_of

_BATCHES_PER_SLOT = 2
_SMALLEST_BATCH = 4
_LARGEST_BATCH = 200
"""Every batch runs the suite once unmutated, and a dead worker loses a whole one."""
_POLL_SECONDS = 1
_GRACE_SECONDS = 15
"""After the budget, for the workers to stop and send what they know."""
_PATIENCE_SECONDS = 60
"""How long a cluster may be without any worker."""


def decide_on(
    cluster: Cluster, repo: Repo, config: Config, request: Request, plan: Plan, progress: Progress
) -> Findings:
    """A decider for `run_polygraph`, once `cluster` is bound."""
    budget = Settings.of(config, request).budget_seconds
    deadline = time.time() + budget
    origin, slots = Origin.of(repo), max(cluster.slots(), 1)
    # Dask already runs one batch for each thread of a worker.
    asked = Request(jobs=request.jobs or 1, use_cache=request.use_cache)
    running: dict[Future[Findings], Plan] = {}
    parts: list[Findings] = []
    try:
        for python, share in _shares(repo, config, request, plan, slots):
            batch = Batch(origin, config, asked, share, python, deadline)
            running[cluster.executor.submit(decide_batch, batch)] = share
        for part in _arrivals(cluster, running, deadline + _GRACE_SECONDS):
            parts += [part] if part.outcomes or part.baselines else []
            done = sum(len(each.outcomes) for each in parts)
            label = "Trying mutants on the cluster" if cluster.slots() else "Waiting for a worker"
            progress(label, done, len(plan.mutants))
    except KeyboardInterrupt:
        parts.append(Findings(interrupted=True))
    finally:
        for future in running:
            future.cancel()
    joined, baselines = Findings.joined(parts), reconcile(b for p in parts for b in p.baselines)
    outcomes = without_doubtful_kills(joined.outcomes, baselines)
    return replace(joined, baselines=baselines, outcomes=outcomes)


def _shares(
    repo: Repo, config: Config, request: Request, plan: Plan, slots: int
) -> Iterator[tuple[Path | None, Plan]]:
    """The interpreter is chosen here: a worker's own `$VIRTUAL_ENV` is likely to be Atlas's."""
    projects = load_projects(repo, config)
    pythons: dict[str, Path] = {}
    for path in plan.sources:
        if path.endswith(".py") and (project := project_of(projects, path, "python")):
            python = interpreter(repo, project, request.python)
            is_inside = python.is_relative_to(repo.root)
            pythons[path] = python.relative_to(repo.root) if is_inside else python
    groups: dict[Path | None, list[Mutant]] = {}
    for mutant in plan.mutants:
        groups.setdefault(pythons.get(mutant.path), []).append(mutant)
    for chosen, mutants in groups.items():
        fewest, most = (ceil(len(mutants) / size) for size in (_LARGEST_BATCH, _SMALLEST_BATCH))
        count = max(fewest, min(slots * _BATCHES_PER_SLOT, most))
        for start in range(count):
            share = tuple(mutants[start::count])
            yield chosen, Plan(share, {m.path: plan.sources[m.path] for m in share})


def _arrivals(
    cluster: Cluster, running: Mapping[Future[Findings], Plan], deadline: float
) -> Iterator[Findings]:
    """The findings of each batch as it ends, and empty ones in between, as a sign of life."""
    waiting, last_worker = set(running), time.monotonic()
    while waiting and time.time() < deadline:
        done, waiting = wait(waiting, _POLL_SECONDS, FIRST_COMPLETED)
        yield from (_findings(future, running[future]) for future in done)
        yield Findings()
        if done or cluster.slots():
            last_worker = time.monotonic()
        elif time.monotonic() - last_worker > _PATIENCE_SECONDS:
            break
    if waiting:
        why = (
            "Its worker did not answer in time."
            if cluster.slots()
            else "The cluster has no worker."
        )
        yield from (_lost(running[future], why) for future in waiting)


def _findings(future: Future[Findings], share: Plan) -> Findings:
    if future.cancelled():
        return _lost(share, "The cluster cancelled it, or its scheduler is gone.")
    error = future.exception()
    if error is None or isinstance(error, AtlasError):
        return future.result()
    said = str(error).strip().partition("\n")[0]
    return _lost(share, f"Its worker failed with {type(error).__name__}: {said}")


def _lost(share: Plan, reason: str) -> Findings:
    return Findings(
        outcomes=tuple(Outcome(m, Status.NOT_RUN, reason=reason) for m in share.mutants)
    )
