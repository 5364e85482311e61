"""Which candidate is best. It is a function of the evidence alone, and there is no I/O here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from atlas_store.words import a_few
from atlasd.orchestrate.lens.shape import Shape


@dataclass(frozen=True)
class Evidence:
    """What was measured of a candidate. None of it is the model's word."""

    files: tuple[str, ...] = ()
    shape: Shape = field(default_factory=Shape)
    is_idle: bool = False
    """Whether it changed no code and fixed no test, where the request seems to call for that."""
    stopped: str = ""
    """Why its run ended before the model was done."""
    passed: int = 0
    fixed: tuple[str, ...] = ()
    broken: tuple[str, ...] = ()
    failing: tuple[str, ...] = ()
    """These four are of the tests as the run found them. The `failing` ones failed before too."""
    unmet: tuple[str, ...] = ()
    """Those of the failing ones that it was to fix."""
    timed_out: bool = False
    """Whether those tests, or its own, did not end in time. It gets no receipt then."""
    tampering: tuple[str, ...] = ()
    """How its source, with which tests were fixed, seems to meddle with their running."""
    echoes: tuple[str, ...] = ()
    """The fixed tests' own values that its source returns or compares with: a sign, no proof."""
    altered: tuple[str, ...] = ()
    """What it did to existing tests or to the checks' config, other than to add tests."""
    hides_failures: bool = False
    """Whether fewer tests fail as it has them than as they were."""
    receipt: str | None = None
    """The rest is from this receipt, and so rests on the tests as the candidate has them."""
    breaking_claims: tuple[str, ...] = ()
    doubted_claims: tuple[str, ...] = ()
    """The others that failed, which the request may call for. Polygraph's is not among them."""
    proving_tests: int = 0
    polygraph: str | None = None
    survivors: int = 0
    """The mutants that no test noticed, or that were excused."""

    @property
    def fault(self) -> str:
        """Why it may not land. Empty if it passes."""
        faults = (
            (not self.files, self.stopped or "it changed nothing"),
            (self.timed_out, "the tests do not end in time with it"),
            (self.tampering, a_few(self.tampering)),
            (self.broken, f"it breaks {a_few(self.broken)}"),
            (self.hides_failures, f"it hides the failure of {a_few(self.failing)}"),
            (self.unmet, f"it does not fix {a_few(self.unmet)}"),
            (self.breaking_claims, f"it fails {a_few(self.breaking_claims)}"),
            (self.stopped, self.stopped),
        )
        return next((words for holds, words in faults if holds), "")

    @property
    def needs_repair(self) -> bool:
        """Also where it passes, but may have left the work undone or bent the tests."""
        is_doubtful = self.altered or self.echoes or (self.failing and not self.fixed)
        return bool(self.files and (self.fault or is_doubtful))

    @property
    def rests_on_edits(self) -> bool:
        """Whether the original tests fail it, and those that it made of them do not."""
        passes_own = self.receipt and not (self.breaking_claims or self.tampering or self.stopped)
        return bool(self.altered and passes_own and (self.broken or self.hides_failures))

    @property
    def is_sound(self) -> bool:
        """Whether it did the work, and leaves nothing to repair."""
        return bool(self.files) and not (self.is_idle or self.needs_repair)

    @property
    def order(self) -> tuple[int, ...]:
        """Lower is better. What a weaker test could improve comes after `altered`."""
        return (
            not self.files,
            # Whoever leaves the code alone breaks nothing, and would beat every real attempt.
            self.is_idle,
            bool(self.fault),
            bool(self.tampering),
            self.timed_out,
            len(self.broken) - len(self.fixed),
            len(self.failing),
            bool(self.echoes),
            bool(self.altered),
            bool(self.stopped),
            self.receipt is None,
            len(self.breaking_claims),
            not self.proving_tests,
            len(self.doubted_claims),
            self.polygraph not in ("trusted", "empty"),
            self.survivors,
            self.shape.magnitude,
        )


def rank(evidence: Sequence[Evidence], lens: Callable[[Shape], float] | None = None) -> list[int]:
    """The places in `evidence`, best first. A tie goes by the lens, the size, the place."""

    def key(place: int) -> tuple[float, ...]:
        each = evidence[place]
        return (*each.order, -lens(each.shape) if lens else 0, each.shape.lines)

    return sorted(range(len(evidence)), key=key)
