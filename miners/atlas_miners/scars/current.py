"""Keeping the file of known landmines up to date. It is quick until there is something new."""

import time

from atlas_miners.scars.stored import last_mined
from atlas_store.config import Config
from atlas_store.ledger import has_ledger, open_ledger
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo

_DAY = 86400
_RECORDS = """
SELECT (SELECT count(*) FROM rejections) + (SELECT count(*) FROM receipt_commits)
    + (SELECT count(*) FROM dismissals)
"""


def basis_of(repo: Repo, config: Config, commit: str | None) -> list[object]:
    """What a mining rests on. The day counts since scars fade."""
    records = 0
    if has_ledger(repo):
        with open_ledger(repo) as ledger:
            records = ledger.value(_RECORDS)
    return [commit, int(time.time() // _DAY), records, repr(config["index"])]


def refresh_landmines(repo: Repo, config: Config, progress: Progress = silent) -> None:
    """Mine again, unless the last mining rests on the same as one would now."""
    head = repo.head()
    if head and (last_mined(repo) or {}).get("basis") != basis_of(repo, config, head):
        from atlas_miners.scars.survey import survey_at

        survey_at(repo, config, head, progress)
