"""A branch as a row of landings. It reads git, and needs no index."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from atlas_miners.sentinel.window import says_reapply, takes_out
from atlas_store import git
from atlas_store.repo import Repo

MAX_LANDINGS = 10_000
"""Only so many of the latest are read."""

_FORMAT = "--format=%H %ct %P%n%aN%n%aE%n%B"
_FORGE_MERGE = re.compile(r"Merge (?:pull request|branch) .*\n\n(.+)")
_SQUASHED = re.compile(r"^\* ", re.MULTILINE)


class Part(NamedTuple):
    """A commit. Its author is as `.mailmap` has them."""

    id: str
    at: int
    parents: tuple[str, ...]
    name: str
    email: str
    message: str

    @property
    def title(self) -> str:
        """Its subject, or for a forge's merge the title of the pull request."""
        found = _FORGE_MERGE.match(self.message) if self.parents[1:] else None
        return found[1] if found else self.message.partition("\n")[0]

    @property
    def is_revert(self) -> bool:
        """Whether it says that it takes work out. A squash also lists what its branch took back."""
        is_plain = not self.parents[1:] and not _SQUASHED.search(self.message)
        return takes_out(self.message if is_plain else self.title)

    @property
    def is_reapply(self) -> bool:
        """Whether it says that it brings reverted work back."""
        return says_reapply(self.title)


@dataclass(frozen=True)
class Landing:
    """A first-parent commit, with the commits that it brought to the branch."""

    commit: Part
    merged: tuple[Part, ...]

    @property
    def parts(self) -> tuple[Part, ...]:
        """The commit itself, then those that it merged."""
        return (self.commit, *self.merged)


def landings(repo: Repo, tip: str) -> list[Landing]:
    """Those up to `tip`, oldest first."""
    beyond = repo.git("rev-list", "--first-parent", f"--skip={MAX_LANDINGS}", "-1", tip, "--")
    older = [f"^{commit}" for commit in beyond.decode().split()]
    listed = git.stream(repo.root, "log", "-z", "--no-notes", _FORMAT, tip, *older, "--")
    return line_to(tip, map(_part, listed))


def line_to(tip: str, parts: Iterable[Part]) -> list[Landing]:
    """The landings that some commits form, oldest first."""
    unseen = {part.id: part for part in parts}
    line, commit = [], tip
    while part := unseen.pop(commit, None):
        line.append(part)
        commit = part.parents[0] if part.parents else ""
    return [Landing(part, _take_merged(part, unseen)) for part in reversed(line)]


def _part(entry: bytes) -> Part:
    header, name, email, message = entry.decode(errors="replace").split("\n", 3)
    commit, at, *parents = header.split(" ")
    message = message.replace("\r\n", "\n").strip()
    return Part(commit, int(at or 0), tuple(filter(None, parents)), name, email, message)


def _take_merged(merge: Part, unseen: dict[str, Part]) -> tuple[Part, ...]:
    """Taken oldest merge first, each commit goes to the one that first brought it."""
    found, waiting = [], list(merge.parents[1:])
    while waiting:
        if part := unseen.pop(waiting.pop(), None):
            found.append(part)
            waiting += part.parents
    return tuple(found)
