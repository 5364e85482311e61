"""Reading a file of the worktree, or saying why it is left out."""

import codecs
import hashlib
import os
import re
import stat

from atlas_miners.index.version import extractor_version
from atlas_miners.syntax.languages import language_of

MANIFEST = "manifest"
"""In place of a language: a file that says where modules are."""

_MANIFESTS = re.compile(r"(?:^|/)(?:go\.mod|Cargo\.toml|package\.json|[jt]sconfig[^/]*\.json)$")
_MINIFIED_SUFFIXES = (".js", ".mjs", ".cjs", ".css", ".map", ".json", ".svg")
_MINIFIED_BYTES = 5_000
_MINIFIED_LINE_BYTES = 500


class LeftOutError(Exception):
    """A file is not indexed. The argument is the reason."""


def read_source(root: str, path: str, max_bytes: int) -> bytes:
    """A file's content, without a byte order mark and with plain line ends."""
    return read_bytes(root, path, max_bytes).removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def read_bytes(root: str, path: str, max_bytes: int) -> bytes:
    """A file's content as it is."""
    full = f"{root}/{path}"
    status = os.lstat(full)
    if stat.S_ISLNK(status.st_mode):
        raise LeftOutError("symbolic link")
    if stat.S_ISDIR(status.st_mode):
        raise LeftOutError("submodule or nested repository")
    if not stat.S_ISREG(status.st_mode):
        raise LeftOutError("not a regular file")
    if status.st_size > max_bytes:
        raise LeftOutError(f"larger than {max_bytes:,} bytes (index.max_file_bytes)")
    # The flags matter only if the file has just been swapped for a link or a pipe.
    with open(os.open(full, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", 0) as file:
        content = file.readall()
    if b"\0" in content:
        raise LeftOutError("binary")
    if path.endswith(_MINIFIED_SUFFIXES) and _is_minified(content):
        raise LeftOutError("minified")
    return content


def reader_of(path: str) -> str:
    """The name of a file's language, `MANIFEST`, or nothing for other text."""
    if language := language_of(path):
        return language.name
    return MANIFEST if _MANIFESTS.search(path) else ""


def digest_of(reader: str, content: bytes) -> bytes:
    """The key of a blob."""
    digest = hashlib.blake2b(f"{extractor_version()} {reader} ".encode(), digest_size=16)
    digest.update(content)
    return digest.digest()


def _is_minified(content: bytes) -> bool:
    return len(content) > max(_MINIFIED_BYTES, _MINIFIED_LINE_BYTES * content.count(b"\n"))
