"""The history of a worktree: its commits and the paths that they touched.

Only the queries that need it read it, so a plain sync does not pay for it.
"""

from atlas_miners.history.commits import Commit, load_commits, search_commits
from atlas_miners.history.freshness import History, prune_history, query_history, sync_history
from atlas_miners.history.log import Change, Status
from atlas_miners.history.recent import BULK_FILES, ChangeSet, change_set, recent_change_sets
from atlas_miners.history.renames import Renames, Touch

__all__ = [
    "BULK_FILES",
    "Change",
    "ChangeSet",
    "Commit",
    "History",
    "Renames",
    "Status",
    "Touch",
    "change_set",
    "load_commits",
    "prune_history",
    "query_history",
    "recent_change_sets",
    "search_commits",
    "sync_history",
]
