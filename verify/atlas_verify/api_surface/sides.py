"""The files before a change and after it. Each is read only when it is asked for."""

import codecs
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from posixpath import dirname, join
from typing import Any, TypeVar

from atlas_store import git
from atlas_store.change import Change
from atlas_store.repo import Repo
from atlas_verify.api_surface.audience import Audience
from atlas_verify.api_surface.report import Unread

T = TypeVar("T")

MAX_FILE_BYTES = 2_000_000
FILE_MODES = ("100644", "100755")


class UnreadableError(Exception):
    """A file's API cannot be told. The arguments are its line, or None, and the reason."""


class Side:
    """One version of the repository."""

    other: "Side"

    def __init__(self, repo: Repo, blobs: dict[str, str], audience: Audience) -> None:
        self.blobs = blobs
        """The id of each regular file's content, by path."""
        self.audience = audience
        self.is_base = False
        self.unread: dict[str, Unread] = {}
        self._repo = repo
        self._contents: dict[str, bytes] = {}
        self._parsed: dict[tuple[object, str], Any] = {}

    def read(self, path: str) -> bytes:
        """A file's content, with plain line ends. That of an absent file is empty."""
        if (blob := self.blobs.get(path)) is None:
            return b""
        if blob not in self._contents:
            content = self._load(path, blob).removeprefix(codecs.BOM_UTF8)
            self._contents[blob] = content.replace(b"\r\n", b"\n")
        return self._contents[blob]

    def parse(self, path: str, parser: Callable[["Side", str], T]) -> T | None:
        """What `parser` makes of a file. If that is nothing, `unread` says why."""
        if path in self.unread or path not in self.blobs:
            return None
        if self.is_base and not self.differs(path):
            return self.other.parse(path, parser)
        if (parser, path) not in self._parsed:
            try:
                if len(self.read(path)) > MAX_FILE_BYTES:
                    raise UnreadableError(None, f"is larger than {MAX_FILE_BYTES:,} bytes")
                self._parsed[parser, path] = parser(self, path)
            except RecursionError:
                self.unread[path] = Unread(path, None, "is nested too deeply")
            except UnreadableError as error:
                self.unread[path] = Unread(path, *error.args)
        parsed: T | None = self._parsed.get((parser, path))
        return parsed

    def differs(self, path: str) -> bool:
        """Whether the other side has something else at a path."""
        return self.blobs.get(path) != self.other.blobs.get(path)

    def nearest(self, path: str, *names: str) -> str | None:
        """The closest file above `path` that has one of the names."""
        candidates = (join(folder, name) for folder in folders_above(path) for name in names)
        return next((each for each in candidates if each in self.blobs), None)

    def under(self, folder: str, suffixes: tuple[str, ...]) -> list[str]:
        """The files at any depth of a folder that have one of the suffixes."""
        prefix = join(folder, "")
        return [p for p in self.blobs if p.endswith(suffixes) and p.startswith(prefix)]

    def mentions(self, path: str, word: str) -> bool:
        """Whether a file holds a word anywhere."""
        content, wanted = self.read(path), word.encode(errors="replace")
        return wanted in content and bool(re.search(rb"\b%s(?!\w)" % re.escape(wanted), content))

    @cached_property
    def folders(self) -> dict[str, list[str]]:
        """The files that lie directly in each folder."""
        folders = defaultdict(list)
        for path in self.blobs:
            folders[path.rpartition("/")[0]].append(path)
        return dict(folders)

    def _load(self, path: str, blob: str) -> bytes:
        # Git lacks uncommitted content, and a sparse checkout lacks some files.
        if not self.is_base or not self.differs(path):
            with suppress(OSError), (self._repo.root / path).open("rb") as file:
                return file.read(2 * MAX_FILE_BYTES)
        return self._repo.git("cat-file", "blob", blob)


def sides_of(repo: Repo, change: Change, audience: Audience) -> tuple[Side, Side]:
    """The base of a change, and the working tree at which it ends."""
    before = {}
    for entry in git.fields(repo.git("ls-tree", "-r", "-z", change.base or repo.empty_tree())):
        about, _, path = entry.partition("\t")
        if about.startswith(FILE_MODES):
            before[path] = about.rpartition(" ")[2]
    left = {file.old_path for file in change.files}
    after = {path: blob for path, blob in before.items() if path not in left}
    after |= {file.path: file.blob for file in change.files if file.mode in FILE_MODES}
    old, new = Side(repo, before, audience), Side(repo, after, audience)
    old.other, new.other, old.is_base = new, old, True
    old._contents = new._contents
    return old, new


def folders_above(path: str) -> Iterator[str]:
    """The folders that hold a path, from the nearest to the root, which is the empty text."""
    while path:
        yield (path := dirname(path))
