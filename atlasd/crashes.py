"""The log of Atlas's last unexpected exception."""

import time
import traceback
from pathlib import Path

from atlas_store.errors import AtlasError
from atlas_store.files import atlas_home, home_folder, write_atomically
from atlasd import __version__


def crash_log() -> Path:
    """Where the last crash is described."""
    return atlas_home() / "crash.log"


def record_crash(error: BaseException) -> Path | None:
    """Write the traceback down and return its file, or None if that is impossible too."""
    heading = f"atlas {__version__}, {time.strftime('%Y-%m-%d %H:%M:%S')}\n"
    text = heading + "".join(traceback.format_exception(error))
    try:
        home_folder()
        write_atomically(crash_log(), text.encode(errors="backslashreplace"), mode=0o600)
    except OSError:
        return None
    return crash_log()


def as_bug(error: Exception) -> AtlasError:
    """Record an unexpected exception, and word it for the user."""
    log = record_crash(error)
    where = f"The details are in {log}. " if log else ""
    return AtlasError(
        f"Atlas met a bug of its own: {type(error).__name__}: {error}",
        f"{where}Please report it, with the file that `atlas doctor --bundle` writes.",
    )
