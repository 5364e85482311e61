"""Bringing a note up to date without touching a line that the user typed, changed or deleted."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path

from atlas_store.files import write_atomically


def marks(lines: Sequence[str]) -> list[str]:
    """A hash for each line. An editor's BOM, line ends and trailing spaces do not alter it."""
    bare = (line.lstrip("\ufeff").rstrip().encode(errors="replace") for line in lines)
    return [hashlib.blake2b(line, digest_size=6).hexdigest() if line else "" for line in bare]


def update_note(path: Path, written: Sequence[str], lines: Sequence[str]) -> bool:
    """`written` are the marks of what Atlas last wrote there. Returns whether a byte changed."""
    before = path.read_bytes() if path.exists() else b""
    text = before.decode(errors="surrogateescape")
    after = merged(text, written, lines).encode(errors="surrogateescape")
    if after != before:
        write_atomically(path, after)
    return after != before


def merged(note: str, written: Sequence[str], lines: Sequence[str]) -> str:
    """The note, changed as Atlas's own lines have changed since it wrote them."""
    ending = "\r\n" if "\r\n" in note else "\n"
    present, wanted = note.removesuffix("\n").split("\n"), marks(lines)
    if note.strip() and wanted == written:
        return note
    if not note.strip() or marks(present) == written:
        return "".join(line + ending for line in lines)
    # With no record, every line counts as the user's, and only what is missing is added.
    written = written or [mark for mark in wanted if mark in marks(present)]
    place = _matches(written, marks(present))
    kept = _matches(written, wanted)
    gone = {at for old, at in place.items() if old not in kept}
    stale = set(written) - set(wanted) - {""}
    gone |= {at for at, mark in enumerate(marks(present)) if mark in stale}
    staying = {mark for at, mark in enumerate(marks(present)) if mark and at not in gone}
    origin = {new: old for old, new in kept.items()}
    added: dict[int, list[str]] = defaultdict(list)
    after = -1
    for new, line in enumerate(lines):
        if new in origin:
            after = place.get(origin[new], after)
        elif wanted[new] not in staying:
            added[_end_of_item(present, after)].append(line + ending[:-1])
    result = [*added[-1]]
    for at, line in enumerate(present):
        result += [*([] if at in gone else [line]), *added[at]]
    return "\n".join(result) + "\n"


def _matches(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    return {a + step: b + step for a, b, size in blocks for step in range(size)}


def _end_of_item(lines: Sequence[str], at: int) -> int:
    """What the user indented under an entry stays with it, and front matter stays on top."""
    bare = [line.strip("\ufeff\r") for line in lines]
    if at < 0:
        return bare.index("---", 1) if bare[0] == "---" and "---" in bare[1:] else at
    while bare[at + 1 : at + 2] and bare[at + 1].startswith((" ", "\t")):
        at += 1
    return at
