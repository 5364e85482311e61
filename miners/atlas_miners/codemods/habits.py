"""Edits that recur across sessions, and what has become of each."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from atlas_miners.codemods.clusters import MIN_EDITS
from atlas_miners.codemods.shapes import Shaped, shapes
from atlas_miners.provenance.contents import read_blobs, read_file
from atlas_miners.provenance.marks import marks_of
from atlas_store.ledger import open_ledger
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo

MIN_SESSIONS = 2
_GROWTH = 2
_FILES_AT_ONCE = 100


class Fate(StrEnum):
    """What has become of an edit, as HEAD and the worktree have it."""

    KEPT = "kept"
    UNCOMMITTED = "not committed yet"
    REVERTED = "taken back"
    REWRITTEN = "rewritten since"


@dataclass(frozen=True)
class Habit:
    """The edits of one gist, those of its commonest shape first. They may be several patterns."""

    gist: str
    fates: Mapping[Shaped, Fate]
    was_proposed: bool
    """Whether the planner has had its one try."""

    def that_were(self, fate: Fate) -> list[Shaped]:
        return [each for each, own in self.fates.items() if own is fate]

    @property
    def is_ripe(self) -> bool:
        """Whether enough of it was kept to learn from."""
        return recurs(self.that_were(Fate.KEPT))


@dataclass(frozen=True)
class Unripe:
    """One shape that recurs, of which too little was kept."""

    places: tuple[str, ...]
    reason: str


def recurs(edits: Collection[Shaped]) -> bool:
    """Whether they are enough edits, from enough sessions."""
    return len(edits) >= MIN_EDITS and len({each.session for each in edits}) >= MIN_SESSIONS


def habits(repo: Repo, progress: Progress = silent) -> list[Habit]:
    """Those that were never tried, or have doubled since. The most widely shared comes first."""
    with open_ledger(repo) as ledger:
        rows = ledger.rows("SELECT gist, max(edits), max(proposed) FROM codemod_trials GROUP BY 1")
    needed = Counter({gist: _GROWTH * edits for gist, edits, _ in rows})
    proposed = {gist for gist, _, was_proposed in rows if was_proposed}
    groups = {g: own for g, own in _by_gist(shapes(repo)).items() if len(own) >= needed[g]}
    fates = _fates(repo, (each for own in groups.values() for each in own), progress)
    found = [
        Habit(gist, {each: fates[each] for each in own}, gist in proposed)
        for gist, own in groups.items()
    ]
    due = (each for each in found if len(each.that_were(Fate.KEPT)) >= needed[each.gist])
    return sorted(due, key=_spread, reverse=True)


def note_trial(repo: Repo, habit: Habit, *, proposed: bool) -> None:
    """Let a habit rest until it has doubled."""
    row = (habit.gist, len(habit.that_were(Fate.KEPT)), time.time(), proposed)
    with open_ledger(repo) as ledger:
        ledger.execute("INSERT OR IGNORE INTO codemod_trials VALUES (?, ?, ?, ?)", row)


def why_unripe(habit: Habit) -> Unripe | None:
    """For the user, if a commit or a revert makes the difference."""
    commonest = next(iter(habit.fates)).shape
    alike = [each for each in habit.fates if each.shape == commonest]
    counts = Counter(habit.fates[each] for each in alike)
    if not recurs(alike) or not (counts[Fate.REVERTED] or counts[Fate.UNCOMMITTED]):
        return None
    told = ", ".join(f"{counts[fate]} {fate}" for fate in Fate if counts[fate])
    return Unripe(tuple(each.place for each in alike), f"{len(alike)} like edits: {told}")


def _by_gist(latest_first: Sequence[Shaped]) -> dict[str, list[Shaped]]:
    # An edit that was made, undone and made again is one edit.
    distinct = {(each.exemplar.path, each.witness): each for each in reversed(latest_first)}
    often = Counter(each.shape for each in distinct.values())
    groups = defaultdict(list)
    for each in sorted(distinct.values(), key=lambda e: (-often[e.shape], -e.exemplar.recorded_at)):
        groups[each.gist].append(each)
    return {gist: own for gist, own in groups.items() if recurs(own)}


def _spread(habit: Habit) -> tuple[int, int]:
    """In how many sessions one shape of it was kept, and how many edits were."""
    kept = habit.that_were(Fate.KEPT)
    sessions = Counter(shape for shape, _ in {(each.shape, each.session) for each in kept})
    return max(sessions.values(), default=0), len(kept)


def _fates(repo: Repo, edits: Iterable[Shaped], progress: Progress) -> dict[Shaped, Fate]:
    by_path = defaultdict(list)
    for each in edits:
        by_path[each.exemplar.path].append(each)
    paths, fates = sorted(by_path), dict[Shaped, Fate]()
    for done in range(0, len(paths), _FILES_AT_ONCE):
        progress("Looking for the edits in HEAD", done, len(paths))
        batch = paths[done : done + _FILES_AT_ONCE]
        blobs = read_blobs(repo, (f"HEAD:{path}" for path in batch))
        for path in batch:
            contents = (blobs[f"HEAD:{path}"], read_file(repo.root / path))
            committed, working = (Counter(marks_of(content or b"")) for content in contents)
            fates |= {each: _fate(each, committed, working) for each in by_path[path]}
    return fates


def _fate(edit: Shaped, committed: Mapping[int, int], working: Mapping[int, int]) -> Fate:
    witness = edit.witness
    if witness.stands_in(working):
        return Fate.KEPT if witness.stands_in(committed) else Fate.UNCOMMITTED
    return Fate.REVERTED if witness.is_undone_in(working) else Fate.REWRITTEN
