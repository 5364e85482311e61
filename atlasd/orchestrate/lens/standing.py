"""Whether the lens is on. That is never stored, so new verdicts can switch it off."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlasd.orchestrate.lens.scorer import Lens, load_lens, save_lens
from atlasd.orchestrate.lens.training import fit_lens
from atlasd.orchestrate.lens.trial import ENOUGH_TASKS, Trial, try_lens
from atlasd.orchestrate.lens.verdicts import Source, verdicts


@dataclass(frozen=True)
class LensStatus:
    """The lens as of now."""

    reason: str
    verdicts: Mapping[Source, Mapping[str, int]]
    """How many are `good` and `bad`."""
    lens: Lens | None = None
    trial: Trial | None = None

    @property
    def is_on(self) -> bool:
        """Whether it breaks ties."""
        return bool(self.trial and self.trial.is_won)


def lens_status(repo: Repo) -> LensStatus:
    """Try the lens afresh."""
    known = verdicts(repo)
    tally = Counter((each.source, each.is_good) for each in known)
    counts = {each: {"good": tally[each, True], "bad": tally[each, False]} for each in Source}
    try:
        lens = load_lens(repo)
    except AtlasError as error:
        return LensStatus(f"{error.cause} {error.fix}", counts)
    if lens is None:
        return LensStatus("It has not been trained.", counts)
    trial = try_lens(lens, known)
    return LensStatus(_reason(trial), counts, lens, trial)


def train_lens(repo: Repo) -> LensStatus:
    """Replace the lens with one that is fitted to today's verdicts."""
    save_lens(repo, fit_lens(verdicts(repo)))
    return lens_status(repo)


def _reason(trial: Trial) -> str:
    if not trial.has_enough:
        return (
            f"Too few held-out changes tie in size to try it on: {trial.good_tasks} tasks with a "
            f"good one and {trial.bad_tasks} with a bad one, and it needs {ENOUGH_TASKS} each."
        )
    return (
        f"It puts the good change first in {trial.lens:.0%} of {trial.pairs:,} held-out ties, and "
        f"the plain ranking in {trial.plain:.0%}. A lead counts above {trial.needed:.0%}."
    )
