"""Comparing the API of a change with that of its base."""

from collections.abc import Iterator, Sequence
from posixpath import basename

from atlas_miners.syntax.languages import language_of
from atlas_store.change import Change
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo
from atlas_verify.api_surface.audience import Audience, is_sideline
from atlas_verify.api_surface.comparing import differences
from atlas_verify.api_surface.languages import FAMILIES, FOREIGN_SUFFIXES, Family
from atlas_verify.api_surface.report import Difference, Report, Unread
from atlas_verify.api_surface.sides import Side, sides_of


def compare_api(
    repo: Repo, change: Change, audience: Audience, progress: Progress = silent
) -> Report:
    """What a change, which ends at the working tree, does to the public API."""
    paths = sorted({path for file in change.files for path in (file.path, file.old_path) if path})
    foreign = tuple(
        path
        for path in paths
        if path.endswith(FOREIGN_SUFFIXES)
        and audience.admits(path, by_convention=not is_sideline(path))
    )
    touched = {family: own for family in FAMILIES if (own := _files_of(family, paths))}
    if not touched:
        return Report(foreign=foreign)
    old, new = sides_of(repo, change, audience)
    files: list[str] = []
    found: list[Difference] = []
    for family, own in touched.items():
        progress(f"Comparing the {family.name} API", 0, 0)
        if changed := [path for path in own if _matters(family, path, old, new)]:
            files += changed
            found += differences(family.conventions.pairs(old, new, changed), family.rules)
    return Report(tuple(files), tuple(found), tuple(_unread(old, new)), foreign)


def _files_of(family: Family, paths: Sequence[str]) -> list[str]:
    return [
        path
        for path in paths
        if basename(path) == family.manifest
        or ((language := language_of(path)) and language.family == family.name)
    ]


def _matters(family: Family, path: str, *sides: Side) -> bool:
    return any(
        path in side.blobs
        and (side.audience.lists(path) or family.conventions.may_hold_api(side, path))
        for side in sides
    )


def _unread(old: Side, new: Side) -> Iterator[Unread]:
    """A file that is the same on both sides hides no difference of its own."""
    yield from (each for path, each in new.unread.items() if new.differs(path))
    for path, each in old.unread.items():
        if path not in new.unread:
            yield Unread(path, None, f"{each.reason} in the base")
