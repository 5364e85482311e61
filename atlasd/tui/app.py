"""The window: its tabs, its banners, its status line, and how it ends."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable
from typing import Any, ClassVar

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.widgets import Static

from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlasd.tui import look
from atlasd.tui.chat import Chat
from atlasd.tui.page import Page, tab_row
from atlasd.tui.pasting import keep_pastes_whole
from atlasd.tui.repository import Repository
from atlasd.tui.status import Vitals, banners, failure, read_vitals, status_line
from atlasd.tui.tasks import Tasks
from atlasd.tui.work import Work, as_message

_TICK_SECONDS = 0.2
_VITALS_SECONDS = 10
_QUIET_WAIT_SECONDS = 1


class AtlasApp(App[None], inherit_bindings=False):
    """See the module."""

    CSS_PATH = "app.css"
    ENABLE_COMMAND_PALETTE = ALLOW_SELECT = False
    AUTO_FOCUS = None
    BINDINGS: ClassVar = [
        *(Binding(f"f{number + 1}", f"tab({number})", priority=True) for number in range(3)),
        Binding("ctrl+t", "next_tab", priority=True),
        Binding("ctrl+c", "interrupt", priority=True),
        Binding("ctrl+o", "fold_all", priority=True),
        Binding("ctrl+z", "suspend_process", priority=True),
    ]

    def __init__(self, repo: Repo) -> None:
        super().__init__(ansi_color=True)  # Without it, NO_COLOR draws black on black.
        if self.no_color:  # Textual takes it out of the environment, which commands inherit.
            os.environ["NO_COLOR"] = "1"
        self.theme = "ansi-dark"
        self.work = Work(repo, self._post)
        self.chat = Chat(self.work)
        self.tasks = Tasks(self.work, lambda: self.chat.conversation.permission)
        self.repository = Repository(self.work)
        self.pages: list[Page] = [self.chat, self.tasks, self.repository]
        self.chosen = 0
        self._vitals = Vitals()
        self._bars = {name: Static(id=name) for name in ("tabs", "banners", "keys", "status")}
        self._drawn: dict[str, Text] = {}
        self._farewell: str | None = None
        """Set by Ctrl-C, until another key is pressed."""

    def compose(self) -> ComposeResult:
        tabs, alerts, keys, status = self._bars.values()
        yield from (tabs, alerts, *self.pages, keys, status)

    def on_mount(self) -> None:
        self.action_tab(0)
        # Textual does not paint again after Ctrl-Z and `fg`.
        self.app_resume_signal.subscribe(self, lambda _: self.refresh(layout=True))
        self.set_interval(_TICK_SECONDS, self._tick)
        self.set_interval(_VITALS_SECONDS, self.read_vitals)

    async def on_event(self, event: events.Event) -> None:
        is_other_key = isinstance(event, events.Key) and event.key != "ctrl+c"
        if (is_other_key or isinstance(event, events.Paste)) and not event.is_forwarded:
            self._farewell = None
        await super().on_event(event)

    def read_vitals(self) -> None:
        """Bring the status line and the banners up to date."""

        def take(vitals: Vitals) -> None:
            self._vitals = vitals

        def fail(error: AtlasError) -> None:
            take(Vitals(alerts=[failure("status", error)]))

        self.work.start(lambda job: read_vitals(job.repo), take, fail)

    def action_tab(self, chosen: int) -> None:
        self.chosen = chosen
        for number, page in enumerate(self.pages):
            page.display = number == chosen
        self.pages[chosen].enter()
        self.read_vitals()
        self._tick()

    def action_next_tab(self) -> None:
        self.action_tab((self.chosen + 1) % len(self.pages))

    def action_fold_all(self) -> None:
        self.chat.story.log.fold_all()

    def action_interrupt(self) -> None:
        if self._farewell is not None:
            self.exit()
        self._farewell = self.pages[self.chosen].interrupt() or self.chat.interrupt()
        self._tick()

    def _post(self, function: Callable[..., Any], *arguments: Any) -> None:
        """From any thread. Textual would take a function's failure for the end of the app."""

        def call() -> None:
            try:
                if self.is_running and not self._exit:
                    function(*arguments)
            except Exception as error:
                self.chat.complain(as_message(error))

        self.call_later(call)

    def _tick(self) -> None:
        if self._exit:
            return
        width, keys = self.size.width - 2, self.pages[self.chosen].tick()
        if self._farewell is not None:
            doing = self._farewell if self.chat.job else ""
            keys = look.line((f"{doing} Ctrl-C again quits.".strip(), look.WARN))
        asks = (bool(self.chat.asking.question), self._vitals.has_waiting_task, False)
        names = [
            type(page).__name__ + " (asks)" * (is_asking and not page.display)
            for page, is_asking in zip(self.pages, asks, strict=True)
        ]
        tabs = tab_row([(f"F{number}", name) for number, name in enumerate(names, 1)], self.chosen)
        where = look.line(("atlas", look.STRONG), (f"  {self.work.repo.root.name}", look.FAINT))
        alerts = banners(self._vitals.alerts, width, self.size.height)
        self._bars["banners"].display = bool(alerts)
        self._draw("tabs", look.spread(where, tabs, width))
        self._draw("banners", Text("\n").join(alerts))
        self._draw("keys", look.fitted(keys, width))
        self._draw("status", status_line(self.chat.conversation, self._vitals, width))

    def _draw(self, name: str, text: Text) -> None:
        if self._drawn.get(name) != text:
            self._drawn[name] = text
            self._bars[name].update(text)


def open_app(repo: Repo) -> int:
    """Run the app until the user leaves, then see that nothing of it goes on."""
    keep_pastes_whole()
    app = AtlasApp(repo)

    async def run() -> None:
        loop = asyncio.get_running_loop()
        # Not `add_signal_handler`: a forked worker would pass its own signals on to this loop.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(app.exit))
        await app.run_async()

    try:
        asyncio.run(run())
    finally:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.default_int_handler)
        app.work.cancel()
        if not app.work.wait(_QUIET_WAIT_SECONDS):
            print("Stopping the work in hand ...", file=sys.stderr)
            app.work.wait()
    if session := app.chat.conversation.session:
        print(f"To go on: `/sessions {session}` in the app, or `atlas run --resume {session}`.")
    return app.return_code or 0
