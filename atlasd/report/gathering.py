"""Gathering the report from what is recorded. It runs no test and calls no model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from atlas_miners.index import Index, query
from atlas_miners.scars.survey import survey
from atlas_receipts import records
from atlas_receipts.trust.ladder import evaluate_trust
from atlas_store.branches import current_branch
from atlas_store.config import Config
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo
from atlasd.report import evidence
from atlasd.report.privacy import public
from atlasd.report.structure import Structure, roles_in, structure_of
from atlasd.report.territory import File, Role, territory
from atlasd.report.weeks import Week, week_ends, weeks_of
from atlasd.text import printable

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Report:
    """All that the page shows, and the document of `--json`."""

    version: int
    name: str
    branch: str | None
    commit: str | None
    uncommitted: bool
    """Whether the working tree, which the report describes, differs from that commit."""
    created_at: str
    caveats: Sequence[str]
    enough_history: bool
    """Without it, code that has no scar cannot be called quiet."""
    files: Sequence[File]
    graph: Structure
    scopes: Sequence[Mapping[str, str]]
    """The `path`, `tier` and `next` of each scope of `atlas trust`."""
    weeks: Sequence[Week]
    receipts: evidence.Receipts
    leaderboard: evidence.Leaderboard
    canaries: Sequence[evidence.Canary]
    alerts: Sequence[evidence.Drift]


def gather_report(repo: Repo, config: Config, progress: Progress = silent) -> Report:
    """The report on the working tree as it is now."""

    def read(index: Index) -> tuple[dict[str, Role], Structure]:
        roles = roles_in(index)
        return roles, structure_of(index, roles, progress)

    roles, graph = query(repo, config, read, progress)
    ladder = evaluate_trust(repo, config, None, progress)
    ends = week_ends(ladder.as_of)
    progress("Weighing scars", 0, 0)
    scars = survey(repo, config, None, progress, [*ends.values()])
    kept, branch = records.latest(repo, -1), current_branch(repo)
    return Report(
        FORMAT_VERSION,
        public(repo.root.name),
        branch and public(branch.name),
        repo.head(),
        bool(repo.git("status", "--porcelain", "--untracked-files=no")),
        ladder.as_of.isoformat(timespec="seconds"),
        [public(each) for each in dict.fromkeys((*scars.caveats, *ladder.caveats))],
        not scars.caveats,
        territory(repo, roles, scars.landmines, ladder.tiers, progress),
        graph,
        [
            {"path": printable(each.path), "tier": each.tier, "next": printable(each.next)}
            for each in ladder.scopes
        ],
        weeks_of(repo, ends, scars.earlier, ladder, [each.receipt for each in kept], progress),
        evidence.receipts_of(repo, kept),
        evidence.leaderboard_of(repo, config),
        evidence.canaries_of(repo, config),
        evidence.drifts_of(repo),
    )
