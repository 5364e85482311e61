"""Guessing which test will kill a mutant, from the kills so far. A guess only ever costs time."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from atlas_verify.polygraph.mutants import Mutant
from atlas_verify.polygraph.tuned.survey import Survey
from atlas_verify.polygraph.tuned.worker.protocol import Site

_SLOW_SECONDS = 0.05
_STALL_SECONDS = 0.02
_STALL_FACTOR = 4


class Ranking:
    """Shared by the lanes."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._kills: dict[int, Counter[str]] = defaultdict(Counter)
        self._all_kills: Counter[str] = Counter()
        self._needy: set[str] = set()
        self._stalls: Counter[str] = Counter()
        self._false_stalls: Counter[str] = Counter()

    def credit(self, mutant: Mutant, test: str) -> None:
        """Note a kill."""
        site = self._survey.sites[mutant]
        for probe in (site.probe, site.entry):
            self._kills[probe][test] += 1
        self._all_kills[test] += 1

    def killers(self) -> list[str]:
        """The tests that have killed."""
        return list(self._all_kills)

    def demote(self, test: str) -> None:
        """Note that a test needs others to run before it."""
        self._needy.add(test)

    def likeliest(self, mutant: Mutant, tests: Sequence[str], count: int) -> list[str]:
        """The few that are most worth running first."""
        site, survey = self._survey.sites[mutant], self._survey
        here, nearby = self._kills[site.probe], self._kills[site.entry]

        def doubt(test: str) -> tuple[float, ...]:
            slowness = int(survey.seconds[test] / _SLOW_SECONDS).bit_length()
            known = (-here.get(test, 0), slowness, -nearby.get(test, 0), -_likeness(test, site))
            return (*known, -self._all_kills.get(test, 0), -survey.breadth(test))

        return sorted((test for test in tests if test not in self._needy), key=doubt)[:count]

    def patience(self, test: str) -> float:
        """The CPU seconds after which a test is likely to be in an endless loop."""
        usual = _STALL_SECONDS + _STALL_FACTOR * self._survey.seconds[test]
        return usual * math.pow(_STALL_FACTOR, self._false_stalls[test])

    def be_patient_with(self, test: str) -> None:
        """Note that a test was only slow, as when it is the first to import something."""
        self._false_stalls[test] += 1

    def unlike(self, mutant: Mutant, stalled: str, tests: Sequence[str]) -> tuple[str, ...]:
        """The other tests, led by those that go least where a stalled one went."""
        self._stalls[stalled] += 1
        others = dict.fromkeys(test for test in tests if test != stalled)
        site, overlap = self._survey.sites[mutant], self._survey.overlap

        def doubt(test: str) -> tuple[int, ...]:
            return self._stalls[test], -_likeness(test, site), overlap(test, stalled)

        return tuple(sorted(others, key=doubt))

    def slow_last(self, tests: Sequence[str]) -> list[str]:
        """The tests in their order, but for the slow ones."""
        return sorted(tests, key=lambda test: self._survey.seconds[test] > _SLOW_SECONDS)


def _likeness(test: str, site: Site) -> int:
    """A test that is named after a function is likely to check it."""
    name = test.lower()
    words = (owner.strip("_").lower() for owner in site.owners)
    return sum(depth for depth, word in enumerate(words, 1) if word in name)
