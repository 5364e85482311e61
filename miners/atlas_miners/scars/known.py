"""The landmines that were last found, for the git hook: one small file, and no index or lease."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from atlas_miners import patches
from atlas_miners.lines import changes_code, indent, is_code
from atlas_miners.patches import FilePatch, Hunk, first_index
from atlas_miners.scars.landmine import Expert, Landmine, Scar
from atlas_miners.scars.stored import last_mined, stored_path
from atlas_store import git
from atlas_store.errors import GitError
from atlas_store.files import write_atomically
from atlas_store.repo import Repo

_CONTINUATION = re.compile(rb"[ \t]+(?![\s@#]|(?:async def|def|class) )")
_COMMENT = re.compile(rb"\s(?:#|//)\s")
_NO_BRACKET = re.compile(rb"[^\w()]")


@dataclass(frozen=True)
class Touched:
    """Landmines of level 1 and up, riskiest first, at the lines where a change leaves them."""

    landmines: tuple[Landmine, ...] = ()
    caveats: tuple[str, ...] = ()
    """Why there may be more."""


def as_document(landmines: Sequence[Landmine], blobs: Mapping[str, str]) -> dict[str, Any]:
    """Those of level 1 and up for JSON, with the committed contents whose lines they name."""
    kept = [each for each in landmines if each.level]
    return {
        "landmines": [asdict(each) for each in kept],
        "blobs": {each.path: blobs[each.path] for each in kept},
    }


def remember(
    repo: Repo, landmines: Sequence[Landmine], blobs: Mapping[str, str], basis: object = None
) -> None:
    """Keep them for the hooks and the agent, with what they rest on."""
    document = {**as_document(landmines, blobs), "basis": basis}
    write_atomically(stored_path(repo), json.dumps(document).encode())


def known_landmines(repo: Repo, patch: Sequence[FilePatch]) -> list[Landmine] | None:
    """Those that a patch touches, as of the last mining. None if there has been none."""
    document = last_mined(repo)
    return None if document is None else touching_in(repo, document, patch)


def touching_in(
    repo: Repo, document: Mapping[str, Any], patch: Sequence[FilePatch]
) -> list[Landmine]:
    """Those that a patch touches, of what `as_document` gave."""
    paths = {file.old_path for file in patch}
    landmines = [landmine_from(each) for each in document["landmines"] if each["path"] in paths]
    return touching(repo, landmines, document["blobs"], patch)


def touching(
    repo: Repo, landmines: Sequence[Landmine], blobs: Mapping[str, str], patch: Sequence[FilePatch]
) -> list[Landmine]:
    """The landmines whose code a patch changes, at the place where it leaves them."""
    found: list[Landmine] = []
    for file in patch:
        if file.hunks and (own := [each for each in landmines if each.path == file.old_path]):
            drift = _between(repo, blobs[own[0].path], file.old_blob)
            if drift is not None:
                found += touched_by([*filter(None, (followed(each, drift) for each in own))], file)
    return sorted(found, key=lambda each: -each.score)


def touched_by(landmines: Sequence[Landmine], file: FilePatch) -> Iterator[Landmine]:
    """Those of a file's landmines, at its old lines, whose code its hunks change."""
    hunks = [hunk for hunk in file.hunks if changes_code(hunk) or _regroups(hunk, file.path)]
    for landmine in landmines:
        if any(_reaches(hunk, landmine) for hunk in hunks):
            moved = followed(landmine, file.hunks)
            yield replace(moved, path=file.path) if moved else landmine


def _regroups(hunk: Hunk, path: str) -> bool:
    """Whether what looks like layout binds code anew: by brackets or, in Python, by depth."""
    before, after = ([*filter(is_code, side)] for side in (hunk.removed, hunk.added))
    # A formatter that wraps a line adds brackets too.
    if len(hunk.removed) != len(hunk.added) or len(before) != len(after):
        return False
    return any(
        _grouping(old) != _grouping(new)
        or (path.endswith(".py") and indent(old) != indent(new) and _is_statement(new))
        for old, new in zip(before, after, strict=True)
    )


def _grouping(line: bytes) -> bytes:
    """Its words and brackets, up to the last bracket before any comment."""
    code = _NO_BRACKET.sub(b"", _COMMENT.split(line)[0])
    return code[: max(code.rfind(b"("), code.rfind(b")")) + 1]


def _is_statement(line: bytes) -> bool:
    """Unlike an argument on a line of its own, or the end of a call."""
    return not line.rstrip().endswith(b",") and line.count(b")") <= line.count(b"(")


def _reaches(hunk: Hunk, landmine: Landmine) -> bool:
    if hunk.removed:
        last = hunk.old_start + len(hunk.removed) - 1
        return hunk.old_start <= landmine.end_line and last >= landmine.start_line
    if hunk.old_start == landmine.end_line and landmine.path.endswith(".py"):
        # No bracket closes the function, so a line after its last may lengthen it.
        return _CONTINUATION.match(b"\n".join(hunk.added).lstrip(b"\r\n")) is not None
    return landmine.start_line <= hunk.old_start < landmine.end_line


def followed(landmine: Landmine, hunks: Sequence[Hunk]) -> Landmine | None:
    """Its lines after some hunks, unless they take all of it away."""
    start, end = landmine.start_line, landmine.end_line
    for hunk in hunks:
        above = first_index(hunk.old_start, hunk.removed)
        new_above = first_index(hunk.new_start, hunk.added)
        last, new_last = above + len(hunk.removed), new_above + len(hunk.added)
        if above < landmine.start_line:
            below = landmine.start_line - last
            start = new_last + below if below > 0 else new_above + 1
        if above < landmine.end_line:
            end = new_last + max(landmine.end_line - last, 0)
    return replace(landmine, start_line=start, end_line=end) if start <= end else None


def _between(repo: Repo, mined: str, present: str) -> list[Hunk] | None:
    """How a file has changed since it was mined. None if git no longer has that content."""
    if mined.startswith(present):
        return []
    try:
        diff = repo.git("diff", *patches.OPTIONS, mined, present, "--", env=git.OFFLINE)
    except GitError:
        return None
    return [hunk for file in patches.parse_patch(diff) for hunk in file.hunks]


def landmine_from(stored: dict[str, Any]) -> Landmine:
    """One entry of what `as_document` gave."""
    stored["evidence"] = tuple(Scar(**each) for each in stored["evidence"])
    stored["experts"] = tuple(Expert(**each) for each in stored["experts"])
    return Landmine(**stored)
