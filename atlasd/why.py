"""The whole answer of `atlas why`: provenance, with the receipts and scars of those lines."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from atlas_miners.forge import Forge
from atlas_miners.provenance.contents import read_file
from atlas_miners.provenance.why import Explanation, explain
from atlas_miners.scars import stored
from atlas_miners.scars.at_hand import landmines_in
from atlas_miners.scars.landmine import Landmine
from atlas_receipts.sharing.signers import trusted_signers
from atlas_store.errors import AtlasError
from atlas_store.ledger import open_ledger
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo

if TYPE_CHECKING:  # Most questions need neither receipts nor the index, and both are slow to load.
    from atlas_miners.index import Index
    from atlas_receipts.records import Record

_COMMITS_MINED_UNASKED = 300
_COMMITS_MATCHED = 3
"""For how many commits with no receipt attached one is sought by their patch."""


@dataclass(frozen=True)
class Answer:
    """What is known about some lines."""

    explanation: Explanation
    signers: Mapping[str, str]
    """The names of trusted keys by their ids."""
    receipts: Mapping[str | None, "Record"]
    """By commit. None stands for the uncommitted change."""
    landmines: list[Landmine]
    scars_caveat: str | None
    forge: Forge | None


def ask_why(repo: Repo, target: str, progress: Progress = silent) -> Answer:
    """Answer for a file, a line, a range or a symbol, as the user typed it."""
    signers = trusted_signers(repo)
    found = explain(repo, target, partial(_find_symbol, repo, progress), signers)
    owner, file = found.owner, repo.root / found.path
    caveat = _refresh_scars(owner, progress)
    contents = {file.relative_to(owner.root).as_posix(): read_file(file) or b""}
    landmines = [
        each
        for each in landmines_in(owner, contents)
        if any(each.start_line <= line.number <= each.end_line for line in found.lines)
    ]
    return Answer(found, signers, dict(_receipts(found)), landmines, caveat, Forge.of(owner))


def _find_symbol(
    repo: Repo, progress: Progress, name: str, path: str | None
) -> tuple[str, int, int]:
    from atlas_miners.impact.graph import Graph
    from atlas_miners.impact.targets import definitions
    from atlas_miners.index import query
    from atlas_store.config import load_config

    def ask(index: "Index") -> tuple[str, int, int]:
        own = [each.symbol for each in definitions(index, Graph(index), name, path) if each.symbol]
        return own[0].file.path, min(s.first_line for s in own), max(s.end_line for s in own)

    return query(repo, load_config(repo), ask, progress)


def _refresh_scars(repo: Repo, progress: Progress) -> str | None:
    """Mine a short history now. A long one takes many seconds, so say what is lacking instead."""
    mined, log = stored.mined_at(repo), repo.git_dir / "logs/HEAD"
    if mined and log.exists() and mined >= log.stat().st_mtime:
        return None
    walk = (f"--max-count={_COMMITS_MINED_UNASKED + 1}", "--ignore-missing", "HEAD", "--")
    commits = repo.git("rev-list", *walk).decode().split()
    if len(commits) > _COMMITS_MINED_UNASKED:
        return "the latest commits may not be mined" if mined else "history has not been mined"
    if commits:
        from atlas_miners.scars.survey import survey_at
        from atlas_store.config import load_config

        try:
            survey_at(repo, load_config(repo), commits[0], progress)
        except AtlasError as error:
            return f"mining failed ({error.cause})"
    return None


def _receipts(found: Explanation) -> Iterator[tuple[str | None, "Record"]]:
    repo = found.owner
    with open_ledger(repo) as ledger:
        if not ledger.value("SELECT 1 FROM receipts LIMIT 1"):
            return
    from atlas_receipts import records
    from atlas_receipts.attachment import receipt_of
    from atlas_store.change import commit_change, working_change

    agents_first = sorted(found.lines, key=lambda line: line.author is None)
    commits = dict.fromkeys(line.commit.id if line.commit else None for line in agents_first)
    attached = records.attached_commits(repo)
    for commit in attached.intersection(commits):
        yield from ((commit, record) for record in records.attached_to(repo, commit)[:1])
    for other in [each for each in commits if each not in attached][:_COMMITS_MATCHED]:
        change = commit_change(repo, other) if other else working_change(repo)
        if (nearest := receipt_of(repo, change)) and nearest.match:
            yield other, nearest.record
