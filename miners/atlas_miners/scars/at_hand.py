"""The known landmines of a file that an agent is reading or about to edit. No index is needed."""

from collections.abc import Mapping
from typing import Any

from atlas_miners.patches import FilePatch, Hunk
from atlas_miners.scars.known import followed, landmine_from, touched_by
from atlas_miners.scars.landmine import Landmine
from atlas_miners.scars.stored import last_mined
from atlas_store import git
from atlas_store.repo import Repo


def landmines_in(repo: Repo, contents: Mapping[str, bytes]) -> list[Landmine]:
    """Those of the last mining, riskiest first, at their lines in these contents of some paths."""
    document: dict[str, Any] = last_mined(repo) or {"landmines": [], "blobs": {}}
    found: list[Landmine] = []
    for path in contents.keys() & document["blobs"].keys():
        asked = ("cat-file", "blob", document["blobs"][path])
        if mined := repo.git(*asked, ok=(0, 128), env=git.OFFLINE):
            drift = _hunks(mined, contents[path])
            own = (landmine_from(each) for each in document["landmines"] if each["path"] == path)
            found += filter(None, (followed(each, drift) for each in own))
    return sorted(found, key=lambda each: -each.score)


def landmines_edited(repo: Repo, path: str, before: bytes, after: bytes) -> list[Landmine]:
    """Those whose code an edit changes, at the lines where it leaves them."""
    if not (present := landmines_in(repo, {path: before})):
        return []
    return list(touched_by(present, FilePatch(path, path, _hunks(before, after))))


def _hunks(before: bytes, after: bytes) -> list[Hunk]:
    if before == after:
        return []
    from difflib import SequenceMatcher

    old, new = (text.replace(b"\r\n", b"\n").split(b"\n") for text in (before, after))
    return [
        Hunk(start + (end > start), old[start:end], first + (last > first), new[first:last])
        for kind, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes()
        if kind != "equal"
    ]
