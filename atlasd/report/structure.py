"""How the files hang together: dependencies, change coupling, and what to read first."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from posixpath import dirname

from atlas_miners.graph import EdgeKind, Scope, module_graph
from atlas_miners.history import History, Renames, query_history, recent_change_sets
from atlas_miners.index import Index
from atlas_miners.repo_map.ranking import Ranking
from atlas_miners.roles import is_bookkeeping
from atlas_miners.scars.sources import is_source
from atlas_miners.syntax.facts import VALUES, Kind
from atlas_store.progress import Progress
from atlasd.report.territory import Role
from atlasd.text import printable

_FILES = """
SELECT path, is_test, generated FROM files JOIN blobs ON blobs.id = blob_id WHERE worktree_id = ?
"""
_UNNAMED = {*VALUES, Kind.MODULE}
_COMMITS_READ = 2000
_FEWEST_COMMITS, _LEAST_SHARE, _PARTNERS = 3, 0.2, 5
_STOPS, _SYMBOLS_NAMED, _SYMBOLS_COUNTED = 10, 3, 8
_CROWDING, _LARGE_PROJECT_FILES = 0.25, 600
"""What a file of a large project loses of its worth, for each one already chosen beside it."""
_DETOUR = 3
"""A file that was just used is read next if it is among so many of the worthiest that are left."""

Uses = Mapping[str, Mapping[str, EdgeKind]]


@dataclass(frozen=True)
class Coupling:
    """Two files that change together. Each pair stands once."""

    paths: tuple[str, str]
    commits: int
    share: float
    """Those commits, out of the mean of the two files' own."""


@dataclass(frozen=True)
class Stop:
    """A file that a newcomer should read."""

    path: str
    symbols: Sequence[str]
    """Its most used definitions."""
    used_by: int
    """How many files of the project's own code depend on it."""
    after: str | None
    """An earlier stop that uses it."""


@dataclass(frozen=True)
class Structure:
    """The module graph."""

    uses: Uses
    """For each source file, those that it is known to depend on, and how."""
    coupling: Sequence[Coupling]
    reading_order: Sequence[Stop]


def roles_in(index: Index) -> dict[str, Role]:
    """The role of each text file."""
    return {
        path: Role.TEST if is_test else Role.CODE if is_source(path) and not made else Role.OTHER
        for path, is_test, made in index.db.each(_FILES, (index.worktree,))
    }


def structure_of(index: Index, roles: Mapping[str, Role], progress: Progress) -> Structure:
    """From the index and the latest commits."""
    progress("Drawing the module graph", 0, 0)
    graph = module_graph(index, Scope())
    uses: dict[str, dict[str, EdgeKind]] = {printable(path): {} for path in graph.modules}
    for edge in graph.edges:
        uses[printable(edge.source)][printable(edge.target)] = edge.kind
    code = {path for path, role in roles.items() if role is Role.CODE and path.isprintable()}
    coupling = query_history(index.repo, lambda history: _coupling(history, roles), progress)
    return Structure(uses, coupling, _reading_order(Ranking(index), uses, code))


def _coupling(history: History, paths: Collection[str]) -> list[Coupling]:
    """Each file's closest partners."""
    wanted = {path for path in paths if path.isprintable() and not is_bookkeeping(path)}
    changes, together = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for changed in recent_change_sets(history, Renames(history, paths), _COMMITS_READ):
        changes.update(own := sorted(changed.paths & wanted))
        for path, other in permutations(own, 2):
            together[path][other] += 1
    pairs = set()
    for path, partners in together.items():
        for other, commits in partners.most_common(_PARTNERS):
            share = round(2 * commits / (changes[path] + changes[other]), 2)
            if commits >= _FEWEST_COMMITS and share >= _LEAST_SHARE:
                pairs.add(Coupling((min(path, other), max(path, other)), commits, share))
    return sorted(pairs, key=lambda pair: (-pair.commits, pair.paths))


def _reading_order(ranking: Ranking, uses: Uses, code: Collection[str]) -> list[Stop]:
    """The files that hold the most used definitions."""
    scores: dict[str, list[float]] = defaultdict(list)
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for key, score in sorted(ranking.importance().items(), key=lambda each: -each[1]):
        if (each := ranking.definitions[key]).path in code:
            scores[each.path].append(score)
            if not each.parent and each.kind not in _UNNAMED and each.name[:1] != "_":
                names[each.path][printable(each.name)] = None
    users = Counter(target for path in code for target in uses.get(path, ()))
    # What is used all over the project, tests included, is what its users meet first.
    reach = Counter(t for t, _ in {(t, dirname(path)) for path in uses for t in uses[path]})
    worth = {
        path: sum(s / rank for rank, s in enumerate(own[:_SYMBOLS_COUNTED], 1))
        * math.log2(8 + sum(target in code for target in uses[path]))
        * math.log2(8 + reach[path])
        for path, own in scores.items()
    }
    # A file that stands alone, such as a tool's settings, teaches nothing about the others.
    linked = {path: worth[path] for path in worth if reach[path] or uses[path]}
    left, stops = _spread(linked or worth), list[Stop]()
    while left:
        trails = ((p, s.path) for p in left[:_DETOUR] for s in reversed(stops) if p in uses[s.path])
        path, after = next(trails, (left[0], None))
        left.remove(path)
        stops.append(Stop(path, [*names[path]][:_SYMBOLS_NAMED], users[path], after))
    return stops


def _spread(worth: Mapping[str, float]) -> list[str]:
    """The worthiest files, but not all from one folder of a large project."""
    chosen, folders = list[str](), Counter[str]()
    kept = 1 - _CROWDING * min(len(worth) / _LARGE_PROJECT_FILES, 1)
    while len(chosen) < min(_STOPS, len(worth)):
        left = (path for path in worth if path not in chosen)
        chosen.append(max(left, key=lambda p: worth[p] * kept ** folders[dirname(p)]))
        folders[dirname(chosen[-1])] += 1
    return chosen
