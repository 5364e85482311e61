"""Learning what a test's subprocesses run, whatever flags and environment they are given.

Each mutated file gets a `.pyc` that holds its probed code, which writes to a file that all share. A
process that passes the `.pyc` by must read the source, and that shows in the file's access time.
"""

from __future__ import annotations

import contextlib
import marshal
import os
import struct
from importlib.util import MAGIC_NUMBER, cache_from_source
from os import stat, utime  # Bound now, because tests patch `os`.

from .imports import is_project_file
from .source import Source

_LONG_AGO = 1
_ATTACH = """\
import builtins, marshal, mmap
try:
    with open({memory!r}, "r+b") as file:
        hits = mmap.mmap(file.fileno(), 0)
except OSError:
    hits = bytearray({size})
    with open({filename!r}, "rb") as file:
        file.read()
hits[{loaded}] = 1
setattr(builtins, {name!r}, hits)
code = marshal.loads({code!r})
"""
# The imports have a namespace of their own, so a test of what a module imports does not see them.
_MODULE = (
    "exec((lambda own: exec({attach!r}, own) or own['code'])"
    "({{'__name__': 'polygraph', '__package__': ''}}))"
)


class Tripwire:
    """One mutated file on the disk."""

    def __init__(self, source: Source, root: str, memory: str, size: int) -> None:
        self.loaded_probe = source.loaded_probe
        self._source = source
        self._cached = cache_from_source(source.filename)
        self._is_ours = is_project_file(os.path.realpath(self._cached), root)
        attach = _ATTACH.format(
            memory=memory,
            size=size,
            filename=source.filename,
            loaded=source.loaded_probe,
            name=source.hits_name,
            code=marshal.dumps(source.code),
        )
        text = _MODULE.format(attach=attach)
        self._bytecode = marshal.dumps(compile(text, "<polygraph>", "exec", dont_inherit=True))
        self.arm(probed=False)
        quiet = not self.was_read()
        with open(source.filename, "rb") as file:
            file.read()
        self.works = quiet and self.was_read()
        """Whether the file system keeps access times."""
        self.arm(probed=True)

    def arm(self, *, probed: bool) -> None:
        """Make the next reader show. The new time of change voids every older `.pyc`."""
        with contextlib.suppress(OSError):
            found = stat(self._source.filename)
            changed = int(found.st_mtime) + 1
            utime(self._source.filename, (_LONG_AGO, changed))
            if probed and self.works and self._is_ours:
                os.makedirs(os.path.dirname(self._cached), exist_ok=True)
                header = MAGIC_NUMBER + struct.pack("<III", 0, changed, found.st_size)
                with open(self._cached, "wb") as file:
                    file.write(header + self._bytecode)

    def was_read(self) -> bool:
        try:
            return stat(self._source.filename).st_atime != _LONG_AGO
        except OSError:
            return True
