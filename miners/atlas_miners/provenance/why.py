"""Everything that is known about the lines of a working file."""

import os
import re
from dataclasses import dataclass

from atlas_miners.provenance.attribution import attribute_working_file
from atlas_miners.provenance.blame import Commit, blame
from atlas_miners.provenance.contents import MAX_FILE_BYTES, read_file
from atlas_miners.provenance.edits import Edit
from atlas_miners.provenance.marks import split_lines
from atlas_store.errors import UsageError
from atlas_store.ledger import open_ledger
from atlas_store.repo import Repo

_RANGE = re.compile(r"(.+):([0-9]{1,12})(?:-([0-9]{1,12}))?", re.DOTALL)
_FORMS = "PATH, PATH:LINE or PATH:LINE-LINE"


@dataclass(frozen=True)
class Explained:
    """One line. With no `edit` its writer is unknown, which does not mean a person."""

    number: int
    text: str
    commit: Commit | None
    edit: Edit | None


@dataclass(frozen=True)
class Explanation:
    """The lines that were asked about, in order."""

    path: str
    lines: tuple[Explained, ...]


def explain(repo: Repo, target: str) -> Explanation:
    """Answer for `PATH`, `PATH:LINE` or `PATH:LINE-LINE`, as the user typed it."""
    ranged = None if os.path.lexists(target) else _RANGE.fullmatch(target)
    path, content = _read(repo, ranged[1] if ranged else target)
    texts = split_lines(content)
    numbers = range(1, len(texts) + 1)
    if ranged:
        numbers = _checked_range(path, int(ranged[2]), int(ranged[3] or ranged[2]), len(texts))
    # A file in a submodule has that repository's history and ledger.
    file = repo.root / path
    owner = Repo.discover(file.parent)
    history = blame(owner, file.relative_to(owner.root).as_posix(), numbers)
    with open_ledger(owner) as ledger:
        edits = attribute_working_file(owner, ledger, history.names, content)
    lines = (
        Explained(
            n, texts[n - 1].decode(errors="replace"), history.commits.get(n), edits.get(n - 1)
        )
        for n in numbers
    )
    return Explanation(path, tuple(lines))


def _read(repo: Repo, typed: str) -> tuple[str, bytes]:
    path = repo.relative(typed)
    if (repo.root / path).is_symlink():
        path = repo.relative(os.path.realpath(repo.root / path))
    if (repo.root / path).is_dir():
        raise UsageError(f"{typed} is a folder.", f"Name a file in it, as {_FORMS}.")
    if not (repo.root / path).exists():
        raise UsageError(f"There is no file {typed} in the working tree.", f"Name one as {_FORMS}.")
    if (content := read_file(repo.root / path)) is None:
        raise UsageError(
            f"{path} is binary, unreadable or larger than {MAX_FILE_BYTES:,} bytes.",
            "Atlas attributes lines of text. `git log` shows who committed this file.",
        )
    return path, content


def _checked_range(path: str, first: int, last: int, count: int) -> range:
    if not 1 <= first <= last:
        raise UsageError(
            f"{first}-{last} is no range of lines." if first else "There is no line 0.",
            "Lines count from 1, and a range names its lower end first.",
        )
    if first > count:
        raise UsageError(
            f"{path} has no line {first}: it has {count:,}.",
            "Name a line of the file as it is now.",
        )
    return range(first, min(last, count) + 1)
