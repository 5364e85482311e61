"""The known landmines of a file that an agent is reading or about to edit. No index is needed."""

import hashlib
from collections.abc import Mapping
from typing import Any

from atlas_miners.patches import FilePatch, Hunk
from atlas_miners.scars.known import followed, landmine_from, touched_by
from atlas_miners.scars.landmine import Landmine
from atlas_miners.scars.stored import last_mined
from atlas_miners.sequences import shared_ends
from atlas_store import git
from atlas_store.repo import Repo


def landmines_in(repo: Repo, contents: Mapping[str, bytes]) -> list[Landmine]:
    """Those of the last mining, riskiest first, at their lines in these contents of some paths."""
    document: dict[str, Any] = last_mined(repo) or {"landmines": [], "blobs": {}}
    found: list[Landmine] = []
    for path in contents.keys() & document["blobs"].keys():
        if (drift := _drift(repo, document["blobs"][path], contents[path])) is not None:
            own = (landmine_from(each) for each in document["landmines"] if each["path"] == path)
            found += filter(None, (followed(each, drift) for each in own))
    return sorted(found, key=lambda each: -each.score)


def landmines_edited(repo: Repo, path: str, before: bytes, after: bytes) -> list[Landmine]:
    """Those whose code an edit changes, at the lines where it leaves them."""
    if not (present := landmines_in(repo, {path: before})):
        return []
    return list(touched_by(present, FilePatch(path, path, _hunks(before, after))))


def _drift(repo: Repo, blob: str, content: bytes) -> list[Hunk] | None:
    """How a file has changed since it was mined. None if git no longer has that content."""
    if hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest() == blob:
        return []
    mined = repo.git("cat-file", "blob", blob, ok=(0, 128), env=git.OFFLINE)
    return _hunks(mined, content) if mined else None


def _hunks(before: bytes, after: bytes) -> list[Hunk]:
    old, new = (text.replace(b"\r\n", b"\n").split(b"\n") for text in (before, after))
    # Most edits are at one place, and difflib is slow on a whole file.
    top, bottom = shared_ends(old, new)
    old, new = old[top : len(old) - bottom], new[top : len(new) - bottom]
    spans = [(0, len(old), 0, len(new))] if old or new else []
    if not set(old).isdisjoint(new):
        from difflib import SequenceMatcher

        spans = [e[1:] for e in SequenceMatcher(None, old, new).get_opcodes() if e[0] != "equal"]
    return [
        Hunk(top + at + (end > at), old[at:end], top + first + (last > first), new[first:last])
        for at, end, first, last in spans
    ]
