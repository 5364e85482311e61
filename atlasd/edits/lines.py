"""Comparing versions line by line: as a patch, and to take one change out from among others."""

import io
import os
import stat
import tempfile
from collections.abc import Hashable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher, diff_bytes, unified_diff
from pathlib import Path
from typing import NamedTuple

from atlas_miners.patches import first_index, parse_patch
from atlas_miners.sequences import shared_ends
from atlas_store import git
from atlasd.edits.disk import Swap, Version

_MAX_PAIRS = 250_000
"""Of lines, for difflib, which can take minutes on repeated ones. Git is worth starting past it."""
_NO_NEWLINE = b"\n\\ No newline at end of file\n"


class Difference(NamedTuple):
    """A run of lines in one text, and the run that stands for it in another."""

    old: slice
    new: slice


def lines_of(content: bytes) -> list[bytes]:
    """The lines with their ends. As in git, only a line feed ends one."""
    return io.BytesIO(content).readlines()


def differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Difference]:
    """Where two texts differ, in order. The ends are trimmed first, as most edits are small."""
    head, tail = shared_ends(old, new)
    runs = _runs(old[head : len(old) - tail], new[head : len(new) - tail])
    return [
        Difference(slice(head + i, head + i_end), slice(head + j, head + j_end))
        for i, i_end, j, j_end in runs
    ]


def merged(base: bytes, first: bytes, second: bytes) -> bytes | None:
    """`base` with the changes of both sides, or None if they change the same lines.

    Unlike git's merge, this lets changes to neighbouring lines pass.
    """
    lines = lines_of(base)
    changes = {
        (each.old.start, each.old.stop, b"".join(side[each.new]))
        for side in (lines_of(first), lines_of(second))
        for each in differences(lines, side)
    }
    parts: list[bytes] = []
    last_start, last_stop = -1, 0
    for start, stop, text in sorted(changes):
        if start < last_stop or (start, stop) == (last_start, last_stop):
            return None
        parts += [*lines[last_stop:start], text]
        last_start, last_stop = start, stop
    parts = [*filter(None, parts), *lines[last_stop:]]
    # A line that lacked its end must not run into one that the other side put after it.
    return b"".join(parts) if all(part.endswith(b"\n") for part in parts[:-1]) else None


def patch_of(swaps: Iterable[Swap]) -> bytes:
    """The swaps as a patch that `git apply` takes. A binary file is only named."""
    return b"".join(row for swap in swaps for row in _patch_rows(swap))


def _runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int, int, int]]:
    if len(old) * len(new) <= _MAX_PAIRS:
        opcodes = SequenceMatcher(None, old, new).get_opcodes()
        yield from (opcode[1:] for opcode in opcodes if opcode[0] != "equal")
        return
    numbers = {line: b"%d\n" % number for number, line in enumerate({*old, *new})}
    before, after = (b"".join(numbers[line] for line in side) for side in (old, new))
    for file in parse_patch(_diff_by_git(before, after, context=0)):
        for hunk in file.hunks:
            i, j = (
                first_index(hunk.old_start, hunk.removed),
                first_index(hunk.new_start, hunk.added),
            )
            yield i, i + len(hunk.removed), j, j + len(hunk.added)


def _diff_by_git(before: bytes, after: bytes, context: int) -> bytes:
    with tempfile.TemporaryDirectory(prefix="atlas-diff-") as folder:
        Path(folder, "a").write_bytes(before)
        Path(folder, "b").write_bytes(after)
        options = ("--no-index", "--text", f"--unified={context}", *git.PLAIN_DIFF)
        as_it_is = ("-c", "core.autocrlf=false", "-c", f"core.attributesFile={os.devnull}")
        return git.run(Path(folder), *as_it_is, "diff", *options, "a", "b", ok=(0, 1))


def _patch_rows(swap: Swap) -> Iterator[bytes]:
    old, new = _quoted(f"a/{swap.path}"), _quoted(f"b/{swap.path}")
    yield b"diff --git %s %s\n" % (old, new)
    was, now = _git_mode(swap.before), _git_mode(swap.after)
    if not was:
        old = b"/dev/null"
        yield b"new file mode %o\n" % now
    elif not now:
        new = b"/dev/null"
        yield b"deleted file mode %o\n" % was
    elif was != now:
        yield b"old mode %o\nnew mode %o\n" % (was, now)
    before, after = swap.contents
    if b"\0" in before or b"\0" in after:
        yield b"Binary files %s and %s differ\n" % (old, new)
        return
    if before != after and before.count(b"\n") * after.count(b"\n") > _MAX_PAIRS:
        hunks = _diff_by_git(before, after, context=3).partition(b"\n@@")[2]
        yield b"--- %s\n+++ %s\n@@%s" % (old, new, hunks)
        return
    for row in diff_bytes(unified_diff, lines_of(before), lines_of(after), old, new):
        yield row if row.endswith(b"\n") else row + _NO_NEWLINE


def _git_mode(version: Version | None) -> int:
    if version is None:
        return 0
    if version.is_link:
        return stat.S_IFLNK
    return stat.S_IFREG | (0o755 if (version.mode or 0) & stat.S_IXUSR else 0o644)


def _quoted(name: str) -> bytes:
    """A name with a line break in it must not pass for more of the patch."""
    raw = os.fsencode(name)
    escaped = b"".join(b"\\%03o" % b if b < 32 or b in b'"\\' else bytes([b]) for b in raw)
    return raw if escaped == raw else b'"%s"' % escaped
