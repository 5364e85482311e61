"""Careful mode for an edit: a landmine, or a folder with a fresh revert, needs a plan first."""

from collections.abc import Sequence
from dataclasses import dataclass

from atlas_miners.scars.at_hand import landmines_edited
from atlas_miners.scars.landmine import Landmine
from atlas_receipts.trust.tiers import Tiers
from atlas_store.config import Config
from atlas_store.errors import AtlasError
from atlas_store.words import utc_day
from atlasd.edits.disk import Swap
from atlasd.scars_text import headline, story

_SCARS_SHOWN = 3
_LANDMINES_SHOWN = 5


@dataclass(frozen=True)
class Care:
    """What careful mode holds against a change."""

    paths: frozenset[str] = frozenset()
    landmines: tuple[Landmine, ...] = ()
    notes: tuple[str, ...] = ()


class PlanNeededError(AtlasError):
    """Careful mode applies, and no plan was given."""

    def __init__(self, care: Care) -> None:
        super().__init__(
            "\n".join(["Careful mode applies, so nothing was changed.", *care.notes]),
            "Call again with `plan`: what you will change, what could break, and which test "
            "will show it.",
        )


def care_for(tiers: Tiers, config: Config, swaps: Sequence[Swap]) -> Care:
    """Judged by the landmines that were last found, and by the careful windows."""
    touched = [
        landmine
        for swap in swaps
        for landmine in landmines_edited(tiers.repo, swap.path, *swap.contents)
        if landmine.level >= config["careful"]["level"]
    ]
    notes = [
        "\n".join([headline(each), *story(each, _SCARS_SHOWN)])
        for each in touched[:_LANDMINES_SHOWN]
    ]
    paths = {each.path for each in touched}
    for grant in (tiers.at(swap.path) for swap in swaps):
        if grant.careful_until:
            paths.add(grant.path)
            until = utc_day(grant.careful_until)
            notes.append(f"After a revert, {grant.scope} is in careful mode until {until}.")
    return Care(frozenset(paths), tuple(touched), tuple(dict.fromkeys(notes)))
