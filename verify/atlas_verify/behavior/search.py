"""Looking for a call on which the two versions of one function part."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from atlas_verify.behavior.calls import Calls, Case
from atlas_verify.behavior.outcomes import Contrast, Ending, Outcome, contrast
from atlas_verify.behavior.showing import show_call, show_outcomes
from atlas_verify.behavior.shrinking import simpler
from atlas_verify.behavior.subjects import Line, Subject, Survey
from atlas_verify.behavior.versions import Versions
from atlas_verify.behavior.worker.terms import Term

_ROUND = 100
_ROUND_WITH_OBJECTS = 40
_MIN_ROUNDS = 4
_MAX_ROUNDS = 8
"""Rounds beyond the least are for changed lines that no call has reached yet."""
_RECORDED_SECONDS = 1.0
_SEEDED_SECONDS = 0.2
_SMALL = 12
"""On a larger number, a version that takes too long may only be slower."""
_MAX_STOPS = 4
_MAX_SUSPECTS = 6
_MAX_FOLLOWED = 8
_MAX_SHRINKS = 40
_SHRINK_TRIES = 40


@dataclass(frozen=True)
class Difference:
    """A call that gave the same two outcomes each time it was made."""

    call: str
    old: str
    new: str
    through: frozenset[Subject]
    """The other changed functions whose changed lines it ran."""
    doubt: str
    """Why it may be a call that nobody makes. Empty if there is no such reason."""


@dataclass(frozen=True)
class Comparison:
    """What was found out about one function."""

    subject: Subject
    calls: int = 0
    """How many ran its changed lines and could be compared."""
    recorded: int = 0
    """Those of them that came from the tests."""
    differences: tuple[Difference, ...] = ()
    """One for each set of functions that they go through."""
    obstacle: str | None = None
    """Why it was not compared."""
    unreached: tuple[int, ...] = ()
    """The first lines of the changed statements that no compared call ran."""
    remarks: tuple[tuple[str, str], ...] = ()
    """What is worth a look and is no difference, each with a call that shows it."""


class Search:
    """Rounds of calls, each led by what the earlier ones reached."""

    def __init__(self, versions: Versions, subject: Subject, survey: Survey, calls: Calls) -> None:
        self._versions = versions
        self._subject = subject
        self._others = [s for s in survey.subjects if s is not subject and not s.helpers]
        self._renamed = survey.renamed
        self._calls = calls
        self._deadline = 0.0
        self._tried: set[Term] = set()
        self._reached: set[Line] = set()
        self._promising: list[Case] = []
        self._compared: set[Term] = set()
        self._stops = self._suspects = 0
        self._obstacles: Counter[str] = Counter()
        self._doubt: str | None = None
        self._remarks: dict[str, str] = {}
        self._found: dict[tuple[frozenset[Subject], bool], Difference] = {}

    def run(self, seconds: float) -> Comparison:
        """Search until there is little more to learn, or for about `seconds`."""
        self._deadline = time.monotonic() + seconds
        cases = self._calls.recorded()
        self._try(cases, _RECORDED_SECONDS)
        recorded = len(self._compared.intersection(case.script for case in cases))
        has_objects = any(t.kind == "held" for case in cases for t in case.script.walk())
        size = _ROUND_WITH_OBJECTS if has_objects else _ROUND
        self._try(self._calls.bordering(cases, size), _SEEDED_SECONDS)
        for done in range(_MAX_ROUNDS):
            if self._is_over(done):
                break
            self._try(self._calls.seeded(size, self._promising), _SEEDED_SECONDS)
        differences, obstacle = (
            tuple(self._found.values()),
            None if self._found else self._obstacle(),
        )
        remarks = tuple(self._remarks.items())
        if obstacle:
            return Comparison(self._subject, obstacle=obstacle, remarks=remarks)
        unreached = self._unreached()
        return Comparison(
            self._subject, len(self._compared), recorded, differences, None, unreached, remarks
        )

    def _is_over(self, rounds: int) -> bool:
        is_settled = (frozenset(), False) in self._found or self._suspects >= _MAX_SUSPECTS
        if is_settled or self._stops >= _MAX_STOPS or time.monotonic() > self._deadline:
            return True
        is_thorough = rounds >= _MIN_ROUNDS and not self._unreached()
        return is_thorough or (rounds >= _MIN_ROUNDS // 2 and not self._promising)

    def _obstacle(self) -> str | None:
        if self._doubt or self._compared:
            return self._doubt
        if self._obstacles and (
            not self._promising or self._obstacles.total() > len(self._tried) / 2
        ):
            return self._obstacles.most_common(1)[0][0]
        if self._calls.lacking and not self._promising:
            return f"no value for `{self._calls.lacking}` can be made, or rebuilt from a test"
        if self._promising:
            return "no call reached the changed lines"
        return "the old version took none of the arguments that were tried"

    def _unreached(self) -> tuple[int, ...]:
        ran = {line for path, line in self._reached if path == self._subject.path}
        return tuple(lines[0] for lines in self._subject.changed if ran.isdisjoint(lines))

    def _try(self, cases: Sequence[Case], seconds: float, levels: int = 2) -> None:
        """Perform the new ones among some cases, and then those that follow from them."""
        cases = [case for case in dict.fromkeys(cases) if case.script not in self._tried]
        if not cases:
            return
        outcomes = self._versions.perform([case.script for case in cases], seconds)
        self._stops += len(outcomes) < len(cases)
        leads = []
        for case, (old, new) in zip(cases, outcomes, strict=False):
            self._tried.add(case.script)
            if self._judge(case, old, new) and (new.closure or old.hidden != new.hidden):
                leads.append((case, new.closure))
        following: list[Case] = []
        for case, closure in leads[: _MAX_FOLLOWED if levels else 0]:
            following += (
                self._calls.applying(case, closure) if closure else self._calls.observing(case)
            )
        self._try(following, seconds, levels - 1)

    def _judge(self, case: Case, old: Outcome, new: Outcome) -> bool:
        """Take note of one case. True if both versions returned the same."""
        if obstacle := old.obstacle or new.obstacle:
            self._note_obstacle(case, old, new, obstacle)
            return False
        if not old.is_promise:
            if new.ending is Ending.RETURNED and not case.is_guess:
                self._remark(f"returns where the old version crashed with {old.error[0]}", case)
            return False
        if not self._promising or not new.lines <= self._reached:
            self._promising.append(case)
        self._reached |= new.lines
        if _runs_changes(self._subject, old, new):
            self._compared.add(case.script)
        if self._contrast(case.script, old, new):
            self._examine(case, old, new)
            return False
        return old.ending is Ending.RETURNED

    def _note_obstacle(self, case: Case, old: Outcome, new: Outcome, obstacle: str) -> None:
        self._obstacles[obstacle] += 1
        numbers = [abs(t.atom) for t in case.script.walk() if t.kind in ("int", "float")]
        if Ending.ENDLESS in (old.ending, new.ending) and max(numbers, default=0) > _SMALL:
            self._calls.values.stay_below(max(numbers))
        elif old.is_promise and new.ending is not Ending.UNBUILT:
            self._doubt = f"on a call that the old version answers, {obstacle}"
            self._remark("no longer gives an answer that can be compared", case)

    def _remark(self, remark: str, case: Case) -> None:
        call = show_call(case.script)
        self._remarks[remark] = min(self._remarks.get(remark, call), call, key=len)

    def _contrast(self, script: Term, old: Outcome, new: Outcome) -> Contrast | None:
        if not old.is_promise or new.obstacle:
            return None
        clues = self._subject.clues
        has_set = any(each.kind in ("set", "frozenset") for each in script.walk())
        any_order = (clues.makes_set or has_set) and not clues.sorts
        return contrast(old.without(self._renamed), new, any_order=any_order)

    def _through(self, old: Outcome, new: Outcome) -> frozenset[Subject]:
        return frozenset(each for each in self._others if _runs_changes(each, old, new))

    def _examine(self, case: Case, old: Outcome, new: Outcome) -> None:
        """Shrink and confirm a difference, unless one as telling is known."""
        through, doubt = self._through(old, new), self._doubt_of(case)
        if any(known <= through and unsure <= bool(doubt) for known, unsure in self._found):
            return
        if chance := old.chance or new.chance:
            self._doubt = f"its result depends on {chance}"
        elif self._suspects < _MAX_SUSPECTS:
            self._suspects += 1
            found = self._confirm(self._shrink(case.script, through), doubt)
            if found := found or self._confirm(case.script, doubt):
                self._found[found.through, bool(doubt)] = found
            else:
                self._doubt = "the same call gives different results"

    def _doubt_of(self, case: Case) -> str:
        if case.is_guess:
            return "the types of its arguments are a guess"
        if case.mixes_objects:
            return "only on objects that the tests never used together"
        if self._subject.is_private and not case.is_recorded:
            return "it is private, and no test makes this call"
        return ""

    def _shrink(self, script: Term, through: frozenset[Subject]) -> Term:
        refused: set[Term] = set()
        for _ in range(_MAX_SHRINKS):
            options = list(islice((s for s in simpler(script) if s not in refused), _SHRINK_TRIES))
            if not options or time.monotonic() > self._deadline:
                break
            outcomes = self._versions.perform(options, _SEEDED_SECONDS)
            for option, (old, new) in zip(options, outcomes, strict=False):
                if self._contrast(option, old, new) and self._through(old, new) <= through:
                    script = option
                    break
                refused.add(option)
        return script

    def _confirm(self, script: Term, doubt: str) -> Difference | None:
        """Make the call twice in a fresh process. The old version must agree with itself."""
        outcomes = self._versions.perform([script, script], _RECORDED_SECONDS)
        if len(outcomes) < 2 or any(each.chance for pair in outcomes for each in pair):
            return None
        if contrast(outcomes[0][0], outcomes[1][0]):
            return None
        for (old, new), when in zip(outcomes, ("", "  # the second time"), strict=True):
            if found := self._contrast(script, old, new):
                shown = show_outcomes(old, new, found)
                return Difference(show_call(script) + when, *shown, self._through(old, new), doubt)
        return None


def _runs_changes(subject: Subject, old: Outcome, new: Outcome) -> bool:
    return bool(old.lines & subject.old_marks or new.lines & subject.new_marks)
