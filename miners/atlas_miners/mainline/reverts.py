"""Which commits of a branch reverted which.

About half of all reverts lack git's `This reverts commit`, and some name a commit that a rebase has
replaced. So a pull request's number, a quoted title and an exact inverse count too.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from atlas_miners.mainline.effects import Effect, effects_of
from atlas_miners.mainline.landings import Landing, Part
from atlas_miners.scars.messages import is_chore
from atlas_store.progress import Progress
from atlas_store.repo import Repo

SILENT_DAYS = 14
"""Later on, taking a change out without a word of reverting is ordinary upkeep."""

_SHORTEST_ID = 7
_ID = rf"[0-9a-f]{{{_SHORTEST_ID},64}}"
_NAMED = re.compile(rf"\breverts?:?\s+(?:commits?\s+)?`?({_ID}(?:,?\s+(?:and\s+)?{_ID})*)\b", re.I)
_PULL_NAMED = re.compile(r"\breverts?\s+(?:PR\s+|pull request\s+)?(?:[\w.-]+/[\w.-]+)?#(\d+)", re.I)
_PULL_LANDED = re.compile(r"\AMerge pull request #(\d+)|\A.*\(#(\d+)\)$", re.MULTILINE)
_PULL_SUFFIX = re.compile(r"(?:\s*\(#\d+\))+$")
_QUOTED = re.compile(r'revert:? +"(.+)"|revert: +(.+)', re.IGNORECASE)

_Target = tuple[Landing, Part]


class Evidence(StrEnum):
    """How the reverted commit is known, best first."""

    ID = "id"
    PULL_REQUEST = "pull_request"
    TITLE = "title"
    INVERSE = "inverse"


@dataclass(frozen=True)
class Revert:
    """One first-parent commit undoing another, or a part of it."""

    commit: str
    reverted: str
    at: int
    evidence: Evidence
    parts: tuple[str, ...]
    """What was undone: `reverted` itself, or commits of the branch that it merged."""


def find_reverts(
    repo: Repo, row: Sequence[Landing], progress: Progress, silent_days: int = SILENT_DAYS
) -> list[Revert]:
    """Those among some landings, oldest first."""
    effects = effects_of(repo, (landing.commit for landing in row), progress)
    past, found = _Past(effects), []
    for landing in row:
        undone: dict[str, dict[str, Evidence]] = defaultdict(dict)
        for (earlier, part), evidence in past.undone_by(landing, silent_days):
            undone[earlier.commit.id].setdefault(part.id, evidence)
        for reverted, parts in undone.items():
            best = min(parts.values(), key=[*Evidence].index)
            found.append(Revert(landing.commit.id, reverted, landing.commit.at, best, (*parts,)))
        past.add(landing)
    return found


def named_commits(message: str) -> list[str]:
    """The ids, whole or short, of the commits that a message says it reverts."""
    return [name for names in _NAMED.findall(message) for name in re.findall(_ID, names.lower())]


class _Past:
    """The landings so far, by every name under which a later one may refer to them."""

    def __init__(self, effects: Mapping[str, Effect]) -> None:
        self._effects = effects
        self._by_id: dict[str, list[_Target]] = defaultdict(list)
        self._by_title: dict[str, list[_Target]] = defaultdict(list)
        self._by_pull: dict[str, Landing] = {}
        self._by_effect: dict[str, Landing] = {}

    def add(self, landing: Landing) -> None:
        commit = landing.commit
        for part in reversed(landing.parts):
            self._by_id[part.id[:_SHORTEST_ID]].append((landing, part))
            self._by_title[_bare(part.title)].append((landing, part))
        if pull := _PULL_LANDED.match(commit.message):
            self._by_pull[pull[1] or pull[2]] = landing
        if digest := self._effects[commit.id].digest:
            self._by_effect[digest] = landing

    def undone_by(self, landing: Landing, silent_days: int) -> list[tuple[_Target, Evidence]]:
        # A branch may revert something, and then think better of it.
        taken_back = tuple(name for part in landing.merged for name in named_commits(part.message))
        standing = (part for part in landing.parts if not part.id.startswith(taken_back))
        said = [each for part in standing for each in self._said(part, landing)]
        if not landing.commit.is_revert:
            said = [each for each in said if self._overlap(each[0], landing)]
        return said or [*self._inverted(landing.commit, silent_days)]

    def _said(self, part: Part, landing: Landing) -> list[tuple[_Target, Evidence]]:
        if "revert" not in part.message.lower():
            return []
        names = named_commits(part.message)
        if any(other.id.startswith(name) for name in names for other in landing.merged):
            return []  # The branch took back its own work, which never landed.
        # In prose, "reverts abc1234" may be about what some other commit does.
        if not (part.is_revert or part.is_reapply or "This reverts commit" in part.message):
            return []
        candidates = [(name, self._by_id.get(name[:_SHORTEST_ID], ())) for name in names]
        if found := [t for name, fits in candidates for t in fits if t[1].id.startswith(name)]:
            return [(target, Evidence.ID) for target in found]
        pulls = filter(None, map(self._by_pull.get, _PULL_NAMED.findall(part.message)))
        if by_pull := [((each, each.commit), Evidence.PULL_REQUEST) for each in pulls]:
            return by_pull
        return [(target, Evidence.TITLE) for target in self._titled(part, landing)]

    def _titled(self, part: Part, landing: Landing) -> list[_Target]:
        """Titles repeat, so it is the latest one that changed some of the same files."""
        if not (quoted := _QUOTED.match(_bare(part.title))):
            return []
        fits = self._by_title.get(_bare(quoted[1] or quoted[2]), ())
        return [target for target in fits if self._overlap(target, landing)][-1:]

    def _overlap(self, target: _Target, landing: Landing) -> bool:
        earlier, later = (self._effects[each.commit.id].paths for each in (target[0], landing))
        return not set(earlier).isdisjoint(later)

    def _inverted(self, commit: Part, silent_days: int) -> Iterator[tuple[_Target, Evidence]]:
        earlier = self._by_effect.get(self._effects[commit.id].inverse)
        if earlier is None:
            return
        undone = earlier.commit
        is_soon = commit.at - undone.at <= silent_days * 86400
        # Most silent inverses are version bumps.
        is_upkeep = is_chore(commit.title) or is_chore(undone.title)
        if commit.is_revert or (is_soon and not is_upkeep):
            yield (earlier, undone), Evidence.INVERSE


def _bare(title: str) -> str:
    """A squash adds the number of its pull request."""
    return _PULL_SUFFIX.sub("", title).strip()
