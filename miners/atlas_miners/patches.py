"""Reading the patches that git prints when it is given `OPTIONS`."""

import codecs
import os
import re
from typing import NamedTuple

from atlas_store import git
from atlas_store.repo import Repo

OPTIONS = ("--patch", "--unified=0", "--ignore-submodules", *git.PLAIN_DIFF)
RENAMES = ("-M", "-l1000")

# Every line of content starts with `+`, `-` or `\`, so none can pass for one of these.
_FILE = re.compile(rb"^diff --git .*\n", re.MULTILINE)
_HUNK = re.compile(rb"^@@ -(\d+)\S* \+(\d+).*\n", re.MULTILINE)
_NAME = re.compile(rb"^(---|\+\+\+|rename from|rename to) (.*?)\t?$", re.MULTILINE)
_BLOBS = re.compile(rb"^index (\w+)\.\.(\w+)", re.MULTILINE)


class Hunk(NamedTuple):
    """A run of changed lines. On a side that has none, the start is the line before the gap."""

    old_start: int
    removed: list[bytes]
    new_start: int
    added: list[bytes]


class FilePatch(NamedTuple):
    """One file's hunks. A side on which the file does not exist has no path."""

    old_path: str | None
    new_path: str | None
    hunks: list[Hunk]
    old_blob: str = ""
    new_blob: str = ""
    """Git's ids of the contents, cut short unless `--full-index`. A pure rename has none."""

    @property
    def path(self) -> str:
        """The file's last name."""
        return self.new_path or self.old_path or ""


def first_index(start: int, lines: list[bytes]) -> int:
    """Where a side of a hunk begins, counted from 0. Git names the line before an empty one."""
    return start - bool(lines)


def patch_between(repo: Repo, old: str, new: str) -> list[FilePatch]:
    """What differs between two commits."""
    shown = ("-r", *RENAMES, *OPTIONS, old, new, "--")
    return parse_patch(repo.git("diff-tree", *shown, env=git.OFFLINE))


def parse_patch(patch: bytes) -> list[FilePatch]:
    """The files whose lines or names changed. Binary files and changes of mode are left out."""
    found = []
    for part in _FILE.split(patch)[1:]:
        header, *pieces = _HUNK.split(part)
        names = [_name(kind, name) for kind, name in _NAME.findall(header)]
        hunks = zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True)
        if names:
            blobs = [blob.decode() for pair in _BLOBS.findall(header) for blob in pair]
            found.append(FilePatch(names[0], names[1], [_hunk(*each) for each in hunks], *blobs))
    return found


def _name(kind: bytes, name: bytes) -> str | None:
    if name == b"/dev/null":
        return None
    if name.startswith(b'"'):
        name = codecs.escape_decode(name[1:-1])[0]
    return os.fsdecode(name if kind.startswith(b"rename") else name[len("a/") :])


def _hunk(old_start: bytes, new_start: bytes, body: bytes) -> Hunk:
    rows = body.split(b"\n")
    removed, added = ([row[1:] for row in rows if row[:1] == sign] for sign in (b"-", b"+"))
    return Hunk(int(old_start), removed, int(new_start), added)
