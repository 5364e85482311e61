"""Which tests a trial runs, from which point, and for how long."""

from dataclasses import dataclass, replace

from atlas_verify.polygraph.tuned.survey import Survey

_GRACE_SECONDS = 1.0
_PATIENCE_SECONDS = 30.0
"""What a few tests of a long suite get beyond their share of the limit."""


@dataclass(frozen=True)
class Attempt:
    """A trial without its mutant, so that it also serves as the control."""

    point: int
    tests: tuple[str, ...] | None = None
    """None is the whole suite."""
    files: tuple[str, ...] | None = None
    until: str | None = None
    can_acquit: bool = True
    """Whether it holds every test that runs the mutant."""

    def up_to(self, test: str, first_turn: bool) -> "Attempt":
        """The part that ends with a test. One that was promoted has two turns."""
        if self.tests is None or test not in self.tests:
            return replace(self, until=test)
        turns = [place for place, each in enumerate(self.tests, 1) if each == test]
        return Attempt(self.point, self.tests[: turns[0 if first_turn else -1]], self.files)

    def limit(self, survey: Survey, factor: float) -> float:
        """Its seconds. A mutant that only slows the tests down must not count as caught."""
        whole = factor * (survey.startup_seconds + survey.suite_seconds)
        if self.tests is not None:
            own = survey.startup_seconds + sum(survey.seconds[test] for test in self.tests)
            whole = min(whole, factor * own + _PATIENCE_SECONDS)
        return whole + _GRACE_SECONDS
