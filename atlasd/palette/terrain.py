"""What Atlas knows of the ground that a change stands on: its landmines and its tiers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from atlas_miners.scars.landmine import Landmine
from atlas_miners.sentinel import Subject
from atlas_receipts.careful.caution import Caution, at_stake, caution_for
from atlas_receipts.trust.ladder import evaluate_trust
from atlas_receipts.trust.rules import Policy, Tier
from atlas_store.change import Change
from atlas_store.config import Config
from atlas_store.errors import AtlasError
from atlas_store.ledger import has_ledger
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlasd.palette.landmines import touched_by


@dataclass(frozen=True)
class Terrain:
    """The landmines that a change touches, and the tier of any path."""

    landmines: tuple[Landmine, ...]
    caution: Caution | None
    caveats: tuple[str, ...]
    tiers: Mapping[str, Tier]
    policy: Policy

    def tier_of(self, path: str) -> Tier:
        """That of the scope which holds the path."""
        return self.tiers.get(self.policy.scope_of(path), Tier.T1)

    def landmines_in(self, path: str) -> list[Landmine]:
        """Those of one file, riskiest first."""
        return [each for each in self.landmines if each.path == path]


def survey(
    repo: Repo, config: Config, change_of: Callable[[], Change] | None, progress: Progress
) -> Terrain:
    """The terrain of a change, if there is one. Where it cannot be known, a caveat says why."""
    policy = Policy(**config["trust"])
    if change_of is None:
        return Terrain((), None, (), {}, policy)
    scopes = evaluate_trust(repo, config, progress=progress).scopes if has_ledger(repo) else ()
    tiers = {scope.path: scope.tier for scope in scopes}
    try:
        change = change_of()
        touched = touched_by(repo, config, change, progress)
    except AtlasError as error:
        caveat = f"Landmines were not checked. {error.cause} {error.fix}"
        return Terrain((), None, (caveat,), tiers, policy)
    subject = Subject.staged(repo)
    caution = caution_for(subject, at_stake(subject, config, touched.landmines), change)
    return Terrain(touched.landmines, caution, touched.caveats, tiers, policy)
