"""Everything that is known about the lines of a working file."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from atlas_miners.forge import pull_requests_of
from atlas_miners.provenance.attribution import attribute_working_file
from atlas_miners.provenance.blame import blame
from atlas_miners.provenance.evidence import Evidence, Explained
from atlas_miners.provenance.outside import credits_in
from atlas_miners.provenance.sessions import (
    REQUEST_CHARACTERS,
    Turn,
    excerpt,
    forgotten_at,
    turn_of,
)
from atlas_miners.provenance.targets import FindSymbol, resolve
from atlas_store.database import Database
from atlas_store.ledger import open_ledger
from atlas_store.repo import Repo


class Background(NamedTuple):
    """What is known of the work in which an agent wrote a line."""

    turn: Turn | None
    is_forgotten: bool


@dataclass(frozen=True)
class Explanation:
    """The lines that were asked about, in order."""

    path: str
    lines: tuple[Explained, ...]
    owner: Repo
    """Whose history and ledger answered: for a file in a submodule, not the repository asked."""
    backgrounds: Mapping[int, Background]
    """By the number of each line that an agent wrote."""
    pull_requests: Mapping[str, int]
    remarks: Mapping[str, str]
    """By commit: why it speaks of an agent, and yet does not give it every line."""


def explain(
    repo: Repo, target: str, find_symbol: FindSymbol | None = None, trusted: Container[str] = ()
) -> Explanation:
    """Answer for a target as the user typed it. `trusted` holds the ids of teammates' keys."""
    path, content, numbers = resolve(repo, target, find_symbol)
    file = repo.root / path
    owner = repo if file.parent == repo.root else Repo.discover(file.parent)
    own_path = file.relative_to(owner.root).as_posix()
    origins = blame(owner, own_path, numbers)
    commits = {origin.commit.id: origin.commit for origin in origins.values()}
    names = {own_path, *(origin.path for origin in origins.values())}
    with open_ledger(owner) as ledger:
        writers = attribute_working_file(owner, ledger, names, content, trusted)
        evidence = Evidence(owner, ledger, credits_in(owner, commits), trusted)
        lines = tuple(evidence.explain(content, numbers, writers, origins))
        backgrounds = _backgrounds(ledger, lines)
    remarks = {name: text for name, commit in commits.items() if (text := evidence.remark(commit))}
    requests = pull_requests_of(owner, commits, "HEAD")
    return Explanation(path, lines, owner, backgrounds, requests, remarks)


def _backgrounds(ledger: Database, lines: tuple[Explained, ...]) -> dict[int, Background]:
    # Lines share the very object of their edit or credit, and it is read once.
    sources = {id(line.edit or line.credit): line for line in lines if line.author}
    read = {key: _background(ledger, line) for key, line in sources.items()}
    return {line.number: read[id(line.edit or line.credit)] for line in lines if line.author}


def _background(ledger: Database, line: Explained) -> Background:
    if edit := line.edit:
        forgotten = forgotten_at(ledger, edit.author.agent, edit.author.session) or 0
        return Background(turn_of(ledger, edit), edit.recorded_at <= forgotten)
    turn = line.credit.turn if line.credit else None
    safe = turn and turn._replace(request=excerpt(turn.request, REQUEST_CHARACTERS))
    return Background(safe, is_forgotten=False)
