"""Reading the text files whose lines can be attributed, from disk or from git."""

import io
import os
import stat
from collections.abc import Iterable
from pathlib import Path

from atlas_store.repo import Repo

MAX_FILE_BYTES = 2_000_000


def is_attributable(content: bytes) -> bool:
    """Whether it is text, and not too large."""
    return len(content) <= MAX_FILE_BYTES and b"\0" not in content


def read_file(path: Path) -> bytes | None:
    """A file's content, empty if it is missing. None if it is a link, binary or too large."""
    try:
        status = path.lstat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
            return None
        return _if_text(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except PermissionError:
        return None


def read_blobs(repo: Repo, names: Iterable[str]) -> dict[str, bytes | None]:
    """What `read_file` would say of each blob, named by its id or as `COMMIT:PATH`."""
    blobs: dict[str, bytes | None] = dict.fromkeys(names)
    # `cat-file` reads a name a line, until git 2.38.
    asked = [name for name in blobs if "\n" not in name]
    wanted = {}
    for name, answer in zip(asked, _cat(repo, "--batch-check", asked).split(b"\n"), strict=False):
        if answer.endswith(b" missing"):
            blobs[name] = b""
        elif answer.split()[1] == b"blob" and int(answer.split()[2]) <= MAX_FILE_BYTES:
            wanted[name] = answer.split()[0].decode()
    output = io.BytesIO(_cat(repo, "--batch", list(wanted.values())))
    for name in wanted:
        size = int(output.readline().split()[2])
        blobs[name] = _if_text(output.read(size + 1)[:-1])
    return blobs


def read_committed(repo: Repo, path: str) -> tuple[str | None, bytes]:
    """The commit that is checked out and the file's content there, for one start of git."""
    output = io.BytesIO(_cat(repo, "--batch", ["HEAD", f"HEAD:{path}"]))
    head, *about = output.readline().split()
    if about == [b"missing"]:
        return None, b""
    output.read(int(about[1]) + 1)
    is_blob = output.readline().split()[1:-1] == [b"blob"]
    return head.decode(), output.read(MAX_FILE_BYTES) if is_blob else b""


def _cat(repo: Repo, option: str, names: list[str]) -> bytes:
    if not names:
        return b""
    return repo.git("cat-file", option, stdin=os.fsencode("\n".join(names) + "\n"))


def _if_text(content: bytes) -> bytes | None:
    return content if is_attributable(content) else None
