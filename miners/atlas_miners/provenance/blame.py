"""Which commit last changed each line of a working file."""

import codecs
import os
from dataclasses import dataclass

from atlas_store import git
from atlas_store.repo import Repo


@dataclass(frozen=True)
class Commit:
    """What history knows about a line."""

    id: str
    author: str
    authored_at: int
    subject: str
    is_shallow_edge: bool
    """Whether the clone's history ends here, so that the line may be older."""


@dataclass(frozen=True)
class Blame:
    """The commits of a range of lines. A line that is not committed has none."""

    commits: dict[int, Commit]
    names: set[str]
    """The paths that the file had in those commits."""


def blame(repo: Repo, path: str, lines: range) -> Blame:
    """Ask git about these lines, following renames."""
    found = Blame({}, {path})
    if not lines or not repo.head() or not repo.git("ls-files", "--with-tree=HEAD", "--", path):
        return found
    plain = ("--incremental", "--root", "--no-textconv", "--no-ignore-revs-file")
    output = git.stream(
        repo.root, "blame", *plain, f"-L{lines[0]},{lines[-1]}", "--", path, separator=b"\n"
    )
    edges = (repo.common_dir / "shallow").read_text().split() if repo.is_shallow else []
    # Each entry is a header, the commit's details if they are new, and last the file's name.
    details: dict[str, dict[bytes, bytes]] = {}
    for header in output:
        commit_id, _, start, count = header.decode().split()
        fields = details.setdefault(commit_id, {})
        for row in output:
            key, _, fields[key] = row.partition(b" ")
            if key == b"filename":
                break
        found.names.add(_unquote(fields[b"filename"]))
        if commit_id.strip("0"):
            author, subject = (fields[k].decode(errors="replace") for k in (b"author", b"summary"))
            commit = Commit(
                commit_id, author, int(fields[b"author-time"]), subject, commit_id in edges
            )
            found.commits.update(dict.fromkeys(range(int(start), int(start) + int(count)), commit))
    return found


def _unquote(name: bytes) -> str:
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return os.fsdecode(name)
