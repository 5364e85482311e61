"""What a run or a flow tells of itself. The fields mean what they do in `atlas run --json`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True, kw_only=True)
class Event:
    """Something that happened in a session, which may be a child's."""

    session: str


@dataclass(frozen=True, kw_only=True)
class Started(Event):
    """A session has begun its work."""

    model: str
    parent: str | None
    label: str | None


@dataclass(frozen=True, kw_only=True)
class Text(Event):
    """A piece of a reply, as it arrives."""

    text: str


@dataclass(frozen=True, kw_only=True)
class Replied(Event):
    """A whole reply. Its text stands, whatever a cut stream sent before."""

    step: int
    text: str
    model: str
    input_tokens: int
    output_tokens: int
    usd: float | None


@dataclass(frozen=True, kw_only=True)
class ToolCalled(Event):
    """A tool is about to run."""

    id: str
    name: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class ToolAnswered(Event):
    """A tool has run, or was refused."""

    id: str
    name: str
    text: str
    failed: bool
    changed: tuple[str, ...]
    diff: str


@dataclass(frozen=True, kw_only=True)
class Notice(Event):
    """Something that Atlas did or met on the way."""

    kind: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Verified(Event):
    """The change has been checked."""

    verdict: Literal["passed", "doubtful", "failed", "unchecked"]
    proved: tuple[str, ...]
    failed: tuple[str, ...]
    unproved: tuple[str, ...]
    receipt: str | None
    """The receipt's id."""


@dataclass(frozen=True, kw_only=True)
class StepStarted(Event):
    """A step of a flow has begun. Its `session` is the flow's id."""

    name: str
    agent: str | None


@dataclass(frozen=True, kw_only=True)
class StepEnded(Event):
    """A step of a flow has left its artifact."""

    name: str
    status: str
    summary: str
    artifact: str


@dataclass(frozen=True, kw_only=True)
class Result(Event):
    """How a session's work ended. The one with no `parent` is the last event."""

    parent: str | None
    status: Literal["done", "failed", "blocked"]
    stop: str
    reason: str
    answer: str
    """The model's own claim. `verification` is what was checked."""
    changed: tuple[str, ...]
    verification: Verified | None
    refused: tuple[str, ...]
    """The calls that lacked permission."""
    proposals: tuple[str, ...]
    commit: str | None
    branch: str | None
    uncovered: tuple[str, ...]
    """Of a flow, the requirements that no feature of its plan covers."""
    tokens: int
    usd: float | None
    """In US dollars, or None if a price is unknown."""
    seconds: float
    caveats: tuple[str, ...]
