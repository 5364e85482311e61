"""Finding, searching, rewinding and deleting the saved sessions."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from atlas_miners.provenance.sessions import session_folder
from atlas_store.errors import AtlasError, UsageError
from atlas_store.files import write_atomically
from atlas_store.repo import Repo
from atlas_store.words import a_few, counted
from atlasd.agent.sessions.session import AGENT, held
from atlasd.agent.sessions.transcript import FILE_NAME, Transcript, as_line
from atlasd.edits.undo import Undone, undo_session

_EXCERPT_MARGIN = 50


@dataclass(frozen=True)
class Hit:
    """A message that holds what was searched for."""

    session: str
    step: int
    role: str
    excerpt: str


def transcripts(repo: Repo) -> Iterator[Transcript]:
    """Every session that can be read, the one last worked on first."""
    dated = []
    for path in session_folder(repo, AGENT, "").parent.glob(f"*/{FILE_NAME}"):
        with suppress(FileNotFoundError):
            dated.append((path.stat().st_mtime_ns, path))
    for _, path in sorted(dated, reverse=True):
        with suppress(AtlasError, FileNotFoundError):
            yield Transcript.read(path)


def family(repo: Repo, session: str) -> list[Transcript]:
    """A session's descendants, each followed by its own, in the order in which they began."""
    by_parent: dict[str | None, list[Transcript]] = {}
    for each in sorted(transcripts(repo), key=lambda each: each.started_at):
        by_parent.setdefault(each.parent, []).append(each)

    def below(parent: str) -> list[Transcript]:
        return [each for child in by_parent.pop(parent, ()) for each in (child, *below(child.id))]

    return below(session)


def find_session(repo: Repo, name: str) -> Transcript:
    """The session with this id, or the only one whose id starts so."""
    name = name.strip().lower()
    if (path := session_folder(repo, AGENT, name) / FILE_NAME).exists():
        return Transcript.read(path)
    found = [each for each in transcripts(repo) if name and each.id.startswith(name)]
    if not found:
        raise UsageError(f"There is no session {name!r}.", "`atlas session list` shows them.")
    if len(found) > 1:
        ids = a_few([each.id for each in found])
        raise UsageError(f"Several sessions start with {name!r}: {ids}.", "Give more of the id.")
    return found[0]


def latest_session(repo: Repo) -> Transcript:
    """The session that the user last worked on in this worktree."""
    for each in transcripts(repo):
        is_here = each.records[0]["worktree"] == repo.worktree_name
        if is_here and each.parent is None and each.title:
            return each
    raise UsageError("This worktree has no session yet.", 'Start one with `atlas run "PROMPT"`.')


def search_sessions(repo: Repo, text: str) -> Iterator[Hit]:
    """The messages that hold every word of `text`, in any case, latest session first."""
    if not (words := text.lower().split()):
        raise UsageError("There is nothing to search for.", "Give at least one word.")
    for transcript in transcripts(repo):
        for record in transcript.of("message"):
            message = record["message"]
            parts = [message["text"], *(call["arguments"] for call in message.get("calls", ()))]
            said = " ".join(" ".join(parts).split())
            if all(word in said.lower() for word in words):
                start = max(said.lower().index(words[0]) - _EXCERPT_MARGIN, 0)
                excerpt = said[start : start + 2 * _EXCERPT_MARGIN + len(words[0])]
                yield Hit(transcript.id, record["step"], record.get("by", message["role"]), excerpt)


def rewind_session(repo: Repo, session: str, step: int, *, files: bool = True) -> Undone | None:
    """Drop what came after a step, and with `files` undo what was written after it."""
    with held(repo, session) as transcript:
        check_step(transcript, step)
        undone = undo_session(repo, session, after_step=step) if files else None
        kept = takewhile(lambda each: each.get("step", 0) <= step, transcript.records)
        write_atomically(transcript.path, b"".join(map(as_line, kept)))
    return undone


def check_step(transcript: Transcript, step: int) -> None:
    """Refuse to rewind to a step that nothing comes after."""
    if step >= transcript.steps:
        raise UsageError(
            f"Session {transcript.id} has {counted(transcript.steps, 'step')}, "
            f"so nothing comes after step {step}.",
            f"`atlas session show {transcript.id}` numbers the steps.",
        )


def delete_session(repo: Repo, session: str) -> None:
    """Remove a transcript. What provenance and undo keep of the session stays."""
    with held(repo, session) as transcript:
        shutil.rmtree(transcript.path.parent)


def stale_sessions(repo: Repo, days: float) -> list[Transcript]:
    """The sessions that nobody has worked on for so many days."""
    oldest_kept = time.time() - days * 86400
    old = (each for each in transcripts(repo) if each.updated_at < oldest_kept)
    return [each for each in old if each.state != "running"]
