"""A run of the agent, from a prompt to a result: brief, work, verify, repair, land."""

import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from atlas_miners.scars.current import refresh_landmines
from atlas_store.change import working_tree_id
from atlas_store.errors import AtlasError, UsageError
from atlas_store.repo import Repo
from atlas_store.words import a_few
from atlasd.agent.briefing import Briefing, context_for, may_use_servers, offered, system_prompt
from atlasd.agent.context import weak_summariser
from atlasd.agent.ending import ending_of, every_edit_failed, refusals, standing_refusal
from atlasd.agent.events import Result, Started, Stop, Text, Verdict, Verified
from atlasd.agent.extensions.opening import Extensions, open_extensions
from atlasd.agent.landing import Landed, land, uncommitted_paths
from atlasd.agent.loop import Loop, StoppedError
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.sessions.session import Session, held, new_session
from atlasd.agent.sessions.stats import note_run, note_turn
from atlasd.agent.sessions.store import unsettled_paths
from atlasd.agent.task import MAX_PROMPT_CHARACTERS, Parent, Report, Surroundings, Task
from atlasd.agent.toolbox import Toolbox
from atlasd.agent.tools import primitive_tools
from atlasd.agent.verification import Proof, permit_checks, verify_change
from atlasd.edits import Mode, Workspace
from atlasd.models.asking import CancelledError
from atlasd.models.keys import key_variables
from atlasd.models.messages import AssistantMessage
from atlasd.models.reroutes import is_doubted

_GO_ON = "[Atlas] Go on from where you stopped."
_WARY = "A model of this role has drifted, so landmines are held at T1. See `atlas canary`."


def run_agent(repo: Repo, task: Task, given: Surroundings) -> Result:
    """Do a task in a worktree. Several may run at once, each in a thread.

    A task that cannot begin raises `UsageError`. After that, whatever happens is a result, which
    is also the last event.
    """
    check_task(task, given)
    given = replace(given, budget=given.budget.child())
    with held(repo, task.session or new_session(repo, task.parent, task.label)) as transcript:
        secrecy = Secrecy(given.config)
        prompt = secrecy.without_keys(task.prompt.strip() or transcript.queued or "")
        if not prompt and not transcript.requests:
            raise UsageError(f"Session {transcript.id} is empty.", "Give it a prompt.")
        own = replace(given, budget=given.budget.child())
        loop = Loop(Session(transcript, secrecy), own, secrecy, task.role, task.mail)
        return _Run(repo, replace(task, prompt=prompt), loop, given).perform()


def check_task(task: Task, given: Surroundings) -> None:
    """Refuse a task that cannot begin, before a session is made for it."""
    if not task.prompt.strip() and not task.session:
        raise UsageError("The prompt is empty.", 'Say what to do: `atlas run "fix the test"`.')
    if len(task.prompt) > MAX_PROMPT_CHARACTERS:
        cause = f"The prompt has more than {MAX_PROMPT_CHARACTERS:,} characters, the limit."
        raise UsageError(cause, "Put the text in a file, and name that file in the prompt.")
    given.models.info(task.role)


class _Run:
    def __init__(self, repo: Repo, task: Task, loop: Loop, whole: Surroundings) -> None:
        """The budget of the `whole` counts the children too, and the loop's only its own calls."""
        self.repo, self.task, self.loop, self.whole = repo, task, loop, whole
        self.given, self.session = loop.given, loop.session
        self.settings = self.given.config["agent"]
        self.started_at = time.time()
        self.title = loop.secrecy.hidden(task.prompt or self.session.transcript.title)
        rights = (self.given.config, self.given.permission)
        self.workspace = Workspace(
            repo, *rights, self.title, all_careful=task.careful, within=task.within
        )
        self.workspace.wary = is_doubted(repo, self.given.config, task.role)
        self.warned: set[str] = set()
        self.skill: str | None = None
        self.report: Report | None = None
        self.proof: Proof | None = None
        self.landed: Landed | None = None

    def perform(self) -> Result:
        budget, own = self.whole.budget, self.given.budget
        try:
            with self._alarm():
                self._do()
            stop, reason = Stop.ANSWERED, ""
        except (Exception, KeyboardInterrupt) as error:
            stop, reason = ending_of(error, budget, self.given.controls.overdue)
        result = Result(
            self.session.id,
            stop.status,
            stop,
            self.loop.secrecy.hidden(reason),
            self.loop.answer,
            self.workspace.changed,
            tuple(self.loop.secrecy.hidden(refusals(self.loop.used))),
            self.proof.event if self.proof else None,
            tuple(map(str, self.workspace.proposals)),
            self.landed.commit if self.landed else None,
            self.landed.branch if self.landed else None,
            budget.steps,
            budget.used.tokens,
            budget.used.usd,
            round(budget.seconds, 3),
            self.task.parent,
            self.session.transcript.label,
        )
        self.session.note_result(result)
        note_turn(self.repo, self.session.id, self.started_at, used=own.used, skill=self.skill)
        failed = [outcome.failed for _, outcome in self.loop.used]
        note_run(self.repo, result, self.started_at, failed)
        self.given.sink(result)
        return result

    def _do(self) -> None:
        given, session, prompt = self.given, self.session, self.task.prompt
        model, cancel = given.models.info(self.task.role).model, given.controls.cancel
        parent, label = self.task.parent, session.transcript.label
        given.sink(Started(session.id, model, given.permission.mode, parent, label=label))
        self._prepare_workspace()
        users = uncommitted_paths(self.repo) if self.task.commit else set()
        summarise = weak_summariser(given.config, given.models, given.budget, session.id, cancel)
        text, manifest, notes = context_for(
            self.repo, session, prompt, given, self.loop.room, summarise
        )
        for note in (*notes, _WARY) if self.workspace.wary else notes:
            self._warn(note)
        with open_extensions(
            self.workspace,
            session=session.id,
            summarise=summarise,
            warn=self._warn,
            cancel=cancel,
            manifest=manifest,
            with_servers=may_use_servers(self.task),
        ) as extensions:
            if not prompt:
                session.hear(_GO_ON, by="atlas")
            elif refusal := self.loop.hear_user(prompt, extensions):
                raise StoppedError(Stop.PERMISSION, refusal)
            if self.task.attached:
                session.hear(self.task.attached, by="atlas")
            session.note("context", text=text, manifest=manifest.hash, step=session.steps + 1)
            # Before the first edit, since a receipt reads the manifest's hash from provenance.
            note_turn(self.repo, session.id, self.started_at, self.title, manifest.hash)
            self._open()
            system = system_prompt(given.permission.mode, self.task, extensions.prompt)
            self._work_until_proved(Briefing(system, text), extensions)
            while given.controls.has_steering:  # It came while the change was being verified.
                self._work_until_proved(Briefing(system, text), extensions)
        if self.proof and self.proof.event.verdict is Verdict.FAILED:
            raise StoppedError(Stop.VERIFICATION, "The change failed verification.")
        if self.report and self.report.stop is not Stop.ANSWERED:
            raise StoppedError(self.report.stop, self.report.reason)
        if refusal := standing_refusal(self.loop.used, given.permission.mode):
            raise StoppedError(Stop.PERMISSION, refusal)
        if given.permission.mode is not Mode.PLAN and every_edit_failed(self.loop.used):
            raise StoppedError(Stop.EDITS, "Every edit that the model tried failed.")
        self._name_reviewer()
        self._land(users)

    def _prepare_workspace(self) -> None:
        """Careful mode needs today's landmines. What an earlier run left unfinished is ours now."""
        try:
            if self.given.permission.mode is not Mode.PLAN and not self.task.within:
                refresh_landmines(self.repo, self.given.config, self.given.progress)
        except AtlasError as error:
            self._warn(f"Careful mode may miss landmines. {error.cause} {error.fix}")
        self.workspace.adopt(unsettled_paths(self.repo, self.session.transcript))

    def _as_parent(self, tools: Collection[str] | None = None) -> Parent:
        return Parent(self.repo, self.session.id, self.whole, self.task, self.workspace, tools)

    def _open(self) -> None:
        if self.task.opening:
            self.report = self.task.opening(self._as_parent())
            self.loop.answer = self.report.text
            self.session.add(AssistantMessage(self.report.text))
            self.given.sink(Text(self.session.id, self.report.text))
            self.given.controls.check_cancel()

    def _work_until_proved(self, briefing: Briefing, extensions: Extensions) -> None:
        """Doubts go back for a few rounds. A failure then gets one more, with a stronger model."""
        attempt = partial(self._attempt, briefing, extensions)
        attempt()
        if self.report and self.report.is_final:
            return
        for _ in range(self.settings["repair_rounds"]):
            if not (self.proof and self.proof.doubts):
                return
            self.loop.notice("repairing", "What was found goes back to the model.")
            if not attempt(self.proof.feedback):
                break
        proof, stronger = self.proof, self.given.models.stronger(self.loop.role)
        if stronger and proof and proof.doubts and proof.event.verdict is Verdict.FAILED:
            self.loop.role = stronger
            model = self.given.models.info(stronger).model
            self.loop.notice("escalated", f"Verification failed, so {model} has one try.")
            attempt(proof.feedback)

    def _attempt(self, briefing: Briefing, extensions: Extensions, feedback: str = "") -> bool:
        """Work until the model answers, then verify. Returns whether there was anything new."""
        earlier, self.proof = self.proof, None
        if feedback:
            self.session.hear(self.loop.secrecy.without_keys(feedback), by="atlas")
        hidden = key_variables(self.given.config)
        try:
            with primitive_tools(self.workspace, hidden_variables=hidden) as primitives:
                tools = [*primitives, *extensions.tools, *self.task.tools]
                names: list[str] = []  # Filled before any child can start.
                team = self.task.team(self._as_parent(names)) if self.task.team else ()
                room = self.loop.room
                tools, lean = offered(tools, team, self.task, self.given, room, self._warn)
                names += [tool.name for tool in tools]
                self.loop.work(briefing, Toolbox(tools, extensions, lean=lean))
        finally:
            self.skill = extensions.skill
            if earlier and earlier.tree == working_tree_id(self.repo):
                self.proof = earlier
        if self.proof:
            return False
        self.proof = self._verify()
        return True

    def _verify(self) -> Proof | None:
        changed, is_wanted = self.workspace.changed, self.task.verify and self.settings["verify"]
        careful = bool(self.workspace.careful) and not self.task.within
        if not changed or not (careful or is_wanted):
            return None
        self.loop.notice("verifying", "Running the tests, Polygraph and a receipt on the change.")
        verify = partial(verify_change, self.repo, self.session.id, changed, careful=careful)
        try:
            permit_checks(self.given.config, self.given.permission)
            proof = verify(python=self.task.python, progress=self.given.progress_or_stop)
        except CancelledError:
            raise
        except AtlasError as error:
            verdict = Verdict.FAILED if careful else Verdict.UNCHECKED
            why = f"could not check: {error.cause} {error.fix}"
            proof = Proof(Verified(self.session.id, verdict, unproved=(why,)))
        self.given.sink(proof.event)
        return proof

    def _name_reviewer(self) -> None:
        landmines = self.workspace.landmines if self.workspace.careful else ()
        if experts := [expert.name for each in landmines for expert in each.experts[:1]]:
            places = a_few([f"{each.symbol} in {each.path}" for each in landmines])
            self.loop.notice("careful", f"It touches {places}. {experts[0]} knows that code best.")

    def _land(self, users: set[str]) -> None:
        if not (self.task.commit and self.settings["commit"] and self.proof and self.proof.record):
            return
        tiers, wary = self.workspace.tiers, self.workspace.wary
        describe = partial(self.loop.ask_weak, "commit-subject.v1", purpose="subject", tokens=300)
        try:
            self.landed = land(
                self.repo, self.proof, tiers, self.workspace.changed, users, describe, wary=wary
            )
        except AtlasError as error:
            self._warn(f"The tier allows a commit, but none was made. {error.cause} {error.fix}")

    def _warn(self, text: str) -> None:
        if text not in self.warned:
            self.warned.add(text)
            self.loop.notice("warning", text)

    @contextmanager
    def _alarm(self) -> Iterator[None]:
        """When the time is up, whatever is running is interrupted."""
        ended = threading.Event()

        def watch() -> None:
            # A budget's clock may stand still, as a task's does while it waits for the user.
            while (left := self.given.budget.seconds_left) > 0:
                if ended.wait(min(max(left, 0.05), threading.TIMEOUT_MAX)):
                    return
            self.given.controls.interrupt()

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            ended.set()
