"""Expected failures. Each names its cause and its fix, and knows its exit code."""

import errno
from enum import IntEnum


class Exit(IntEnum):
    """The exit codes of every command."""

    OK = 0
    FAILED = 1
    USAGE = 2
    UNCHECKED = 3
    INTERRUPTED = 130


class AtlasError(Exception):
    """Something that Atlas could not do, for a reason that is no bug in Atlas."""

    exit_code = Exit.UNCHECKED

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix

    def __str__(self) -> str:
        return self.cause


class UsageError(AtlasError):
    """A wrong call or wrong config."""

    exit_code = Exit.USAGE


class GitError(AtlasError):
    """The git program is missing, or it failed."""


class DamagedError(AtlasError):
    """A database file cannot be read."""

    def __init__(self, cause: str, fix: str, path: str) -> None:
        super().__init__(cause, fix)
        self.args = (cause, fix, path)
        self.path = path


FREE_SPACE = "Free some space on that disk, then run the command again."
MAKE_WRITABLE = "Check the owner and permissions of that path, and that its disk is not read-only."
_FIXES = {
    errno.ENOSPC: FREE_SPACE,
    errno.EDQUOT: FREE_SPACE,
    errno.EFBIG: "Raise the limit on file size (`ulimit -f`), then run the command again.",
    errno.EROFS: MAKE_WRITABLE,
    errno.EACCES: MAKE_WRITABLE,
    errno.EPERM: MAKE_WRITABLE,
    errno.EMFILE: "Raise the limit on open files (`ulimit -n`), then run the command again.",
}


def install_extra(name: str) -> str:
    """The fix for an optional library that is missing."""
    return f"In a clone of Atlas, run `pipx install --force '.[{name}]'`, or use uv or pip."


def from_os_error(error: OSError) -> AtlasError:
    """Say what the operating system refused, and what to do about it."""
    what = error.strerror or str(error)
    cause = f"{error.filename}: {what}" if error.filename else what
    return AtlasError(cause, _FIXES.get(error.errno or 0, "Check that path, then try again."))
