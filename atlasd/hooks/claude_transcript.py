"""Finding the model in Claude Code's transcript, as its hook events do not name one."""

import json
import os
from collections.abc import Iterator
from typing import TypeGuard

_TAIL_BYTES = (256_000, 8_000_000)
"""How far back to look: first a little, then enough for a line that holds a large file."""
_MAX_LABEL = 200


def is_label(value: object) -> TypeGuard[str]:
    """Whether a value is fit to be stored as a name or an id."""
    return isinstance(value, str) and 0 < len(value) <= _MAX_LABEL and value.isprintable()


def model_of_call(transcript: object, call_id: str, subagent: object) -> str | None:
    """The model that asked for a tool call, or else the last that spoke in that conversation."""
    if not isinstance(transcript, str):
        return None
    if is_label(subagent):
        own = f"{transcript.removesuffix('.jsonl')}/subagents/agent-{subagent}.jsonl"
        if os.path.isfile(own):
            transcript, subagent = own, None
    for size in _TAIL_BYTES:
        last = None
        for line in _last_lines(transcript, size):
            asks = f'"{call_id}"'.encode() in line
            # A subagent may run on another model than the conversation that started it.
            if (asks or not (last or subagent)) and (model := _model(line)):
                if asks:
                    return model
                last = model
        if last:
            return last
    return None


def _last_lines(path: str, size: int) -> Iterator[bytes]:
    if os.path.isfile(path) and os.access(path, os.R_OK):
        with open(path, "rb") as file:
            file.seek(max(os.path.getsize(path) - size, 0))
            yield from (line for line in reversed(file.read(size).split(b"\n")) if b"model" in line)


def _model(line: bytes) -> str | None:
    try:
        model = json.loads(line)["message"]["model"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    # Claude Code's own notices, such as errors, come from the model `<synthetic>`.
    return model if is_label(model) and not model.startswith("<") else None
