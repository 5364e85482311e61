"""Runs and flows: from the public arguments to Atlas's own, and from its events to public ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from atlas_store.repo import Repo
from atlasd.agent import events as own
from atlasd.agent.sessions.store import find_session
from atlasd.agent.task import SECTIONS, Controls, Surroundings, Task, budget_for, surroundings_for
from atlasd.api import _events as public
from atlasd.api._asking import (
    Approval,
    Gate,
    Question,
    Rejection,
    Terms,
)
from atlasd.api._copying import copied
from atlasd.api._errors import translated
from atlasd.api._queries import configured
from atlasd.api._run import Channel, Run
from atlasd.edits import permission
from atlasd.models.asking import CancelledError
from atlasd.models.budget import Budget
from atlasd.orchestrate.flows import events as flows
from atlasd.orchestrate.flows.flow import Autonomy
from atlasd.orchestrate.flows.run import budget_of, resume_flow, start_flow
from atlasd.orchestrate.flows.store import find_flow
from atlasd.orchestrate.team.turn import run_turn

T = TypeVar("T")
Work = Callable[[Surroundings, flows.Gatekeeper | None], own.Result]

_KINDS: dict[type[own.Event], type[public.Event]] = {
    own.Started: public.Started,
    own.Text: public.Text,
    own.Replied: public.Replied,
    own.ToolCalled: public.ToolCalled,
    own.ToolAnswered: public.ToolAnswered,
    own.Notice: public.Notice,
    own.Verified: public.Verified,
    flows.StepStarted: public.StepStarted,
    flows.StepEnded: public.StepEnded,
}
"""An event of any other kind is no part of the promise, and is not passed on."""


@dataclass(frozen=True)
class Caller:
    """The program's callbacks, in the place of a person."""

    channel: Channel
    terms: Terms

    def approve(self, request: permission.Request) -> permission.Answer:
        is_approved, feedback = self._decide(self.terms.approve, copied(Approval, request))
        decision = permission.Decision.ONCE if is_approved else permission.Decision.DENY
        return permission.Answer(decision, feedback)

    def ask(self, question: str, options: tuple[str, ...]) -> str:
        asked = Question(text=question, options=options)
        said = self.terms.answer and self.channel.ask(partial(self.terms.answer, asked))
        return said if isinstance(said, str) else ""

    def keep(self, gate: flows.Gate) -> flows.Ruling:
        return flows.Ruling(*self._decide(self.terms.gate, copied(Gate, gate)))

    def _decide(
        self, callback: Callable[[T], bool | Rejection] | None, subject: T
    ) -> tuple[bool, str]:
        """Only `True` is a yes: a callback that returns "no" must not approve."""
        said = callback and self.channel.ask(partial(callback, subject))
        return said is True, said.feedback if isinstance(said, Rejection) else ""


@translated()
def run(repo: Repo, prompt: str, session: str | None, commit: bool, terms: Terms) -> Run:
    """As `atlas run`."""
    session = None if session is None else find_session(repo, session).id
    task = Task(prompt, session=session, commit=commit, python=terms.python)
    return _stream(repo, terms, budget_for, lambda given, _: run_turn(repo, task, given))


def flow(repo: Repo, request: str, kind: str | None, autonomy: str, terms: Terms) -> Run:
    """As `atlas flow`."""

    def work(given: Surroundings, gate: flows.Gatekeeper | None) -> own.Result:
        chosen = Autonomy(autonomy)
        return start_flow(
            repo, request, given, kind=kind, autonomy=chosen, gate=gate, python=terms.python
        )

    return _stream(repo, terms, budget_of, work)


@translated()
def resumed_flow(repo: Repo, name: str, feedback: str, terms: Terms) -> Run:
    """As `atlas flow resume`."""
    found = find_flow(repo, name)

    def work(given: Surroundings, gate: flows.Gatekeeper | None) -> own.Result:
        return resume_flow(repo, found.id, given, gate=gate, feedback=feedback, python=terms.python)

    return _stream(repo, terms, partial(budget_of, flow=found), work)


def _stream(repo: Repo, terms: Terms, budget: Callable[..., Budget], work: Work) -> Run:
    """A run that does `work` once it is read. `budget` takes the config and the caller's caps."""
    config, caveats = configured(repo, *SECTIONS, "flows")
    controls = Controls()
    caller = Caller(channel := Channel(controls.interrupt, controls.steer), terms)

    def sink(event: own.Event) -> None:
        if isinstance(event, own.Result):
            channel.send(_result(event, caveats))
        elif kind := _KINDS.get(type(event)):
            channel.send(copied(kind, event))
        # A child learns of an interrupt a moment later, and must start no tool meanwhile.
        if isinstance(event, own.ToolCalled) and controls.cancel.is_set():
            raise CancelledError

    def perform() -> public.Result:
        with translated():
            given = surroundings_for(
                repo,
                config,
                mode=terms.mode,
                approver=caller if terms.approve or terms.answer else None,
                budget=budget(config, **vars(terms.limits)),
                sink=sink,
                controls=controls,
            )
            return _result(work(given, caller.keep if terms.gate else None), caveats)

    channel.prepare(perform)
    return Run(channel)


def _result(result: own.Result, caveats: tuple[str, ...]) -> public.Result:
    return copied(
        public.Result,
        result,
        verification=result.verification and copied(public.Verified, result.verification),
        uncovered=result.uncovered if isinstance(result, flows.FlowResult) else (),
        caveats=() if result.parent else caveats,
    )
