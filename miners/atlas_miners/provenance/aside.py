"""Recorded work that is still in an isolated copy, and may never be merged."""

import json

from atlas_store.database import Database
from atlas_store.repo import LOANS_FILE, Repo

_ONLY_THERE = """
SELECT session FROM checkpoints WHERE worktree IN (SELECT value FROM json_each(:names))
EXCEPT SELECT session FROM checkpoints WHERE worktree NOT IN (SELECT value FROM json_each(:names))
"""


def sessions_aside(repo: Repo, ledger: Database, *, but_here: bool = False) -> set[str]:
    """The sessions that have worked only in copies that are open, or in those other than `repo`."""
    folders = (path.parent for path in repo.common_dir.glob(f"worktrees/*/{LOANS_FILE}"))
    names = [each.name for each in folders if not (but_here and each == repo.git_dir)]
    rows = ledger.rows(_ONLY_THERE, {"names": json.dumps(names)}) if names else []
    return {session for (session,) in rows}
