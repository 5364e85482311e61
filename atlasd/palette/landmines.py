"""The landmines that a change touches, quickly enough to ask after every edit."""

import json
from dataclasses import asdict
from datetime import date
from typing import Any, NamedTuple

from atlas_miners.history.view import View
from atlas_miners.scars.known import touching
from atlas_miners.scars.landmine import Expert, Landmine, Scar
from atlas_miners.scars.sources import patch_of
from atlas_store import objects
from atlas_store.change import Change
from atlas_store.config import Config
from atlas_store.ledger import has_ledger, open_ledger
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlasd import __version__

_KIND = "palette-landmines-v1"
_RECORDS = "SELECT (SELECT count(*) FROM dismissals) + (SELECT count(*) FROM receipt_commits)"


class Touched(NamedTuple):
    """Landmines of level 1 and up, riskiest first, and why there may be more."""

    landmines: tuple[Landmine, ...]
    caveats: tuple[str, ...]


def touched_by(repo: Repo, config: Config, change: Change, progress: Progress) -> Touched:
    """What `atlas scars --diff` says. The base is ranked once a day, and not at every call."""
    if change.base is None or not (patch := patch_of(repo, change)):
        return Touched((), ())
    key = _conditions(repo, config, change)
    if not (kept := objects.load(repo, _KIND, key)):
        kept = json.dumps(_rank(repo, config, change, progress)).encode()
        objects.save(repo, _KIND, key, kept)
    ranked = json.loads(kept)
    landmines = [_landmine(**each) for each in ranked["landmines"]]
    found = touching(repo, landmines, ranked["blobs"], patch)
    return Touched(tuple(found), tuple(ranked["caveats"]))


def _conditions(repo: Repo, config: Config, change: Change) -> str:
    """What a ranking depends on. The ledger only grows, so a count tells of any new record."""
    records = 0
    if has_ledger(repo):
        with open_ledger(repo) as ledger:
            records = ledger.value(_RECORDS)
    view = View.of(repo)
    history = (repo.worktree_name, change.base, view.head, view.fingerprint)
    return json.dumps([__version__, str(date.today()), history, records, config["index"]])


def _rank(repo: Repo, config: Config, change: Change, progress: Progress) -> dict[str, Any]:
    from atlas_miners.scars.survey import survey_at

    found = survey_at(repo, config, change.base, progress)
    landmines = [each for each in found.landmines if each.level]
    return {
        "landmines": [asdict(each) for each in landmines],
        "blobs": {each.path: found.blobs[each.path] for each in landmines},
        "caveats": found.caveats,
    }


def _landmine(evidence: list[Any], experts: list[Any], **rest: Any) -> Landmine:
    scars = tuple(Scar(**each) for each in evidence)
    return Landmine(evidence=scars, experts=tuple(Expert(**each) for each in experts), **rest)
