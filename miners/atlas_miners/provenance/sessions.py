"""What an agent was asked, what it said, and what that cost. Text is redacted on the way in."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from atlas_miners.provenance.edits import Call, Edit
from atlas_miners.provenance.redaction import redacted
from atlas_store.database import Database
from atlas_store.ledger import open_ledger
from atlas_store.repo import Repo

REQUEST_CHARACTERS = 2000
REASONING_CHARACTERS = 500
_MARGIN = 20_000
"""How far past its end an excerpt is searched, so that a secret which the cut splits is seen."""
_FIGURES = (
    *("input_tokens", "cached_tokens", "output_tokens", "cost_usd"),
    *("skill", "codemod", "context"),
)


class Turn(NamedTuple):
    """One request in a session, and the work on it. None is unknown, never zero."""

    agent: str
    session: str
    id: str
    started_at: float
    """An edit belongs to the last turn of its session that started no later."""
    request: str | None = None
    reasoning: str | None = None
    """It stands in for that of a call which has none."""
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    skill: str | None = None
    codemod: str | None = None
    context: str | None = None
    """The hash of the manifest of what the model was given."""


def note_turns(repo: Repo, turns: Iterable[Turn]) -> None:
    """Keep turns. One that is noted again takes the new values, but for those that are None."""
    kept = ", ".join(f"{name} = coalesce(excluded.{name}, {name})" for name in _FIGURES)
    with open_ledger(repo) as ledger, ledger.transaction():
        for turn in turns:
            ledger.execute(
                f"INSERT INTO turns (agent, session, id, started_at, {', '.join(_FIGURES)}) "
                f"VALUES (?, ?, ?, ?{', ?' * len(_FIGURES)}) ON CONFLICT DO UPDATE SET {kept}",
                [
                    getattr(turn, name)
                    for name in ("agent", "session", "id", "started_at", *_FIGURES)
                ],
            )
            key = (turn.agent, turn.session, turn.id, turn.started_at)
            _keep(ledger, "request", key, excerpt(turn.request, REQUEST_CHARACTERS))
            _keep(ledger, "reasoning", key, excerpt(turn.reasoning, REASONING_CHARACTERS))


def keep_reasoning(ledger: Database, call: Call, at: float) -> None:
    """Keep an excerpt of what the model said before a call."""
    key = (call.author.agent, call.author.session, call.id, at)
    _keep(ledger, "call", key, excerpt(call.reasoning, REASONING_CHARACTERS))


def turn_of(ledger: Database, edit: Edit) -> Turn | None:
    """The turn in which an edit was made, with the reasoning of its call if that is known."""
    whose = (edit.author.agent, edit.author.session)
    row = ledger.row(
        f"SELECT id, started_at, {', '.join(_FIGURES)} FROM turns "
        "WHERE agent = ? AND session = ? AND started_at <= ? ORDER BY started_at DESC LIMIT 1",
        (*whose, edit.recorded_at),
    )
    said = "SELECT text FROM excerpts WHERE agent = ? AND session = ? AND kind = ? AND id = ?"
    reasoning = ledger.value(said, (*whose, "call", edit.call))
    if row is None:
        return Turn(*whose, "", edit.recorded_at, None, reasoning) if reasoning else None
    request = ledger.value(said, (*whose, "request", row[0]))
    reasoning = reasoning or ledger.value(said, (*whose, "reasoning", row[0]))
    return Turn(*whose, row[0], row[1], request, reasoning, *row[2:])


def forgotten_at(ledger: Database, agent: str, session: str) -> float | None:
    """When a session's text was last forgotten."""
    when: float | None = ledger.value(
        "SELECT max(forgotten_at) FROM forgotten WHERE agent = ? AND session = ?", (agent, session)
    )
    return when


def session_key(agent: str, session: str) -> str:
    """A name for a session that is safe in a path."""
    return hashlib.sha256(json.dumps([agent, session]).encode()).hexdigest()[:24]


def session_folder(repo: Repo, agent: str, session: str) -> Path:
    """Where files with a session's text belong: `atlas forget` removes it. It may not exist."""
    return repo.state_dir / "session-texts" / session_key(agent, session)


def proposals_kind(agent: str, session: str) -> str:
    """The folder of `objects/` for the patches that a session could only propose."""
    return f"proposals-{session_key(agent, session)}"


def excerpt(text: str | None, characters: int) -> str | None:
    """The start of a text, with likely secrets hidden."""
    if not text or not (text := text.strip()):
        return None
    safe = redacted(text[: characters + _MARGIN].encode(errors="replace").decode())
    return safe if len(safe) <= characters else f"{safe[:characters]}..."


def _keep(ledger: Database, kind: str, key: tuple[str, str, str, float], text: str | None) -> None:
    if text:
        ledger.execute(
            "INSERT INTO excerpts (kind, agent, session, id, said_at, text) "
            "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET text = excluded.text",
            (kind, *key, text),
        )
