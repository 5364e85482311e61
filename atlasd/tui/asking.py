"""Approvals and the agent's questions.

No letter answers one, and no answer is chosen beforehand, so what is typed ahead stays a draft.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.widgets import Static

from atlasd.edits import Action, Answer, Decision, Request
from atlasd.models.asking import CancelledError
from atlasd.tui import look
from atlasd.tui.picker import Picker
from atlasd.tui.prompt import Prompt

_DEAF_SECONDS = 0.5
"""For so long after a question appears, a key was meant for something else."""
_LOOK_AGAIN_SECONDS = 0.1
_FEW_LINES = 5
_STEPS = {"up": -1, "down": 1}


@dataclass(frozen=True)
class Choice:
    """One answer."""

    label: str
    outcome: str
    """What the log says of it afterwards."""
    asks: str = ""
    """The invitation to type, if words go with it."""


@dataclass(frozen=True)
class Question:
    """Its last choice is the one that Escape takes."""

    title: str
    body: Sequence[Text]
    choices: Sequence[Choice]
    is_approval: bool = False
    reply: "Future[tuple[Choice, str]]" = field(default_factory=Future)


ONCE = Choice("Allow once", "allowed once")
_DENY = Choice("Deny", "denied")
_DENY_WITH_REASON = Choice("Deny, and say why", "denied", "Why not? The agent is told.")
_OWN_WORDS = Choice("Answer in your own words", "answered", "Your answer")
_LEAVE = Choice("Leave it", "left")
_SKIP = Choice("Give no answer", "not answered")


class Person:
    """The `Approver` behind the app. It blocks the thread that asks."""

    def __init__(self, put: Callable[[Question], object], span: str = "session") -> None:
        """`span` names what a lasting approval lasts for."""
        self.cancel = threading.Event()
        """That of the present turn."""
        self._put, self._span = put, span

    def approve(self, request: Request) -> Answer:
        detail = (look.diff_lines if request.action is Action.EDIT else look.lines)(request.detail)
        notes = [each for note in request.notes for each in look.lines(note, "yellow")]
        always = Choice(
            f"Allow for this {self._span}: {request.scope}", f"allowed for the {self._span}"
        )
        choices = [ONCE, *[always] * bool(request.scope), _DENY_WITH_REASON, _DENY]
        choice, reason = self._wait(Question(request.title, [*notes, *detail], choices, True))
        return Answer(
            {ONCE: Decision.ONCE, always: Decision.SESSION}.get(choice, Decision.DENY), reason
        )

    def ask(self, question: str, options: tuple[str, ...]) -> str:
        choices = [*(Choice(option, f"answered: {option}") for option in options)]
        asked = Question("The agent asks", look.lines(question), [*choices, _OWN_WORDS, _SKIP])
        choice, words = self._wait(asked)
        return choice.label if choice in choices else words

    def confirm(self, question: str, verb: str) -> None:
        """Go on only if the user agrees."""
        agreed = Choice(verb, "agreed")
        if self._wait(Question(question, (), [agreed, _LEAVE], is_approval=True))[0] != agreed:
            raise CancelledError

    def words(self, title: str, invitation: str) -> str:
        """Have the user type something."""
        if words := self._wait(Question(title, (), [Choice("", "answered", invitation)]))[1]:
            return words
        raise CancelledError

    def _wait(self, question: Question) -> tuple[Choice, str]:
        self._put(question)
        while not wait([question.reply], _LOOK_AGAIN_SECONDS).done:
            if self.cancel.is_set():
                raise CancelledError
        return question.reply.result()


class Asking(VerticalGroup):
    """The choices of the open question. The prompt keeps the keyboard, and offers it each key."""

    def __init__(self, prompt: Prompt, closed: Callable[[str], None]) -> None:
        """`closed` is told the outcome."""
        super().__init__()
        self.question: Question | None = None
        self.is_listening = self.display = False
        self.worded: Choice | None = None
        """The choice whose words are being typed."""
        self._prompt, self._tell_outcome, self._draft = prompt, closed, ""
        self._title = Static()
        self._choices: Picker[Choice] = Picker(lambda choice, width: look.line(choice.label))
        self._choices.can_focus = False

    def compose(self) -> ComposeResult:
        yield self._title
        yield self._choices

    @property
    def keys(self) -> Sequence[tuple[str, str]]:
        """Those that apply while a question is open. What Escape does is for the tab to say."""
        if self.worded:
            return ("Enter", "send"), ("^J", "new line")
        return ("↑↓", "choose"), ("Enter", "confirm"), ("PgUp PgDn", "read")

    def open(self, question: Question) -> None:
        """Show a question with none of its answers chosen."""

        def listen() -> None:
            self.is_listening = self.question is question

        self.question, self.is_listening, self.display = question, False, True
        # Empty lines could pass for the end of a command that goes on out of view.
        length = f"  {len(question.body):,} lines" if len(question.body) > _FEW_LINES else ""
        self._title.update(look.line((f"? {question.title}", look.WARN), (length, look.FAINT)))
        self._choices.offer(question.choices, None)
        self._choices.display = len(question.choices) > 1
        self.set_timer(_DEAF_SECONDS, listen)
        if len(question.choices) == 1:
            self._begin_wording(question.choices[0])

    def close(self, outcome: str) -> None:
        """Take the question away, and give back what was being typed before it."""
        if self.question:
            self._stop_wording()
            self.question, self.is_listening, self.display = None, False, False
            self._tell_outcome(outcome)

    def use(self, key: str) -> bool:
        """Whether the key was for the question."""
        if self.question is None:
            return False
        if self.worded:
            return self._use_in_words(self.worded, key)
        if not self.is_listening:
            return key in (*_STEPS, "escape")
        if key in _STEPS:
            self._choices.action_move(_STEPS[key])
        elif key == "escape":
            self._answer(self.question.choices[-1], "")
        elif key == "enter" and (choice := self._choices.item):
            self._begin_wording(choice) if choice.asks else self._answer(choice, "")
        elif key not in ("pageup", "pagedown", "enter"):
            self._choices.offer(self.question.choices, None)
            is_letter = len(key) == 1 or key == "paste"
            if is_letter and not self.question.is_approval and not self._prompt.text:
                self._begin_wording(_OWN_WORDS)
            return False
        else:
            return False
        return True

    def _use_in_words(self, choice: Choice, key: str) -> bool:
        if key == "enter":
            self._answer(choice, self._prompt.text.strip())
        elif key == "escape":
            self._stop_wording()
        return key in ("enter", "escape", *_STEPS)

    def _begin_wording(self, choice: Choice) -> None:
        self.worded, self._draft = choice, self._prompt.text
        self._choices.go_to(self._choices.items.index(choice))
        self._prompt.put("")

    def _stop_wording(self) -> None:
        if self.worded:
            self.worded = None
            self._prompt.put(self._draft)

    def _answer(self, choice: Choice, words: str) -> None:
        assert self.question
        reply = self.question.reply
        self.close(f"{choice.outcome}: {words}" if words else choice.outcome)
        reply.set_result((choice, words))
