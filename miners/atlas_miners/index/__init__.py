"""The index of a worktree: its files, their symbols, and the edges between them."""

from atlas_miners.index.freshness import Index, SyncReport, last_synced, prune, query, sync
from atlas_miners.index.survey import Skipped

__all__ = ["Index", "Skipped", "SyncReport", "last_synced", "prune", "query", "sync"]
