"""The nightly job: from the edits that recur in the ledger to codemods."""

import re
import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import zip_longest

from atlas_miners.codemods.clusters import clusters_in
from atlas_miners.codemods.codemod import Codemod
from atlas_miners.codemods.coincidence import refuse_coincidence
from atlas_miners.codemods.edits import Edit
from atlas_miners.codemods.examples import example_of, replay
from atlas_miners.codemods.habits import Fate, Habit, Unripe, habits, note_trial, recurs, why_unripe
from atlas_miners.codemods.learning import whole_edits
from atlas_miners.codemods.review import Kind, Reviewer, UndecidedError
from atlas_miners.codemods.rule_file import names_in
from atlas_miners.codemods.shapes import Shaped, changed_words, edits_of, read_shapes
from atlas_miners.codemods.states import NO_FILE, State, Status, record_state, states
from atlas_miners.codemods.sweep import Sources
from atlas_miners.scars.at_hand import landmines_in
from atlas_miners.scars.stored import is_mined
from atlas_store.errors import AtlasError
from atlas_store.ledger import has_ledger
from atlas_store.locks import holding
from atlas_store.repo import Repo
from atlas_store.words import a_few, counted
from atlasd.codemods.advisers import Advisers
from atlasd.codemods.compiling import compile_edits
from atlasd.codemods.shelf import readable

MAX_HABITS = 40
MAX_SECONDS = 600
"""After so long at trying habits, no further one is begun."""
MAX_WAITING = 10
WAITING_DAYS = 7
"""No more are learned while so many of the last so many days wait for review."""
MAX_EDITS = 24
"""So many edits of one habit are learned from."""
VETO_LEVEL = 2
_LOCK_SECONDS = 600
_NAME_WORDS = 3


@dataclass(frozen=True)
class Night:
    """What one run of the job did."""

    read: int = 0
    unread: int = 0
    """Exemplars that are left for the next run."""
    untried: int = 0
    """Habits that are left for the next run."""
    decided: tuple[State, ...] = ()
    unripe: tuple[Unripe, ...] = ()
    paused: bool = False
    """Whether it stopped because too many codemods wait for review."""

    @property
    def summary(self) -> str:
        counts = Counter(each.status for each in self.decided)
        found = ", ".join(f"{count} {status}" for status, count in counts.items())
        left = ((self.unread, "edit"), (self.untried, "pattern"))
        waiting = " and ".join(counted(count, noun) for count, noun in left if count)
        said = f"{counted(self.read, 'new recorded edit')} read, {found or 'no new codemod'}"
        paused = f"until some are reviewed or deleted, or have waited {WAITING_DAYS} days"
        until = paused if self.paused else "for the next run"
        return f"{said}; {waiting} left {until}" if waiting else said


def run_nightly(sources: Sources, advisers: Advisers) -> Night:
    """Suspend what was reverted, and learn what is new. A run that is cut short loses little."""
    repo, progress = sources.repo, sources.progress
    if not has_ledger(repo):
        return Night()
    with holding(repo.state_dir / "codemods.lock", "the codemods", _LOCK_SECONDS, progress):
        learner = _Learner(sources, advisers, [each.codemod for each in readable(repo)])
        read, unread = read_shapes(repo, progress)
        found = habits(repo, progress)
        ripe, tried = [each for each in found if each.is_ripe], 0
        due, deadline = min(len(ripe), MAX_HABITS), time.monotonic() + MAX_SECONDS
        while tried < due and time.monotonic() < deadline and not _is_queue_full(repo):
            progress("Trying patterns", tried, due)
            learner.try_habit(ripe[tried])
            tried += 1
    unripe = tuple(filter(None, (why_unripe(each) for each in found if not each.is_ripe)))
    untried, decided = len(ripe) - tried, tuple(learner.decided)
    return Night(read, unread, untried, decided, unripe, bool(untried) and _is_queue_full(repo))


def _is_queue_full(repo: Repo) -> bool:
    """What the user has passed over for long does not count, nor what came with the clone."""
    since = time.time() - timedelta(days=WAITING_DAYS).total_seconds()
    own = (each for each in states(repo) if (each.decided_at or 0) > since)
    return sum(each.status is Status.WAITING for each in own) >= MAX_WAITING


class _Learner:
    def __init__(self, sources: Sources, advisers: Advisers, known: list[Codemod]) -> None:
        self.repo, self.sources, self.advisers, self.known = sources.repo, sources, advisers, known
        self.decided: list[State] = []

    def try_habit(self, habit: Habit) -> None:
        """One that meets a bug rests too, or it would stop every run. One cut short does not."""
        proposals, is_tried = self.advisers.proposals, True
        try:
            self._learn(habit)
        except (AtlasError, OSError, KeyboardInterrupt, SystemExit):
            is_tried = False
            raise
        finally:
            if (proposed := self.advisers.proposals > proposals) or is_tried:
                note_trial(self.repo, habit, proposed=proposed)

    def _learn(self, habit: Habit) -> None:
        proposals = self.advisers.proposals
        edits, origins = self._parsed(habit)
        for members in _patterns(edits, origins):
            if any(_makes(codemod, members) for codemod in self.known):
                continue
            may_propose = not habit.was_proposed and self.advisers.proposals == proposals
            self.decided.append(self._compile(habit, members, edits, origins, may_propose))
            self.known = [each.codemod for each in readable(self.repo)]

    def _parsed(self, habit: Habit) -> tuple[list[Edit], dict[Edit, Shaped]]:
        """Some of its kept edits at every level, and the record of each smallest one."""
        kept = _in_turns(habit.that_were(Fate.KEPT))[:MAX_EDITS]
        edits, origins = list[Edit](), dict[Edit, Shaped]()
        for exemplar in dict.fromkeys(each.exemplar for each in kept):
            wanted = {each.start: each for each in kept if each.exemplar == exemplar}
            found = edits_of(self.repo, exemplar)
            for whole in whole_edits(found):
                if whole.before.start in wanted:
                    origins |= dict.fromkeys(whole.smallest, wanted[whole.before.start])
            edits += [edit for edit in found if all(part in origins for part in edit.smallest)]
        return edits, origins

    def _compile(
        self,
        habit: Habit,
        members: Sequence[Edit],
        edits: Sequence[Edit],
        origins: Mapping[Edit, Shaped],
        may_propose: bool,
    ) -> State:
        name = _name(members[0], habit.gist, names_in(self.repo))
        mined = [edit for edit in members if self._is_in_landmine(edit)]
        safe = {origins[edit.smallest[0]] for edit in members if edit not in mined}
        if not recurs(safe):
            places = a_few([edit.place for edit in mined])
            reason = (
                f"too few edits are left without those in landmines of level 2 and up: {places}"
            )
            return record_state(self.repo, name, NO_FILE, Status.REJECTED, reason)
        # With the rest of each statement, so that half an edit is seen for what it is.
        own = [edit for edit in edits if origins[edit.smallest[0]] in safe]
        reviewer = self._reviewer(habit, {each.shape for each in safe})
        proposer = self.advisers.propose if may_propose else None
        return compile_edits(name, own, self.sources, reviewer, proposer).state

    def _reviewer(self, habit: Habit, shapes: Collection[str]) -> Reviewer:
        """The judge, after the doubts that cost nothing."""
        kept, undone = (
            [each for each in habit.that_were(fate) if each.shape in shapes]
            for fate in (Fate.KEPT, Fate.REVERTED)
        )
        checked: list[Codemod] = []

        def review(codemod: Codemod, kind: Kind) -> bool:
            if codemod not in checked:
                paths = {each.exemplar.path for each in kept}
                refuse_coincidence(codemod, self.sources, paths, len(kept))
                checked.append(codemod)
            if undone:
                places = a_few([each.place for each in undone])
                raise UndecidedError(f"the old code is back after the same edit at {places}")
            return self.advisers.review(codemod, kind)

        return review

    def _is_in_landmine(self, edit: Edit) -> bool:
        last = edit.line + edit.before.text.count("\n")
        contents = {edit.revision.path: edit.revision.before.encode()}
        return self._has_mined and any(
            each.level >= VETO_LEVEL and each.start_line <= last and edit.line <= each.end_line
            for each in landmines_in(self.repo, contents)
        )

    @cached_property
    def _has_mined(self) -> bool:
        """Landmines that nobody has looked for would veto nothing."""
        if not is_mined(self.repo):
            from atlas_miners.scars.survey import survey_at

            survey_at(self.repo, self.sources.config, self.repo.head(), self.sources.progress)
        return True


def _patterns(edits: Sequence[Edit], origins: Mapping[Edit, Shaped]) -> Iterator[Sequence[Edit]]:
    """The clusters that recur. Failing those, edits that trade the same words, for the planner."""
    taken: set[Edit] = set()
    for cluster in clusters_in(edits):
        if taken.isdisjoint(cluster.explained) and recurs({origins[e] for e in cluster.explained}):
            taken |= cluster.explained
            yield cluster.edits
    if not taken and (whole := whole_edits(edits)):
        lost = [changed_words(edit)[1] for edit in whole]
        for word, _ in Counter(word for words in lost for word in words).most_common(1):
            alike = [edit for edit, words in zip(whole, lost, strict=True) if word in words]
            if recurs({origins[edit.smallest[0]] for edit in alike}):
                yield alike


def _in_turns(edits: Sequence[Shaped]) -> list[Shaped]:
    """One of each session in turn, so that a busy one does not crowd out the others."""
    sessions = dict.fromkeys(each.session for each in edits)
    rounds = zip_longest(*([each for each in edits if each.session == s] for s in sessions))
    return [each for turn in rounds for each in turn if each]


def _makes(codemod: Codemod, edits: Sequence[Edit]) -> bool:
    """Whether it makes most of these edits already."""
    made = 0
    for edit in edits:
        rules = codemod.rules_for(edit.language.name)
        if any(all(w.decode() in edit.revision.before for w in rule.needles) for rule in rules):
            example = example_of(edit, rules)
            made += replay(rules, example) == example.after
    return 2 * made > len(edits)


def _name(edit: Edit, gist: str, taken: Sequence[str]) -> str:
    """As in `warn-to-warning`. A pattern that is tried again gets the name that it had."""
    brought, lost = (
        "-".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+", " ".join(words))[:_NAME_WORDS]).lower()[:24]
        for words in changed_words(edit)
    )
    stem = f"{lost}-to-{brought}" if lost else f"use-{brought}"
    if not brought:
        stem = f"drop-{lost}" if lost else f"edit-{gist[:6]}"
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 3)))
    return next(name for name in names if name not in taken)
