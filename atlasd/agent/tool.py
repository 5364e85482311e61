"""A tool as the loop sees it: a name, a schema for its arguments, and a function."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from atlasd.models.messages import ToolCall


@dataclass(frozen=True)
class Call:
    """One use of a tool, with what provenance needs to know of who asked for it."""

    arguments: Mapping[str, Any]
    """They fit the tool's schema: the loop has checked."""
    id: str = ""
    """Unique within the session."""
    session: str = ""
    step: int = 0
    """The number of the model's reply within the session, from 1. A rewind goes by it."""
    model: str | None = None
    fingerprint: str | None = None
    """Of the model that made this call. A fallback or an escalation changes it within a run."""
    reasoning: str | None = None
    """What the model said or thought just before the call."""
    cancel: threading.Event = field(default_factory=threading.Event)
    """Set when the user interrupts or the time is up. A tool that may take long watches it."""


@dataclass(frozen=True)
class Outcome:
    """What came of a call."""

    text: str
    """What the model is told. The tool keeps it short."""
    failed: bool = False
    refused: bool = False
    """Whether permission was lacking, so that only the user can clear the way."""
    changed: tuple[str, ...] = ()
    """The paths that were written, from the root. A run that has some is verified."""
    diff: str = ""
    """What was written, for the user to see. The model is not sent it."""


@dataclass(frozen=True)
class Tool:
    """Something that the model may call. An `AtlasError` from `run` is a failed outcome."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    """The JSON Schema of its arguments."""
    run: Callable[[Call], Outcome]
    writes: bool = False
    """Whether all it does is to change things. Plan mode does not offer such a tool."""


def parameters(*required: str, **properties: Mapping[str, Any]) -> dict[str, Any]:
    """The schema of an object with these properties, of which the named ones are required."""
    return {"type": "object", "properties": properties, "required": list(required)}


def arguments_of(wish: ToolCall) -> dict[str, Any]:
    """A call's arguments for showing. Those that are no JSON object stand under `unparsed`."""
    try:
        return wish.parsed()
    except ValueError:
        return {"unparsed": wish.arguments}
