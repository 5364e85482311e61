"""Which commit last changed each line of a working file, other than in its spacing."""

import codecs
import os
import re
from dataclasses import dataclass
from typing import NamedTuple

from atlas_miners.provenance.contents import read_file
from atlas_store import git
from atlas_store.repo import Repo

_FORMATTING_COMMITS = ".git-blame-ignore-revs"
_COMMENT = re.compile(rb"#.*")


@dataclass(frozen=True)
class Commit:
    """What history knows about a line."""

    id: str
    author: str
    authored_at: int
    subject: str
    is_shallow_edge: bool
    """Whether the clone's history ends here, so that the line may be older."""


class Origin(NamedTuple):
    """Where a line stood in the commit that added it."""

    commit: Commit
    path: str
    line: int


def blame(repo: Repo, path: str, lines: range) -> dict[int, Origin]:
    """Ask git about these lines, following renames. One that is not committed has no origin."""
    head = repo.head() if lines else None
    if not head or not repo.git("ls-files", "--with-tree=HEAD", "--", path):
        return {}
    plain = ("--incremental", "--root", "-w", "--no-textconv", "--no-ignore-revs-file")
    asked = (*_ignoring(repo, head), f"-L{lines[0]},{lines[-1]}", "--", path)
    output = git.stream(repo.root, "blame", *plain, *asked, separator=b"\n")
    edges = (repo.common_dir / "shallow").read_text().split() if repo.is_shallow else []
    # Each entry is a header, the commit's details if they are new, and last the file's name.
    details: dict[str, dict[bytes, bytes]] = {}
    found = {}
    for header in output:
        commit_id, *numbers = header.decode().split()
        then, now, count = map(int, numbers)
        fields = details.setdefault(commit_id, {})
        for row in output:
            key, _, fields[key] = row.partition(b" ")
            if key == b"filename":
                break
        if commit_id.strip("0"):
            author, subject = (fields[k].decode(errors="replace") for k in (b"author", b"summary"))
            commit = Commit(
                commit_id, author, int(fields[b"author-time"]), subject, commit_id in edges
            )
            name = _unquote(fields[b"filename"])
            found.update({now + n: Origin(commit, name, then + n) for n in range(count)})
    return found


def _ignoring(repo: Repo, head: str) -> list[str]:
    """The project's list of formatting commits, unless it is one that git would stop at."""
    listed = _COMMENT.sub(b"", read_file(repo.root / _FORMATTING_COMMITS) or b"")
    rows = [row.strip() for row in listed.split(b"\n") if row.strip()]
    is_sound = all(re.fullmatch(rb"[0-9a-fA-F]{%d}" % len(head), row) for row in rows)
    return [f"--ignore-revs-file={_FORMATTING_COMMITS}"] if rows and is_sound else []


def _unquote(name: bytes) -> str:
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return os.fsdecode(name)
