"""Running the suite with no mutant, and telling its own faults from those that a fork causes."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from atlas_store.words import a_few
from atlas_verify.polygraph.mutants import Mutant
from atlas_verify.polygraph.outcomes import Baseline
from atlas_verify.polygraph.runner import Assignment, UnsuitedError
from atlas_verify.polygraph.tuned.lane import Lane, WorkerGoneError
from atlas_verify.polygraph.tuned.survey import Survey
from atlas_verify.polygraph.tuned.worker.protocol import (
    BARE,
    COLLECTION,
    Collected,
    Ended,
    Observed,
    Order,
    Planned,
)

_RED_TESTS_RECHECKED = 5
_LINES_QUOTED = 3


@dataclass(frozen=True)
class Measured:
    """A baseline, and what deciding mutants needs of it if it is usable."""

    baseline: Baseline
    survey: Survey | None = None
    inputs: frozenset[str] = frozenset()
    last_point: int = BARE


def measure(
    lane: Lane, job: Assignment, files: Mapping[str, Sequence[Mutant]], planned: Planned
) -> Measured:
    """Run the baseline at the fastest point that gives the same results as a plain run."""
    began = time.monotonic()
    blank = Baseline(job.project.path, planned.runner, None, notes=_notes(lane.box.caveat))
    if planned.unparsed:
        path, error = next(iter(planned.unparsed.items()))
        problem = f"{path} does not compile in {job.python}: {error}"
        return Measured(replace(blank, problem=problem, fix="Mend that file, or pass --python."))
    job.progress("Collecting the tests", 0, 0)
    try:
        lane.await_collection()
    except WorkerGoneError:
        return Measured(_uncollected(lane, job, blank))
    if lane.refusal:
        note = f"{lane.refusal} So each mutant was tried the slow way, on a new import."
        blank = replace(blank, notes=(*blank.notes, note))
    point = lane.points[-1]
    found = _observe(lane, job, files, planned, blank, point)
    if point != BARE and _is_red_by_our_fault(lane, job, found, point):
        note = "Some tests fail in a fork. So each mutant was tried the slow way, on a new import."
        blank, point = replace(blank, notes=(*blank.notes, note)), BARE
        found = _observe(lane, job, files, planned, blank, point)
    if point == BARE and _is_red_by_our_fault(lane, job, found, point):
        raise UnsuitedError
    baseline = replace(found.baseline, seconds=round(time.monotonic() - began, 3))
    return replace(found, baseline=baseline, last_point=point)


def _observe(
    lane: Lane,
    job: Assignment,
    files: Mapping[str, Sequence[Mutant]],
    planned: Planned,
    blank: Baseline,
    point: int,
) -> Measured:
    collected: list[Collected] = []
    observed: list[Observed] = []

    def hear(message: Any) -> None:
        (collected if isinstance(message, Collected) else observed).append(message)
        job.progress("Running the tests as they are", len(observed), len(collected[0].tests))

    ended = lane.run(point, Order(job.seconds_left + 1, observe=True), hear=hear)
    if not collected:
        return Measured(_uncollected(lane, job, blank))
    if ended.how != "passed":
        return Measured(replace(blank, problem=_cut_short(ended), fix="Mend or skip that test."))
    survey = Survey(job.repo.root, files, planned, collected[0], observed)
    baseline = replace(blank, tests=survey.ran, red=survey.red)
    if survey.red:
        said = "\n".join(test.message for test in survey.red)
        baseline = replace(baseline, fix=lane.box.explain(said) or _lacking(said, job))
    for path, other in ended.elsewhere:
        problem = f"The tests import {other} in place of {path}."
        fix = "Install the project in editable mode (`pip install -e .`), then run this again."
        baseline = replace(baseline, problem=problem, fix=fix)
    inputs = (_in_worktree(name, lane.root, job.repo.root) for name in ended.inputs)
    return Measured(baseline, survey, frozenset(inputs))


def _is_red_by_our_fault(lane: Lane, job: Assignment, found: Measured, point: int) -> bool:
    """Whether some test fails as the worker runs it, and passes with no probes and a new import."""
    if found.survey is None:
        return found.baseline.problem is not None and point != BARE
    red = sorted(found.survey.red, key=lambda test: not test.reaches_change)
    broken = tuple(test.id for test in red if test.id not in found.survey.file_of)
    # Tests that fail with the same words are likely to have one cause.
    kinds = (next(t for t in red if t.message == m) for m in dict.fromkeys(t.message for t in red))
    for test in islice(kinds, _RED_TESTS_RECHECKED):
        file = found.survey.file_of.get(test.id, test.id)
        others = tuple(each for each in broken if each != test.id)
        order = Order(job.seconds_left + 1, [test.id], others, files=[file])
        if test.id in broken:
            is_suspect = test.reaches_change and (job.repo.root / file).is_file()
        else:
            # One that passes alone is flaky, or another test spoils it.
            is_suspect = _fails(lane, point, order)
        if is_suspect and lane.run(BARE, order._replace(plain=True)).how == "passed":
            return True
    return False


def _fails(lane: Lane, point: int, order: Order) -> bool:
    heard: list[Any] = []
    lane.run(point, order._replace(observe=True), hear=heard.append)
    return not any(isinstance(each, Observed) and not each.failure for each in heard)


def _uncollected(lane: Lane, job: Assignment, blank: Baseline) -> Baseline:
    output = lane.output()
    said = " ".join(" ".join(output.strip().splitlines()[-_LINES_QUOTED:]).split())
    problem = f"The tests could not be collected: {said or 'their runner ended without a word'}"
    return replace(blank, problem=problem, fix=lane.box.explain(output) or _lacking(output, job))


def _lacking(output: str, job: Assignment) -> str | None:
    """The usual cause on a new clone: the interpreter is not the one that the project is in."""
    if not (names := sorted(set(re.findall(r"No module named '(\w+)'", output)))):
        return None
    return (
        f"{job.python} cannot import {a_few(names)}. Install the project and its test "
        "dependencies there, or pass --python with the interpreter that has them."
    )


def _cut_short(ended: Ended) -> str:
    where = "before any test" if ended.test == COLLECTION else f"in {ended.test}"
    return f"With no mutant in place, the test process ended {where}."


def _in_worktree(name: str, root: Path, worktree: Path) -> str:
    return str(worktree) + name.removeprefix(str(root)) if name.startswith(f"{root}/") else name


def _notes(*notes: str | None) -> tuple[str, ...]:
    return tuple(filter(None, notes))
