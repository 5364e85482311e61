"""The landmines that someone has declared harmless."""

import secrets
import time
from collections.abc import Collection, Mapping, Sequence

from atlas_miners.scars.landmine import Kind, Landmine
from atlas_miners.scars.past import Event
from atlas_miners.scars.sources import Function
from atlas_store.errors import UsageError
from atlas_store.ledger import ledger_rows, open_ledger
from atlas_store.repo import Repo

_ALL = "SELECT path, symbol, commits, reason FROM dismissals ORDER BY dismissed_at"
_FORMS = "PATH:LINE, PATH:SYMBOL or SYMBOL, as `atlas scars` shows them"


def find_landmine(repo: Repo, landmines: Sequence[Landmine], target: str) -> Landmine:
    """The one function with scars that the user named."""
    typed, _, place = target.rpartition(":")
    path = repo.relative(typed) if typed else None
    found = [each for each in landmines if each.evidence and path in (None, each.path)]
    if path and place.isdecimal() and len(place) < 10:
        around = [each for each in found if each.start_line <= int(place) <= each.end_line]
        found = sorted(around, key=lambda each: each.start_line)[-1:]
    else:
        exact = [each for each in found if each.symbol == place]
        found = exact or [each for each in found if each.symbol.endswith(f".{place}")]
    if not found:
        raise UsageError(f"{target} is no function with scars.", f"Name one as {_FORMS}.")
    if len(found) > 1:
        places = ", ".join(f"{each.path}:{each.start_line}" for each in found[:5])
        raise UsageError(f"{target} could be {len(found)} functions.", f"Name one of {places}.")
    return found[0]


def dismiss(repo: Repo, landmine: Landmine, reason: str | None) -> None:
    """Set its present scars aside. With no reason, take that back."""
    commits = " ".join(each.commit for each in landmine.evidence if each.kind != Kind.BLAMED)
    row = (secrets.token_hex(16), time.time(), landmine.path, landmine.symbol, commits, reason)
    with open_ledger(repo) as ledger:
        ledger.execute("INSERT INTO dismissals VALUES (?, ?, ?, ?, ?, ?)", row)


def reasons(repo: Repo, pasts: Mapping[Function, Sequence[Event]]) -> dict[Function, str]:
    """Why each dismissed function is so.

    A dismissal ends with the next scar. It follows a renamed or moved function by its scars.
    """
    rows = ledger_rows(repo, _ALL)
    scars = {each: {e.step.commit for e in past if e.is_scar} for each, past in pasts.items()}
    found: dict[Function, str | None] = {}
    for path, symbol, commits, reason in rows:
        found.update(dict.fromkeys(_covered(scars, (path, symbol), set(commits.split())), reason))
    return {function: reason for function, reason in found.items() if reason}


def _covered(
    scars: Mapping[Function, set[str]], name: tuple[str, str], commits: set[str]
) -> Collection[Function]:
    if named := [each for each in scars if (each.path, each.symbol) == name]:
        return [each for each in named if scars[each] and scars[each] <= commits]
    heirs = [each for each, own in scars.items() if own == commits]
    return heirs if len(heirs) == 1 else []
