"""Running agents as children of a session: on its budget, with no more than its rights."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from atlas_store.repo import Repo
from atlasd.agent.events import Result, child_name
from atlasd.agent.extensions.skills import Origin
from atlasd.agent.run import run_agent
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.sessions.session import Session, held, new_session
from atlasd.agent.sessions.stats import note_run, note_turn
from atlasd.agent.task import Parent, Surroundings, Task
from atlasd.agent.tool import Tool
from atlasd.edits.permission import LentPermission
from atlasd.models.usage import Usage
from atlasd.orchestrate.agents import Agent
from atlasd.orchestrate.standards import standards_for
from atlasd.orchestrate.team.at_once import Lost, at_once
from atlasd.templates import render


@dataclass(frozen=True)
class Assignment:
    """A task for an agent."""

    agent: Agent
    prompt: str
    label: str | None = None
    """By default the agent's name."""
    session: str | None = None
    """An earlier child's session, to go on with."""
    instructions: str = ""
    """Added to the agent's own."""
    tools: Sequence[Tool] = ()
    """Offered whatever the agent's own list says."""
    mail: Callable[[], Sequence[str]] = tuple
    verify: bool = False
    """Whether the child's change is verified, and repaired, before it answers."""
    repo: Repo | None = None
    """A worktree other than the parent's. What changes there is no part of the parent's turn."""
    attached: str = ""
    """Given after the prompt, and no part of the request that provenance keeps."""


def run_child(parent: Parent, assignment: Assignment, *, minutes: float | None = None) -> Result:
    """One child. However it ends is a result."""
    return run_children(parent, [assignment], minutes=minutes)[0]


def run_children(
    parent: Parent, assignments: Sequence[Assignment], *, minutes: float | None = None
) -> list[Result]:
    """Several at once, as `at_once` bounds them. Each has a result, in the order given."""
    seated = [with_session(parent, each) for each in assignments]
    works = [partial(_run, parent, each) for each in seated]
    stands_in = parent.tools is None and len(works) == 1
    outcomes = at_once(parent.given, works, minutes=minutes, stands_in=stands_in)
    return [
        _result_of(parent, each, outcome) if isinstance(outcome, Lost) else outcome
        for each, outcome in zip(seated, outcomes, strict=True)
    ]


def with_session(parent: Parent, assignment: Assignment) -> Assignment:
    """The assignment with its label and its session, which is begun if there is none."""
    label, repo = assignment.label or assignment.agent.name, assignment.repo or parent.repo
    session = assignment.session or new_session(repo, parent.session, label)
    return replace(assignment, label=label, session=session)


def _run(parent: Parent, assignment: Assignment, given: Surroundings) -> Result:
    agent, own = assignment.agent, assignment.tools
    name = child_name(assignment.label, str(assignment.session))
    lent = LentPermission(given.permission, name, given.controls.cancel, read_only=agent.read_only)
    told = [agent.instructions, render("prompts/child.v1.txt")]
    told += [standards_for(parent.repo, agent.name), assignment.instructions]
    bounds: list[Collection[str]] = [agent.tools, *parent.task.only_tools]
    bounds += [] if parent.tools is None else [parent.tools]
    task = Task(
        assignment.prompt,
        role=agent.role,
        session=assignment.session,
        parent=parent.session,
        within=None if assignment.repo else parent.workspace,
        instructions="\n\n".join(part.strip() for part in told if part),
        tools=own,
        mail=assignment.mail,
        only_tools=[[*names, *(tool.name for tool in own)] for names in bounds],
        expected_tools=() if agent.origin is Origin.SHIPPED else agent.tools,
        disabled_tools=parent.task.disabled_tools,
        verify=assignment.verify,
        careful=parent.task.careful,
        python=parent.task.python,
        attached=assignment.attached,
    )
    return run_agent(assignment.repo or parent.repo, task, replace(given, permission=lent))


def _result_of(parent: Parent, assignment: Assignment, lost: Lost) -> Result:
    reason = Secrecy(parent.given.config).hidden(lost.reason)
    result = Result(str(assignment.session), lost.stop.status, lost.stop, reason)
    parent.given.sink(result := replace(result, parent=parent.session, label=assignment.label))
    return result


@dataclass(frozen=True)
class Lead:
    """A session in which no model speaks: it only holds children together."""

    parent: Parent
    _session: Session
    _started_at: float

    def finish(self, result: Result) -> Result:
        """Save how the whole ended, with all that it used, and send that as the last event."""
        budget, transcript = self.parent.given.budget, self._session.transcript
        result = replace(result, session=transcript.id, parent=None, label=transcript.label)
        result = replace(result, steps=budget.steps, seconds=round(budget.seconds, 3))
        result = replace(result, tokens=budget.used.tokens, usd=budget.used.usd)
        self._session.note_result(result)
        note_run(self.parent.repo, result, self._started_at, ())
        self.parent.given.sink(result)
        return result


@contextmanager
def leading(repo: Repo, task: Task, given: Surroundings) -> Iterator[Lead]:
    """Hold the task's session, or a new one with its label, as the parent of children."""
    with held(repo, task.session or new_session(repo, task.parent, task.label)) as transcript:
        secrecy, now = Secrecy(given.config), time.time()
        session = Session(transcript, secrecy)
        if task.prompt.strip():
            session.hear(task.prompt.strip(), by="user")
        note_turn(repo, session.id, now, secrecy.hidden(session.transcript.title), used=Usage())
        given = replace(given, budget=given.budget.child())
        yield Lead(Parent(repo, session.id, given, task), session, now)
