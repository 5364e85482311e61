"""The recent commits to some files, with their patches. It reads git, and needs no index."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from atlas_miners import patches
from atlas_miners.patches import FilePatch, parse_patch
from atlas_store import git
from atlas_store.repo import Repo

# Git cuts a message at a NUL, and no line of a patch starts with one.
_FORMAT = "--format=%x00%x00%H%x00%aN%x00%aE%x00%ct%x00 %B%x00"
_ENTRY = re.compile(rb"^\0\0(?=[0-9a-f]{40,64}\0)", re.MULTILINE)
_MAX_RENAMES = 5
_REVERT = re.compile(r"\A\W*(?:\w+(?:\([^)]*\))?: *)?revert|^This reverts commit ", re.I | re.M)
_REAPPLY = re.compile(r"\W*(?:revert\W+revert|re-?apply)", re.IGNORECASE)


class Shipped(NamedTuple):
    """A commit in the window. Its author is as `.mailmap` has them."""

    id: str
    name: str
    email: str
    time: int
    message: str

    @property
    def subject(self) -> str:
        """The first line of its message."""
        return self.message.partition("\n")[0]

    @property
    def is_revert(self) -> bool:
        """Whether its message says that it takes work out."""
        return takes_out(self.message)


FileHistories = dict[str, list[tuple[Shipped, FilePatch]]]


def says_revert(message: str) -> bool:
    """Whether a commit's message calls it a revert."""
    return _REVERT.search(message) is not None


def says_reapply(message: str) -> bool:
    """Whether a commit's message says that it brings reverted work back."""
    return _REAPPLY.match(message) is not None


def takes_out(message: str) -> bool:
    """Whether it calls itself a revert, but not of a revert, which ships the work again."""
    return says_revert(message) and not says_reapply(message)


def since(repo: Repo, tip: str, moment: float) -> list[str]:
    """Git's words for the commits that reached `tip` after a moment, however old their dates."""
    edge = repo.git(
        "rev-list", "-1", "--first-parent", f"--min-age={max(int(moment), 0)}", tip, "--"
    )
    return [tip, *(f"^{commit}" for commit in edge.decode().split())]


def reverts_before(repo: Repo, recent: Sequence[str], moment: float) -> list[str]:
    """The commits that call themselves reverts, from a moment until the `recent` ones."""
    if not (edges := [word.removeprefix("^") for word in recent[1:]]):
        return []
    wanted = ("--no-merges", "-i", "--grep=revert", f"--max-age={max(int(moment), 0)}")
    listed = repo.git("log", "-z", "--format=%H %B", *wanted, *edges, "--")
    entries = (entry.partition(" ") for entry in git.fields(listed))
    return [commit for commit, _, message in entries if takes_out(message)]


def patches_by_file(repo: Repo, revisions: Sequence[str], paths: Collection[str]) -> FileHistories:
    """What the commits did to each of the files, newest first, also under its earlier names."""
    found: FileHistories = {path: [] for path in paths}
    names = {path: path for path in paths}
    for _ in range(_MAX_RENAMES):
        created: dict[str, dict[str, str]] = {}
        for commit, patch in _log(repo, revisions, names):
            if (path := names.get(patch.path)) is not None:
                found[path].append((commit, patch))
                if patch.old_path is None:
                    created.setdefault(commit.id, {})[patch.path] = path
        names = {}
        for commit_id, renamed in _renames(repo, created):
            path = created[commit_id][renamed.path]
            names[renamed.old_path or ""] = path
            found[path] = [(c, renamed if c.id == commit_id else p) for c, p in found[path]]
        if not names:
            break
    return {path: _once_each(history) for path, history in found.items()}


def _log(
    repo: Repo, revisions: Sequence[str], paths: Collection[str]
) -> Iterator[tuple[Shipped, FilePatch]]:
    # The edge of a shallow clone looks as if it had written every line.
    parents = ("--no-merges", f"--min-parents={int(repo.is_shallow)}")
    shown = (_FORMAT, "--full-history", "--no-renames", *patches.OPTIONS, *parents)
    # On stdin, as a merge can bring more paths than a command line holds.
    limits = os.fsencode("--\n" + "".join(f"{path}\n" for path in paths if "\n" not in path))
    listed = repo.git("log", *shown, *revisions, "--stdin", stdin=limits, env=git.OFFLINE)
    for entry in _ENTRY.split(listed)[1:]:
        *fields, patch = entry.split(b"\0", 5)
        commit, name, email, time, message = (each.decode(errors="replace") for each in fields)
        shipped = Shipped(commit, name, email, int(time or 0), message.strip())
        yield from ((shipped, file) for file in parse_patch(patch))


def _renames(repo: Repo, created: dict[str, dict[str, str]]) -> Iterator[tuple[str, FilePatch]]:
    """Of the files that seemed new, those that had another name, each with its true patch."""
    if not created:
        return
    shown = ("--stdin", "-r", "-M", "--diff-filter=R", "--format=%x00%x00%H%x00", *patches.OPTIONS)
    listed = "".join(f"{commit}\n" for commit in created).encode()
    for entry in _ENTRY.split(repo.git("diff-tree", *shown, stdin=listed, env=git.OFFLINE))[1:]:
        commit, _, patch = entry.partition(b"\0")
        wanted = created[commit.decode()]
        yield from ((commit.decode(), file) for file in parse_patch(patch) if file.path in wanted)


def _once_each(history: list[tuple[Shipped, FilePatch]]) -> list[tuple[Shipped, FilePatch]]:
    """A renaming commit is met again under the old name, as if it had deleted the file."""
    seen: dict[str, tuple[Shipped, FilePatch]] = {}
    for commit, patch in history:
        seen.setdefault(commit.id, (commit, patch))
    return list(seen.values())
