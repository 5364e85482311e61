"""The turns of a worktree that have checkpoints, for a person to choose from."""

import os
from dataclasses import dataclass

from atlas_store.ledger import has_ledger, open_ledger
from atlas_store.repo import Repo
from atlasd.edits.undo import UNDO

_TURNS = f"""
SELECT turn, max(created_at), checkpoints.session, coalesce(text, ''),
       sum(undone_by IS NULL OR is_kept), count(*)
FROM checkpoints LEFT JOIN remarks ON id = turn
WHERE worktree = ? AND tool != '{UNDO}' GROUP BY turn ORDER BY max(number) DESC LIMIT ?
"""
_PATHS = "SELECT DISTINCT path FROM checkpoints WHERE turn = ? ORDER BY path"


@dataclass(frozen=True)
class Turn:
    """The work on one prompt, or one run of a codemod."""

    id: str
    changed_at: float
    session: str
    title: str
    state: str
    """`applied`, `undone` or `partly-undone`."""
    paths: tuple[str, ...]


def latest_turns(repo: Repo, limit: int) -> list[Turn]:
    """Latest first."""
    if not has_ledger(repo):
        return []
    with open_ledger(repo) as ledger:
        return [
            Turn(
                turn,
                at,
                session,
                title,
                "applied" if standing == files else "partly-undone" if standing else "undone",
                tuple(os.fsdecode(path) for (path,) in ledger.rows(_PATHS, (turn,))),
            )
            for turn, at, session, title, standing, files in ledger.rows(
                _TURNS, (repo.worktree_name, limit)
            )
        ]
