"""Receipts, the leaderboard and the canaries, as far as they may be sent to others."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from atlas_receipts import records
from atlas_receipts.verification import usual_demands, verify_record
from atlas_store.config import Config
from atlas_store.repo import Repo
from atlasd.bench.leaderboard import Standing, standings
from atlasd.bench.tasks import past_results, stored_tasks
from atlasd.canary.card import facts, inferences
from atlasd.canary.status import all_alerts, watched_models
from atlasd.report.privacy import public

_RECEIPTS_LISTED = 12
_PARTIAL = "Only some of the claims were asked for."


@dataclass(frozen=True)
class Listed:
    """A receipt without its findings, which quote code and what the tests printed."""

    id: str
    date: str
    verdict: str
    trusted: bool
    """Whether its signature holds, under a key that is trusted here."""
    files: Sequence[str]
    commit: str | None
    subject: str
    claims: Sequence[Mapping[str, str]]
    """The `name`, `status` and `reason` of each."""
    caveats: Sequence[str]


@dataclass(frozen=True)
class Receipts:
    """How many receipts have each verdict, and the newest."""

    verdicts: Mapping[str, int]
    latest: Sequence[Listed]


@dataclass(frozen=True)
class Leaderboard:
    """The size of the benchmark, and its entrants, best first."""

    tasks: int
    entrants: Sequence[Standing]


@dataclass(frozen=True)
class Canary:
    """A model that the canary has tried."""

    model: str
    roles: Sequence[str]
    state: str
    response: str
    nights: Sequence[Mapping[str, str | int]]
    """The `night`, and how many tasks were `passed` and `judged`."""


@dataclass(frozen=True)
class Drift:
    """An alert of the canary."""

    id: str
    model: str
    state: str
    summary: str
    facts: Sequence[str]
    inferences: Sequence[str]


def receipts_of(repo: Repo, kept: Sequence[records.Record]) -> Receipts:
    """From every record, newest first."""
    listed = []
    demands = usual_demands(repo) if kept else None
    for record in kept[:_RECEIPTS_LISTED]:
        receipt, commits = record.receipt, records.commits_of(repo, record)
        commit, subject = _named(repo, commits)
        claims = [
            {"name": each.name, "status": each.status, "reason": public(each.reason)}
            for each in receipt.claims
        ]
        listed.append(
            Listed(
                record.short_id,
                receipt.created_at.date().isoformat(),
                receipt.verdict,
                demands is not None and verify_record(record, demands).valid,
                list(receipt.files),
                commit,
                subject,
                claims,
                [*map(public, receipt.caveats), *[_PARTIAL] * receipt.partial],
            )
        )
    return Receipts(Counter(record.receipt.verdict for record in kept), listed)


def leaderboard_of(repo: Repo, config: Config) -> Leaderboard:
    """As `atlas bench leaderboard` has it."""
    tasks = stored_tasks(repo)
    rows = standings(tasks, past_results(repo), config["bench"]["cutoffs"])
    return Leaderboard(len(tasks), [replace(row, entrant=public(row.entrant)) for row in rows])


def canaries_of(repo: Repo, config: Config) -> list[Canary]:
    """Why a night could not be judged is left out, as that can quote a server."""
    return [
        Canary(
            public(each.model),
            each.roles,
            each.state,
            public(each.response),
            [{"night": n.night, "passed": n.passed, "judged": n.judged} for n in each.nights],
        )
        for each in watched_models(repo, config)
        if each.nights
    ]


def drifts_of(repo: Repo) -> list[Drift]:
    """Latest first."""
    return [
        Drift(
            alert.id,
            public(alert.evidence.model),
            alert.state,
            alert.evidence.summary,
            facts(alert),
            inferences(alert.evidence),
        )
        for alert in reversed(all_alerts(repo))
    ]


def _named(repo: Repo, commits: Sequence[str]) -> tuple[str | None, str]:
    """The first of the commits that this clone has, and its subject."""
    commit = next(filter(None, map(repo.find_commit, commits)), None)
    subject = repo.git("log", "-1", "--format=%s", commit, "--") if commit else b""
    return commit, public(subject.decode(errors="replace").strip())
