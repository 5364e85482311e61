"""The user's state folder, and writing a file so that no reader sees half of it."""

import os
import stat
from pathlib import Path


def atlas_home() -> Path:
    """`$ATLAS_HOME`, by default `~/.atlas`. It may not exist yet."""
    return Path(os.environ.get("ATLAS_HOME") or "~/.atlas").expanduser().absolute()


def home_folder(name: str = "") -> Path:
    """A folder of `$ATLAS_HOME`, created so that only the user can enter it."""
    folder = atlas_home() / name
    for level in (atlas_home(), folder):
        level.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def write_atomically(path: Path, content: bytes, *, mode: int | None = None) -> None:
    """Replace `path` in one step. Without `mode`, an existing file keeps its own."""
    if mode is None and path.exists():
        mode = stat.S_IMODE(path.stat().st_mode)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode or 0o666)
        with os.fdopen(descriptor, "wb") as file:
            if mode is not None:
                os.fchmod(descriptor, mode)
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        if draft.exists():
            draft.unlink()
