"""Finding, searching, rewinding and deleting the saved sessions."""

import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from atlas_miners.provenance.sessions import session_folder
from atlas_store.errors import UsageError
from atlas_store.files import write_atomically
from atlas_store.formats import readable
from atlas_store.ids import by_prefix
from atlas_store.ledger import ledger_rows
from atlas_store.repo import Repo
from atlas_store.words import counted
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
    return readable((path for _, path in sorted(dated, reverse=True)), Transcript.read)


def family(repo: Repo, session: str) -> list[Transcript]:
    """A session's descendants, each followed by its own, in the order in which they began."""
    by_parent: dict[str | None, list[Transcript]] = {}
    for each in sorted(transcripts(repo), key=lambda each: each.started_at):
        by_parent.setdefault(each.parent, []).append(each)

    def below(parent: str) -> list[Transcript]:
        return [each for child in by_parent.pop(parent, ()) for each in (child, *below(child.id))]

    return below(session)


def descendants(repo: Repo, sessions: Collection[str]) -> list[str]:
    """The ids of the sessions below these, also of those whose transcript is deleted."""
    parents = {each.id: each.parent for each in transcripts(repo)}
    rows = ledger_rows(repo, "SELECT session, parent FROM agent_runs WHERE parent IS NOT NULL")
    parents |= {row[0]: row[1] for row in rows}
    found = set(sessions)
    while more := {child for child, parent in parents.items() if parent in found} - found:
        found |= more
    return sorted(found.difference(sessions))


def unsettled_paths(repo: Repo, transcript: Transcript) -> set[str]:
    """What a session has changed since it last ended as done, also through its children.

    Only a run that was killed leaves changes of theirs out of its own transcript.
    """
    paths, worktree = transcript.unsettled, transcript.records[0]["worktree"]
    if transcript.requests and transcript.records[-1].get("status") != "done":
        ended_at = max((each["at"] for each in transcript.of("result")), default=0)
        for child in family(repo, transcript.id):
            if child.started_at > ended_at and child.records[0]["worktree"] == worktree:
                paths.update(path for each in child.records for path in each.get("changed", ()))
    return paths


def find_session(repo: Repo, name: str) -> Transcript:
    """The session with this id, or the only one whose id starts so."""
    name = name.strip().lower()
    if (path := session_folder(repo, AGENT, name) / FILE_NAME).exists():
        return Transcript.read(path)
    return by_prefix(transcripts(repo), name, "session")


def latest_session(repo: Repo, *, to_continue: bool = True) -> Transcript:
    """The session that the user last worked on in this worktree.

    One that only held children together has no conversation `to_continue`.
    """
    for each in transcripts(repo):
        is_here = each.records[0]["worktree"] == repo.worktree_name
        only_leads = to_continue and each.label is not None and not each.steps
        if is_here and each.parent is None and each.title and not only_leads:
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
        kept = list(takewhile(lambda each: each.get("step", 0) <= step, transcript.records))
        dropped_at = transcript.records[len(kept)]["at"]
        later = [each.id for each in family(repo, session) if each.started_at >= dropped_at]
        undone = undo_session(repo, session, step, children=later) if files else None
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
    """The sessions that nobody has worked on for so many days. Children go with their parent."""
    oldest_kept = time.time() - days * 86400
    old = (each for each in transcripts(repo) if each.updated_at < oldest_kept)
    return [each for each in old if each.parent is None and each.state != "running"]
