"""The files in which people tell agents how to work here."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from atlas_miners.escaping import on_one_line
from atlas_store.files import atlas_home
from atlas_store.repo import Repo
from atlasd.agent.context.pieces import Kind, Piece, first_lines, tokens_of

OWN_FILE = "ATLAS.md"
NAMES = (OWN_FILE, "AGENTS.md", "CLAUDE.md")

_MAX_CHARACTERS = 200_000


@dataclass(frozen=True)
class Instructions:
    """One such file."""

    path: str
    text: str

    def within(self, tokens: int) -> Piece | None:
        """All of it if it fits, else its start and where to read on."""
        heading = f"## Instructions in {on_one_line(self.path)}"
        lines = self.text.split("\n")
        shown = len(lines)
        if tokens_of(f"{heading}\n{self.text}") > tokens:
            room = tokens - tokens_of(f"{heading}\n{_cut_after(shown)}")
            shown = len(first_lines(self.text, room))
            lines = [*lines[:shown], _cut_after(shown)]
        piece = Piece(Kind.INSTRUCTIONS, "\n".join([heading, *lines]), self.path, 1, shown)
        return piece if piece.tokens <= tokens else None


def find_instructions(repo: Repo, paths: Iterable[str] = ()) -> list[Instructions]:
    """The user's own, then those at the root and in each folder on the way to `paths`."""
    folders = {PurePosixPath(), *(each for path in paths for each in PurePosixPath(path).parents)}
    found = [Instructions(f"$ATLAS_HOME/{OWN_FILE}", _read(atlas_home() / OWN_FILE))]
    for folder in sorted(folders, key=lambda each: each.parts):
        for name in NAMES:
            if _is_in_worktree(repo, repo.root / folder / name):
                found.append(Instructions(str(folder / name), _read(repo.root / folder / name)))
    # CLAUDE.md is often a link to AGENTS.md, a copy of it, or one line that imports it.
    seen = {"", *(f"@{prefix}{name}" for name in NAMES for prefix in ("", "./"))}
    distinct = []
    for each in found:
        if each.text.strip() not in seen:
            seen.add(each.text.strip())
            distinct.append(each)
    return distinct


def share_out(files: Sequence[Instructions], tokens: int) -> list[Piece]:
    """The files within a budget. Short ones are whole, and long ones share what those leave."""
    pieces = {}
    for done, file in enumerate(sorted(files, key=lambda each: len(each.text))):
        if piece := file.within(tokens // (len(files) - done)):
            pieces[file] = piece
            tokens -= piece.tokens
    return [pieces[file] for file in files if file in pieces]


def _cut_after(line: int) -> str:
    return f"[Cut to fit. Read this file from line {line + 1} before you change anything.]"


def _is_in_worktree(repo: Repo, path: Path) -> bool:
    """A clone can bring a link to any file of the user's, which would then go to the model."""
    real = Path(os.path.realpath(path))
    is_inside = real.is_relative_to(repo.root) and not real.is_relative_to(repo.common_dir)
    return is_inside and real.suffix.lower() == ".md"


def _read(path: Path) -> str:
    if not os.path.isfile(path):
        return ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(_MAX_CHARACTERS).rstrip()
