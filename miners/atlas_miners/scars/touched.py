"""The landmines that a change touches."""

from atlas_miners.scars.known import Touched, touching
from atlas_miners.scars.sources import patch_of
from atlas_miners.scars.survey import survey_at
from atlas_store.change import Change
from atlas_store.config import Config
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo


def touched_landmines(
    repo: Repo, config: Config, change: Change, progress: Progress = silent
) -> Touched:
    """Judged by the history up to the change's base. Comments and layout touch nothing."""
    if not (patch := patch_of(repo, change)):
        return Touched()
    found = survey_at(repo, config, change.base, progress)
    landmines = [each for each in found.landmines if each.level]
    return Touched(tuple(touching(repo, landmines, found.blobs, patch)), found.caveats)
