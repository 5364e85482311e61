"""Reading commits from git.

Fields are told apart by NUL and by their place alone. Git prints no NUL from a message, so no
message or path can pass for another field.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice

from atlas_miners.history.view import View
from atlas_store import git
from atlas_store.git import OFFLINE
from atlas_store.repo import Repo

MAX_MESSAGE_BYTES = 32_000
"""A longer message is cut off."""

_FIELDS = ("%H", "%P", "%an", "%ae", "%at", "%ct", "%B")
_FORMAT = "--format=" + "%x00".join(_FIELDS)
_LAST_SECOND = 253_402_214_400
"""The last day of the year 9999, past which `datetime` fails."""
_SHORTEST_HASH = 40


class Status(StrEnum):
    """What a commit did to a path."""

    ADDED = "A"
    MODIFIED = "M"
    DELETED = "D"
    RENAMED = "R"


@dataclass(frozen=True)
class Change:
    """One path of a commit, by the name that it had then."""

    path: str
    status: Status
    old_path: str | None = None


@dataclass(frozen=True)
class Entry:
    """A commit as git tells it, before .mailmap."""

    hash: str
    parents: tuple[str, ...]
    author_name: str
    author_email: str
    authored_at: int
    committed_at: int
    message: str
    changes: tuple[Change, ...]


def list_commits(repo: Repo, head: str, known: Iterable[str]) -> Iterator[str]:
    """What `head` reaches and `known` does not, parents first. Skewed dates can add a few more."""
    excluded = [f"^{tip}" for tip in known]
    asked = ("rev-list", "--topo-order", "--reverse", "--ignore-missing", head, *excluded, "--")
    return (line.decode() for line in git.stream(repo.root, *asked, separator=b"\n"))


def read_commits(repo: Repo, view: View, hashes: Sequence[str]) -> list[Entry]:
    """These commits, in the same order."""
    if view.has_trees:
        # Plumbing, unlike `log`, reads none of the user's settings for diffs.
        diff = ("-r", "--root", "--name-status", "--ignore-submodules=none", *view.rename_options)
        command = ("diff-tree", "--always", *diff)
    else:
        command = ("log", "--no-walk=unsorted", "--no-notes")
    given = "".join(f"{each}\n" for each in hashes).encode()
    output = repo.git(*command, "--stdin", "-z", _FORMAT, stdin=given, env=OFFLINE)
    return list(_entries(iter(output.split(b"\0")[:-1]), view.cut))


def staged_renames(repo: Repo, view: View) -> list[Change]:
    """The renames that the next commit will hold."""
    if view.head is None:
        return []
    asked = ("--cached", "-z", "--name-status", "--diff-filter=R", *view.rename_options)
    output = repo.git("diff-index", *asked, view.head, "--", env=OFFLINE)
    fields = iter(output.split(b"\0")[:-1])
    return [_change(status, fields) for status in fields]


def _entries(fields: Iterator[bytes], cut: frozenset[str]) -> Iterator[Entry]:
    field = next(fields, None)
    while field is not None:
        commit = field.decode()
        parents, name, email, authored, committed, message = islice(fields, len(_FIELDS) - 1)
        changes = []
        while (field := next(fields, None)) is not None and len(field) < _SHORTEST_HASH:
            changes.append(_change(field.lstrip(b"\n"), fields))
        yield Entry(
            commit,
            tuple(parents.decode().split()),
            name.decode(errors="replace"),
            email.decode(errors="replace"),
            _seconds(authored),
            _seconds(committed),
            message[:MAX_MESSAGE_BYTES].decode(errors="replace").replace("\r\n", "\n").strip(),
            # At a shallow cut git shows every file as added, which the commit did not do.
            () if commit in cut else tuple(changes),
        )


def _change(status: bytes, fields: Iterator[bytes]) -> Change:
    path = next(fields).decode(errors="backslashreplace")
    if status.startswith(b"R"):
        return Change(next(fields).decode(errors="backslashreplace"), Status.RENAMED, path)
    return Change(path, Status(status.decode()) if status in b"AD" else Status.MODIFIED)


def _seconds(field: bytes) -> int:
    """Git prints nothing for a date that it cannot read."""
    return min(int(field or 0), _LAST_SECOND)
