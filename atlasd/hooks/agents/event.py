"""Reading an agent's event. Nothing in it is taken on trust."""

import json
import re
import sys
from pathlib import Path
from typing import Any, TypeGuard

from atlas_store.errors import UsageError

MAX_EVENT_BYTES = 32_000_000
_MAX_LABEL = 200
# NUL, and the surrogates that stand for no byte.
_NOT_IN_A_PATH = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")
_WIRING = "This command is for the hook settings that `atlas connect` writes."

Event = dict[str, Any]


def read_event() -> Event:
    """The JSON object on stdin."""
    if sys.stdin.isatty():
        raise UsageError("It reads one event as JSON on stdin.", _WIRING)
    text = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    if len(text) > MAX_EVENT_BYTES:
        while sys.stdin.buffer.read(MAX_EVENT_BYTES):  # The agent must not meet a closed pipe.
            pass
        raise UsageError(f"The event is over {MAX_EVENT_BYTES:,} bytes.", "It was not recorded.")
    try:
        event = json.loads(text)
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        raise UsageError("The event is not a JSON object.", _WIRING)
    return event


def is_label(value: object) -> TypeGuard[str]:
    """Whether a value is fit to be stored as a name or an id."""
    return isinstance(value, str) and 0 < len(value) <= _MAX_LABEL and value.isprintable()


def label(holder: Event, *names: str) -> str | None:
    """The first of these fields that is a label."""
    return next(filter(is_label, map(holder.get, names)), None)


def field(holder: object, kind: type, *names: str) -> Any:
    """The first of these fields that is of this kind."""
    for name in names:
        if isinstance(holder, dict) and isinstance(holder.get(name), kind):
            return holder[name]
    raise malformed(names[0])


def text_of(holder: object, *names: str) -> bytes:
    """A field that holds part of a file."""
    text: str = field(holder, str, *names)
    return text.encode(errors="replace")


def as_path(text: object, name: str) -> Path:
    """The value of the field `name` as a path."""
    if not isinstance(text, str) or _NOT_IN_A_PATH.search(text):
        raise malformed(name)
    return Path(text)


def malformed(name: str) -> UsageError:
    """The error for a field that is missing or wrong."""
    return UsageError(f"The event has no usable `{name}`.", _WIRING)
