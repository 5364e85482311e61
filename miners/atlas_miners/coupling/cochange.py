"""What the history says of one file's company."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from atlas_miners.coupling.formatting import formatting_commits
from atlas_miners.history import BULK_FILES, ChangeSet, History, Renames, change_set

SHORT_HALF_LIFE = 200
LONG_HALF_LIFE = 2000
"""In commits, not days: a repository that rests for a year has forgotten nothing."""
MAX_COMMITS = 400
"""How many of a file's latest commits are looked at."""

_FORMATTING_WEIGHT = 0.05
_FILES = "SELECT files FROM commits WHERE id = ?"


@dataclass
class Company:
    """How much another file changed in the commits of the one that was asked about."""

    commits: int = 0
    """Without those that only formatted."""
    latest: int | None = None
    """The id of the latest of them."""
    recent: float = 0
    lasting: float = 0


@dataclass(frozen=True)
class CoChange:
    """The commits of one file, summed up by the other files in them."""

    commits: int
    """Without sweeps and those that only formatted."""
    lasting: float
    company: dict[str, Company]


def co_change(history: History, renames: Renames, path: str) -> CoChange:
    """Each commit has one vote, which fades with age and is split among its other files."""
    touches = [
        touch
        for touch in renames.touches(path)
        if history.db.value(_FILES, (touch.commit_id,)) <= BULK_FILES
    ][:MAX_COMMITS]
    formatting = formatting_commits(history, touches)
    company: dict[str, Company] = defaultdict(Company)
    total = 0.0
    for touch in touches:
        changed = change_set(history, renames, touch.position, touch.commit_id)
        counts = touch.commit_id not in formatting
        weight = 1 if counts else _FORMATTING_WEIGHT
        recent = weight * 0.5 ** (changed.age / SHORT_HALF_LIFE)
        lasting = weight * 0.5 ** (changed.age / LONG_HALF_LIFE)
        total += lasting
        others = changed.paths - {path}
        for other in others:
            entry = company[other]
            entry.recent += recent / len(others)
            entry.lasting += lasting / len(others)
            if counts:
                entry.commits += 1
                entry.latest = entry.latest or touch.commit_id
    return CoChange(len(touches) - len(formatting), total, dict(company))


def activity(change_sets: Iterable[ChangeSet], half_life: int) -> dict[str, float]:
    """For each file, a fading count of the commits in which it changed along with others."""
    counts: dict[str, float] = defaultdict(float)
    for changed in change_sets:
        if len(changed.paths) > 1:
            for path in changed.paths:
                counts[path] += 0.5 ** (changed.age / half_life) / (len(changed.paths) - 1) ** 0.5
    return counts
