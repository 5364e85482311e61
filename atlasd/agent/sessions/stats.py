"""The figures of runs: noting them in the ledger, and adding them up for `atlas stats`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from atlas_miners.provenance.sessions import Turn, note_turns
from atlas_store.ledger import ledger_rows, open_ledger
from atlas_store.repo import Repo
from atlasd.agent.events import Result
from atlasd.agent.sessions.session import AGENT
from atlasd.models.usage import Usage


@dataclass(frozen=True)
class Runs:
    """The runs that users asked for. Their steps and calls include those of their children."""

    sessions: int
    runs: int
    statuses: Counter[str]
    verdicts: Counter[str]
    """Of the runs that changed files. `unverified` stands for those that got none."""
    steps: int
    tool_calls: int
    failed_calls: int
    seconds: float


def note_turn(
    repo: Repo,
    session: str,
    started_at: float,
    request: str | None = None,
    context: str | None = None,
    *,
    used: Usage | None = None,
    skill: str | None = None,
) -> None:
    """Tell provenance what is known of a run so far."""
    turn = Turn(AGENT, session, f"{started_at:.6f}", started_at, request)
    turn = turn._replace(context=context, skill=skill)
    if used:
        cached = used.cache_read_tokens
        turn = turn._replace(input_tokens=used.input_tokens - cached, cached_tokens=cached)
        turn = turn._replace(output_tokens=used.output_tokens, cost_usd=used.usd)
    note_turns(repo, [turn])


def note_run(repo: Repo, result: Result, started_at: float, failed: Sequence[bool]) -> None:
    """Append a run that has ended. `failed` has an entry for each of its tool calls."""
    proof = result.verification
    row = (
        *(result.session, started_at, result.parent, result.status.value, result.stop.value),
        *((proof.verdict.value, proof.receipt) if proof else (None, None)),
        *(result.steps, len(failed), sum(failed), len(result.changed), result.seconds),
    )
    with open_ledger(repo) as ledger:
        ledger.execute(f"INSERT OR IGNORE INTO agent_runs VALUES (?{', ?' * (len(row) - 1)})", row)


def runs_since(repo: Repo, since: float) -> Runs:
    """The sum of the runs that began at that time or later."""
    rows = ledger_rows(
        repo,
        "SELECT session, status, files, verdict, steps, tool_calls, failed_calls, seconds, "
        "parent FROM agent_runs WHERE started_at >= ?",
        (since,),
    )
    calls, failed = (sum(row[column] for row in rows) for column in (5, 6))
    rows = [row for row in rows if row[8] is None]
    return Runs(
        len({row[0] for row in rows}),
        len(rows),
        Counter(row[1] for row in rows),
        Counter(row[3] or "unverified" for row in rows if row[2]),
        sum(row[4] for row in rows),
        calls,
        failed,
        sum(row[7] for row in rows),
    )
