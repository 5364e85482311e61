"""The user's side of a run in a terminal: approvals, answers, and lines that steer it."""

import os
import select
import sys
import termios
import threading

from atlasd.agent.task import Controls
from atlasd.cli.agent_text import Display, show_diff
from atlasd.cli.output import Styled, say
from atlasd.edits import Action, Answer, Decision, RefusedError, Request
from atlasd.models.asking import CancelledError

_LOOK_AGAIN_SECONDS = 0.2
_LINE_BYTES = 65_536


class Keyboard:
    """The person at the terminal. What they typed before a question never answers it."""

    def __init__(self, controls: Controls, display: Display) -> None:
        self._controls, self._display = controls, display
        self._reading = threading.RLock()

    @staticmethod
    def is_there() -> bool:
        """Whether stdin is a terminal that may be read: a background job would be stopped."""
        try:
            return sys.stdin.isatty() and os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
        except OSError:
            return False

    def pass_on_typing(self) -> None:
        """Steer the run with the whole lines that have been typed."""
        if not self._reading.acquire(blocking=False):
            return  # What is typed now answers another session's question.
        typed = []
        try:
            while self.is_there() and (line := self._line(0)):
                typed.append(line)
        finally:
            self._reading.release()
        if text := "".join(typed).strip():
            self._controls.steer(text)

    def approve(self, request: Request) -> Answer:
        with self._reading, self._display.asking():
            return self._approve(request)

    def _approve(self, request: Request) -> Answer:
        say(Styled(f"? {request.title}", "warn"), err=True)
        if request.action is Action.EDIT:
            self._display.has_shown_diff = True
            show_diff(request.detail.split("\n"), err=True)
        else:
            for line in request.detail.split("\n"):
                say("  ", line, err=True)
        for note in request.notes:
            say(Styled(note, "warn"), err=True)
        choices = {"y": Decision.ONCE, "yes": Decision.ONCE}
        always = ""
        if request.scope:
            choices |= {"a": Decision.SESSION, "always": Decision.SESSION}
            always = f"[a]lways in this session ({request.scope}), "
        while (typed := self._reply(f"[y]es, {always}[n]o, or say why not: ")) == "":
            pass
        if typed and typed.lower() in choices:
            return Answer(choices[typed.lower()])
        if typed and typed.lower() in ("n", "no"):
            typed = self._reply("Why not? (Enter to skip) ")
        return Answer(Decision.DENY, typed or "")

    def ask(self, question: str, options: tuple[str, ...]) -> str:
        numbered = {str(number): option for number, option in enumerate(options, 1)}
        prompt = "A number, or your own words: " if options else "Your answer: "
        with self._reading, self._display.asking():
            say(Styled(f"? {question}", "warn"), err=True)
            for number, option in numbered.items():
                say(f"  {number}. {option}", err=True)
            typed = self._reply(prompt) or ""
        return numbered.get(typed, typed)

    def _reply(self, prompt: str) -> str | None:
        """The next line, or None at the end of input."""
        self.pass_on_typing()
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
        say(prompt, err=True, ends_line=False)
        while (line := self._line(_LOOK_AGAIN_SECONDS)) is None:
            if self._controls.cancel.is_set():
                raise CancelledError
        return line.strip() if line else None

    @staticmethod
    def _line(seconds: float) -> str | None:
        """None if no line comes in time. A terminal gives one line to each read."""
        if not select.select([sys.stdin], [], [], seconds)[0]:
            return None
        return os.read(sys.stdin.fileno(), _LINE_BYTES).decode(errors="replace")


class Yes:
    """`--yes`. What comes with a warning, or is never approved for a session, needs a person."""

    def approve(self, request: Request) -> Answer:
        if request.notes or request.scope is None:
            raise RefusedError(f"{request.title}: a person must see this.", "Run without --yes.")
        return Answer(Decision.ONCE)

    def ask(self, question: str, options: tuple[str, ...]) -> str:
        return ""
