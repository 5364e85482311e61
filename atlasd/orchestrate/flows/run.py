"""Starting a flow and resuming one. What cannot begin raises; after that, all is a result."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from atlas_store.change import store_working_tree
from atlas_store.config import Config
from atlas_store.errors import UsageError
from atlas_store.locks import Lock
from atlas_store.repo import Repo
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.task import Surroundings, Task, budget_for
from atlasd.models.budget import Budget
from atlasd.orchestrate.agents import find_agents
from atlasd.orchestrate.flows import store
from atlasd.orchestrate.flows.change import is_undone
from atlasd.orchestrate.flows.events import FlowResult, Gatekeeper
from atlasd.orchestrate.flows.flow import KINDS, Autonomy, Flow, Step
from atlasd.orchestrate.flows.runner import Runner
from atlasd.orchestrate.flows.watch import Stopwatch
from atlasd.orchestrate.flows.workflow import infer_kind, load_workflow
from atlasd.orchestrate.standards import read_standards
from atlasd.orchestrate.team.children import leading
from atlasd.orchestrate.trace.gathering import usage_under

MAX_REQUEST_CHARACTERS = 100_000


def budget_of(config: Config, flow: Flow | None = None, **caps: Any) -> Budget:
    """With the caps of `budget_for` that are given, else those of the flow, else the settings."""
    stored = {f"max_{name}": None for name in ("cost", "tokens")} | config["flows"]
    stored |= flow.options if flow else {}
    kept = {name: stored[f"max_{name}"] for name in ("steps", "minutes", "cost", "tokens")}
    return budget_for(config, **kept | {name: cap for name, cap in caps.items() if cap is not None})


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
    clock = Stopwatch(given.permission)
    given = replace(given, budget=Budget(given.budget.caps, clock=clock))
    with _alone(repo), leading(repo, Task(text, label="flow", python=python), given) as lead:
        session, inferred = lead.parent.session, None
        if kind is None:
            kind, inferred = infer_kind(text, lead.parent.given, session)
        flow = Flow(
            session,
            kind,
            inferred,
            Secrecy(given.config).hidden(text),
            Autonomy(autonomy),
            workflows[kind].steps,
            workflows[kind].developers,
            workflows[kind].rounds,
            worktree=repo.worktree_name,
            base=repo.head(),
            tree=store_working_tree(repo),
            created_at=time.time(),
            options=_options(given, python),
        )
        with store.running(repo, session):
            return Runner(flow, text, lead, given.budget, gate and clock.stopped_for(gate)).run()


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
    found = store.here(repo, store.find_flow(repo, name))
    feedback = feedback.strip() and store.checked_steering(feedback)
    with store.running(repo, found.id), _alone(repo):
        flow = store.unfinished(store.find_flow(repo, found.id))
        if is_undone(repo, flow):
            fix = "Bring them back with `atlas undo --redo`, or start a new flow."
            raise UsageError(f"The edits of flow {flow.id} were undone.", fix)
        _check_ready(repo, given, [step for step in flow.steps if step.is_open], flow.developers)
        python = python or flow.options["python"]
        flow.autonomy, flow.options = Autonomy(autonomy or flow.autonomy), _options(given, python)
        # The ledger also knows the call that a crash cut short, at its worst case.
        used = max(flow.used, usage_under(repo, flow.id), key=lambda usage: usage.tokens)
        clock = Stopwatch(given.permission)
        tally = Budget(given.budget.caps, clock=clock).resumed(used, flow.replies, flow.seconds)
        task = Task("", session=flow.id, python=python)
        with leading(repo, task, replace(given, budget=tally)) as lead:
            runner = Runner(flow, flow.request, lead, tally, gate and clock.stopped_for(gate))
            return runner.run(feedback, resumed=True)


def _check_ready(
    repo: Repo, given: Surroundings, steps: Sequence[Step], developers: Sequence[str]
) -> None:
    """A missing agent or model must not show only after the earlier steps are paid for."""
    roster = find_agents(repo)
    editors = [*developers, *(str(step.agent) for step in steps if step.does.edits)]
    for name in (*editors, *(step.agent for step in steps if step.agent)):
        given.models.info((agent := roster.named(name)).role)
        if agent.read_only and name in editors:
            cause = f"The workflow has the agent {name} edit, and that agent is read-only."
            raise UsageError(cause, "Name another one. `atlas agents list` shows them.")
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
        "max_unpriced_tokens": caps.unpriced_tokens,
        "python": python,
    }
