"""Tiers that are up to date, for whoever acts on them. It is quick until the branch moves."""

from contextlib import suppress

from atlas_receipts.trust.rules import DAY, Tier
from atlas_receipts.trust.tiers import Tiers, known_mines, known_tiers, trust_branch
from atlas_store.config import Config
from atlas_store.errors import AtlasError, GitError
from atlas_store.ledger import has_ledger
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo

_HOOK_COMMITS = 100
"""A hook gives up on a step of the evaluation that would read more."""


class _TooLongError(Exception):
    pass


def current_tiers(repo: Repo, config: Config, progress: Progress = silent) -> Tiers:
    """With every commit of the default branch taken into account."""
    tiers = known_tiers(repo, config)
    if tip := _new_tip(tiers):
        tiers = _evaluated(tiers, config, tip, progress)
    if any(each.tier > Tier.T1 for each in tiers.earned.values()) and known_mines(repo) is None:
        from atlas_miners.scars.survey import survey_at

        with suppress(GitError):  # They then stay unknown, which caps.
            survey_at(repo, config, repo.head(), progress)
    return tiers


def tiers_after_reverts(repo: Repo, config: Config) -> Tiers:
    """For a git hook: `known_tiers`, evaluated again only if a newer commit speaks of reverting."""
    tiers = known_tiers(repo, config)
    # The rest of careful mode must go on, whatever becomes of this.
    with suppress(AtlasError, _TooLongError):
        if (tip := _new_tip(tiers)) and _speaks_of_reverting(tiers, tip):
            return _evaluated(tiers, config, tip, _impatient)
    return tiers


def _speaks_of_reverting(tiers: Tiers, tip: str) -> bool:
    since = max(int(tiers.now - tiers.policy.careful_days * DAY), 0)
    wanted = ("-1", "-i", "--grep=revert", f"--max-age={since}", "--ignore-missing")
    evaluated = [f"^{tiers.tip}"] if tiers.tip else []
    return bool(tiers.repo.git("rev-list", *wanted, tip, *evaluated, "--"))


def _new_tip(tiers: Tiers) -> str | None:
    """With no ledger nothing is earned, and history is not read unless `atlas trust` has been."""
    if not tiers.tip and not has_ledger(tiers.repo):
        return None
    branch = trust_branch(tiers.repo, tiers.policy)
    return branch.tip if branch and branch.tip != tiers.tip else None


def _evaluated(known: Tiers, config: Config, tip: str, progress: Progress) -> Tiers:
    from atlas_receipts.trust.gathering import gather, remember_earned
    from atlas_receipts.trust.replay import replay

    changes, _ = gather(known.repo, tip, known.policy, progress)
    events = {path: replay(path, own, known.policy) for path, own in changes.items()}
    return remember_earned(known.repo, config, tip, events)


def _impatient(label: str, done: int, total: int) -> None:
    if total - done > _HOOK_COMMITS:
        raise _TooLongError
