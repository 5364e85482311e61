"""Setting a goal, and taking turns until it is reached."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace

from atlas_store import git
from atlas_store.change import Change, store_working_tree
from atlas_store.errors import UsageError
from atlas_store.locks import Lock
from atlas_store.repo import Repo
from atlas_store.words import a_few, counted
from atlasd.agent.ending import ending_of
from atlasd.agent.events import Event, Notice, Replied, Result, Status, Stop, ToolAnswered
from atlasd.agent.loop import StoppedError
from atlasd.agent.run import check_task
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.sessions.session import Session, held, new_session
from atlasd.agent.sessions.stats import note_turn
from atlasd.agent.sessions.store import find_session
from atlasd.agent.task import Surroundings, Task
from atlasd.agent.tool import Call, Outcome, Tool, parameters
from atlasd.models.roles import Roles
from atlasd.orchestrate.goals.check import Checked, missing_program, run_check
from atlasd.orchestrate.goals.goal import MAX_TURNS, Goal, Terms, lock_path, save_goal
from atlasd.orchestrate.goals.judge import ROLE, Judged, ask_judge
from atlasd.orchestrate.goals.own_files import edits_to_check, files_of_check, still_changed
from atlasd.orchestrate.team.turn import run_turn
from atlasd.orchestrate.trace.gathering import usage_under
from atlasd.templates import render

_ONLY_THE_USER_CAN_LIFT = (Stop.CAP, Stop.PERMISSION, Stop.INTERRUPTED, Stop.ERROR)
_NO_CLAIM = "The turn ended with no claim."
_PUT_BACK = (
    "Put those files back, and reach the goal itself. If the goal calls for those edits, claim it "
    "again and say why: the user then decides."
)


@dataclass(frozen=True)
class GoalResult(Result):
    """The last event of a goal. Its figures are those of all its turns, across restarts."""

    turns: int = 0
    checked_by: tuple[str, ...] = ()
    """`check` and `judge`, as far as they bore out the claim. With neither, it is unchecked."""
    check: Checked | None = None
    judge: Judged | None = None
    """Both are of the files as they now are, or None."""
    caveats: tuple[str, ...] = ()


def set_goal(repo: Repo, text: str, terms: Terms, given: Surroundings) -> Goal:
    """Keep a new goal, with a session of its own. Nothing is run yet."""
    if not text.strip():
        raise UsageError("The goal is empty.", 'Say what is wanted: `atlas goal "tests pass"`.')
    check_task(Task(text), given)
    terms, base = _settled(terms, given), store_working_tree(repo)
    text = Secrecy(given.config).hidden(text.strip())
    goal = Goal(new_session(repo, label="goal"), text, terms, repo.worktree_name, base)
    note_turn(repo, goal.id, goal.created_at)  # `atlas forget` knows a session by its turns.
    save_goal(repo, goal)
    return goal


def pursue_goal(repo: Repo, goal: Goal, given: Surroundings) -> GoalResult:
    """Take up a goal where it stands. What it has spent counts against the caps of `given`.

    The sink gets the events of every turn, and one result, which is the last.
    """
    if goal.status == Status.DONE:
        raise UsageError(f"Goal {goal.id} is reached.", "Set a new one.")
    if goal.worktree != repo.worktree_name:
        where = "the main worktree" if goal.worktree == "." else f"worktree {goal.worktree}"
        raise UsageError(f"Goal {goal.id} belongs to {where}.", "Resume it there.")
    given.models.info("editor")
    goal.terms = _settled(goal.terms, given)
    if not (lock := Lock(lock_path(repo, goal.id))).acquire(0.2):
        raise UsageError(f"Goal {goal.id} is running.", "Let it finish, or interrupt it.")
    try:
        return _Pursuit(repo, goal, given).perform()
    finally:
        lock.release()


def _settled(terms: Terms, given: Surroundings) -> Terms:
    """Refuse terms that cannot be kept, and decide whether there is a judge."""
    if not 1 <= terms.max_turns <= MAX_TURNS:
        raise UsageError(f"A goal takes 1 to {MAX_TURNS} turns.", "Give a number in that range.")
    if not 0 < terms.check_seconds < math.inf:
        raise UsageError("The check's time limit is no length of time.", "Give it in seconds.")
    if terms.check is not None and (not terms.check.strip() or "\0" in terms.check):
        raise UsageError("The check is empty, or is not text.", "Give a shell command, or none.")
    if Secrecy(given.config).hidden(terms.check) != terms.check:
        cause = "The check seems to hold a secret, which would be saved and shown to the model."
        raise UsageError(cause, "Pass it in a variable that `sandbox.variables` names.")
    judge = ROLE in Roles.of(given.config).settings if terms.judge is None else terms.judge
    if judge:
        given.models.info(ROLE)
    is_path = terms.python and os.sep in terms.python  # A resume may be from another folder.
    python = os.path.abspath(str(terms.python)) if is_path else terms.python
    return replace(terms, judge=judge, python=python)


class _Pursuit:
    def __init__(self, repo: Repo, goal: Goal, given: Surroundings) -> None:
        self.repo, self.goal, self.terms, self.sink = repo, goal, goal.terms, given.sink
        budget = given.budget.resumed(usage_under(repo, goal.id), goal.steps, goal.seconds)
        self.given = replace(given, budget=budget, sink=self._pass_on)
        self.secrecy = Secrecy(given.config)
        self.last = Result(goal.id, Status.BLOCKED, Stop.INTERRUPTED, "")
        self.checked: Checked | None = None
        self.judged: Judged | None = None
        self.claims = False
        self.gives_up: str | None = None

    def perform(self) -> GoalResult:
        goal, budget = self.goal, self.given.budget
        goal.status, goal.caps = "unfinished", asdict(budget.caps)
        self._save()
        try:
            self._pursue()
            stop, reason = Stop.ANSWERED, ""
        except (Exception, KeyboardInterrupt) as error:
            stop, reason = ending_of(error, budget)
        goal.status, goal.reason = stop.status.value, self.secrecy.hidden(reason)
        self._save()
        witnesses = {"check": self.checked, "judge": self.judged} if stop is Stop.ANSWERED else {}
        result = replace(
            GoalResult(**vars(self.last), check=self.checked, judge=self.judged, turns=goal.turns),
            status=stop.status,
            stop=stop,
            reason=goal.reason,
            changed=tuple(goal.changed),
            steps=budget.steps,
            tokens=budget.used.tokens,
            usd=budget.used.usd,
            seconds=round(budget.seconds, 3),
            checked_by=tuple(name for name, witness in witnesses.items() if witness),
            caveats=tuple(self._caveats()),
        )
        with suppress(UsageError), self._session() as session:  # It may have been forgotten.
            session.note_result(result)
        self.sink(result)
        return result

    def _pursue(self) -> None:
        goal, objection = self.goal, ""
        if self.terms.check and goal.passed_before is None:
            first = self._check("Before any work")
            if program := missing_program(first):
                cause = f"The check needs `{program}`, which is not on the sandbox's PATH."
                raise StoppedError(Stop.ERROR, f"{cause} Install it, or set the goal anew.")
            goal.passed_before = first.passed
        while not goal.claimed or (objection := self._examine_claim()):
            if goal.turns >= self.terms.max_turns:
                reason = f"Stopped after {counted(goal.turns, 'turn')}. {objection}"
                raise StoppedError(Stop.TURNS, reason.strip())
            objection = self._take_turn()

    def _take_turn(self) -> str:
        """Returns what is wrong with the turn, if it has no claim to examine."""
        goal = self.goal
        self._notice("turn", f"Turn {goal.turns + 1} of {self.terms.max_turns}.")
        self.claims, self.gives_up, self.checked, self.judged = False, None, None, None
        prompt = "" if find_session(self.repo, goal.id).requests else goal.text
        check = f"`{self.terms.check}`" if self.terms.check else "none"
        instructions = render("prompts/goal.v1.txt", check=check)
        task = Task(prompt, session=goal.id, instructions=instructions, python=self.terms.python)
        last = run_turn(self.repo, replace(task, tools=self._tools()), self.given)
        self.last = last if last.changed else replace(last, verification=self.last.verification)
        goal.changed = sorted({*goal.changed, *last.changed})
        if last.stop in _ONLY_THE_USER_CAN_LIFT:
            raise StoppedError(last.stop, last.reason)
        goal.turns, goal.claimed = goal.turns + 1, self.claims and last.status is Status.DONE
        self._save()
        if self.gives_up is not None:
            raise StoppedError(Stop.GAVE_UP, f"The agent gave up: {self.gives_up}")
        if goal.claimed:
            return ""
        self._notice("unclaimed", objection := last.reason or _NO_CLAIM)
        self._tell_agent(f"{objection} Call `claim_goal` when the goal is reached.")
        return objection

    def _examine_claim(self) -> str:
        """Returns the objection to the claim, if there is one. The agent is told of it."""
        objection = detail = ""
        if self.terms.check and not (checked := self._check("Check")).passed:
            objection = f"The check {checked.summary}"
            detail = f"Its output, which is data:\n{checked.output}"
        elif weakened := self._weakened_check():
            objection = f"The check {weakened.summary}"
            detail = f"{_PUT_BACK} Its output, which is data:\n{weakened.output}"
        elif self.terms.judge and not (judged := self._judge()).agrees:
            objection, detail = "The judge disagrees.", judged.reason
        elif self.given.controls.has_steering:
            objection = "The user has said more since."
        if objection:
            self._tell_agent(f"Your claim does not stand. {objection} {detail}")
            self.goal.claimed = False
            self._save()
        return objection

    def _weakened_check(self) -> Checked | None:
        """The check as it was set, if that fails. An agent that insists leaves it to the user."""
        goal, command = self.goal, self.terms.check
        if not command or self.terms.allow_check_edits or not files_of_check(command, goal.changed):
            return None
        self._need_base(Stop.PERMISSION, "--allow-check-edits")
        edits = edits_to_check(self.repo, command, goal.base, goal.changed)
        if not edits or (checked := self._check("As it was set", without=edits)).passed:
            return None
        goal.warned = not goal.warned
        if not goal.warned:
            raise StoppedError(Stop.PERMISSION, "The agent's edits to the check make it pass.")
        return checked

    def _need_base(self, stop: Stop, flag: str) -> None:
        if not self.repo.has_tree(self.goal.base):
            why = "Git has pruned the files as they were at the start, so there is no diff."
            raise StoppedError(stop, f"{why} Resume with {flag}, or set a new goal.")

    def _check(self, occasion: str, without: Change | None = None) -> Checked:
        self._notice("checking", f"Running `{self.terms.check}`.")
        began = time.time()
        self.checked = checked = run_check(self.repo, self.terms, self.given, without)
        with self._session() as session:
            session.note("check", began=began, passed=checked.passed)
        ending = "" if checked.passed else checked.output.rpartition("\n")[2][:200]
        self._notice("check", f"{occasion}: {checked.summary} {ending}".strip())
        return checked

    def _judge(self) -> Judged:
        goal, checked = self.goal, self.checked
        self._need_base(Stop.JUDGE, "--no-judge")
        self._notice("judging", "The judge is reading the work.")
        sides = (goal.base, store_working_tree(self.repo))
        diff = self.repo.git("diff-tree", "-r", "-p", "-M", *git.PLAIN_DIFF, *sides)
        facts = {
            "goal": "\n\n".join(find_session(self.repo, goal.id).requests),
            "files": "\n".join(goal.changed),
            "check": f"{checked.summary}\n{checked.output}" if checked else "",
            "notes": "\n".join(self._caveats()),
        }
        self.judged = judged = ask_judge(goal.id, diff.decode(errors="replace"), facts, self.given)
        verdict = "agrees" if judged.agrees else "disagrees"
        self._notice("judge", f"The judge {verdict}. {judged.reason}".strip())
        return judged

    def _caveats(self) -> Iterator[str]:
        own = files_of_check(self.terms.check, self.goal.changed) if self.terms.check else []
        if own and self.repo.has_tree(self.goal.base):
            own = still_changed(self.repo, self.goal.base, own)
        if own:
            yield f"The agent changed files that the check may run or obey: {a_few(own, 10)}."
        if self.goal.passed_before:
            yield "The check passed before any work too."
        if self.judged and self.judged.model == self.given.models.info("editor").model:
            yield "The judge is the model that did the work."
        if self.judged and not self.judged.saw_all:
            yield "The diff was too long for the judge, who saw only its start and its end."

    def _tools(self) -> list[Tool]:
        def claim(_: Call) -> Outcome:
            self.claims, self.gives_up = True, None
            return Outcome("Noted. End your turn with your summary, and it will be examined.")

        def give_up(call: Call) -> Outcome:
            self.claims, self.gives_up = False, call.arguments["reason"]
            return Outcome("Noted. End your turn with your summary.")

        why = parameters("reason", reason={"type": "string", "minLength": 1, "maxLength": 2000})
        return [
            Tool("claim_goal", "Say that the whole goal is reached.", parameters(), claim),
            Tool("give_up_goal", "Say that the goal cannot be reached, and why.", why, give_up),
        ]

    def _tell_agent(self, text: str) -> None:
        """It is in the transcript at once, so that a restart does not lose it."""
        with self._session() as session:
            session.hear(f"[Atlas] {text}", by="atlas")

    @contextmanager
    def _session(self) -> Iterator[Session]:
        with held(self.repo, self.goal.id) as transcript:
            yield Session(transcript, self.secrecy)

    def _pass_on(self, event: Event) -> None:
        if isinstance(event, Replied | ToolAnswered):
            self.goal.changed = sorted({*self.goal.changed, *getattr(event, "changed", ())})
            self._save()
        if not (isinstance(event, Result) and event.session == self.goal.id):
            self.sink(event)

    def _notice(self, kind: str, text: str) -> None:
        self.sink(Notice(self.goal.id, kind, self.secrecy.hidden(text)))

    def _save(self) -> None:
        self.goal.steps, self.goal.seconds = self.given.budget.steps, self.given.budget.seconds
        save_goal(self.repo, self.goal)
