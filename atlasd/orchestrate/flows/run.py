"""Starting a flow and resuming one. What cannot begin raises; after that, all is a result."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from atlas_store.errors import UsageError
from atlas_store.locks import Lock
from atlas_store.repo import Repo
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.task import Surroundings, Task
from atlasd.orchestrate.agents import find_agents
from atlasd.orchestrate.flows import store
from atlasd.orchestrate.flows.events import FlowResult, FlowStarted, Gatekeeper
from atlasd.orchestrate.flows.flow import KINDS, Autonomy, Flow, Step
from atlasd.orchestrate.flows.runner import Runner
from atlasd.orchestrate.flows.workflow import infer_kind, load_workflow
from atlasd.orchestrate.standards import read_standards
from atlasd.orchestrate.team.children import Lead, leading
from atlasd.orchestrate.trace.gathering import usage_under

MAX_REQUEST_CHARACTERS = 100_000


def start_flow(
    repo: Repo,
    text: str,
    given: Surroundings,
    *,
    kind: str | None = None,
    autonomy: Autonomy = Autonomy.GATES,
    gate: Gatekeeper | None = None,
    python: str | None = None,
) -> FlowResult:
    """Take a request through the workflow of its kind, which is inferred if there is none."""
    if not 0 < len(text := text.strip()) <= MAX_REQUEST_CHARACTERS:
        cause = f"A request has 1 to {MAX_REQUEST_CHARACTERS:,} characters, not {len(text):,}."
        raise UsageError(cause, 'Say what you need: `atlas flow feature "export as CSV"`.')
    if kind not in (None, *KINDS):
        raise UsageError(f"There is no kind of flow {kind!r}.", f"Use one of: {', '.join(KINDS)}.")
    workflows = {name: load_workflow(repo, name) for name in ([kind] if kind else KINDS)}
    for each in workflows.values():
        _check_ready(repo, given, each.steps, each.developers)
    task = Task(text, label="flow", python=python)
    with _alone(repo), leading(repo, task, given) as lead:
        session, inferred = lead.parent.session, None
        if kind is None:
            kind, inferred = infer_kind(text, lead.parent.given, session)
        workflow, request = workflows[kind], Secrecy(given.config).hidden(text)
        flow = Flow(
            *(session, kind, inferred, request, Autonomy(autonomy)),
            *(workflow.steps, workflow.developers, workflow.rounds),
            *(repo.worktree_name, repo.head(), time.time(), _options(given, python)),
        )
        with store.running(repo, session):
            given.sink(FlowStarted(session, kind, inferred, flow.autonomy, resumed=False))
            return _finish(lead, Runner(flow, text, lead.parent, lead.parent.given.budget, gate))


def resume_flow(
    repo: Repo,
    name: str | None,
    given: Surroundings,
    *,
    autonomy: Autonomy | None = None,
    gate: Gatekeeper | None = None,
    feedback: str = "",
    python: str | None = None,
) -> FlowResult:
    """Go on with the first step that has not ended. What was spent counts against the caps.

    A flow that is waiting is thereby approved, unless there is `feedback` on the step.
    """
    found = store.find_flow(repo, name)
    if found.worktree != repo.worktree_name:
        raise UsageError(f"Flow {found.id} belongs to another worktree.", "Resume it from there.")
    with store.running(repo, found.id), _alone(repo):
        flow = store.unfinished(store.find_flow(repo, found.id))
        _check_ready(repo, given, [step for step in flow.steps if step.is_open], flow.developers)
        python = python or flow.options["python"]
        flow.autonomy, flow.options = Autonomy(autonomy or flow.autonomy), _options(given, python)
        # The ledger also knows the call that a crash cut short, at its worst case.
        used = max(flow.used, usage_under(repo, flow.id), key=lambda usage: usage.tokens)
        tally = given.budget.resumed(used, flow.replies, flow.seconds)
        task = Task("", session=flow.id, python=python)
        with leading(repo, task, replace(given, budget=tally)) as lead:
            given.sink(FlowStarted(flow.id, flow.kind, flow.inferred, flow.autonomy, resumed=True))
            runner = Runner(flow, flow.request, lead.parent, tally, gate)
            return _finish(lead, runner, feedback.strip())


def _finish(lead: Lead, runner: Runner, feedback: str = "") -> FlowResult:
    result = lead.finish(runner.run(feedback))
    assert isinstance(result, FlowResult)
    return result


def _check_ready(
    repo: Repo, given: Surroundings, steps: Iterable[Step], developers: Iterable[str]
) -> None:
    """A missing agent or model must not show only after the earlier steps are paid for."""
    roster = find_agents(repo)
    for name in (*developers, *(step.agent for step in steps if step.agent)):
        given.models.info(roster.named(name).role)
    read_standards(repo)


@contextmanager
def _alone(repo: Repo) -> Iterator[None]:
    """Two flows in one worktree would check and review each other's edits."""
    lock = Lock(repo.git_dir / "atlas" / "flow.lock")
    if not lock.acquire():
        fix = "Wait for it, stop it with `atlas flow pause`, or use another worktree."
        raise UsageError("Another flow is running in this worktree.", fix)
    try:
        yield
    finally:
        lock.release()


def _options(given: Surroundings, python: str | None) -> dict[str, Any]:
    caps = given.budget.caps
    return {
        "permission_mode": given.permission.mode,
        "max_steps": caps.steps,
        "max_minutes": caps.seconds and caps.seconds / 60,
        "max_cost": caps.usd,
        "max_tokens": caps.tokens,
        "python": python,
    }
