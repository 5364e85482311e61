"""Guessing which test will kill a mutant, from the kills so far. A guess only ever costs time."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from atlas_verify.polygraph.mutants import Mutant
from atlas_verify.polygraph.tuned.survey import Survey

_SLOW_SECONDS = 0.05


class Ranking:
    """Shared by the lanes."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._kills: dict[int, Counter[str]] = defaultdict(Counter)
        self._all_kills: Counter[str] = Counter()
        self._needy: set[str] = set()

    def credit(self, mutant: Mutant, test: str) -> None:
        """Note a kill."""
        site = self._survey.sites[mutant]
        for probe in (site.probe, site.entry):
            self._kills[probe][test] += 1
        self._all_kills[test] += 1

    def demote(self, test: str) -> None:
        """Note that a test needs others to run before it."""
        self._needy.add(test)

    def likeliest(self, mutant: Mutant, tests: Sequence[str], count: int) -> list[str]:
        """The few that are most worth running first."""
        site, survey = self._survey.sites[mutant], self._survey
        here, nearby = self._kills[site.probe], self._kills[site.entry]

        def doubt(test: str) -> tuple[float, ...]:
            slowness = int(survey.seconds[test] / _SLOW_SECONDS).bit_length()
            known = (-here.get(test, 0), slowness, -nearby.get(test, 0))
            return (*known, -self._all_kills.get(test, 0), -survey.breadth(test))

        return sorted((test for test in tests if test not in self._needy), key=doubt)[:count]

    def slow_last(self, tests: Sequence[str]) -> list[str]:
        """The tests in their order, but for the slow ones."""
        return sorted(tests, key=lambda test: self._survey.seconds[test] > _SLOW_SECONDS)
