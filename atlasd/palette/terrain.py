"""What Atlas knows of the ground that a change stands on: its landmines and its tiers."""

from collections.abc import Callable
from dataclasses import dataclass

from atlas_miners.scars.landmine import Landmine
from atlas_miners.sentinel import Subject
from atlas_receipts.careful.caution import Caution, at_stake, caution_for, open_windows
from atlas_receipts.trust.current import current_tiers
from atlas_receipts.trust.rules import Tier
from atlas_receipts.trust.tiers import Tiers, known_tiers
from atlas_store.change import Change
from atlas_store.config import Config
from atlas_store.errors import AtlasError
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlasd.palette.landmines import touched_by


@dataclass(frozen=True)
class Terrain:
    """The landmines that a change touches, and the tier of any path."""

    landmines: tuple[Landmine, ...]
    caution: Caution | None
    caveats: tuple[str, ...]
    tiers: Tiers

    def tier_of(self, path: str) -> Tier:
        """What its scope has earned, under any cap."""
        return self.tiers.at(path).tier

    def landmines_in(self, path: str) -> list[Landmine]:
        """Those of one file, riskiest first."""
        return [each for each in self.landmines if each.path == path]


def survey(
    repo: Repo, config: Config, change_of: Callable[[], Change] | None, progress: Progress
) -> Terrain:
    """The terrain of a change, if there is one. Where it cannot be known, a caveat says why."""
    if change_of is None:
        return Terrain((), None, (), known_tiers(repo, config))
    tiers = current_tiers(repo, config, progress)
    try:
        change = change_of()
        touched = touched_by(repo, config, change, progress)
    except AtlasError as error:
        caveat = f"Landmines were not checked. {error.cause} {error.fix}"
        return Terrain((), None, (caveat,), tiers)
    subject = Subject.staged(repo)
    windows = open_windows(subject, tiers, change)
    caution = caution_for(subject, at_stake(subject, config, touched.landmines), change, windows)
    return Terrain(touched.landmines, caution, touched.caveats, tiers)
