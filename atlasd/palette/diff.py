"""The uncommitted patch, file by file."""

import codecs
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from atlas_miners.likely_secrets import masked
from atlas_miners.patches import RENAMES, parse_patch
from atlas_store import git
from atlas_store.repo import Repo

_FILE = re.compile(rb"^(?=diff --git )", re.MULTILINE)
_HUNKS = re.compile(rb"^(?=@@ )", re.MULTILINE)
_UNMERGED = re.compile(rb"^\* Unmerged path .*\n", re.MULTILINE)
_NOTE = re.compile(rb"^(new file|deleted|new mode \d+|Binary)", re.MULTILINE)


@dataclass(frozen=True)
class FileDiff:
    """What changed in one file."""

    path: str
    renamed_from: str | None
    notes: tuple[str, ...]
    """Such as `new file`, `deleted` or `binary`."""
    hunks: bytes

    @property
    def added(self) -> int:
        return self.hunks.count(b"\n+")

    @property
    def removed(self) -> int:
        return self.hunks.count(b"\n-")

    @property
    def patch(self) -> str:
        """The hunks as they are shown, with likely secrets hidden."""
        return masked(self.hunks.decode(errors="replace"))


def read_diff(
    repo: Repo, base: str | None, paths: Sequence[str] = (), *, staged: bool = False
) -> list[FileDiff]:
    """From a commit, or from nothing, to the tracked files of the working tree or to the index."""
    options = (*(["--cached"] if staged else []), "--patch", "-U3", *RENAMES, *git.PLAIN_DIFF)
    patch = repo.git("diff-index", *options, base or repo.empty_tree(), "--", *paths)
    return [_file(part) for part in _FILE.split(_UNMERGED.sub(b"", patch))[1:]]


def _file(part: bytes) -> FileDiff:
    header, *hunks = _HUNKS.split(part, maxsplit=1)
    notes = tuple(note.decode().lower() for note in _NOTE.findall(header))
    if named := parse_patch(header):
        path, old_path = named[0].path, named[0].old_path
    else:
        path = old_path = _only_name(header)
    return FileDiff(path, old_path if old_path != path else None, notes, b"".join(hunks))


def _only_name(header: bytes) -> str:
    """A file with no lines to show is named in its first line alone, twice."""
    names = header.partition(b"\n")[0].removeprefix(b"diff --git ")
    name = names[: len(names) // 2]
    if name.startswith(b'"'):
        name = codecs.escape_decode(name[1:-1])[0]
    return os.fsdecode(name.removeprefix(b"a/"))
