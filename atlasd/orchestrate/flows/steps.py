"""Doing one step: an agent's work with its answer read, or a check that Atlas runs itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from atlas_receipts.claim import Finding
from atlas_store.change import working_tree_id
from atlas_store.errors import AtlasError, UsageError
from atlas_store.words import a_few, counted
from atlasd.agent.compaction import room_in
from atlasd.agent.events import Notice, Status, Stop, Verdict, Verified
from atlasd.agent.loop import StoppedError
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.task import Parent
from atlasd.agent.verification import Doubt, Proof, permit_checks, verify_change
from atlasd.edits import RefusedError
from atlasd.models.asking import CancelledError
from atlasd.orchestrate.agents import find_agents
from atlasd.orchestrate.flows import texts, weakening
from atlasd.orchestrate.flows.answers import (
    Plan,
    UnreadableError,
    read_discovery,
    read_plan,
    read_verdict,
)
from atlasd.orchestrate.flows.change import diff_of, written_by
from atlasd.orchestrate.flows.flow import Autonomy, Does, Flow, Progress, Step
from atlasd.orchestrate.flows.watch import Watch
from atlasd.orchestrate.team.children import Assignment, run_child, with_session

T = TypeVar("T")

_FORM_FIRST = "Where your task gives a form for the answer, use that form and no other."
_INTERRUPTED = "[Atlas] You were interrupted. Go on from where you stopped. Your task, again:"
_NOTHING_CHANGED = (
    "No file has changed, so the request is not met. Make the change with your tools."
)
_PUT_BACK = "Put them back and mend the code. If the request calls for this, say why."
_ALTERED = "What a developer did to tests that were there"
_SUMMARIES = {Verdict.PASSED: "verified", Verdict.DOUBTFUL: "in doubt: {}"}
_FILES_NAMED = 100


@dataclass(frozen=True)
class Outcome:
    """How a step ended."""

    summary: str
    text: str
    status: Progress = Progress.DONE


class Work:
    """The steps of one run of a flow. One that cannot end raises `StoppedError`."""

    def __init__(
        self, flow: Flow, request: str, parent: Parent, watch: Watch, save: Callable[[], None]
    ) -> None:
        """`request` may still hold the secrets that the flow's own copy hides."""
        assert parent.workspace
        self.flow, self.request, self.parent, self.watch = flow, request, parent, watch
        self.repo, self.given, self.workspace = parent.repo, parent.given, parent.workspace
        self.proof: Proof | None = None
        """The last check, unless a step has edited since."""
        self._save, self._secrecy = save, Secrecy(self.given.config)

    def do(self, step: Step) -> Outcome:
        """Begin a step, or take it up where it was interrupted."""
        match step.does:
            case Does.CHECK:
                return self._check(step)
            case Does.REQUIREMENTS:
                return self._discover(step)
            case Does.PLAN:
                return self._plan(step)
            case Does.REVIEW:
                return self._review(step)
            case Does.REPORT:
                return Outcome("written", self._begin(step))
        return self._change(step)

    def take_edits(self, step: Step) -> None:
        """Read requirements or a plan again, if the user has edited the artifact at its gate."""
        flow, text = self.flow, self._secrecy.hidden(texts.text_of(step))
        if step.digest == texts.digest_of(step):
            return
        try:
            if step.does is Does.REQUIREMENTS:
                flow.requirements = read_discovery(text, may_ask=False).requirements
                step.summary = f"{counted(len(flow.requirements), 'requirement')}, edited by you"
            elif step.does is Does.PLAN:
                summary = self._take_plan(self._read_plan(texts.without_notes(text)))
                step.summary = f"{summary}, edited by you"
        except UnreadableError as error:
            cause = f"{step.artifact} cannot be read as you left it: {error}."
            raise UsageError(
                cause, "Mend it, or give --feedback to have it written anew."
            ) from None
        step.digest = texts.digest_of(step)

    def _discover(self, step: Step) -> Outcome:
        flow, permission = self.flow, self.given.permission
        is_heard = flow.autonomy is not Autonomy.FULL and permission.approver is not None
        may_ask = is_heard and not flow.answers
        form = texts.form_of(flow, step, may_ask=may_ask)
        answer = self._begin(step, form, ("The user's answers", texts.answers_text(flow)))
        found = self._read(step, answer, partial(read_discovery, may_ask=may_ask))
        for question in found.questions:
            flow.answers.append([question, self._secrecy.hidden(permission.ask(question))])
            self._save()
        if found.questions:
            told = texts.joined(texts.answers_text(flow), texts.form_of(flow, step))
            found = self._read(step, self._ask(step, told), partial(read_discovery, may_ask=False))
        flow.requirements, flow.assumptions = found.requirements, found.assumptions
        counts = (("requirement", found.requirements), ("assumption", found.assumptions))
        summary = ", ".join(counted(len(items), noun) for noun, items in counts)
        return Outcome(summary, texts.requirements_text(flow))

    def _plan(self, step: Step) -> Outcome:
        answer = self._begin(step, texts.form_of(self.flow, step))
        plan = self._read(step, answer, self._read_plan, self._flaws)
        return Outcome(self._take_plan(plan), texts.plan_text(self.flow, plan.mended))

    def _read_plan(self, answer: str) -> Plan:
        return read_plan(answer, [each.id for each in self.flow.requirements], self.flow.developers)

    def _flaws(self, plan: Plan) -> str:
        gaps = replace(self.flow, features=plan.features).uncovered
        return "; ".join([*plan.mended, *(f"no feature covers {each.id}" for each in gaps)])

    def _take_plan(self, plan: Plan) -> str:
        """Returns its summary."""
        flow = self.flow
        flow.features = plan.features
        uncovered = [f"No feature covers {line}" for line in texts.uncovered_lines(flow)]
        for text in (*(f"Ignored in the plan: {each}." for each in plan.mended), *uncovered):
            self.given.sink(Notice(flow.id, "warning", text))
        gap = f", {counted(len(uncovered), 'requirement')} not covered" if uncovered else ""
        return counted(len(plan.features), "feature") + gap

    def _change(self, step: Step) -> Outcome:
        flow, proof = self.flow, self.proof
        self.proof = flow.verdict = flow.receipt = None
        step.tree = step.tree or weakening.tree_for(self.repo, flow, step)
        answer = self._begin(step)
        # One who writes tests or docs would not act on all of the steering.
        if is_developer := step.agent in flow.developers:
            flow.heard = self.watch.heard()
        if not (paths := written_by(self.repo, flow, step.sessions)):
            self.proof = proof
        altered = weakening.altered_by(self.repo, flow, step)
        step.tree = step.tree if altered.paths else None
        names = altered.names if is_developer else ()
        tests = f"; rewrote or removed {a_few(names)}" if names else ""
        changed = f"Changed: {a_few(paths, _FILES_NAMED) or 'nothing'}{tests}."
        text = texts.joined(changed, "## In the agent's words", answer)
        return Outcome(f"changed {a_few(paths) or 'nothing'}{tests}", text)

    def _review(self, step: Step) -> Outcome:
        change = ("The change", diff_of(self.repo, self.flow))
        altered = (_ALTERED, weakening.hidden_edits(self.repo, self.flow))
        answer = self._begin(step, texts.form_of(self.flow, step), change, altered)
        said = [answer]

        def read(answer: str) -> bool:
            said.append(answer)  # A second answer may be the verdict alone.
            return read_verdict(answer)

        passes = self._read(step, answer, read)
        text = texts.joined("A model's opinion, which Atlas did not check.", *dict.fromkeys(said))
        if passes:
            return Outcome("the reviewer passes it", text)
        return Outcome("the reviewer fails it", text, Progress.FAILED)

    def _check(self, step: Step) -> Outcome:
        flow = self.flow
        if not diff_of(self.repo, flow):
            return Outcome("no file has changed", _NOTHING_CHANGED, Progress.FAILED)
        weakened = weakening.weakened_by(self.repo, flow)
        if not (self.proof and self.proof.tree == working_tree_id(self.repo)):
            self.proof = None
            self.proof = _doubted(self._verify(), weakened)
            self.given.sink(self.proof.event)
        event, doubts = self.proof.event, self.proof.doubts
        flow.verdict, flow.receipt = event.verdict, event.receipt
        known, flow.weakened = flow.weakened, [f"{w.path}: {w.message}" for w in weakened]
        is_news = not {*known, *flow.accepted}.issuperset(flow.weakened)
        status = Progress.UNCHECKED if event.verdict is Verdict.UNCHECKED else Progress.DONE
        if event.verdict is Verdict.FAILED:
            status = Progress.FAILED
        elif flow.has_round(step) and (is_news or (doubts and not flow.was_doubted)):
            status, flow.was_doubted = Progress.FAILED, True
        why = next(iter((*event.failed, *event.unproved)), "")
        summary = _SUMMARIES.get(event.verdict, "{}").format(why)
        # No commit may have these tests, so only the patch tells how to put them back.
        lost = weakening.hidden_edits(self.repo, flow) if weakened else ""
        told = [*(doubt.for_model() for doubt in doubts), lost and f"## {_ALTERED}\n{lost}"]
        text = texts.check_text(event, told)
        return Outcome(self._secrecy.hidden(summary), self._secrecy.hidden(text), status)

    def _verify(self) -> Proof:
        given, flow, careful = self.given, self.flow, bool(self.workspace.careful)
        given.sink(Notice(flow.id, "verifying", "Running the tests, Polygraph and a receipt."))
        verify = partial(verify_change, self.repo, flow.id, self.workspace.changed, base=flow.base)
        try:
            permit_checks(given.config, given.permission)
            return verify(
                careful=careful,
                python=self.parent.task.python,
                progress=self.given.progress_or_stop,
            )
        except CancelledError:
            raise
        except AtlasError as error:
            why = f"{error.cause} {error.fix}"
            if isinstance(error, RefusedError) and not careful:
                return Proof(Verified(flow.id, Verdict.UNCHECKED, unproved=(why,)))
            # No developer can mend this, and a resume tries again.
            raise StoppedError(Stop.PAUSED, f"Could not check: {why}") from None

    def _begin(self, step: Step, form: str = "", *told: tuple[str, str]) -> str:
        role = find_agents(self.repo).named(str(step.agent)).role
        changed = ("Files changed so far", a_few(self.workspace.changed, _FILES_NAMED))
        room = room_in(self.given.models.info(role))
        brief = texts.brief(self.flow, step, [changed, *told], room)
        guidance = texts.listed(self.watch.guidance(), "The user has since said")
        again = _INTERRUPTED if step.status is Progress.STARTED else ""
        attached = self._secrecy.without_keys(texts.joined(again, brief, guidance, form))
        return self._ask(step, f"{step.name}: {self.request}", attached)

    def _ask(self, step: Step, prompt: str, attached: str = "") -> str:
        """The answer of the step's agent. The session is saved first, for a crash to go on with."""
        agent = find_agents(self.repo).named(str(step.agent))
        agent = replace(agent, read_only=agent.read_only or not step.does.edits)
        session = step.sessions[-1] if step.status is Progress.STARTED else None
        label = f"{step.name}:{agent.name}"
        # The task is among the instructions too, where no compaction can lose it.
        told = texts.joined(f"Your step is `{step.name}`. {step.task}", _FORM_FIRST)
        assignment = Assignment(agent, prompt, label, session, told, attached=attached)
        seated = with_session(self.parent, assignment)
        step.sessions += [] if session else [str(seated.session)]
        step.status = Progress.STARTED
        self._save()
        result = run_child(self.parent, seated)
        if self.given.controls.cancel.is_set() and result.status is not Status.DONE:
            raise CancelledError
        if result.status is Status.FAILED:
            step.status = Progress.PENDING  # What confused this session would confuse it again.
            raise StoppedError(Stop.CHILD, f"The step {step.name} failed. {result.reason}")
        if result.status is Status.BLOCKED:
            raise StoppedError(result.stop, result.reason)
        return result.answer

    def _read(
        self,
        step: Step,
        answer: str,
        read: Callable[[str], T],
        flaw: Callable[[T], str] = lambda _: "",
    ) -> T:
        """Ask once more for an answer that cannot be read or has a flaw. A flaw may then stay."""
        readings = []
        for is_last in (False, True):
            try:
                readings.append(read(answer))
                problem = flaw(readings[-1])
            except UnreadableError as error:
                problem = str(error)
            if is_last or not problem:
                break
            again = f"[Atlas] Your answer could not be used: {problem}. Give all of it again."
            answer = self._ask(step, texts.joined(again, texts.form_of(self.flow, step)))
        if not readings:
            step.status = Progress.PENDING
            shown = f"`atlas session show {step.sessions[-1]}` has both."
            cause = f"Two answers in the step {step.name} could not be read: {problem}. {shown}"
            raise StoppedError(Stop.CHILD, cause)
        return readings[-1]


def _doubted(proof: Proof, weakened: Sequence[Finding]) -> Proof:
    """The proof, with the weakened tests that its receipt could not see."""
    seen = {(each.path, each.message) for doubt in proof.doubts for each in doubt.findings}
    if not (unseen := [each for each in weakened if (each.path, each.message) not in seen]):
        return proof
    summary = f"tests were weakened: {a_few([each.message for each in unseen])}"
    event = replace(proof.event, unproved=(summary, *proof.event.unproved))
    if event.verdict is Verdict.PASSED:
        event = replace(event, verdict=Verdict.DOUBTFUL)
    return Proof(event, proof.record, [Doubt(summary, _PUT_BACK, unseen), *proof.doubts])
