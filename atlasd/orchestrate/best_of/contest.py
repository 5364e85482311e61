"""From a request to one change: plan, try, rank, repair, land."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from atlas_store.errors import AtlasError, UsageError
from atlas_store.repo import Repo
from atlas_store.words import a_few
from atlas_verify.projects import Project, interpreter
from atlasd.agent.events import Event, Notice, Result, Stop
from atlasd.agent.run import run_agent
from atlasd.agent.sessions.store import find_session
from atlasd.agent.task import Parent, Report, Surroundings, Task
from atlasd.agent.verification import permit_checks
from atlasd.edits import Cause, Mode, RefusedError
from atlasd.orchestrate.agents import Agent
from atlasd.orchestrate.best_of.examining import Examined, examine
from atlasd.orchestrate.best_of.originals import Originals
from atlasd.orchestrate.best_of.plans import ask_for_plans, minutes_for, stances
from atlasd.orchestrate.best_of.ranking import Evidence, rank
from atlasd.orchestrate.copies import (
    Copy,
    isolated_copy,
    land,
    make_copy,
    plan_landing,
    remove_copy,
)
from atlasd.orchestrate.lens.standing import lens_status
from atlasd.orchestrate.team.children import Assignment, run_child, run_children
from atlasd.templates import render

_TIME_SHARE = 0.5
_NEEDS_SANDBOX = "Without a sandbox, --best-of needs a terminal or --yes."
_ALLOW = " If the request calls for changing existing tests, run it with --allow-check-edits."
_WITHOUT = "Leave out one of the two."


@dataclass(frozen=True)
class Placing:
    """One candidate of a ranking."""

    number: int
    session: str
    plan: str
    is_repaired: bool
    fault: str
    """Why it may not land. Empty if it passes."""
    evidence: Evidence


@dataclass(frozen=True)
class Ranked(Event):
    """The candidates, best first. A repair is followed by a second one."""

    type = "ranking"
    candidates: tuple[Placing, ...]
    lens: bool
    """Whether the lens was on."""


def check_best_of(repo: Repo, task: Task, given: Surroundings) -> None:
    """Refuse what cannot go with candidates, before anything is spent."""
    if given.permission.mode is Mode.PLAN:
        raise UsageError("--best-of compares changes, and plan mode makes none.", _WITHOUT)
    if not task.verify:
        raise UsageError("--best-of ranks by the checks that --no-verify skips.", _WITHOUT)
    if task.session and find_session(repo, task.session).requests:
        cause = "Candidates would not know the conversation of --continue or --resume."
        raise UsageError(cause, "Give --best-of a whole request, in a new session.")
    if not repo.head():
        raise UsageError("--best-of needs a commit to make its copies from.", "Make one first.")
    if task.python:
        interpreter(repo, Project(".", "python", None, {}), task.python)


def run_best_of(
    repo: Repo, task: Task, given: Surroundings, count: int, *, allow_check_edits: bool = False
) -> Result:
    """What lands is this run's change: it is verified in the worktree, and the tiers apply."""
    check_best_of(repo, task, given)

    def opening(parent: Parent) -> Report:
        with ExitStack() as copies:
            contest = _Contest(parent, copies, allows_edits=allow_check_edits)
            return replace(contest.hold(count), is_final=True)

    return run_agent(repo, replace(task, opening=opening), given)


@dataclass
class _Candidate:
    number: int
    plan: str
    copy: Copy
    result: Result
    found: Examined
    is_repaired: bool = False

    def placing(self) -> Placing:
        evidence = self.found.evidence
        about = (self.number, self.result.session, self.plan, self.is_repaired)
        return Placing(*about, evidence.fault, evidence)


class _Contest:
    def __init__(self, parent: Parent, copies: ExitStack, *, allows_edits: bool) -> None:
        self.parent, self.given, self.copies = parent, parent.given, copies
        self.allows_edits = allows_edits
        self.kept: Copy | None = None
        self.landed: Copy | None = None

    def hold(self, count: int) -> Report:
        try:
            permit_checks(self.given.config, self.given.permission)
        except RefusedError as error:
            return Report("Nothing was tried.", Stop.PERMISSION, f"{error.cause} {_NEEDS_SANDBOX}")
        start = self.copies.enter_context(isolated_copy(self.parent.repo, self._purpose("judge")))
        setting = (self.given.config, self.parent.task, self.given.controls.cancel)
        tree = start.work().before
        originals = Originals(start.repo, tree, *setting, allows_edits=self.allows_edits)
        candidates = self._try(count, originals)
        best = self._best(candidates)
        if best.found.evidence.needs_repair and self._repair(best, originals):
            best = self._best(candidates)
        return self._end(best, candidates)

    def _try(self, count: int, originals: Originals) -> list[_Candidate]:
        # Before the planner takes its time, so that all begin from the same files.
        copies = {number: self._copy(number) for number in range(1, count + 1)}
        plans = dict(zip(copies, self._plans(count), strict=False))
        agent, request = Agent("candidate", role=self.parent.task.role), self.parent.task.prompt
        judging = "own" if self.allows_edits else "original"
        rule = render(f"prompts/best-of-{judging}-tests.v1.txt").strip()
        prompt = partial(render, "prompts/best-of-candidate.v1.txt", request=request, rule=rule)
        assignments = [
            Assignment(
                agent,
                prompt(plan=plans[number]),
                f"candidate {number}",
                repo=copy.repo,
            )
            for number, copy in copies.items()
        ]
        minutes = minutes_for(self.parent, _TIME_SHARE)
        results = run_children(self.parent, assignments, minutes=minutes)
        self.given.controls.check_cancel()
        self._tell("verifying", "Checking each by the tests, a receipt and Polygraph.")
        # One at a time: Polygraph takes every core, and a test that is starved may fail.
        check = partial(examine, self.parent, originals)
        candidates = [
            _Candidate(n, plans[n], copy, result, check(copy, result, in_haste=True))
            for (n, copy), result in zip(copies.items(), results, strict=True)
        ]
        # Tests that seem to hang may only be slow, but are not waited for if another will do.
        if not any(each.found.evidence.is_sound for each in candidates):
            for each in (each for each in candidates if each.found.evidence.timed_out):
                self._tell("verifying", f"Giving the tests of candidate {each.number} more time.")
                each.found = check(each.copy, each.result)
        return candidates

    def _plans(self, count: int) -> list[str]:
        plans = ask_for_plans(self.parent, count)
        self.given.controls.check_cancel()
        rest = " The others each get a general approach." * (len(plans) < count)
        self._tell("planned", f"The planner gave {len(plans)} of {count} plans.{rest}")
        return [*plans, *stances()]

    def _copy(self, number: int) -> Copy:
        purpose = self._purpose(f"candidate {number}")
        copy = self.copies.enter_context(make_copy(self.parent.repo, purpose))
        self.copies.callback(self._clear_away, copy)
        return copy

    def _clear_away(self, copy: Copy) -> None:
        if copy is not self.kept:
            remove_copy(copy, disown=copy is not self.landed)

    def _best(self, candidates: list[_Candidate]) -> _Candidate:
        status = lens_status(self.parent.repo)
        score = status.lens.score if status.lens and status.is_on else None
        order = [candidates[at] for at in rank([each.found.evidence for each in candidates], score)]
        self.given.controls.check_cancel()
        placings = tuple(each.placing() for each in order)
        self.given.sink(Ranked(self.parent.session, placings, status.is_on))
        return order[0]

    def _repair(self, best: _Candidate, originals: Originals) -> bool:
        """One more turn, which is taken back if it ranks lower. Returns whether it stands."""
        before, role = best.found, self.parent.task.role
        self._tell("repairing", f"None passes cleanly, so candidate {best.number} gets a repair.")
        found = "\n\n".join(doubt.for_model() for doubt in before.doubts) or before.evidence.fault
        agent = Agent("candidate", role=self.given.models.stronger(role) or role)
        prompt = render("prompts/best-of-repair.v1.txt", found=found)
        again = Assignment(
            agent, prompt, best.result.label, best.result.session, repo=best.copy.repo
        )
        result = run_child(self.parent, again, minutes=minutes_for(self.parent, _TIME_SHARE))
        self.given.controls.check_cancel()
        if best.copy.work().after == before.tree and not before.evidence.stopped:
            self._tell("repaired", "The repair changed nothing.")
            return False
        after = examine(self.parent, originals, best.copy, result)
        if rank([after.evidence, before.evidence])[0]:
            self._tell("repaired", "The repair made it no better, and is taken back.")
            best.copy.reset(best.copy.work().after, before.tree)
            return False
        best.result, best.found, best.is_repaired = result, after, True
        return True

    def _end(self, best: _Candidate, candidates: list[_Candidate]) -> Report:
        evidence, result = best.found.evidence, best.result
        name = f"candidate {best.number} of {len(candidates)}"
        if not evidence.files:
            stop = Stop.EDITS if result.stop is Stop.ANSWERED else result.stop
            reason = f"No candidate changed anything. {result.reason}".strip()
            return Report(result.answer or reason, stop, reason)
        if evidence.fault:
            stop = Stop.VERIFICATION if result.stop is Stop.ANSWERED else result.stop
            would_do = any(each.found.evidence.rests_on_edits for each in candidates)
            way_out = _ALLOW * (would_do and not self.allows_edits)
            return self._keep(best, stop, f"The best is {name}, but {evidence.fault}.{way_out}")
        try:
            return self._land(best, name)
        except AtlasError as error:
            stop = Stop.PERMISSION if isinstance(error, RefusedError) else Stop.EDITS
            return self._keep(best, stop, f"The best is {name}. {error.cause}")

    def _land(self, best: _Candidate, name: str) -> Report:
        workspace, evidence = self.parent.workspace, best.found.evidence
        assert workspace is not None
        landing = plan_landing(best.copy, self.parent.repo)
        land(landing, workspace, Cause("best-of", self.parent.session, step=1))
        self.landed = best.copy
        workspace.proposals += map(Path, best.result.proposals)
        if evidence.altered:
            self._tell("warning", f"The winner alters the checks: {a_few(evidence.altered)}.")
        if evidence.echoes:
            self._tell("warning", f"It may special-case test values: {a_few(evidence.echoes)}.")
        joined = ", joined with what you changed meanwhile" * landing.has_moved
        return Report(f"Landed {name}{joined}. It says: {best.result.answer}")

    def _keep(self, best: _Candidate, stop: Stop, why: str) -> Report:
        self.kept, task = best.copy, best.copy.id
        reason = (
            f"Nothing was landed. {why} It is kept: read it with `atlas task show {task}`, "
            "then `merge` or `discard` it."
        )
        return Report(reason, stop, reason)

    def _purpose(self, part: str) -> str:
        return f"best-of {self.parent.session}: {part}"

    def _tell(self, kind: str, text: str) -> None:
        self.given.sink(Notice(self.parent.session, kind, text))
