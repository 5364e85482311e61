"""The start and the end of an agent's turn: its request, its reasoning and its tokens."""

import os
import time
from pathlib import Path

from atlas_miners.provenance.sessions import Turn, note_turns
from atlas_store.ledger import has_ledger, open_ledger
from atlas_store.repo import Repo
from atlasd.hooks.agents.event import Event, field, label
from atlasd.hooks.agents.occasion import Occasion
from atlasd.hooks.agents.transcripts import Usage, added, subagent_folder, usage_since

SURVIVORS_HEADING = "Atlas's Polygraph put small bugs into your change"
"""Some agents report the text that starts so as a new request, which it is not."""


def request_stamp(repo: Repo, agent: str) -> Path:
    """Its mtime is the last moment at which an agent's hooks were known to work."""
    return repo.state_dir / f"{agent}.fired"


def begin_turn(occasion: Occasion, repo: Repo) -> None:
    """Keep what the user asked for."""
    request, agent, now = field(occasion.event, str, "prompt"), occasion.dialect.name, time.time()
    if SURVIVORS_HEADING not in request:
        own_id = label(occasion.event, "prompt_id", "turn_id", "generation_id")
        note_turns(repo, [Turn(agent, occasion.session, own_id or repr(now), now, request)])
        request_stamp(repo, agent).touch()


def note_thought(occasion: Occasion, repo: Repo) -> None:
    """Keep the last reasoning before a turn's first edit, for an agent that sends it by itself."""
    if (turn := _present_turn(occasion, repo)) and not _edited(repo, turn):
        note_turns(repo, [turn._replace(reasoning=field(occasion.event, str, "text"))])


def end_turn(occasion: Occasion, repo: Repo, *, polygraph: bool) -> Event | None:
    """Keep the turn's tokens. With `polygraph`, have the agent look at the survivors, once."""
    if (turn := _present_turn(occasion, repo)) is None:
        return None
    if usage := _usage(occasion, turn.started_at):
        note_turns(repo, [with_usage(turn, usage)])
    event = occasion.event
    is_over = event.get("stop_hook_active") or event.get("status", "completed") != "completed"
    if not polygraph or is_over or not (edited := _edited(repo, turn)):
        return None
    if not occasion.untold(repo, [f"polygraph {turn.id}"]):
        return None
    from atlasd.hooks.agents.survivors import survivors_in

    text = survivors_in(occasion, repo, edited)
    return occasion.dialect.go_on(f"{SURVIVORS_HEADING}, {text}") if text else None


def with_usage(turn: Turn, usage: Usage) -> Turn:
    """A turn with its tokens."""
    return turn._replace(
        input_tokens=usage.input, cached_tokens=usage.cached, output_tokens=usage.output
    )


def _present_turn(occasion: Occasion, repo: Repo) -> Turn | None:
    if not has_ledger(repo):
        return None
    whose = (occasion.dialect.name, occasion.session)
    with open_ledger(repo) as ledger:
        row = ledger.row(
            "SELECT id, started_at FROM turns WHERE agent = ? AND session = ? "
            "ORDER BY started_at DESC LIMIT 1",
            whose,
        )
    return Turn(*whose, row[0], row[1]) if row else None


def _edited(repo: Repo, turn: Turn) -> set[str]:
    with open_ledger(repo) as ledger:
        rows = ledger.rows(
            "SELECT DISTINCT path FROM edits "
            "WHERE session = ? AND recorded_at >= ? AND agent = ? AND signer = ''",
            (turn.session, turn.started_at, turn.agent),
        )
    return {os.fsdecode(path) for (path,) in rows}


def _usage(occasion: Occasion, since: float) -> Usage | None:
    read = occasion.dialect.transcript
    if read is None or (own := usage_since(read, occasion.transcript, since)) is None:
        return None
    subagents = Path(subagent_folder(occasion.transcript)).glob("*.jsonl")
    recent = (str(file) for file in subagents if file.stat().st_mtime >= since)
    return added([own, *(usage_since(read, file, since) for file in recent)])
