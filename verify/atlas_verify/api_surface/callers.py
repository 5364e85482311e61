"""Who in this repository depends on what broke?"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from atlas_miners.syntax.languages import LANGUAGES, language_of
from atlas_store.config import Config
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlas_verify.api_surface.report import Difference, Place
from atlas_verify.api_surface.symbols import CONSTRUCTORS

MAX_TRACED = 50
"""The callers of further breaks are not looked for."""

_COMMENT = re.compile(rb"\s*(#|//|/?\*)")


@dataclass(frozen=True)
class Use:
    """A line that depends on a symbol."""

    path: str
    line: int
    exact: bool
    """Whether it was resolved. Otherwise only the name matches."""


def callers_of(
    repo: Repo, config: Config, breaks: Sequence[Difference], progress: Progress
) -> dict[Difference, list[Use]]:
    """From the index for what still exists, and by its name for what is gone."""
    traced = breaks[:MAX_TRACED]
    uses = {each: list(_remaining_uses(repo, each)) for each in traced if not each.new}
    if places := {each.new for each in traced if each.new}:
        indexed = _indexed_callers(repo, config, places, progress)
        uses |= {each: indexed[each.new] for each in traced if each.new}
    return uses


def _indexed_callers(
    repo: Repo, config: Config, places: set[Place], progress: Progress
) -> dict[Place, list[Use]]:
    from atlas_miners.impact import impact
    from atlas_miners.index import Index, query

    def callers(index: Index, place: Place) -> list[Use]:
        found = impact(index, {place.path: [place.line]}, depth=1).callers
        return [Use(each.path, each.line, each.exact) for each in found if each.depth == 1]

    return query(repo, config, lambda index: {at: callers(index, at) for at in places}, progress)


def _remaining_uses(repo: Repo, gone: Difference) -> Iterator[Use]:
    """Lines that hold the name, in the files that could know its owner."""
    *owners, word = _words(gone.name)
    language = language_of(gone.old.path)
    if not word or not language:
        return
    suffixes = tuple(
        s for each in LANGUAGES if each.family == language.family for s in each.suffixes
    )
    known_as = {part for name in gone.names for part in _words(name)[-2:-1]}
    folder = gone.old.path.rpartition("/")[0]
    is_neighbourly = language.family in ("go", "java") or not owners
    for path, lines in groupby(_grep(repo, word), key=lambda place: place.path):
        if not path.endswith(suffixes):
            continue
        is_near = path == gone.old.path or (is_neighbourly and path.rpartition("/")[0] == folder)
        content = (repo.root / path).read_text(errors="replace")
        if is_near or any(owner in content for owner in known_as):
            yield from (Use(*place, exact=False) for place in lines)


def _words(name: str) -> list[str]:
    """The parts of a name that its users would spell."""
    parts = re.split(r"[./]", name.removesuffix("()"))
    return [part for part in parts if part not in (*CONSTRUCTORS, "self", "default")] or [""]


def _grep(repo: Repo, word: str) -> Iterator[Place]:
    plain = ("--no-color", "--no-column", "--no-recurse-submodules", "--full-name")
    options = ("--untracked", "-I", "-n", "-z", "-w", "-F", *plain)
    output = repo.git("grep", *options, "-e", word, ok=(0, 1))
    for path, line, text in re.findall(rb"([^\0]+)\0(\d+)\0(.*)\n", output):
        if not _COMMENT.match(text):
            yield Place(os.fsdecode(path), int(line))
