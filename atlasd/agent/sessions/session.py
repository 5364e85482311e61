"""A session that a run has open. Whatever is added to it is on disk before the next step."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from atlas_miners.provenance.sessions import Turn, note_turns, session_folder
from atlas_store.config import Config
from atlas_store.errors import UsageError
from atlas_store.files import write_atomically
from atlas_store.locks import Lock
from atlas_store.repo import Repo
from atlasd.agent.events import Result
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.sessions.transcript import (
    FILE_NAME,
    FORMAT,
    LOCK_NAME,
    Record,
    Transcript,
    as_line,
    summarised,
)
from atlasd.models.messages import AssistantMessage, Message, UserMessage, to_json

AGENT = "atlas"
"""The name under which provenance knows this agent."""


class Session:
    """The conversation in memory is exact. The one on disk has its secrets hidden."""

    def __init__(self, transcript: Transcript, secrecy: Secrecy) -> None:
        self.id = transcript.id
        self.steps = transcript.steps
        self.messages = transcript.conversation()
        self._secrecy = secrecy
        self._records = list(transcript.records)
        self.transcript = Transcript(transcript.path, self._records)

    def hear(self, text: str, *, by: str) -> None:
        """Add what the `user`, or `atlas`, says before the next step."""
        self._add(UserMessage(text), step=self.steps + 1, by=by)

    def add(self, message: Message, **facts: Any) -> None:
        """Add a reply, which begins a step, or the result of one of its calls."""
        self.steps += isinstance(message, AssistantMessage)
        self._add(message, **facts)

    def count_silence(self) -> None:
        """An empty reply is a step too, but no message: providers refuse one that is empty."""
        self.steps += 1
        self.note("silence")

    def compact(self, summary: str, kept: int) -> None:
        """Put a summary in place of all but the last `kept` messages. The file keeps them all."""
        self.messages = summarised(self.messages, summary, kept)
        self.note("compaction", text=summary, kept=kept)

    def note(self, kind: str, **facts: Any) -> None:
        """Append a record."""
        self._write(kind, self._secrecy.hidden(facts))

    def note_result(self, result: Result) -> None:
        """Append how a run ended."""
        self.note("result", **{k: v for k, v in result.to_json().items() if k != "type"})

    def _add(self, message: Message, **facts: Any) -> None:
        self.messages.append(message)
        self._write("message", {"message": to_json(self._secrecy.message(message)), **facts})

    def _write(self, kind: str, facts: Record) -> None:
        record = {"type": kind, "at": time.time(), "step": self.steps, **facts}
        self._records.append(record)
        try:
            file = self.transcript.path.open("r+b")
        except FileNotFoundError:
            return  # `atlas forget` took the transcript, and it must not come back.
        with file:
            file.seek(-1, os.SEEK_END)
            was_torn = file.read(1) != b"\n"
            file.write(b"\n" * was_torn + as_line(record))


def new_session(repo: Repo, parent: str | None = None, label: str | None = None) -> str:
    """Begin an empty session that only the user can read, and return its id."""
    session = secrets.token_hex(6)
    header = {"type": "session", "format": FORMAT, "id": session, "at": time.time()}
    header |= {"worktree": repo.worktree_name, "parent": parent, "label": label}
    path = session_folder(repo, AGENT, session) / FILE_NAME
    write_atomically(path, as_line(header), mode=0o600)
    return session


@contextmanager
def held(repo: Repo, session: str) -> Iterator[Transcript]:
    """A session's transcript, which nobody else may add to, rewind or delete meanwhile."""
    folder = session_folder(repo, AGENT, session)
    if not (folder / FILE_NAME).exists():
        raise UsageError(f"There is no session {session!r}.", "`atlas session list` shows them.")
    lock = Lock(folder / LOCK_NAME)
    # Not at once: to ask whether a session is running takes its lock for a moment.
    if not lock.acquire(0.2):
        raise UsageError(f"Session {session} is running.", "Let it finish, or interrupt it.")
    try:
        yield Transcript.read(folder / FILE_NAME)
    finally:
        lock.release()


def queue_request(repo: Repo, config: Config, session: str | None, text: str) -> str:
    """Leave a request in a session, by default a new one, for a run that is given no prompt."""
    with held(repo, session or new_session(repo)) as transcript:
        if transcript.queued and text.strip():
            cause = f"Session {transcript.id} has a request that waits for its run."
            raise UsageError(cause, f"Let it run, or run it: `atlas run --resume {transcript.id}`.")
        if text.strip():
            waiting = Session(transcript, Secrecy(config))
            waiting.note("queued", text=text.strip(), step=waiting.steps + 1)
            # `atlas forget` knows a session by its turns.
            now = time.time()
            note_turns(repo, [Turn(AGENT, waiting.id, f"{now:.6f}", now, cost_usd=0.0)])
        return transcript.id
