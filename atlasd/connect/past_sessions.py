"""Importing the transcripts that Claude Code has kept of its work in a repository."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from atlas_miners.provenance.recording import record_past_edits
from atlas_miners.provenance.sessions import Turn, note_turns
from atlas_store.ledger import open_ledger
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo
from atlasd.connect.agents import AGENTS
from atlasd.connect.claude_session import Session, lines_of
from atlasd.hooks.agents.dialects import CLAUDE_CODE

_NAME_CHARACTERS = 200
"""Claude Code cuts a longer name of a folder, and adds a hash."""
_LINES_TO_FIND_FOLDER = 200
_SAME_TURN_SECONDS = 3
_EDITS_AT_ONCE = 100


@dataclass(frozen=True)
class Imported:
    """What was read. `edits` are those that were not in the ledger before."""

    sessions: int = 0
    turns: int = 0
    edits: int = 0
    tokens: int = 0
    edits_left_out: int = 0
    """Those of which the transcript tells too little, or that the user altered."""
    unreadable: int = 0


def past_transcripts(repo: Repo) -> list[Path]:
    """The transcripts of sessions that began in one of the worktrees, oldest first."""
    roots, projects = repo.worktrees(), AGENTS[CLAUDE_CODE.name].home / "projects"
    names = {re.sub("[^A-Za-z0-9]", "-", str(root))[:_NAME_CHARACTERS] for root in roots}
    # Such a name is also that of other folders, as /a/b-c is of /a/b/c.
    files = {file for name in names for file in projects.glob(f"{name}*/*.jsonl")}
    readable = (file for file in files if file.is_file() and os.access(file, os.R_OK))
    return sorted((file for file in readable if _began_in(file, roots)), key=os.path.getmtime)


def import_transcripts(repo: Repo, files: Sequence[Path], progress: Progress = silent) -> Imported:
    """Record their edits, requests and tokens. To do it again, or after Ctrl-C, adds no copy."""
    roots, seen = repo.worktrees(), set[str]()
    sessions = turns = edits = tokens = left_out = unreadable = 0
    for done, file in enumerate(files):
        progress("Reading transcripts", done, len(files))
        session = Session(repo, file, roots, seen)
        try:
            found = session.read()
            while batch := list(islice(found, _EDITS_AT_ONCE)):
                edits += record_past_edits(repo, batch)
        except (FileNotFoundError, PermissionError):  # Claude Code clears old ones away.
            unreadable += 1
            continue
        noted = list(_as_the_hook_knows(repo, session.turns()))
        note_turns(repo, noted)
        sessions, turns = sessions + bool(noted), turns + len(noted)
        counts = ((e.input_tokens, e.cached_tokens, e.output_tokens) for e in noted)
        tokens += sum(count or 0 for each in counts for count in each)
        left_out += session.edits_left_out
    return Imported(sessions, turns, edits, tokens, left_out, unreadable)


def _began_in(file: Path, roots: Sequence[Path]) -> bool:
    for line in islice(lines_of(file), _LINES_TO_FIND_FOLDER):
        if isinstance(folder := line.get("cwd"), str):
            return any(Path(folder).is_relative_to(root) for root in roots)
    return False


def _as_the_hook_knows(repo: Repo, turns: Sequence[Turn]) -> Iterator[Turn]:
    """A version that gives hooks no id for a request has its turns under another id already."""
    with open_ledger(repo) as ledger:
        for turn in turns:
            known = ledger.rows(
                "SELECT id FROM turns WHERE session = ? AND agent = ? AND abs(started_at - ?) < ?",
                (turn.session, turn.agent, turn.started_at, _SAME_TURN_SECONDS),
            )
            others = {each for (each,) in known} - {each.id for each in turns}
            yield turn._replace(id=min(others)) if others else turn
