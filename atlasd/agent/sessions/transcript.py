"""A session's file: one JSON record a line, appended as the work goes on.

The first record names the session and the format. Each later one has a `type`, a time and the
`step` that it belongs to: the number of the model's reply that it leads up to or follows from.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from atlas_store.errors import AtlasError
from atlas_store.formats import refuse_newer
from atlas_store.locks import is_locked
from atlasd.models.messages import Message, UserMessage, from_json

FORMAT = 1
FILE_NAME = "transcript.jsonl"
LOCK_NAME = "transcript.lock"

Record = dict[str, Any]
"""Of type session, queued, context, message, silence, compaction, result, or a goal's check."""


@dataclass(frozen=True)
class Transcript:
    """What a session's file held when it was read."""

    path: Path
    records: Sequence[Record]

    @classmethod
    def read(cls, path: Path) -> "Transcript":
        """A line that a crash tore is passed over. A newer format is refused."""
        records = []
        for line in path.read_bytes().splitlines():
            with suppress(ValueError):
                records.append(json.loads(line))
        records = [each for each in records if isinstance(each, dict) and "type" in each]
        if not records or records[0]["type"] != "session":
            raise AtlasError(f"{path} is damaged: it names no session.", "Remove its folder.")
        refuse_newer(path, records[0]["format"], FORMAT)
        return cls(path, records)

    @property
    def id(self) -> str:
        return str(self.records[0]["id"])

    @property
    def parent(self) -> str | None:
        parent: str | None = self.records[0]["parent"]
        return parent

    @property
    def label(self) -> str | None:
        """What the session is for: the name of an agent, or a step of a flow."""
        return self.records[0].get("label")

    @property
    def started_at(self) -> float:
        return float(self.records[0]["at"])

    @property
    def updated_at(self) -> float:
        return float(self.records[-1]["at"])

    @property
    def steps(self) -> int:
        """How many replies the model has given."""
        replies = (each for each in self.of("message") if each["message"]["role"] == "assistant")
        return max((int(each["step"]) for each in (*replies, *self.of("silence"))), default=0)

    @property
    def requests(self) -> list[str]:
        """What the user said, in order, without what Atlas said on their behalf."""
        return [each["message"]["text"] for each in self.of("message") if each.get("by") == "user"]

    @property
    def queued(self) -> str | None:
        """A request that waits for its run."""
        return self.records[-1]["text"] if self.records[-1]["type"] == "queued" else None

    @property
    def title(self) -> str:
        """The first request, on one line."""
        return " ".join(next(iter(self.requests), self.queued or "").split())

    @property
    def state(self) -> str:
        """`running`, `queued`, the status of the last run, or `unfinished` if that has none."""
        if is_locked(self.path.with_name(LOCK_NAME)):
            return "running"
        if self.queued is not None:
            return "queued"
        return str(self.records[-1].get("status", "unfinished"))

    @property
    def unsettled(self) -> set[str]:
        """The paths that were changed since a run last ended as done."""
        paths: set[str] = set()
        for record in self.records:
            if record.get("status") == "done":
                paths.clear()
            else:
                paths.update(record.get("changed", ()))
        return paths

    def of(self, kind: str) -> list[Record]:
        """The records of one type."""
        return [record for record in self.records if record["type"] == kind]

    def conversation(self) -> list[Message]:
        """The messages as the model last saw them, after any compaction."""
        messages: list[Message] = []
        for record in self.records:
            if record["type"] == "message":
                messages.append(from_json(record["message"]))
            elif record["type"] == "compaction":
                messages = summarised(messages, record["text"], record["kept"])
        return messages


def summarised(messages: Sequence[Message], summary: str, kept: int) -> list[Message]:
    """The conversation with a summary in place of all but its last `kept` messages."""
    return [UserMessage(summary), *messages[max(len(messages) - kept, 0) :]]


def as_line(record: Record) -> bytes:
    """A record as the file holds it."""
    return json.dumps(record).encode() + b"\n"
