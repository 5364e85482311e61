"""The version of the extractor: a checksum of all that decides what a file's rows are."""

import importlib.util
import os
import sys
import zlib
from functools import cache

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_FOLDERS = ("syntax", "syntax/queries", "links")
_FILES = ("roles.py", "index/blobs.py", "index/content.py", "index/edges.py")


@cache
def extractor_version() -> int:
    """It changes with Atlas's own code, with any grammar, and with Python."""
    version = zlib.crc32(repr((sys.version_info[:2], _installed_parsers())).encode())
    listed = [f"{folder}/{name}" for folder in _FOLDERS for name in _sources(folder)]
    text = [f"index/{name}" for name in _sources("index") if name.startswith("passages")]
    for path in (*_FILES, *listed, *text):
        with open(os.path.join(_PACKAGE, path), "rb") as file:
            version = zlib.crc32(file.read(), version)
    return version


def _sources(folder: str) -> list[str]:
    names = os.listdir(os.path.join(_PACKAGE, folder))
    return sorted(name for name in names if name.endswith((".py", ".scm")))


def _installed_parsers() -> list[str]:
    """Names such as `tree_sitter_go-0.25.0.dist-info`; `importlib.metadata` loads too slowly."""
    found = importlib.util.find_spec("tree_sitter")
    assert found is not None
    assert found.origin is not None
    names = os.listdir(os.path.dirname(os.path.dirname(found.origin)))
    return sorted(name for name in names if name.startswith("tree_sitter"))
