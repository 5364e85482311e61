"""Answering a query with an `atlas` command.

A child process gives a model the very words that a person reads. It can be stopped at any moment,
has a working folder and a stdout of its own, and may fork, which a threaded server may not.
"""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from typing import IO

from atlas_store.errors import Exit
from atlasd.children import run_child
from atlasd.queries.query import Answer, Arguments, Asking

_READ_BYTES = 1 << 20
_WARNING = "Warning: "
_FAILURE = ("Error: ", "Usage: ")


def command(
    name: str, *, options: Sequence[str] = (), words: str | None = None
) -> Callable[[Asking, Arguments], Answer]:
    """Runs `atlas NAME`, with the arguments in `options` as flags and `words` as its operands."""

    def run(asking: Asking, given: Arguments) -> Answer:
        flags = [_flag(each, given[each]) for each in options if given.get(each)]
        operands = given.get(words or "") or []
        # Neither `--flag=VALUE` nor what follows `--` can be taken for a flag or a subcommand.
        operands = [operands] if isinstance(operands, str) else operands
        return run_command(asking, [*name.split(), *flags, "--", *operands])

    return run


def run_command(
    asking: Asking, args: Sequence[str], env: Mapping[str, str] | None = None
) -> Answer:
    """What `atlas ARGS` prints at the root of the worktree, with its warnings and its error."""
    if any("\0" in each for each in args):
        return Answer("Error: an argument holds a NUL character.\nLeave it out.", is_error=True)
    args = [each.encode(errors="replace").decode() for each in args]
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        remarks = _Remarks(err, asking)
        code = run_child(
            args,
            asking.repo.root,
            stdout=out,
            stderr=err,
            should_stop=remarks.poll,
            env=env,
            niceness=0,
        )
        if code is None:
            return Answer("Cancelled.", is_error=True)
        remarks.poll()
        out.seek(0)
        printed = out.read().decode(errors="replace").strip("\n")
    text = "\n\n".join(filter(None, [printed, "\n".join(remarks.kept)]))
    failed = remarks.has_failed or code not in (Exit.OK, Exit.FAILED, Exit.UNCHECKED)
    return Answer(text or f"`atlas {args[0]}` printed nothing, and exited with {code}.", failed)


def _flag(name: str, value: object) -> str:
    if isinstance(value, list):
        value = ",".join(value)
    elif isinstance(value, float):  # JSON Schema counts 3.0 as an integer.
        value = int(value)
    return f"--{name}" if value is True else f"--{name}={value}"


class _Remarks:
    """The child's stderr as it grows: warnings and an error are kept, the rest is progress."""

    def __init__(self, file: IO[bytes], asking: Asking) -> None:
        self._file, self._asking, self._offset = file, asking, 0
        self.kept: list[str] = []
        self.has_failed = False

    def poll(self) -> bool:
        """Take in the new lines, and say whether the caller has cancelled."""
        # Not `read`: the child shares the file's position.
        *lines, _ = os.pread(self._file.fileno(), _READ_BYTES, self._offset).split(b"\n")
        for raw in lines:
            self._offset += len(raw) + 1
            line = raw.decode(errors="replace")
            self.has_failed |= line.startswith(_FAILURE)
            if self.has_failed or line.startswith(_WARNING):
                self.kept.append(line)
            elif line:
                self._asking.progress(line, 0, 0)
        return self._asking.cancelled()
