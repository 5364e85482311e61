"""Having mutmut make and decide the mutants, in a scratch copy in the sandbox."""

import json
import re
import threading
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from atlas_store.change import working_change
from atlas_store.config import Config
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo
from atlas_verify.polygraph.adapters.mutmut_log import Log
from atlas_verify.polygraph.adapters.mutmut_overlay import Consent, find_overlay
from atlas_verify.polygraph.measurements import keep_measurements
from atlas_verify.polygraph.mutants import Excused, Mutant
from atlas_verify.polygraph.outcomes import Baseline, Findings
from atlas_verify.polygraph.report import Report
from atlas_verify.polygraph.request import Request, Settings
from atlas_verify.polygraph.scope import Plan, Skipped, plan_mutants
from atlas_verify.polygraph.tuned.commands import recognise
from atlas_verify.polygraph.verdict import judge
from atlas_verify.projects import Project, interpreter, load_projects, project_of
from atlas_verify.sandbox import Finished, Sandbox
from atlas_verify.scratch import scratch_copy
from atlas_verify.throwaway import throwaway_folder

_DRIVER = Path(__file__).with_name("mutmut_driver.py")
_POLL_SECONDS = 0.25
_PLACES_NAMED = 5
_OWN_ENGINE = "Leave out --engine to use Polygraph's own"
_LEAVES_ALONE = "mutmut leaves alone what lies outside functions, and most decorated functions"
_REFUSALS = {
    "could not find any test case for any mutant": (
        "it saw no test run the mutated files. Either none does, or the tests import them past "
        "mutmut's copy, as when mutmut itself uses that package"
    ),
    "none match any mutant key": "the tests import the code by another name than its path gives",
    "Unable to force test failures": "the tests still pass when every mutated function fails",
    "no active tests found": "it found no test",
    "runner returned 5": "it found no test",
    "failed to collect stats": "the tests fail under it with no mutant in place",
    "Failed to run clean test": "the tests fail when it runs them a second time",
}
_FAILURE = re.compile(r"^(?:FAILED|ERROR) \S+\.py.*|^[\w.]+(?:Error|Exception): .*", re.MULTILINE)


@dataclass(frozen=True)
class _Job:
    repo: Repo
    config: Config
    project: Project
    python: Path
    overlay: Path | None
    lines: Mapping[str, list[int] | None]
    """By paths from the project's folder."""
    jobs: int


def run_mutmut(
    repo: Repo, config: Config, request: Request, consent: Consent, progress: Progress = silent
) -> Report:
    """Polygraph's report on mutmut's mutants of the changed lines, or of the named files."""
    began, settings = time.monotonic(), Settings.of(config, request)
    if not request.paths:
        request = replace(request, change=request.change or working_change(repo, request.base))
    # Polygraph's own plan says which files matter, and what mutmut will have left untried.
    ours = plan_mutants(repo, config, replace(request, exhaustive=True))
    groups, foreign = _by_project(repo, config, ours)
    jobs = []
    for project, paths in groups:
        python = interpreter(repo, project, request.python)
        overlay = find_overlay(repo, config, python, consent, progress)
        lines = {_within(project, path): _lines(request, ours, path) for path in paths}
        jobs.append(_Job(repo, config, project, python, overlay, lines, settings.jobs))
    deadline = time.monotonic() + settings.budget_seconds
    logs, parts = [], list[Findings]()
    for job in jobs:
        if not any(part.interrupted for part in parts):
            log, part = _run(job, deadline, progress)
            logs.append(log)
            parts.append(part)
    made = [mutant for log in logs for mutant in log.mutants.values()]
    unplaced = [each for log in logs for each in log.unplaced.values()]
    plan, findings = _their_plan(ours, made, [*foreign, *unplaced]), Findings.joined(parts)
    report = judge(plan, _with_untried(findings, ours, made), settings.threshold)
    keep_measurements(repo, plan.sources, report, whole_files=bool(request.paths))
    return replace(report, seconds=round(time.monotonic() - began, 3))


def _by_project(
    repo: Repo, config: Config, plan: Plan
) -> tuple[list[tuple[Project, list[str]]], list[Skipped]]:
    projects = load_projects(repo, config)
    groups: dict[str, tuple[Project, list[str]]] = {}
    foreign = []
    for path in sorted({mutant.path for mutant in plan.mutants}):
        if path.endswith(".py"):
            project = project_of(projects, path, "python") or Project(".", "python", None, {})
            groups.setdefault(project.path, (project, []))[1].append(path)
        else:
            foreign.append(Skipped(path, "mutmut mutates only Python"))
    return list(groups.values()), foreign


def _within(project: Project, path: str) -> str:
    return str(PurePosixPath(path).relative_to(project.path))


def _lines(request: Request, plan: Plan, path: str) -> list[int] | None:
    if request.change is None:
        return None
    lines = {line for file in request.change.files if file.path == path for line in file.lines}
    if request.callers:
        lines |= {mutant.line for mutant in plan.mutants if mutant.path == path}
    return sorted(lines)


def _run(job: _Job, deadline: float, progress: Progress) -> tuple[Log, Findings]:
    progress("Starting mutmut", 0, 0)
    with scratch_copy(job.repo, job.config) as copy, throwaway_folder() as folder:
        log = Log(folder / "log", job.project.path)
        (folder / "order").write_text(json.dumps(_order(job, folder)))
        readable = [_DRIVER, *filter(None, [job.overlay])]
        box = Sandbox.create(
            job.repo,
            job.config,
            programs=[job.python],
            readable=readable,
            writable=[folder],
            copy=copy,
        )
        argv, stop = [job.python, _DRIVER, folder / "order"], threading.Event()
        where, seconds = copy.root / job.project.path, deadline - time.monotonic()
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(box.run, argv, cwd=where, seconds=seconds, cancelled=stop)
            interrupted = False
            try:
                while wait([running], _POLL_SECONDS).not_done:
                    log.catch_up()
                    progress("Running mutmut", len(log.outcomes), len(log.mutants))
            except KeyboardInterrupt:
                interrupted = True
            finally:
                stop.set()
        log.catch_up()
    baseline = _baseline(job, box, log, running.result())
    return log, Findings((baseline,), tuple(log.outcomes.values()), interrupted)


def _order(job: _Job, folder: Path) -> dict[str, Any]:
    """mutmut tests a copy of its own, which by default lacks most of what the tests may read."""
    inside = [_within(job.project, path) for path in job.repo.files() if job.project.holds(path)]
    entries, sources = ({path.partition("/")[0] for path in each} for each in (inside, job.lines))
    command = recognise(job.project.commands.get("test", ""))
    defaults = {
        "source_paths": sorted(sources),
        "also_copy": sorted(entries - sources),
        "pytest_add_cli_args_test_selection": [*command.args]
        if command and command.runner == "pytest"
        else [],
        "mutants_dir": f"mutants-{folder.parent.name}",
    }
    return {
        "overlay": job.overlay and str(job.overlay),
        "links": str(folder / "links"),
        "log": str(folder / "log"),
        "defaults": defaults,
        "lines": job.lines,
        "jobs": job.jobs,
    }


def _baseline(job: _Job, box: Sandbox, log: Log, finished: Finished) -> Baseline:
    notes = tuple(filter(None, [box.caveat]))
    baseline = Baseline(job.project.path, "mutmut", log.tests, notes=notes)
    if finished.timed_out and not log.has_all_mutants:
        fix = "Run it again, with a larger --budget if that ran out."
        return replace(baseline, problem="mutmut was stopped before it had its mutants.", fix=fix)
    if finished.timed_out or finished.code == 0:
        return baseline
    known = next((why for sign, why in _REFUSALS.items() if sign in finished.output), None)
    details = [each.strip() for each in _FAILURE.findall(finished.output)[-1:]]
    why = ": ".join(filter(None, [known, *details])) or f"it exited with {finished.code}"
    fix = box.explain(finished.output) or f"{_OWN_ENGINE}, or mend that."
    return replace(baseline, problem=f"mutmut refuses this project: {why}.", fix=fix)


def _their_plan(ours: Plan, made: list[Mutant], skipped: list[Skipped]) -> Plan:
    reasons = {(each.mutant.path, each.mutant.line): each.reason for each in ours.excused}
    places = {mutant: (mutant.path, mutant.line) for mutant in made}
    return replace(
        ours,
        mutants=tuple(mutant for mutant, place in places.items() if place not in reasons),
        excused=tuple(
            Excused(m, reasons[place]) for m, place in places.items() if place in reasons
        ),
        skipped=(*ours.skipped, *skipped),
    )


def _with_untried(findings: Findings, ours: Plan, made: list[Mutant]) -> Findings:
    """Say where mutmut made no mutant of code. If that is everywhere, it is no pass."""
    tried = {
        (m.path, m.line + row)
        for m in made
        for row in range(ours.sources[m.path].count(b"\n", m.start, m.end) + 1)
    }
    untried = sorted({(m.path, m.line) for m in ours.mutants if m.path.endswith(".py")} - tried)
    if not untried or not all(baseline.usable for baseline in findings.baselines):
        return findings
    named = ", ".join(f"{path}:{line}" for path, line in untried[:_PLACES_NAMED])
    named += f" and {more:,} more" if (more := len(untried[_PLACES_NAMED:])) else ""
    remark, (first, *others) = f"mutmut made no mutant of {named}.", findings.baselines
    if made:
        first = replace(first, notes=(*first.notes, remark))
    else:
        first = replace(first, problem=remark, fix=f"{_LEAVES_ALONE}. {_OWN_ENGINE}.")
    return replace(findings, baselines=(first, *others))
