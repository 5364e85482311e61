"""Where a hook, which may not fail, says that it did."""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from atlas_store.errors import AtlasError, from_os_error
from atlas_store.files import atlas_home, home_folder, write_atomically
from atlasd.crashes import record_crash
from atlasd.text import printable

_LINES_KEPT = 50
_CAUSE_CHARACTERS = 600


class Failure(NamedTuple):
    """One line of the log, as JSON."""

    time: float
    folder: str
    text: str


def failure_log() -> Path:
    """The latest failures of hooks, one a line, oldest first."""
    return atlas_home() / "hooks.log"


def last_failure(root: Path, since: float) -> Failure | None:
    """The latest failure of a hook that ran in a worktree, if it is recent."""
    with suppress(OSError, ValueError, TypeError):
        for line in reversed(failure_log().read_bytes().splitlines()):
            failure = Failure(*json.loads(line))
            if failure.time >= since and Path(failure.folder).is_relative_to(root):
                return failure
    return None


def note_failure(hook: str, error: Exception, outcome: str = "did nothing") -> None:
    """Say in one line on stderr, and in the log, why a hook did nothing."""
    if isinstance(error, OSError):
        error = from_os_error(error)
    if isinstance(error, AtlasError):
        cause = f"{error.cause} {error.fix}"
    else:
        cause = f"a bug in Atlas ({type(error).__name__}), described in {record_crash(error)}"
    line = printable(" ".join(f"the {hook} hook {outcome}: {cause}".split()))[:_CAUSE_CHARACTERS]
    with suppress(OSError):
        print(f"atlas: {line}", file=sys.stderr)
    with suppress(OSError):
        home_folder()
        log = failure_log()
        earlier = log.read_bytes().splitlines(keepends=True) if log.exists() else []
        entry = json.dumps(Failure(time.time(), os.getcwd(), line)).encode() + b"\n"
        write_atomically(log, b"".join([*earlier, entry][-_LINES_KEPT:]), mode=0o600)
