"""The Chat tab: the log, the open question, the prompt, and the one turn behind them."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import Static

from atlas_store.errors import AtlasError, UsageError
from atlasd.agent import events
from atlasd.agent.task import Controls, Surroundings
from atlasd.models.asking import CancelledError, NoModelError
from atlasd.tui import guide, look, slash
from atlasd.tui.asking import ONCE, Asking, Person, Question
from atlasd.tui.blocks import Block, Fold
from atlasd.tui.completion import MENTION, Completion, complete
from atlasd.tui.conversation import Conversation, earlier_requests
from atlasd.tui.log import Log
from atlasd.tui.page import Page
from atlasd.tui.prompt import Prompt, boxed
from atlasd.tui.shell import run_shell
from atlasd.tui.story import Story, remark, said, warning
from atlasd.tui.work import Job, Work

T = TypeVar("T")

_SPINNER = "◐◓◑◒"
_SHELL_PEEK = 15
_FOUND_SHOWN = 5
_SEARCHED = "There is no model to ask, so Atlas searched the code."
_HEARD_NEXT = "The agent hears this at its next step."
_NOT_ATTACHED = " No file is attached during a turn, but it can read one."


class Chat(Page):
    """See the module."""

    def __init__(self, work: Work) -> None:
        super().__init__(work)
        self.person = Person(partial(work.post, self._ask))
        self.conversation = Conversation(work.repo, self.person)
        self.story = Story(Log())
        self.commands = slash.Commands(self)
        self.prompt = Prompt(complete=self._complete, send=self.send, intercept=self._intercept)
        self.asking = Asking(self.prompt, self._answered)
        self.job: Job | None = None
        """The turn, or other work that no turn may run beside."""
        self.files: Sequence[str] = ()
        self._controls, self._began = Controls(), 0.0
        self._can_steer = False
        """Whether the job listens. What is sent during any other waits for its end."""
        self._asked = Block()
        self._activity = Static(id="activity")

    def compose(self) -> ComposeResult:
        yield from (self.story.log, self._activity, self.asking, self.prompt.menu)
        yield boxed(self.prompt)

    def on_mount(self) -> None:
        def recall(earlier: list[str]) -> None:
            self.prompt.sent = [*earlier, *self.prompt.sent]

        def prepare(job: Job) -> list[Block]:
            blocks = [*map(warning, self.conversation.prepare())]
            try:
                self.conversation.choose(self.conversation.choice)
            except NoModelError as error:
                blocks.append(guide.no_model(error))
            self.work.post(recall, earlier_requests(job.repo))
            return [guide.welcome(job.repo, has_model=bool(self.conversation.model)), *blocks]

        def greet(blocks: list[Block]) -> None:
            self.story.log.show([*blocks, *self.story.log.blocks])

        self.exclusively("Starting", prepare, greet)

    def enter(self) -> None:
        self.prompt.focus()

    def tick(self) -> Text:
        question, worded, job = self.asking.question, self.asking.worded, self.job
        self._activity.display = bool(job and not question)
        if job and not question:
            seconds = time.monotonic() - self._began
            doing = "Stopping" if job.cancel.is_set() else job.doing
            spinner = (_SPINNER[int(seconds * 5) % len(_SPINNER)], look.ACCENT)
            told = look.line(spinner, (f" {doing}  {seconds:.0f} s", look.FAINT))
            self._activity.update(told, layout=False)
        idle = (
            "Ask, or say what to do"
            if self.conversation.model
            else "Search the code, or pick a /model"
        )
        invitation = "Type to steer" if self._can_steer else idle
        self.prompt.placeholder = worded.asks if worded else invitation
        return look.keys(*self._keys())

    def _keys(self) -> Sequence[tuple[str, str]]:
        if self.story.log.has_focus:
            return ("↑↓", "tool call"), ("Enter", "fold"), ("Tab", "back to the prompt")
        if self.asking.worded:
            return *self.asking.keys, ("Esc", "back")
        if self.prompt.menu.items:
            return ("↑↓", "choose"), ("Tab", "complete"), ("Esc", "close")
        if question := self.asking.question:
            return *self.asking.keys, ("Esc", question.choices[-1].label.lower())
        if self.job:
            enter = "steer" if self._can_steer else "send afterwards"
            return ("Enter", enter), ("^C", "cancel"), ("^O", "unfold"), ("PgUp", "scroll")
        return (
            ("/", "commands"),
            ("@", "file"),
            ("!", "shell"),
            ("^J", "new line"),
            ("^O", "unfold"),
            ("PgUp PgDn", "scroll"),
        )

    def interrupt(self) -> str:
        if self.job:
            self._controls.interrupt()
            self.asking.close("not answered")
            self.story.log.action_end()
            return "Cancelling."
        if self.display:
            self.prompt.put_away()
        return ""

    def show(self, *blocks: Block) -> None:
        """Add to the log."""
        self.story.log.add(*blocks)

    def show_from_start(self, block: Block) -> None:
        """Add what is to be read from its first line, however long it is."""
        self.show(block)
        self.story.log.reveal(block)

    def complain(self, error: AtlasError) -> None:
        """Add a failure to the log."""
        if isinstance(error, CancelledError):
            self.show(warning("Interrupted."))
        elif isinstance(error, NoModelError):
            self.show(guide.no_model(error))
        else:
            self.show(Block(look.error_lines(error), ("✗", look.BAD)))

    def send(self, text: str) -> None:
        """Act on what was typed."""
        self.story.log.action_end()
        self.show(said(text))
        try:
            if slash.is_command(text):
                self.commands.run(text)
            elif text.startswith("!"):
                self._run_shell(text[1:].strip())
            elif self.job:
                self._steer(text)
            else:
                self._take_turn(text)
        except AtlasError as error:
            self.complain(error)

    def require_idle(self) -> None:
        """Refuse what may not happen during a turn."""
        if self.job:
            work = "the turn" if self._can_steer else "the work in hand"
            fix = f"Ctrl-C cancels {work}, and ↑ brings your words back."
            raise UsageError(f"That must wait until {work} ends.", fix)

    def exclusively(
        self, doing: str, do: Callable[[Job], T], done: Callable[[T], Any] = lambda _: None
    ) -> None:
        """Do work that Ctrl-C cancels. What is typed meanwhile steers it, or else waits for it."""

        def end(then: Callable[[Any], Any], outcome: Any) -> None:
            self.job, self._can_steer = None, False
            self.asking.close("not answered")
            self.story.end()
            was_cut = isinstance(outcome, AtlasError) or self._controls.cancel.is_set()
            unheard = "\n".join(self._controls.take_steering())
            then(outcome)
            self._go_on(unheard, was_cut=was_cut)

        self.require_idle()
        self._controls, self._began = Controls(), time.monotonic()
        self.person.cancel = cancel = self._controls.cancel
        self.job = self.work.start(do, partial(end, done), partial(end, self.complain), cancel)
        self.job.doing = doing

    def with_model(
        self,
        do: Callable[[Surroundings], T],
        done: Callable[[T], Any] = lambda _: None,
        *,
        can_steer: bool = True,
    ) -> None:
        """Do work whose events go to the log."""

        def run(job: Job) -> T:
            sink = partial(self.work.post, self._hear)
            return do(self.conversation.surroundings(job, sink, self._controls))

        self.exclusively("Thinking", run, done)
        self._can_steer = can_steer

    def _steer(self, text: str) -> None:
        self._controls.steer(text)
        if self._can_steer:
            self.show(remark(_HEARD_NEXT + _NOT_ATTACHED * bool(MENTION.search(text))))

    def _take_turn(self, text: str) -> None:
        def warn(words: str) -> None:
            self.work.post(self.show, warning(words))

        if self.conversation.model:
            self.with_model(partial(self.conversation.take_turn, text, warn=warn))
        else:
            self._search(text)

    def _search(self, text: str) -> None:
        def search(job: Job) -> Block | None:
            with suppress(NoModelError):  # One may have been bound since the app began.
                self.conversation.choose(self.conversation.choice)
                return None
            found = job.atlas("search", f"--limit={_FOUND_SHOWN}", "--", text)
            return Block([*look.lines(_SEARCHED, look.FAINT), Text(), *found])

        def show(found: Block | None) -> None:
            self.show_from_start(found) if found else self._take_turn(text)

        self.exclusively("Searching", search, show)

    def _go_on(self, unheard: str, *, was_cut: bool) -> None:
        """Nothing that was typed is lost, though the turn ended before it could be heard."""
        self.work.start(self._look_around, lambda _: None, lambda _: None)
        if unheard and was_cut:
            self.prompt.put(f"{unheard}\n{self.prompt.text}".strip())
        elif unheard:
            self._controls.steer(unheard) if self.job else self._take_turn(unheard)

    def _look_around(self, job: Job) -> None:
        self.files = job.repo.files()

    def _hear(self, event: events.Event) -> None:
        conversation = self.conversation
        match event:
            case events.Started(parent=None):
                conversation.session, conversation.model = event.session, event.model
            case events.Replied() if event.session == conversation.session:
                conversation.context_used, conversation.model = event.context_used, event.model
            case events.Notice(kind="compacted"):
                conversation.attachments.forget_sent()
                if event.session == conversation.session:
                    conversation.context_used = None
        if self.job:
            is_call = isinstance(event, events.ToolCalled)
            self.job.doing = (
                "Working" if is_call or isinstance(event, events.Notice) else "Thinking"
            )
        self.story.tell(event)

    def _run_shell(self, command: str) -> None:
        if not command:
            raise UsageError("There is no command after the !.", "Try `!git status`.")
        fold = Fold(title=look.line(("output", look.FAINT)), peek=-_SHELL_PEEK)

        def show(output: str) -> None:
            fold.body = look.lines(output)
            self.story.log.changed(fold)

        def end(outcome: tuple[str, int | None]) -> None:
            output, code = outcome
            ending = "cancelled" if code is None else f"exit {code}"
            fold.note = look.line((ending, look.FAINT if code == 0 else look.BAD))
            show(output)
            if self.conversation.model:
                self.conversation.attachments.outputs[command] = f"{output}\n[{ending}]"
                self.show(remark("It goes with your next message, unless you /drop."))

        self.exclusively(
            "Running", lambda job: run_shell(job, command, partial(self.work.post, show)), end
        )
        self.show(fold)

    def _ask(self, question: Question) -> None:
        if self.job and not self.job.cancel.is_set():
            self._asked = Block(question.body)
            self.show_from_start(self._asked)
            self.asking.open(question)
            if self.story.log.has_focus:
                self.prompt.focus()

    def _answered(self, outcome: str) -> None:
        """An approval for once leaves no trace but the call itself."""
        self.story.log.remove_block(self._asked)
        if outcome != ONCE.outcome:
            self.show(Fold(self._asked.body, title=look.line((outcome, look.ACCENT))))

    def _complete(self, before: str) -> Completion:
        if self.asking.worded:
            return Completion()
        return complete(before, guide.OFFERS, self.commands.choices, self.files)

    def _intercept(self, key: str) -> bool:
        log = self.story.log
        if key in ("pageup", "pagedown"):
            log.action_page(1 if key == "pagedown" else -1)
            return True
        return self.asking.use(key)
