"""The Tasks tab: background tasks and flows, and what the user does about them."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import Static

from atlas_store.errors import AtlasError
from atlas_store.words import counted
from atlasd.edits import Permission
from atlasd.models.asking import CancelledError
from atlasd.orchestrate import tasks
from atlasd.orchestrate.flows import store as flows
from atlasd.orchestrate.flows.flow import Flow
from atlasd.orchestrate.tasks import TaskInfo
from atlasd.text import age
from atlasd.tui import look, task_details
from atlasd.tui.asking import Asking, Person, Question
from atlasd.tui.blocks import Block
from atlasd.tui.browser import Browser
from atlasd.tui.prompt import Prompt, boxed
from atlasd.tui.task_actions import Actions, Item, can_resume, keys_for
from atlasd.tui.terminal import run_in_terminal
from atlasd.tui.work import Job, Work

_FLOWS_SHOWN = 20
_IF_EMPTY = """\
A task works in the background, in a copy of your worktree.
Press n to start one.

A flow takes a request through plan, change, check and review.
Start one in a shell: `atlas flow feature "TEXT"`."""


class Tasks(Browser[Item]):
    """Newest first. An action runs in a thread, which asks through `Person` what it must know."""

    RELOAD_SECONDS, DESCRIBE_SECONDS = 1, 5
    BINDINGS: ClassVar = [
        ("n", "new"),
        ("m", "act('merge')"),
        ("s", "act('steer')"),
        ("p", "act('pause')"),
        ("d", "act('discard')"),
    ]

    def __init__(self, work: Work, permission: Callable[[], Permission]) -> None:
        """A new task takes the mode of the chat's `permission`."""
        super().__init__(work)
        self.prompt = Prompt(intercept=self._intercept)
        self.asking = Asking(self.prompt, self._answered)
        self.job: Job | None = None
        """The action in hand."""
        self._started = ""
        self._permission, self._person = permission, Person(partial(work.post, self._ask), "task")
        self._box, self._outcome = boxed(self.prompt), Static(classes="outcome")
        self._box.display = self._outcome.display = False

    def compose(self) -> ComposeResult:
        yield from (*super().compose(), self._outcome, self.asking, self._box)

    def enter(self) -> None:
        super().enter()
        if self.asking.question:
            self.prompt.focus()

    def read(self, job: Job) -> Sequence[Item]:
        here = [
            each for each in flows.list_flows(job.repo) if each.worktree == job.repo.worktree_name
        ]
        items: list[Item] = [*tasks.list_tasks(job.repo), *here[:_FLOWS_SHOWN]]
        return sorted(items, key=lambda each: -each.created_at)

    def offer(self, items: Sequence[Item]) -> None:
        """The cursor goes to a task that the user has just started, as the next key is for it."""
        ids = [each.id for each in items]
        if self._started in ids:
            self.picker.offer(items, ids.index(self._started))
            self._started = ""
        super().offer(items)

    def summary(self, items: Sequence[Item]) -> Text:
        count = sum(isinstance(each, Flow) for each in items)
        words = f"{counted(len(items) - count, 'task')}, {counted(count, 'flow')}"
        waiting = sum(each.state.value == "waiting" for each in items)
        return look.line(
            (words, look.STRONG), (f"  {waiting} waiting for you" * bool(waiting), look.WARN)
        )

    def row(self, item: Item, width: int) -> Text:
        if isinstance(item, Flow):
            kind, title = "flow", item.request
            steps = f"{len(item.ended)} of {len(item.steps)}"
        else:
            kind, title = "task" if item.session else "copy", item.title
            steps = counted(item.steps, "step")
        left = look.line(
            task_details.state_word(item.state),
            " " * (12 - len(item.state)),
            (f"{kind} {item.id[:4]}  ", look.FAINT),
            " ".join(title[: 2 * width].split()),
        )
        right = f"{steps} {age(time.time() - item.created_at):>4}"
        return look.spread(left, look.line((right, look.FAINT)), width)

    def describe(self, job: Job, item: Item) -> Sequence[Block]:
        if isinstance(item, Flow):
            return task_details.of_flow(job, item)
        return task_details.of_task(job, item)

    def if_empty(self) -> str:
        return _IF_EMPTY

    def identity(self, item: Item) -> object:
        return item.id

    def tick(self) -> Text:
        keys = super().tick()
        self._box.set_class(not self.asking.worded, "unseen")
        self.prompt.placeholder = self.asking.worded.asks if self.asking.worded else ""
        if self.asking.question:
            return look.keys(*self.asking.keys, ("Esc", "leave it"))
        return look.line((f"{self.job.doing} …", look.FAINT)) if self.job else keys

    def list_keys(self) -> Sequence[tuple[str, str]]:
        if (item := self.picker.item) is None:
            return [("n", "new task")]
        return [*keys_for(item), ("n", "new task"), ("Tab", "details")]

    def interrupt(self) -> str:
        if not self.asking.question:
            return ""
        self._give_up()
        return "Left it."

    def on_key(self) -> None:
        self._outcome.display = False

    def action_new(self) -> None:
        def start(actions: Actions) -> str:
            self._started = actions.start(self._permission().mode).id
            return f"Started task {self._started}. It goes on if you quit."

        self._do(start)

    def action_act(self, name: str) -> None:
        if item := self.picker.item:
            self._do(lambda actions: getattr(actions, name)(item))

    def on_picked(self) -> None:
        if isinstance(item := self.picker.item, TaskInfo):
            self._do(lambda actions: actions.go_on(item))
        elif item and not self.job and can_resume(item):
            # A flow asks at its gates for as long as it runs, so it gets the whole terminal.
            mode = f"--permission-mode={self._permission().mode}"
            try:
                run_in_terminal(self.app, self.work.repo, "flow", "resume", item.id, mode)
            except AtlasError as error:
                self._end(look.error_lines(error))

    def on_moved(self) -> None:
        # While the user is asked about something, it stays in view.
        if not self.job:
            super().on_moved()

    def _do(self, action: Callable[[Actions], str]) -> None:
        def run(job: Job) -> list[Text]:
            self._person.cancel = job.cancel
            try:
                return look.lines(action(Actions(job, self._person, show)))
            except CancelledError:
                return []

        def show(blocks: Sequence[Block]) -> None:
            self.work.post(self.stop_describing)
            self.work.post(self.tell, blocks)

        if not self.job:
            self.job = self.work.start(run, self._end, lambda e: self._end(look.error_lines(e)))
            self.job.doing = "Working"

    def _end(self, rows: Sequence[Text]) -> None:
        self.job, self._outcome.display = None, bool(rows)
        self._outcome.update(Text("\n").join(rows))
        self.action_reload()

    def _ask(self, question: Question) -> None:
        if self.job and not self.job.cancel.is_set():
            self.stop_describing()
            if question.body:
                self.tell([Block(question.body)])
            self.asking.open(question)
            self._box.display = True
            self.add_class("asks")
            self.tick()
            if self.display:
                self.prompt.focus()

    def _answered(self, _: str) -> None:
        self._box.display = False
        self.remove_class("asks")
        if self.display:
            self.picker.focus()

    def _give_up(self) -> None:
        if self.job and self.asking.question:
            self.job.cancel.set()
            self.asking.close("")

    def _intercept(self, key: str) -> bool:
        """During a question the prompt has the keyboard, and takes only an answer in words."""
        if key in ("pageup", "pagedown"):
            self.detail.action_page(1 if key == "pagedown" else -1)
        elif key == "escape":
            self._give_up()
        else:
            return self.asking.use(key) or not self.asking.worded or key == "tab"
        return True
