"""Running a flow until it ends or must wait. Its state is saved at every turn of events."""

from dataclasses import replace

from atlas_miners.scars.current import refresh_landmines
from atlas_store.errors import AtlasError
from atlas_store.ledger import open_ledger
from atlas_store.words import counted
from atlasd.agent.ending import ending_of
from atlasd.agent.events import Event, Notice, Replied, Status, Stop
from atlasd.agent.loop import StoppedError
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.task import Parent
from atlasd.edits import Mode, Workspace
from atlasd.edits.checkpoints import Checkpoints
from atlasd.models.asking import CancelledError
from atlasd.models.budget import Budget
from atlasd.orchestrate.flows import course, store, texts
from atlasd.orchestrate.flows.events import (
    FlowResult,
    Gate,
    Gatekeeper,
    Ruling,
    StepEnded,
    StepStarted,
)
from atlasd.orchestrate.flows.flow import Flow, Progress, State, Step
from atlasd.orchestrate.flows.steps import Work
from atlasd.orchestrate.flows.watch import Watch

_TO_EDIT = "Resume it with --permission-mode accept-edits."
_ENDINGS = {Status.DONE: State.DONE, Status.FAILED: State.FAILED, Status.BLOCKED: State.PAUSED}


class Runner:
    """One run of a flow, by whoever holds its lock. `tally` counts what all its runs used."""

    def __init__(
        self, flow: Flow, request: str, parent: Parent, tally: Budget, gate: Gatekeeper | None
    ) -> None:
        self.flow, self.repo, self.given = flow, parent.repo, parent.given
        self._tally, self._gate, self._secrecy = tally, gate, Secrecy(self.given.config)
        self._workspace = Workspace(
            self.repo, self.given.config, self.given.permission, flow.request
        )
        self._workspace.turn = flow.turn
        self._watch = Watch(self.repo, flow.id, self.given)
        given = replace(self.given, sink=self._pass_on, controls=self._watch.controls)
        parent = replace(parent, given=given, workspace=self._workspace)
        self._work = Work(flow, request, parent, self._watch, self._save)

    def run(self, feedback: str = "") -> FlowResult:
        """`feedback` is the user's word on the step that waits, or else it is steering."""
        flow, stop, reason = self.flow, Stop.ANSWERED, ""
        try:
            with self._watch:
                self._take_up(feedback)
                self._go()
        except (Exception, KeyboardInterrupt) as error:
            stop, reason = ending_of(error, self.given.budget)
            if stop is Stop.INTERRUPTED and self._watch.is_paused:
                stop, reason = Stop.PAUSED, "It was asked to pause."
        flow.reason = self._secrecy.hidden(reason)
        flow.state = State.WAITING if flow.state is State.WAITING else _ENDINGS[stop.status]
        self._save()
        proof = self._work.proof
        return FlowResult(
            *(flow.id, stop.status, stop, flow.reason),
            changed=self._workspace.changed,
            verification=proof.event if proof else None,
            proposals=tuple(map(str, self._workspace.proposals)),
            state=flow.state,
            uncovered=texts.uncovered_lines(flow),
        )

    def _take_up(self, feedback: str) -> None:
        flow, was = self.flow, self.flow.state
        flow.state, flow.reason = State.RUNNING, ""
        # To resume approves only a step that the user was told is waiting.
        if was is State.WAITING or (feedback and flow.awaits_approval):
            self._obey(Ruling(not feedback, feedback))
        elif feedback:
            store.add_steering(self.repo, flow.id, self._secrecy.hidden(feedback))
        is_stuck = was is State.FAILED and flow.ended and flow.ended[-1].status is Progress.FAILED
        if is_stuck and self._has_unheard_steering():
            course.heed_user(flow)
        self._save()
        try:
            refresh_landmines(self.repo, self.given.config, self.given.progress)
        except AtlasError as error:
            text = f"Careful mode may miss landmines. {error.cause} {error.fix}"
            self.given.sink(Notice(flow.id, "warning", text))
        with open_ledger(self.repo) as ledger:
            standing = "turn = ? AND undone_by IS NULL"
            entries = Checkpoints(self.repo, ledger).entries(standing, flow.turn)
        self._workspace.adopt({entry.path for entry in entries})

    def _go(self) -> None:
        flow = self.flow
        while True:
            if flow.awaits_approval:
                self._ask_person(flow.ended[-1])
            if flow.current is None and self._has_unheard_steering():
                course.heed_user(flow)
            course.spread_features(flow)
            if (step := flow.current) is None:
                return
            self._check_allowed(step)
            self._take(step)

    def _check_allowed(self, step: Step) -> None:
        """Stop before paying for a step whose every edit would be refused."""
        permission = self.given.permission
        self._watch.guidance()  # A pause that was asked for a moment ago counts.
        if self.given.controls.cancel.is_set():
            raise CancelledError
        if step.does.edits and permission.mode is Mode.PLAN:
            raise StoppedError(Stop.PERMISSION, f"Plan mode changes nothing. {_TO_EDIT}")
        if step.does.edits and permission.mode is Mode.MANUAL and not permission.approver:
            raise StoppedError(Stop.PERMISSION, f"There is nobody to approve edits. {_TO_EDIT}")

    def _take(self, step: Step) -> None:
        flow, number = self.flow, len(self.flow.ended) + 1
        self.given.sink(StepStarted(flow.id, step.name, step.agent, number, len(flow.steps)))
        outcome = self._work.do(step)
        text = f"# {step.name}{f', by {step.agent}' if step.agent else ''}\n\n{outcome.text}\n"
        step.artifact = str(store.keep(self.repo, flow.id, f"{number:02}-{step.name}.md", text))
        step.status, step.summary = outcome.status, outcome.summary
        goes_on = step.status is not Progress.FAILED or course.send_back(flow, step)
        flow.awaits_approval = goes_on and course.needs_approval(flow, step)
        self._save()
        self.given.sink(StepEnded(flow.id, step.name, step.status, step.summary, step.artifact))
        if not goes_on:
            repairs = counted(flow.sent_back.get(step.name, 0), "repair")
            cause = f"The step {step.name} fails after {repairs}. Its findings: {step.artifact}"
            raise StoppedError(Stop.VERIFICATION, cause)

    def _ask_person(self, step: Step) -> None:
        flow, following = self.flow, self.flow.current
        ruling = Ruling(approved=not course.needs_approval(flow, step))
        if self._gate and following and not ruling.approved:
            shown = (texts.text_of(step), str(step.artifact), following.name)
            ruling = self._gate(Gate(flow.id, step.name, step.status, *shown))
        if not (ruling.approved or ruling.feedback.strip()):
            flow.state = State.WAITING
            raise StoppedError(Stop.PAUSED, f"The step {step.name} awaits you: {step.artifact}")
        self._obey(ruling)
        self._save()

    def _obey(self, ruling: Ruling) -> None:
        self.flow.awaits_approval = False
        if feedback := self._secrecy.hidden(ruling.feedback.strip()):
            store.add_steering(self.repo, self.flow.id, feedback)
            if not ruling.approved:
                course.revise(self.flow, feedback)

    def _has_unheard_steering(self) -> bool:
        return len(self._watch.guidance()) > self.flow.heard

    def _pass_on(self, event: Event) -> None:
        if isinstance(event, Replied):
            self._save()
        self.given.sink(event)

    def _save(self) -> None:
        flow, tally = self.flow, self._tally
        flow.used, flow.replies, flow.seconds = tally.used, tally.steps, round(tally.seconds, 3)
        store.save(self.repo, flow)
