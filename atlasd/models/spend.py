"""The ledger's `spend` table: a row for each call that used tokens, or may have.

A call is written at its worst case before it is made, and put right when it ends. So a cap that is
worked out from this table holds across `kill -9`.
"""

import time
from dataclasses import dataclass

from atlas_store.ledger import ledger_rows, open_ledger
from atlas_store.repo import Repo
from atlasd.models.asking import Request
from atlasd.models.binding import Binding
from atlasd.models.usage import Usage


@dataclass(frozen=True)
class Charge:
    """One call."""

    role: str
    binding: Binding
    request: Request
    usage: Usage
    seconds: float
    answered: bool
    estimated: bool
    fingerprint: str | None = None


@dataclass(frozen=True)
class Spending:
    """The calls of one role to one model."""

    provider: str
    model: str
    role: str
    calls: int
    usage: Usage


def record_spend(repo: Repo | None, call: str, charge: Charge | None) -> None:
    """Write what the call with an id has used, in place of what stood there. None is nothing."""
    if repo is None:
        return
    with open_ledger(repo) as ledger, ledger.transaction():
        ledger.execute("DELETE FROM spend WHERE id = ?", (call,))
        if charge:
            row = _row(call, charge)
            ledger.execute(f"INSERT INTO spend VALUES ({', '.join('?' * len(row))})", row)


def _row(call: str, charge: Charge) -> tuple[str | float | None, ...]:
    usage, binding, request = charge.usage, charge.binding, charge.request
    return (
        *(call, time.time(), charge.seconds, request.session, request.purpose),
        *(charge.role, binding.provider, binding.model, charge.fingerprint),
        "answered" if charge.answered else "broken",
        *(usage.input_tokens, usage.output_tokens),
        *(usage.cache_read_tokens, usage.cache_write_tokens, charge.estimated, usage.usd),
    )


def spending(repo: Repo, since: float = 0, session: str | None = None) -> list[Spending]:
    """What was spent from a time on, or by one session, the dearest first."""
    rows = ledger_rows(
        repo,
        "SELECT provider, model, role, count(*), sum(input_tokens), sum(output_tokens),"
        " sum(cache_read_tokens), sum(cache_write_tokens), total(usd),"
        " sum(iif(usd IS NULL, input_tokens + output_tokens, 0))"
        " FROM spend WHERE spent_at >= :since AND (:session IS NULL OR session = :session)"
        " GROUP BY 1, 2, 3 ORDER BY total(usd) DESC, 1, 2, 3",
        {"since": since, "session": session},
    )
    return [Spending(row[0], row[1], row[2], row[3], Usage(*row[4:])) for row in rows]
