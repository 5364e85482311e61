"""What can be told of a repository in a few seconds, for `atlas init` to end with."""

from collections import Counter
from dataclasses import dataclass

from atlas_miners import graph
from atlas_miners.index import query
from atlas_miners.scars.landmine import Landmine
from atlas_miners.scars.sources import is_source
from atlas_miners.scars.survey import HORIZON, survey
from atlas_store.config import Config
from atlas_store.progress import Progress
from atlas_store.repo import Repo

QUICK_HISTORY = 3000
"""The most commits that are read for scars. A thousand take about a second."""


@dataclass(frozen=True)
class FirstLook:
    """The file that most others use, and the functions that history warns of."""

    hub: tuple[str, int] | None
    """Its path, and how many files depend on it. Tests and examples do not count."""
    landmines: tuple[Landmine, ...] | None
    """Riskiest first. None if the history is too long to read now."""
    commits: int
    caveats: tuple[str, ...] = ()


def first_look(repo: Repo, config: Config, progress: Progress) -> FirstLook:
    """Look at the index and, unless that would keep the user waiting, at the history."""
    scope = graph.Scope((), tests=False)
    modules = query(repo, config, lambda index: graph.module_graph(index, scope), progress)
    used = Counter(e.target for e in modules.edges if is_source(e.source) and is_source(e.target))
    hub = next(iter(used.most_common(1)), None)
    if not (commits := _commits_to_read(repo)):
        return FirstLook(hub, (), 0)
    if commits > QUICK_HISTORY:
        return FirstLook(hub, None, commits)
    found = survey(repo, config, None, progress)
    landmines = tuple(each for each in found.landmines if each.level)
    return FirstLook(hub, landmines, found.commits, found.caveats)


def _commits_to_read(repo: Repo) -> int:
    if (head := repo.head()) is None:
        return 0
    latest = int(repo.git("rev-list", "-1", "--timestamp", head).split()[0])
    return int(repo.git("rev-list", "--count", f"--max-age={max(latest - int(HORIZON), 0)}", head))
