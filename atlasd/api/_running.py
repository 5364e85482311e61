"""Runs and flows: from the public arguments to Atlas's own, and from its events to public ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from atlas_store.config import Config
from atlas_store.repo import Repo
from atlasd.agent import events as own
from atlasd.agent.task import Controls, Surroundings, budget_for, surroundings_for
from atlasd.api import _events as public
from atlasd.api._asking import Answer, Approval, Approve, Gate, Keep, Limits, Question, Rejection
from atlasd.api._copying import copied
from atlasd.api._errors import translated
from atlasd.api._run import Channel, Run
from atlasd.edits import permission
from atlasd.models.asking import CancelledError
from atlasd.orchestrate.flows import events as flows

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
    on_approval: Approve | None
    on_question: Answer | None
    on_gate: Keep | None

    def approve(self, request: permission.Request) -> permission.Answer:
        is_approved, feedback = self._decide(self.on_approval, copied(Approval, request))
        decision = permission.Decision.ONCE if is_approved else permission.Decision.DENY
        return permission.Answer(decision, feedback)

    def ask(self, question: str, options: tuple[str, ...]) -> str:
        asked = Question(text=question, options=options)
        said = self.on_question and self.channel.ask(partial(self.on_question, asked))
        return said if isinstance(said, str) else ""

    def keep(self, gate: flows.Gate) -> flows.Ruling:
        return flows.Ruling(*self._decide(self.on_gate, copied(Gate, gate)))

    def _decide(
        self, callback: Callable[[T], bool | Rejection] | None, subject: T
    ) -> tuple[bool, str]:
        """Only `True` is a yes: a callback that returns "no" must not approve."""
        said = callback and self.channel.ask(partial(callback, subject))
        return said is True, said.feedback if isinstance(said, Rejection) else ""


def stream(
    repo: Repo,
    config: Config,
    work: Work,
    caveats: tuple[str, ...],
    mode: str | None,
    limits: Limits,
    callbacks: tuple[Approve | None, Answer | None, Keep | None],
) -> Run:
    """A run that does `work` once it is read."""
    controls = Controls()
    caller = Caller(channel := Channel(controls.interrupt, controls.steer), *callbacks)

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
            approver = caller if caller.on_approval or caller.on_question else None
            given = surroundings_for(repo, config, mode=mode, approver=approver, controls=controls)
            given = replace(given, budget=budget_for(config, **vars(limits)), sink=sink)
            return _result(work(given, caller.keep if caller.on_gate else None), caveats)

    channel.prepare(perform)
    return Run(channel)


def _result(result: own.Result, caveats: tuple[str, ...]) -> public.Result:
    uncovered = (f"No feature covers {each}" for each in getattr(result, "uncovered", ()))
    return copied(
        public.Result,
        result,
        verification=result.verification and copied(public.Verified, result.verification),
        caveats=() if result.parent else (*caveats, *uncovered),
    )
