"""Cases for `atlas related`: a repository as it was, and the commits that came next."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from statistics import mean

from atlas_miners.syntax.languages import language_of
from atlas_store import git
from atlas_store.repo import Repo

COMMITS = 80
"""How many later commits make a case. Each modifies two to ten source files."""
TOP = 3

_HALF_LIFE = 200
_BASELINE_FILES = 20


@dataclass(frozen=True)
class Case:
    """A clone that is checked out at a past commit."""

    repo: Repo
    files: frozenset[str]
    later: list[frozenset[str]]
    """For each commit that came next, which of `files` it modified."""

    @property
    def asked(self) -> list[str]:
        """The source files of the later commits."""
        return sorted(sources(frozenset().union(*self.later)))


def cases(origin: Path, folder: Path, count: int) -> Iterator[Case]:
    """Up to `count` cases, latest first, whose later commits do not overlap. They share a clone."""
    git.run(folder.parent, "clone", "-q", "--shared", str(origin.resolve()), str(folder))
    repo = Repo.discover(folder)
    for _ in range(count):
        head = repo.commit("HEAD")
        mainline = repo.git("rev-list", "--first-parent", "HEAD").decode().split()
        for base in mainline[COMMITS : len(mainline) * 9 // 10 : COMMITS // 2]:
            files = frozenset(git.fields(repo.git("ls-tree", "-rz", "--name-only", base)))
            changed = [each & files for each in _log(repo, "--diff-filter=M", f"{base}..{head}")]
            later = [each for each in reversed(changed) if 2 <= len(sources(each)) <= 10]
            if len(later) >= COMMITS:
                repo.git("checkout", "-qf", "--detach", base)
                yield Case(repo, files, later[:COMMITS])
                break
        else:
            return


def sources(paths: frozenset[str]) -> frozenset[str]:
    """Those in a language that Atlas parses."""
    return frozenset(filter(language_of, paths))


def hit_rate(later: Sequence[frozenset[str]], ranking: Mapping[str, Sequence[str]]) -> float:
    """How often, in percent, a file's first sources include another file of its commit."""
    top = {path: set(list(filter(language_of, others))[:TOP]) for path, others in ranking.items()}
    return 100 * mean(
        mean(bool(top.get(path, set()) & files) for path in sources(files)) for files in later
    )


def decayed_co_change(case: Case) -> dict[str, list[str]]:
    """The baseline: each commit splits one vote, halved every 200 commits, among its pairs."""
    votes: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    commits = (files for files in map(sources, _log(case.repo, "HEAD")) if files)
    for age, files in enumerate(files for files in commits if len(files) <= _BASELINE_FILES):
        for path, other in permutations(sorted(files & case.files), 2):
            votes[path][other] += 0.5 ** (age / _HALF_LIFE) / (len(files) - 1)
    return {path: sorted(row, key=row.__getitem__, reverse=True) for path, row in votes.items()}


def name_of(origin: Path) -> str:
    """What to call a repository in a table."""
    return origin.parent.name if origin.name in ("repo", ".git") else origin.name


def _log(repo: Repo, *selection: str) -> list[frozenset[str]]:
    options = ("--topo-order", "--no-merges", "--no-renames", "--name-only", "--format=%x00")
    entries = repo.git("log", *options, *selection).decode(errors="replace").split("\0")
    return [frozenset(filter(None, entry.split("\n"))) for entry in entries]
