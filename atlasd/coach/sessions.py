"""The sessions in the ledger that have ended, as the detectors see them."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from atlas_miners.provenance.exemplars import Exemplar, exemplars
from atlas_miners.provenance.recording import CODEMOD_TOOL
from atlas_store.database import Database
from atlas_store.ledger import has_ledger, open_ledger
from atlas_store.repo import Repo

QUIET_SECONDS = 30 * 60
"""Other agents report no end, so their session has ended once it has been still for so long."""
MAX_SESSIONS = 50
MAX_EXEMPLARS = 40
"""Of one session, only so many edits are parsed."""
_LATEST = """
    SELECT agent, session, max(at) FROM (
        SELECT agent, session, started_at AS at FROM turns WHERE codemod IS NULL
        UNION ALL SELECT agent, session, recorded_at FROM edits
            WHERE signer = '' AND tool != :codemod AND recorded_at >= :since
    )
    WHERE at >= :since AND session = coalesce(:only, session)
        AND session NOT IN (SELECT session FROM agent_runs WHERE parent IS NOT NULL)
        AND session NOT IN (SELECT session FROM forgotten)
    GROUP BY 1, 2 ORDER BY 3 DESC LIMIT :most
"""


class Run(NamedTuple):
    """A run of Atlas's own agent."""

    status: str
    stop: str
    verdict: str | None
    files: int


@dataclass(frozen=True)
class Session:
    """Everything that is known of one. Only Atlas's own agent has runs and roles."""

    repo: Repo
    agent: str
    id: str
    requests: Sequence[str]
    paths: Sequence[str]
    models: Sequence[str]
    roles: Sequence[str]
    usd: float | None
    runs: Sequence[Run]
    exemplars: Sequence[Exemplar]
    is_answered: bool
    """Whether the run of its last request is known to have ended."""

    @cached_property
    def changed_lines(self) -> int | None:
        """Added and removed. None if the text of an edit is no longer kept."""
        total = 0
        for exemplar in self.exemplars:
            if (texts := exemplar.texts(self.repo)) is None:
                return None
            before, after = (Counter(text.splitlines()) for text in texts)
            total += (before - after).total() + (after - before).total()
        return total or None


def ended_sessions(repo: Repo, since: float, now: float, only: str | None = None) -> list[Session]:
    """Those that were at work since a time, the latest first. A forgotten one is left out."""
    if not has_ledger(repo):
        return []
    asked = {"since": since, "only": only, "most": MAX_SESSIONS, "codemod": CODEMOD_TOOL}
    with open_ledger(repo) as ledger, ledger.snapshot():
        edits = defaultdict(list)
        for each in (each for each in exemplars(ledger, since) if each.tool != CODEMOD_TOOL):
            edits[each.author.agent, each.author.session].append(each)
        found = [
            (_session(repo, ledger, agent, session, edits[agent, session]), last)
            for agent, session, last in ledger.rows(_LATEST, asked)
        ]
    return [each for each, last in found if each.is_answered or now - last >= QUIET_SECONDS]


def _session(
    repo: Repo, ledger: Database, agent: str, session: str, edits: Sequence[Exemplar]
) -> Session:
    def column(select: str, rest: str = "") -> list[Any]:
        query = f"SELECT {select} WHERE session = ? AND agent = ? {rest}"
        return [value for (value,) in ledger.rows(query, (session, agent)) if value is not None]

    runs = f"SELECT {', '.join(Run._fields)} FROM agent_runs WHERE session = ? ORDER BY started_at"
    ended = "SELECT max(started_at) FROM agent_runs WHERE session = ?"
    roles = "SELECT DISTINCT role FROM spend WHERE session = ? AND purpose = 'step' ORDER BY 1"
    return Session(
        repo,
        agent,
        session,
        requests=column("text FROM excerpts", "AND kind = 'request' ORDER BY said_at"),
        paths=[*map(os.fsdecode, column("DISTINCT path FROM edits", "ORDER BY 1"))],
        models=column("DISTINCT model FROM edits", "ORDER BY 1"),
        roles=[role for (role,) in ledger.rows(roles, (session,))],
        usd=next(iter(column("sum(cost_usd) FROM turns")), None),
        runs=[Run(*row) for row in ledger.rows(runs, (session,))],
        exemplars=edits[-MAX_EXEMPLARS:],
        is_answered=[ledger.value(ended, (session,))] == column("max(started_at) FROM turns"),
    )
