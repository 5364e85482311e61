"""Handing each project's mutants to a runner, within one budget, past the cache."""

import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from atlas_miners.syntax.languages import language_of
from atlas_store.config import Config
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo
from atlas_verify.polygraph.cache import Cache
from atlas_verify.polygraph.mutants import Mutant
from atlas_verify.polygraph.outcomes import Baseline, Findings, Outcome, Status
from atlas_verify.polygraph.request import Request, Settings
from atlas_verify.polygraph.runner import Assignment, Event, Inputs, Runner, UnsuitedError
from atlas_verify.polygraph.scope import Plan
from atlas_verify.polygraph.verdict import fault_of
from atlas_verify.projects import Project, interpreter, load_projects, project_of


def decide(
    repo: Repo,
    config: Config,
    request: Request,
    plan: Plan,
    progress: Progress = silent,
    runners: Sequence[Runner] | None = None,
) -> Findings:
    """Decide a plan's mutants. Ctrl-C ends the work and returns what is known.

    The first of `runners` that suits a project gets it. The cache serves only the usual ones.
    """
    if not plan.mutants:
        return Findings()
    settings = Settings.of(config, request)
    deadline = time.monotonic() + settings.budget_seconds
    tally = _Tally(len(plan.mutants), progress)
    try:
        cache = Cache(repo, config, plan.tree) if request.use_cache and not runners else None
        groups = _by_project(repo, config, plan)
        for index, (project, mutants) in enumerate(groups):
            python = None
            if project.language == "python":
                python = interpreter(repo, project, request.python)
            job = Assignment(
                repo,
                config,
                project,
                python,
                tuple(mutants),
                plan.sources,
                settings.jobs,
                _share(deadline, projects_left=len(groups) - index),
                settings.timeout_factor,
                progress,
            )
            tally.decide(job, runners, cache)
    except KeyboardInterrupt:
        return replace(tally.findings, interrupted=True)
    return tally.findings


class _Tally:
    def __init__(self, total: int, progress: Progress) -> None:
        self._total = total
        self._progress = progress
        self._baselines: dict[int, Baseline] = {}
        self._outcomes: dict[Mutant, Outcome] = {}
        self._cached = 0

    @property
    def findings(self) -> Findings:
        outcomes = tuple(self._outcomes.values())
        return Findings(tuple(self._baselines.values()), outcomes, cached=self._cached)

    def decide(
        self, job: Assignment, runners: Sequence[Runner] | None, cache: Cache | None
    ) -> None:
        slot, inputs = len(self._baselines), set[str]()
        if cache and (earlier := cache.recall(job)).outcomes:
            self._baselines[slot] = earlier.baselines[0]
            self._outcomes |= {outcome.mutant: outcome for outcome in earlier.outcomes}
            self._cached += len(earlier.outcomes)
        left = tuple(mutant for mutant in job.mutants if mutant not in self._outcomes)
        if not left or not job.seconds_left:
            return
        events = _events(replace(job, mutants=left), runners or _usual_runners())
        try:
            with closing(events):
                for event in events:
                    if isinstance(event, Inputs):
                        inputs |= event.paths
                    elif isinstance(event, Outcome):
                        self._outcomes[event.mutant] = event
                        self._progress("Trying mutants", len(self._outcomes), self._total)
                    else:
                        self._baselines[slot] = event
                        if not event.usable:
                            why = fault_of(event)[0].removesuffix(".") + "."
                            self._outcomes |= {m: _not_run(m, why) for m in left}
                            return
        finally:
            if cache and (baseline := self._baselines.get(slot)) and baseline.usable:
                known = [self._outcomes[mutant] for mutant in left if mutant in self._outcomes]
                cache.remember(job, baseline, known, inputs)


def _usual_runners() -> Iterator[Runner]:
    """Each is imported only once it is needed, and a cached run needs none."""
    from atlas_verify.polygraph.tuned.runner import run_tuned

    yield run_tuned
    from atlas_verify.polygraph.command_runner import run_by_command

    yield run_by_command


def _events(job: Assignment, runners: Iterable[Runner]) -> Generator[Event, None, None]:
    for runner in runners if "test" in job.project.commands else ():
        try:
            yield from runner(job)
            return
        except UnsuitedError:
            continue
    yield Baseline(
        job.project.path,
        job.project.commands.get("test", "none"),
        None,
        problem=f"No command is known that tests {job.mutants[0].path}.",
        fix="Give its folder a `language` and `commands.test` under `projects` in "
        ".atlas/config.yaml, or name it in `polygraph.exclude`.",
    )


def _by_project(repo: Repo, config: Config, plan: Plan) -> list[tuple[Project, list[Mutant]]]:
    """The smallest first, so that what it leaves of its share of the budget goes to the others."""
    projects = load_projects(repo, config)
    owners: dict[str, Project] = {}
    for path in plan.sources:
        language = language_of(path)
        family = language.family if language else ""
        owners[path] = project_of(projects, path, family) or Project(".", family, None, {})
    groups: dict[tuple[str, str], tuple[Project, list[Mutant]]] = {}
    for mutant in plan.mutants:
        owner = owners[mutant.path]
        groups.setdefault((owner.path, owner.language), (owner, []))[1].append(mutant)
    return sorted(groups.values(), key=lambda group: len(group[1]))


def _share(deadline: float, projects_left: int) -> float:
    now = time.monotonic()
    return now + (deadline - now) / projects_left


def _not_run(mutant: Mutant, reason: str) -> Outcome:
    return Outcome(mutant, Status.NOT_RUN, reason=reason)
