"""What a run tells whoever watches it. `atlas run --json` prints each event as a line."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, ClassVar

FORMAT = 1
"""The version of the events. New types and new fields do not raise it."""


class Status(StrEnum):
    """How a run ended."""

    DONE = "done"
    FAILED = "failed"
    BLOCKED = "blocked"
    """It stopped at something that only the user can lift: a cap, a permission, an interrupt."""


class Stop(StrEnum):
    """Why a run ended."""

    ANSWERED = "answered"
    VERIFICATION = "verification"
    EDITS = "edits"
    REPETITION = "repetition"
    ERROR = "error"
    CHILD = "child"
    TURNS = "turns"
    GAVE_UP = "gave_up"
    JUDGE = "judge"
    """These three end only a goal: its turns ran out, its agent gave up, its judge was silent."""
    CAP = "cap"
    PERMISSION = "permission"
    INTERRUPTED = "interrupted"
    PAUSED = "paused"
    """Only a flow: it was asked to pause, waits at a gate, or could not run its check."""

    @property
    def status(self) -> Status:
        """The status of a run that ends for this reason."""
        if self is Stop.ANSWERED:
            return Status.DONE
        is_for_user = self in (Stop.JUDGE, Stop.CAP, Stop.PERMISSION, Stop.INTERRUPTED, Stop.PAUSED)
        return Status.BLOCKED if is_for_user else Status.FAILED


class Verdict(StrEnum):
    """What verification made of a change."""

    PASSED = "passed"
    """The tests pass, Polygraph trusts them or has nothing to mutate, and nothing is in doubt."""
    DOUBTFUL = "doubtful"
    """It breaks no test, but there is something for a person to judge."""
    FAILED = "failed"
    UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Event:
    """Something that happened in a session."""

    type: ClassVar[str]
    session: str

    def to_json(self) -> dict[str, Any]:
        """The event as `--json` prints it."""
        return {"type": self.type, **asdict(self)}


Sink = Callable[[Event], None]
"""Takes the events of a run and of its children, in order and one at a time."""


@dataclass(frozen=True)
class Started(Event):
    """A run has begun."""

    type = "start"
    model: str
    mode: str
    parent: str | None = None
    format: int = FORMAT
    label: str | None = None
    """What the session is for: the name of an agent, or a step of a flow."""


@dataclass(frozen=True)
class Text(Event):
    """A piece of the model's reply, as it arrives."""

    type = "text"
    text: str


@dataclass(frozen=True)
class Replied(Event):
    """The model has finished a reply. Its `text` stands, whatever a cut stream sent before."""

    type = "reply"
    step: int
    text: str
    model: str
    input_tokens: int
    output_tokens: int
    usd: float | None
    """In US dollars, or None if the model's price is unknown."""
    seconds: float
    context_used: float
    """The share of the model's context window that the conversation takes."""


@dataclass(frozen=True)
class ToolCalled(Event):
    """A tool is about to run."""

    type = "tool_call"
    id: str
    name: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class ToolAnswered(Event):
    """A tool has run, or was refused."""

    type = "tool_result"
    id: str
    name: str
    text: str
    failed: bool
    changed: tuple[str, ...]
    diff: str
    seconds: float


@dataclass(frozen=True)
class Notice(Event):
    """Something that Atlas did or met on the way."""

    type = "notice"
    kind: str
    """Such as `warning`, `steered`, `retry`, `compacted`, `verifying` or `escalated`."""
    text: str


@dataclass(frozen=True)
class Verified(Event):
    """The change has been checked."""

    type = "verification"
    verdict: Verdict
    proved: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    unproved: tuple[str, ...] = ()
    """Each is a line: a claim's name with its reason."""
    receipt: str | None = None
    """The receipt's id."""


@dataclass(frozen=True)
class Result(Event):
    """The last event of every run. That of a child comes before its parent's."""

    type = "result"
    status: Status
    stop: Stop
    reason: str
    """Why it ended, and what the user can do about it. Empty if there is nothing to say."""
    answer: str = ""
    """The model's last words. They are its own claim, and `verification` is what was checked."""
    changed: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()
    """The calls that lacked permission."""
    verification: Verified | None = None
    """None if the files as they now are were not checked."""
    proposals: tuple[str, ...] = ()
    """Patch files of the changes that could only be proposed."""
    commit: str | None = None
    branch: str | None = None
    """Where the change was committed, if its tier allowed that."""
    steps: int = 0
    tokens: int = 0
    usd: float | None = None
    seconds: float = 0.0
    """These four include what its children used."""
    parent: str | None = None
    label: str | None = None


def child_name(label: str | None, session: str) -> str:
    """How a child is known to the user and to its siblings."""
    return f"{label or 'agent'} {session[:4]}"
