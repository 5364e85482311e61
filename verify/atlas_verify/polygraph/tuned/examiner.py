"""Deciding one mutant: by the quickest trial that can be trusted, then by slower ones.

The truth is what the whole suite says in a new process. A quick trial stands for it only when:

- a failure does not happen in the same trial without the mutant, and happens again with it;
- a pass leaves the project's modules as the same trial leaves them without the mutant.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from atlas_verify.polygraph.mutants import Mutant
from atlas_verify.polygraph.outcomes import TESTS_NAMED, Outcome, Status
from atlas_verify.polygraph.tuned.attempt import Attempt
from atlas_verify.polygraph.tuned.baseline import Measured
from atlas_verify.polygraph.tuned.lane import Lane
from atlas_verify.polygraph.tuned.ranking import Ranking
from atlas_verify.polygraph.tuned.worker.protocol import (
    BARE,
    COLLECTION,
    ORIGIN,
    WARM,
    Ended,
    Order,
)

_PROMOTED = 3
_SCOUTED = 8
_SCOUTS_ON_CREDIT = 30
_FORK_SECONDS = 0.015
_DETOURS = 4
_SMALL_SUITE_TESTS = 60
_SMALL_SUITE_SECONDS = 0.5
"""A suite within both limits is cheap enough to run whole for every survivor."""
_ROUNDS_FOR_A_SUSPECT = 5


class FlakyError(Exception):
    """A test was seen both to pass and to fail in the same trial."""

    def __init__(self, test: str, message: str) -> None:
        super().__init__(test, message)
        self.test = test
        self.message = message


class Examiner:
    """Shared by the lanes, so that what one has learned spares the others a trial."""

    def __init__(self, measured: Measured, spans: dict[Mutant, int], timeout_factor: float) -> None:
        assert measured.survey is not None
        self.flaky: frozenset[str] = frozenset()
        self._measured = measured
        self._survey = survey = measured.survey
        self._spans = spans
        self._factor = timeout_factor
        self._ranking = Ranking(survey)
        self._is_small = (
            len(survey.green) <= _SMALL_SUITE_TESTS and survey.suite_seconds <= _SMALL_SUITE_SECONDS
        )
        self._scouting = _SCOUTS_ON_CREDIT
        """Rises with each scout that stays and falls faster with each that is lost."""
        self._hardy: set[int] = set()
        self._controls: dict[Attempt, bool] = {}
        self._digests: dict[frozenset[str], set[int | None]] = {}

    def decide(self, lane: Lane, mutant: Mutant) -> Outcome:
        """Raises `FlakyError` if a test must be left out first."""
        survey = self._survey
        points = [point for point in lane.points if point <= self._measured.last_point]
        reaching = survey.in_order(
            survey.hitting(survey.sites[mutant].probe) + survey.reading(mutant.path)
        )
        if survey.runs_on_import(mutant):
            reaching = survey.green
            points = [point for point in points if point != WARM]
        elif not reaching:
            return Outcome(mutant, Status.UNCOVERED)
        if not (steady := [test for test in reaching if test not in self.flaky]):
            return Outcome(mutant, Status.NOT_RUN, reason="Only flaky tests reach it.")
        if points[-1] == WARM and (killer := self._scout(lane, mutant, steady)):
            self._ranking.credit(mutant, killer)
            return Outcome(mutant, Status.KILLED, killer)
        return self._try_from(lane, mutant, steady, points)

    def _scout(self, lane: Lane, mutant: Mutant, tests: list[str]) -> str | None:
        """Where tests take less time than a fork, look for a kill in one that is used again."""
        survey = self._survey
        if survey.is_taken_from_disk(mutant.path) or self._scouting < 0:
            return None
        likeliest = self._ranking.likeliest(mutant, tests, _SCOUTED)
        spent = accumulate(survey.seconds[test] for test in likeliest)
        quick = tuple(likeliest[: sum(seconds < _FORK_SECONDS for seconds in spent)])
        if not quick:
            return None
        ended = self._run(lane, Attempt(WARM, quick), mutant, patient=False, scout=True)
        self._scouting += 1 if ended.stays else -3
        if ended.how == "unscoutable":
            self._scouting = -1
        return ended.test if ended.how == "failed" and ended.stays else None

    def _try_from(self, lane: Lane, mutant: Mutant, tests: list[str], points: list[int]) -> Outcome:
        ended = Ended("")
        for attempt in self._attempts(mutant, tests, points[-1]):
            attempt, ended = self._run_around_loops(lane, attempt, mutant)
            if ended.how == "unviable":
                return Outcome(mutant, Status.NOT_RUN, reason=ended.message, viable=False)
            if ended.how == "unswappable":
                return self._try_from(lane, mutant, tests, points[:-1])
            if ended.how == "passed":
                if self._acquits(lane, attempt, ended):
                    self._hardy.add(self._survey.sites[mutant].probe)
                    named = tuple(self._named(mutant, tests))
                    return Outcome(mutant, Status.SURVIVED, tests=named, tests_run=len(tests))
            elif self._convicts(lane, attempt, mutant, ended):
                self._ranking.credit(mutant, ended.test or COLLECTION)
                status = Status.KILLED if ended.how == "failed" else Status.TIMEOUT
                return Outcome(mutant, status, ended.test)
        test, reason = ended.test or COLLECTION, "The tests cannot be collected a second time."
        if self._controls.get(attempt.up_to(test, ended.first_turn)):
            # The chance may be the mutant's own doing, so the test keeps its other kills.
            reason = f"{test} fails with it only now and then."
        elif test in self._survey.file_of:
            raise FlakyError(test, ended.message)
        return Outcome(mutant, Status.NOT_RUN, reason=reason)

    def _run_around_loops(
        self, lane: Lane, attempt: Attempt, mutant: Mutant
    ) -> tuple[Attempt, Ended]:
        """Waiting out an endless loop is the dearest way to a kill, so other tests go first."""
        if attempt.tests is None:
            return attempt, self._run(lane, attempt, mutant)
        ended = self._run(lane, attempt, mutant, patient=False)
        if ended.how != "stalled":
            return attempt, ended
        stalled, left = ended.test or "", attempt.tests
        for _ in range(_DETOURS):
            if ended.how != "stalled":
                break
            left = self._ranking.unlike(mutant, ended.test or "", left)
            detour = replace(attempt, tests=left, can_acquit=False)
            ended = self._run(lane, detour, mutant, patient=False)
            if ended.how in ("failed", "endless") and self._convicts(lane, detour, mutant, ended):
                return detour, ended
        ended = self._run(lane, attempt, mutant)
        if ended.how not in ("timeout", "endless"):
            self._ranking.be_patient_with(stalled)
        return attempt, ended

    def _attempts(self, mutant: Mutant, tests: list[str], point: int) -> Iterator[Attempt]:
        survey = self._survey
        if not survey.runs_on_import(mutant):
            sequence = self._sequence(mutant, tests)
            files = None if point == WARM else self._files(sequence)
            yield Attempt(point, sequence, files)
        elif not (self._is_small or survey.sites[mutant].probe in self._hardy) and (
            near := [test for test in survey.near(mutant) if test not in self.flaky]
        ):
            files = self._files(self._ranking.likeliest(mutant, near, 1))
            first = self._sequence(mutant, [test for test in near if survey.file_of[test] in files])
            yield Attempt(point, first, self._files(first), can_acquit=False)
        yield Attempt(point)
        if point != BARE:
            yield Attempt(BARE)

    def _sequence(self, mutant: Mutant, tests: list[str]) -> tuple[str, ...]:
        """The likeliest killers, the other tests, and those that share something with them."""
        promoted = self._ranking.likeliest(mutant, tests, _PROMOTED)
        survey = self._survey
        sharing = survey.sharing(tests) + survey.returning(mutant) + survey.neighbours(tests)
        sharing = [test for test in sharing if test not in self.flaky]
        if sharing:
            # What one test leaves for another shows only in the suite's own order.
            ordered = survey.in_order(tests + sharing)
            # pytest cannot set a test up straight after itself.
            return (*promoted, *ordered[promoted[-1:] == ordered[:1] :])
        return (*promoted, *self._ranking.slow_last([t for t in tests if t not in promoted]))

    def _files(self, tests: tuple[str, ...] | list[str]) -> tuple[str, ...]:
        return tuple(sorted({self._survey.file_of[test] for test in tests}))

    def _named(self, mutant: Mutant, tests: list[str]) -> list[str]:
        survey = self._survey
        near = survey.near(mutant) if survey.runs_on_import(mutant) else []
        near = near or [
            t for t in survey.hitting(survey.sites[mutant].probe) if t not in self.flaky
        ]
        return list(dict.fromkeys(near + tests))[:TESTS_NAMED]

    def _acquits(self, lane: Lane, attempt: Attempt, ended: Ended) -> bool:
        if attempt.tests is None:
            return True
        if self._is_small or not (attempt.can_acquit and ended.complete) or ended.digest is None:
            return False
        usual = self._digests.setdefault(frozenset(attempt.tests), set())
        if ended.digest not in usual:
            usual.add(self._run(lane, attempt, None, digest=True).digest)
        return ended.digest in usual

    def _convicts(self, lane: Lane, attempt: Attempt, mutant: Mutant, ended: Ended) -> bool:
        test = ended.test or COLLECTION
        control = attempt.up_to(test, ended.first_turn)
        if control not in self._controls:
            self._controls[control] = self._run(lane, control, None).how == "passed"
        if not self._controls[control]:
            self._ranking.demote(test)
            return False
        for _ in range(0 if ended.repeatable else _ROUNDS_FOR_A_SUSPECT):
            again = self._run(lane, control, mutant)
            self._controls[control] = self._run(lane, control, None).how == "passed"
            if again.how == "passed" or not self._controls[control]:
                return False
        return True

    def _run(
        self,
        lane: Lane,
        attempt: Attempt,
        mutant: Mutant | None,
        *,
        digest: bool = False,
        patient: bool = True,
        scout: bool = False,
    ) -> Ended:
        survey, tests = self._survey, attempt.tests
        order = Order(
            attempt.limit(survey, self._factor),
            None if tests is None else list(tests),
            (*(test.id for test in survey.red), *self.flaky),
            attempt.until,
            None if attempt.files is None else list(attempt.files),
            digest=digest,
        )
        if mutant is None:
            return lane.run(attempt.point, order)
        order = order._replace(
            path=mutant.path,
            span=self._spans[mutant],
            replacement=mutant.replacement.decode("latin-1"),
            digest=tests is not None and attempt.can_acquit and not self._is_small,
            scout=scout,
            proven=self._ranking.killers(),
            patience=None if patient else [*map(self._ranking.patience, tests or ())],
        )
        # An import hook of the project's own may read the file without passing the origin.
        point = BARE if mutant.path in survey.opaque and attempt.point == ORIGIN else attempt.point
        return lane.run(point, order, mutant if survey.is_taken_from_disk(mutant.path) else None)
