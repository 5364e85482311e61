"""The landmines that a change touches, quickly enough to ask after every edit."""

import json
from datetime import date
from typing import Any

from atlas_miners.history.view import View
from atlas_miners.scars.known import Touched, as_document, touching_in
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


def touched_by(repo: Repo, config: Config, change: Change, progress: Progress) -> Touched:
    """What `atlas scars --diff` says. The base is ranked once a day, and not at every call."""
    if change.base is None or not (patch := patch_of(repo, change)):
        return Touched()
    key = _conditions(repo, config, change)
    if not (kept := objects.load(repo, _KIND, key)):
        kept = json.dumps(_rank(repo, config, change, progress)).encode()
        objects.save(repo, _KIND, key, kept)
    ranked = json.loads(kept)
    return Touched(tuple(touching_in(repo, ranked, patch)), tuple(ranked["caveats"]))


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
    return as_document(found.landmines, found.blobs) | {"caveats": found.caveats}
