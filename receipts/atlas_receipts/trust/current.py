"""Tiers that are up to date, for whoever acts on T2 or T3."""

from atlas_receipts.trust.tiers import Tiers, known_tiers
from atlas_store.config import Config
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo


def current_tiers(repo: Repo, config: Config, progress: Progress = silent) -> Tiers:
    """With every commit of the default branch taken into account."""
    return known_tiers(repo, config)
