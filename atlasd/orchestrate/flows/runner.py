"""Running a flow until it ends or must wait. Its state is saved at every turn of events."""

from dataclasses import replace

from atlas_miners.scars.current import refresh_landmines
from atlas_store.errors import AtlasError
from atlas_store.words import a_few, counted
from atlasd.agent.ending import ending_of
from atlasd.agent.events import Event, Notice, Replied, Status, Stop, ToolAnswered
from atlasd.agent.loop import StoppedError
from atlasd.agent.secrecy import Secrecy
from atlasd.edits import Mode, Workspace
from atlasd.models.budget import Budget
from atlasd.orchestrate.flows import course, store, texts
from atlasd.orchestrate.flows.change import written_by
from atlasd.orchestrate.flows.events import (
    FlowResult,
    FlowStarted,
    Gate,
    Gatekeeper,
    Ruling,
    StepEnded,
    StepStarted,
)
from atlasd.orchestrate.flows.flow import Autonomy, Flow, Progress, State, Step
from atlasd.orchestrate.flows.steps import Work
from atlasd.orchestrate.flows.watch import Watch
from atlasd.orchestrate.team.children import Lead

_END = "the end"
_ENDINGS = {Status.DONE: State.DONE, Status.FAILED: State.FAILED, Status.BLOCKED: State.PAUSED}


class Runner:
    """One run of a flow, by whoever holds its lock. `tally` counts what all its runs used."""

    def __init__(
        self, flow: Flow, request: str, lead: Lead, tally: Budget, gate: Gatekeeper | None
    ) -> None:
        self.flow, self.repo, self.given = flow, lead.parent.repo, lead.parent.given
        self._lead, self._tally, self._gate = lead, tally, gate
        self._secrecy = Secrecy(self.given.config)
        rights = (self.given.config, self.given.permission)
        self._workspace = Workspace(self.repo, *rights, flow.request)
        self._workspace.turn = flow.turn
        self._workspace.changed = tuple(written_by(self.repo, flow, flow.sessions))
        self._watch = Watch(self.repo, flow.id, self.given)
        given = replace(self.given, sink=self._pass_on, controls=self._watch.controls)
        parent = replace(lead.parent, given=given, workspace=self._workspace)
        self._work = Work(flow, request, parent, self._watch, self._save)

    def run(self, feedback: str = "", *, resumed: bool = False) -> FlowResult:
        """`feedback` is the user's word on the step that waits, or else it is steering."""
        flow, stop, reason = self.flow, Stop.ANSWERED, ""
        was_waiting = flow.state is State.WAITING
        flow.state, flow.stop, flow.reason = State.RUNNING, None, ""
        try:
            self._save()
            self.given.sink(FlowStarted(flow.id, flow.kind, flow.inferred, flow.autonomy, resumed))
            with self._watch:
                self._take_up(feedback, was_waiting=was_waiting)
                self._go()
        except (Exception, KeyboardInterrupt) as error:
            stop, reason = ending_of(error, self.given.budget)
            if stop is Stop.INTERRUPTED and self._watch.is_paused:
                stop, reason = Stop.PAUSED, "It was asked to pause."
        return self._end(stop, reason)

    def _take_up(self, feedback: str, *, was_waiting: bool) -> None:
        flow = self.flow
        # To resume approves only a step that the user was told is waiting.
        if was_waiting or (feedback and flow.awaits_approval):
            self._obey(Ruling(not feedback, feedback))
        elif feedback:
            store.add_steering(self.repo, flow.id, self._secrecy.hidden(feedback))
        try:
            refresh_landmines(self.repo, self.given.config, self.given.progress)
        except AtlasError as error:
            text = f"Careful mode may miss landmines. {error.cause} {error.fix}"
            self.given.sink(Notice(flow.id, "warning", text))
        self._workspace.adopt(self._workspace.changed)

    def _go(self) -> None:
        flow = self.flow
        while True:
            if flow.awaits_approval:
                self._ask_person(flow.ended[-1])
            is_to_be_judged = flow.current is None or flow.current.does.judges
            if is_to_be_judged and len(self._watch.guidance()) > flow.heard:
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
        self.given.controls.check_cancel()
        if step.does.edits and permission.mode is Mode.PLAN:
            raise StoppedError(Stop.PERMISSION, "The next step edits, and plan mode does not.")
        if step.does.edits and permission.mode is Mode.MANUAL and not permission.approver:
            raise StoppedError(Stop.PERMISSION, "There is nobody to approve edits.")

    def _take(self, step: Step) -> None:
        flow, number = self.flow, len(self.flow.ended) + 1
        self.given.sink(StepStarted(flow.id, step.name, step.agent, number, len(flow.steps)))
        outcome = self._work.do(step)
        text = f"# {step.name}{f', by {step.agent}' if step.agent else ''}\n\n{outcome.text}\n"
        step.artifact = str(store.keep(self.repo, flow.id, f"{number:02}-{step.name}.md", text))
        step.status, step.summary = outcome.status, outcome.summary
        step.digest = texts.digest_of(step)
        goes_on = step.status is not Progress.FAILED or course.send_back(flow, step)
        flow.awaits_approval = goes_on and course.needs_approval(flow, step)
        self._save()
        self.given.sink(StepEnded(flow.id, step.name, step.status, step.summary, step.artifact))
        if not goes_on:
            repairs = counted(flow.sent_back.get(step.name, 0), "repair")
            raise StoppedError(Stop.VERIFICATION, f"The step {step.name} fails after {repairs}.")

    def _ask_person(self, step: Step) -> None:
        flow = self.flow
        ruling = Ruling(approved=not course.needs_approval(flow, step))
        if self._gate and flow.autonomy is not Autonomy.FULL and not ruling.approved:
            shown = (texts.text_of(step), str(step.artifact))
            following = flow.current.name if flow.current else _END
            ruling = self._gate(Gate(flow.id, step.name, step.status, *shown, following))
        if ruling.approved or ruling.feedback.strip():
            self._obey(ruling)
        elif course.lets_weak_tests_pass(flow, step):
            weakened = a_few(flow.weakened)
            raise self._waiting(f"Tests were weakened, which only you can accept: {weakened}.")
        else:
            raise self._waiting(f"The step {step.name} awaits your approval.")

    def _obey(self, ruling: Ruling) -> None:
        flow = self.flow
        if ruling.approved:
            try:
                self._work.take_edits(flow.ended[-1])
            except AtlasError as error:
                raise self._waiting(f"{error.cause} {error.fix}") from None
            if course.lets_weak_tests_pass(flow, flow.ended[-1]):
                flow.accepted = list(flow.weakened)
        flow.awaits_approval = False
        if feedback := self._secrecy.hidden(ruling.feedback.strip()):
            store.add_steering(self.repo, flow.id, feedback)
            if not ruling.approved:
                course.revise(flow, feedback)
        self._save()

    def _waiting(self, reason: str) -> StoppedError:
        self.flow.state = State.WAITING
        return StoppedError(Stop.PAUSED, reason)

    def _end(self, stop: Stop, reason: str) -> FlowResult:
        flow, proof = self.flow, self._work.proof
        flow.stop, flow.reason = stop, self._secrecy.hidden(reason)
        flow.state = State.WAITING if flow.state is State.WAITING else _ENDINGS[stop.status]
        self._save()
        result = FlowResult(
            flow.id,
            stop.status,
            stop,
            flow.reason,
            changed=self._workspace.changed,
            verification=proof.event if proof else None,
            proposals=tuple(map(str, self._workspace.proposals)),
            state=flow.state,
            uncovered=texts.uncovered_lines(flow),
        )
        finished = self._lead.finish(result)
        assert isinstance(finished, FlowResult)
        return finished

    def _pass_on(self, event: Event) -> None:
        if isinstance(event, Replied) or (isinstance(event, ToolAnswered) and event.changed):
            self._save()
        self.given.sink(event)

    def _save(self) -> None:
        flow, tally = self.flow, self._tally
        flow.used, flow.replies, flow.seconds = tally.used, tally.steps, round(tally.seconds, 3)
        flow.changed = list(self._workspace.changed)
        store.save(self.repo, flow)
