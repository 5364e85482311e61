"""What is seldom meant to be committed: conflict markers, secrets and huge files."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from atlas_miners.likely_secrets import find_secrets
from atlas_miners.patches import FilePatch, Hunk
from atlas_miners.roles import is_test
from atlas_store.change import ChangedFile
from atlas_store.repo import Repo

HUGE_BYTES = 5_000_000
# `=======` alone also underlines headings.
_MARKER = re.compile(rb"(<{7}|>{7}) ")


class Kind(StrEnum):
    """The kinds of slip."""

    CONFLICT = "conflict-marker"
    SECRET = "secret"
    HUGE = "huge-file"
    COMPANION = "companion"


class Slip(NamedTuple):
    """Something to look at before a commit. Its detail holds no part of a secret."""

    kind: Kind
    path: str
    line: int | None
    detail: str


def slips_in(file: FilePatch) -> Iterator[Slip]:
    """Those in the lines that a patch adds."""
    markers = (
        line
        for hunk in file.hunks
        for line, text in enumerate(hunk.added, hunk.new_start)
        if _MARKER.match(text)
    )
    if line := next(markers, None):
        yield Slip(Kind.CONFLICT, file.path, line, "a conflict marker")
    removed = _text(text for hunk in file.hunks for text in hunk.removed)
    for hunk in file.hunks:
        yield from _secrets(file.path, hunk, removed)


def huge_files(repo: Repo, files: Iterable[ChangedFile]) -> Iterator[Slip]:
    """The staged files that are huge, and were not before. One in Git LFS is staged small."""
    kept = [file for file in files if not file.deleted]
    asked = "".join(f"{file.old_blob}\n{file.blob}\n" for file in kept).encode()
    answers = repo.git("cat-file", "--batch-check=%(objectsize)", stdin=asked).splitlines()
    sizes = [int(answer) if answer.isdigit() else 0 for answer in answers]
    for file, before, after in zip(kept, sizes[::2], sizes[1::2], strict=True):
        if before <= HUGE_BYTES < after:
            detail = f"{after / 1e6:,.1f} MB, which every clone will carry for good"
            yield Slip(Kind.HUGE, file.path, None, detail)


def _secrets(path: str, hunk: Hunk, removed: str) -> Iterator[Slip]:
    added = _text(hunk.added)[:HUGE_BYTES]
    for secret in find_secrets(added):
        value = added[secret.start : secret.end]
        # Tests are full of made-up passwords, and a secret that only moves is in history already.
        if (secret.is_guess and is_test(path)) or value in removed:
            continue
        line = hunk.new_start + added.count("\n", 0, secret.start)
        yield Slip(Kind.SECRET, path, line, f"a likely {secret.kind}")


def _text(lines: Iterable[bytes]) -> str:
    return b"\n".join(lines).decode(errors="replace")
