"""Bringing a note up to date without touching a line that the user typed, changed or deleted."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from atlas_store.files import write_atomically

_HEADING = re.compile(r"##? ")
_CITATION = re.compile(r"[\[`](#\d+|[0-9a-f]{7})[\]`]")
_CONTINUATION = re.compile(r"(?![-*+] |\d+\. |#)[ \t]*\S")


def marks(lines: Sequence[str]) -> list[str]:
    """A hash for each line. An editor's BOM, line ends and trailing spaces do not alter it."""
    bare = (line.lstrip("\ufeff").rstrip().encode(errors="replace") for line in lines)
    return [hashlib.blake2b(line, digest_size=6).hexdigest() if line else "" for line in bare]


def holds(path: Path, mark: str) -> bool:
    """Whether a note has the line with that mark."""
    return path.is_file() and mark in marks(path.read_text("utf-8", "replace").split("\n"))


def update_note(path: Path, written: Sequence[str], lines: Sequence[str]) -> bool:
    """`written` are the marks of what Atlas last wrote there. Returns whether a byte changed."""
    before = path.read_bytes() if path.exists() else b""
    text = before.decode(errors="surrogateescape")
    after = merged(text, written, lines).encode(errors="surrogateescape")
    if after != before:
        write_atomically(path.resolve(), after)
    return after != before


def merged(note: str, written: Sequence[str], lines: Sequence[str]) -> str:
    """The note, changed as Atlas's own lines have changed since it wrote them."""
    bom, text = "\ufeff" * note.startswith("\ufeff"), note.removeprefix("\ufeff")
    ending = "\r\n" if "\r\n" in note else "\n"
    present = re.split(r"\r?\n", text.removesuffix("\n").removesuffix("\r"))
    if not text.strip() or marks(present) == written != marks(lines):
        present = list(lines)
    elif marks(lines) == written:
        return note
    else:
        present = _reworded(present, written, lines)
        _add(present, written, lines)
        _drop(present, set(written) - {"", *marks(lines)})
    return bom + "".join(line + ending for line in present)


def _reworded(present: Sequence[str], written: Sequence[str], lines: Sequence[str]) -> list[str]:
    """An entry whose wording has moved on stays where the user put it, above their remarks."""
    have, wanted = marks(present), marks(lines)
    known, stale = {*have, *written}, set(written) - set(wanted)
    new = {_evidence(line): line for line, m in zip(lines, wanted, strict=True) if m not in known}
    new.pop((), None)
    return [
        new.get(_evidence(line), line) if mark in stale else line
        for line, mark in zip(present, have, strict=True)
    ]


def _evidence(line: str) -> tuple[str, ...]:
    """The pull requests and commits that an entry cites. Nothing for any other line."""
    return tuple(_CITATION.findall(line)) if re.match(r"- (?!\[)", line) else ()


def _add(present: list[str], written: Sequence[str], lines: Sequence[str]) -> None:
    """Put each new line under its heading, and a detail under its entry, wherever they now are."""
    have, wanted = marks(present), marks(lines)
    own, last, entry = {*written, *wanted}, _end_of_front_matter(present), -1
    for number, (line, mark) in enumerate(zip(lines, wanted, strict=True)):
        is_detail, is_heading = line.startswith(" "), bool(_HEADING.match(line))
        if not mark or (is_detail and (mark in have or mark in written)):
            continue
        if mark in have:
            entry = have.index(mark)
            if is_heading or _end_of_section(present, entry) == _end_of_section(present, last):
                last = entry
        elif mark in written:
            # If the next line is the user's and of this kind, they have reworded this one.
            end = (_end_of_section if is_heading else _end_of_item)(present, last)
            at = next((at for at in range(end + 1, len(have)) if have[at]), end)
            if have[at] not in own and present[at][:2] == line[:2]:
                last = entry = at
        else:
            anchor, is_apart = entry if is_detail else last, number > 0 and not lines[number - 1]
            at, new = _place(present, anchor, line, is_apart)
            present[at:at], have[at:at] = new, marks(new)
            if not is_detail:
                last = entry = at + len(new) - 1
            elif at <= last:
                last += 1


def _place(present: Sequence[str], after: int, line: str, is_apart: bool) -> tuple[int, list[str]]:
    """Where a new line goes, and the line with the blank one that it needs before it."""
    end = _end_of_section(present, after) if after >= 0 else after
    if line.startswith("## "):
        return end + 1, ["", line]
    at = _end_of_item(present, after) + 1
    is_apart = is_apart or (at > 0 and bool(_HEADING.match(present[at - 1])))
    if is_apart and at < end and not present[at].strip():
        return at + 1, [line]
    return at, ["", line] if is_apart else [line]


def _drop(present: list[str], stale: set[str]) -> None:
    for at, mark in reversed([*enumerate(marks(present))]):
        if mark in stale:
            is_alone = at > 0 and marks(present[at - 1 : at + 2]) == ["", mark, ""]
            del present[at : at + 1 + is_alone]


def _end_of_front_matter(lines: Sequence[str]) -> int:
    return lines.index("---", 1) if lines[0] == "---" and "---" in lines[1:] else -1


def _end_of_section(lines: Sequence[str], at: int) -> int:
    """Its last line that is not blank."""
    later = range(at + 1, len(lines))
    stop = next((each for each in later if _HEADING.match(lines[each])), len(lines))
    return next((each for each in range(stop - 1, at, -1) if lines[each].strip()), at)


def _end_of_item(lines: Sequence[str], at: int) -> int:
    """What the user typed right under an entry stays with it."""
    while 0 <= at < len(lines) - 1 and _CONTINUATION.match(lines[at + 1]):
        at += 1
    return at
