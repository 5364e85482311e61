"""Reading git's combined diff of a merge as one ordinary patch for each parent."""

import os
import re
from collections.abc import Iterator

from atlas_miners.patches import FilePatch, Hunk

OPTIONS = ("-c", "--unified=1")
"""Without a line of context, git leaves open on which side of a line a deletion lies."""

_FILE = re.compile(rb'^diff --combined "?(.*?)"?\n', re.MULTILINE)
_BLOBS = re.compile(rb"^index ([\w,]+)\.\.(\w+)", re.MULTILINE)
_HUNK = re.compile(rb"^@@@+ (?:-\S+ )+\+(\d+).*\n", re.MULTILINE)


def parse_combined(diff: bytes) -> Iterator[FilePatch]:
    """The files that differ from every parent, once for each parent."""
    _, *parts = _FILE.split(diff)
    for name, part in zip(parts[::2], parts[1::2], strict=True):
        header, *pieces = _HUNK.split(part)
        for parents, result in _BLOBS.findall(header):
            path, blobs = os.fsdecode(name), parents.decode().split(",")
            for column, blob in enumerate(blobs):
                hunks = _against(column, len(blobs), pieces)
                yield FilePatch(path, path, hunks, blob, result.decode())


def _against(column: int, parents: int, pieces: list[bytes]) -> list[Hunk]:
    hunks, growth = [], 0
    for start, body in zip(pieces[::2], pieces[1::2], strict=True):
        passed = int(start) - 1
        removed: list[bytes] = []
        added: list[bytes] = []
        for row in [*body.split(b"\n"), b" " * parents]:
            signs, text = row[:parents], row[parents:]
            if signs[column : column + 1] == b"-":
                removed.append(text)
            elif signs[column : column + 1] == b"+":
                added.append(text)
            elif signs and not signs.strip(b" +"):
                if removed or added:
                    old_start = passed - growth + bool(removed)
                    hunks.append(Hunk(old_start, removed, passed + bool(added), added))
                growth += len(added) - len(removed)
                passed += len(added) + 1
                removed, added = [], []
    return hunks
