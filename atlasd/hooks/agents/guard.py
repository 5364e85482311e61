"""What an agent is told about the paths that it touches: their tier, and their landmines."""

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from atlas_miners.provenance.contents import read_file
from atlas_miners.scars.stored import last_mined
from atlas_store.files import atlas_home
from atlas_store.repo import Repo
from atlasd.hooks.agents.occasion import Occasion

if TYPE_CHECKING:
    from atlas_miners.scars.landmine import Landmine
    from atlas_receipts.trust.tiers import Grant


def trespass(files: Iterable[Path]) -> str | None:
    """Why a tool may not write these files, if one is Atlas's own: it could lift a cap there."""
    home = os.path.realpath(atlas_home())
    for file in map(os.path.realpath, files):
        if "/.git/atlas/" in file.casefold() or file.startswith(f"{home}/"):
            return f"Atlas: {file} holds its records or settings, which only the user may change."
    return None


def refusal(repo: Repo, paths: Collection[str]) -> str | None:
    """Why a tool may not write to these paths, if one is at T0."""
    if (grant := _at_t0(repo, paths)) is None:
        return None
    return (
        f"Atlas: agents may only propose changes to {grant.path} ({grant.reason}). "
        "Do not change it in any other way. Show the user the change as a diff, for them to apply."
    )


def reproach(repo: Repo, paths: Collection[str]) -> str | None:
    """What to say of a command that has written to these paths, if one is at T0."""
    if (grant := _at_t0(repo, paths)) is None:
        return None
    return (
        f"Atlas: that command changed {grant.path}, where agents may only propose "
        f"({grant.reason}). Tell the user so, and show them the change to keep or to undo."
    )


def warning_on_sight(occasion: Occasion, repo: Repo, paths: Collection[str]) -> str | None:
    """The landmines of files that are being read: the last moment before an edit is made.

    Whatever a hook says at the edit itself reaches the model along with the edit's result.
    """
    if not (paths := _mined(repo, paths)):
        return None
    from atlas_miners.scars.at_hand import landmines_in

    found = landmines_in(repo, {path: read_file(repo.root / path) or b"" for path in paths})
    return _warning(occasion, repo, "before you edit here, know these landmines", found)


def warning_on_edit(
    occasion: Occasion, repo: Repo, path: str, before: bytes, after: bytes | None
) -> str | None:
    """The landmines whose code an edit changes."""
    if after is None:  # The tool may match more loosely than Atlas does.
        return warning_on_sight(occasion, repo, [path])
    if not _mined(repo, [path]):
        return None
    from atlas_miners.scars.at_hand import landmines_edited

    found = landmines_edited(repo, path, before, after)
    return _warning(occasion, repo, "this edit changes a landmine", found)


def _at_t0(repo: Repo, paths: Collection[str]) -> "Grant | None":
    if not paths:
        return None
    from atlas_receipts.trust.rules import Policy, Tier
    from atlas_store.config import load_config

    config = load_config(repo)
    # Only a cap leads to T0, and most paths have none.
    if not any(map(Policy(**config["trust"]).cap_of, paths)):
        return None
    from atlas_receipts.trust.tiers import known_tiers

    grant = known_tiers(repo, config).lowest(paths)
    return grant if grant and grant.tier is Tier.T0 else None


def _mined(repo: Repo, paths: Collection[str]) -> list[str]:
    """Those with landmines. Most have none, and then the code to follow them is not loaded."""
    document = last_mined(repo) if paths else None
    return [path for path in paths if document and path in document["blobs"]]


def _warning(
    occasion: Occasion, repo: Repo, heading: str, landmines: Sequence["Landmine"]
) -> str | None:
    from atlasd.scars_text import warning

    keyed = {f"{heading} {each.path} {each.symbol}": each for each in landmines}
    untold = occasion.untold(repo, keyed)
    if not (news := [each for key, each in keyed.items() if key in untold]):
        return None
    return f"Atlas: {heading} (code that had to be fixed or reverted).\n{warning(news)}"
