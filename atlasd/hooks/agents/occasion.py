"""One event, with what it says about the session that sent it."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from atlas_miners.provenance.edits import Author, Call
from atlas_miners.provenance.pending import keep_note, take_note
from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlasd.hooks.agents.dialects import Dialect
from atlasd.hooks.agents.event import Event, as_path, label, malformed
from atlasd.hooks.agents.transcripts import Reply, reply_of_call, subagent_folder

_MAX_REMEMBERED = 500


@dataclass(frozen=True)
class Occasion:
    """An event of a known agent."""

    dialect: Dialect
    event: Event
    within: str | None = None
    """For a hook in the user's own settings: the git directory of the one repository it is for."""

    @property
    def session(self) -> str:
        if session := label(self.event, "conversation_id", "session_id"):
            return session
        raise malformed("session_id")

    @property
    def folder(self) -> Path:
        """Where the agent works."""
        if self.event.get("cwd") not in (None, ""):
            return as_path(self.event["cwd"], "cwd")
        roots = self.event.get("workspace_roots")
        return as_path(roots[0], "workspace_roots") if isinstance(roots, list) and roots else Path()

    @property
    def transcript(self) -> str:
        path = self.event.get("transcript_path")
        return path if isinstance(path, str) else ""

    def repo_around(self, place: Path) -> Repo | None:
        """The worktree that holds a file or a folder, which a tool may be about to create."""
        existing = next((each for each in (place, *place.parents) if os.path.isdir(each)), place)
        try:
            repo = Repo.discover(existing)
        except UsageError:
            return None
        return repo if self.within in (None, str(repo.common_dir)) else None

    def call(self, *, explained: bool = False) -> Call:
        """The tool call. If `explained`, with its model and reasoning, for which a file is read."""
        call_id = label(self.event, "tool_use_id")
        if call_id is None:  # Gemini CLI gives a call no id.
            asked = json.dumps(self.event["tool_input"], sort_keys=True)
            call_id = hashlib.sha256(asked.encode()).hexdigest()
        reply = self._reply(call_id) if explained else None
        # The transcript has the model that answered, and the event the one that was asked for.
        model = (reply and reply.model) or label(self.event, "model_id", "model")
        author = Author(self.dialect.name, self.session, model)
        return Call(author, self.event["tool_name"], call_id, (reply and reply.reasoning) or None)

    def keep(self, repo: Repo, topic: str, value: Any) -> None:
        """Leave something for a later event of this conversation."""
        keep_note(repo, self._topic(topic), {"value": value})

    def take(self, repo: Repo, topic: str) -> Any:
        """What an earlier event left, once."""
        return (take_note(repo, self._topic(topic)) or {}).get("value")

    def untold(self, repo: Repo, keys: Iterable[str]) -> set[str]:
        """Those of some keys that this conversation has not been told of. Now it has."""
        if not (digests := {key: _digest(key) for key in keys}):
            return set()
        told: list[str] = self.take(repo, "told") or []
        new = {key for key, digest in digests.items() if digest not in told}
        self.keep(repo, "told", [*told, *map(digests.get, new)][-_MAX_REMEMBERED:])
        return new

    def _topic(self, topic: str) -> Call:
        # A subagent has not heard what its parent has.
        author = Author(self.dialect.name, self.session)
        return Call(author, f"hook: {topic}", label(self.event, "agent_id") or "")

    def _reply(self, call_id: str) -> Reply | None:
        if (read := self.dialect.transcript) is None:
            return None
        if subagent := label(self.event, "agent_id"):
            own = f"{subagent_folder(self.transcript)}/agent-{subagent}.jsonl"
            if os.path.isfile(own):
                return reply_of_call(read, own, call_id, or_last=True)
        # A subagent may run on another model than the conversation that started it.
        return reply_of_call(read, self.transcript, call_id, or_last=not subagent)


def _digest(key: str) -> str:
    return hashlib.sha256(ascii(key).encode()).hexdigest()[:16]
