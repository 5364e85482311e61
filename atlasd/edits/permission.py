"""The permission mode, and asking a person."""

import threading
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Protocol

from atlas_store.errors import AtlasError, Exit


class Mode(StrEnum):
    """How much may happen unasked, the strictest first. The tier of each path has a say too."""

    PLAN = "plan"
    MANUAL = "manual"
    ACCEPT_EDITS = "accept-edits"
    BYPASS = "bypass"


class Action(StrEnum):
    """What a person is asked about."""

    EDIT = "edit"
    COMMAND = "command"
    FETCH = "fetch"
    OTHER = "other"


class Decision(StrEnum):
    """What a person can answer."""

    ONCE = "once"
    SESSION = "session"
    DENY = "deny"


@dataclass(frozen=True)
class Request:
    """Something that needs approval. Its text is a model's, so show it through `printable`."""

    action: Action
    title: str
    detail: str
    """The whole diff, command or address."""
    notes: tuple[str, ...] = ()
    """What else to know before answering: landmines, the plan, a missing sandbox."""
    scope: str | None = None
    """What approval for the session would cover, in words. With None, that is not on offer."""


@dataclass(frozen=True)
class Answer:
    """A decision. The reason for a denial is passed on to the model."""

    decision: Decision
    reason: str = ""


class Approver(Protocol):
    """A person. One `Permission` asks one thing at a time, from any thread."""

    def approve(self, request: Request) -> Answer:
        """Show the request and wait for a decision."""

    def ask(self, question: str, options: tuple[str, ...]) -> str:
        """Put a question, with answers to choose from if there are any. Empty is no answer."""


class RefusedError(AtlasError):
    """Permission was lacking, and nothing was done."""

    exit_code = Exit.FAILED


class DeniedError(RefusedError):
    """A person said no."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f'The user denied this, and said: "{reason}".' if reason else "The user denied this.",
            "Do not make the same attempt again, by any means, unless they ask for it.",
        )
        self.reason = reason


class Permission:
    """A session's mode and what was approved in it. Its turns and its children share one."""

    def __init__(self, mode: Mode, approver: Approver | None = None) -> None:
        """With no `approver` there is nobody to ask, and what needs approval is refused."""
        self.mode = mode
        self.approver = approver
        self._granted: set[tuple[Action, str, str]] = set()
        self._asking = threading.Lock()

    @property
    def granted_mode(self) -> Mode:
        """The mode that the user chose. A read-only child's own `mode` is plan, whatever it is."""
        return self.mode

    @property
    def is_asking(self) -> bool:
        """Whether a person's answer is being waited for."""
        return self._asking.locked()

    def require(self, request: Request, fix: str = "Run Atlas in a terminal.") -> None:
        """Return if the request is approved, now or for the session. Else raise `RefusedError`.

        `fix` says what to do if there is nobody to ask.
        """
        if self.approver is None:
            cause = f"{request.title}: this needs approval, and there is nobody to ask."
            raise RefusedError(cause, fix)
        exact = request.detail if request.action is Action.COMMAND else ""
        grant = (request.action, request.scope or "", exact)
        with self._asking:
            if grant in self._granted:
                return
            answer = self.approver.approve(request)
            if answer.decision is Decision.SESSION and request.scope:
                self._granted.add(grant)
        if answer.decision is Decision.DENY:
            raise DeniedError(answer.reason)

    def ask(self, question: str, options: tuple[str, ...] = ()) -> str:
        """A person's answer to a question. Empty if they give none, or nobody is there."""
        with self._asking:
            return self.approver.ask(question, options) if self.approver else ""


class LentPermission(Permission):
    """A child's: never more than the lender's, through whom it asks, under its own name."""

    def __init__(
        self, lender: Permission, asker: str, ended: threading.Event, *, read_only: bool = False
    ) -> None:
        super().__init__(Mode.PLAN if read_only else lender.mode, lender.approver)
        self._lender, self._asker, self._ended = lender, asker, ended
        self._asking = lender._asking

    @property
    def mode(self) -> Mode:
        """If the user makes the lender's stricter meanwhile, this one follows."""
        return min(self._mode, self._lender.mode, key=[*Mode].index)

    @mode.setter
    def mode(self, mode: Mode) -> None:
        self._mode = mode

    @property
    def granted_mode(self) -> Mode:
        return self._lender.granted_mode

    def require(self, request: Request, fix: str = "Run Atlas in a terminal.") -> None:
        self._lender.require(replace(request, title=f"[{self._asker}] {request.title}"), fix)
        if self._ended.is_set():
            raise RefusedError(f"{self._asker} was stopped while it waited.", "Start it again.")

    def ask(self, question: str, options: tuple[str, ...] = ()) -> str:
        return self._lender.ask(f"[{self._asker}] {question}", options)
