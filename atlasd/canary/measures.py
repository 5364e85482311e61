"""What the canary measures in each attempt at a task, and over how many nights."""

from dataclasses import dataclass

BASELINE_NIGHTS = 30
FEWEST_BASELINE_NIGHTS = 5
HELD_NIGHTS = 3


@dataclass(frozen=True)
class Measure:
    """One figure of an attempt. Its key is stored in the ledger."""

    key: str
    label: str
    least: float
    """A smaller move is of no interest, however certain. For a count, a share of its baseline."""
    is_share: bool = True
    worse: int = 0
    """1 if only a rise is a sign of drift, -1 if only a fall is, 0 if either is."""
    behaviour: str = ""
    """Measures that name the same behaviour count as one."""

    def shown(self, value: float) -> str:
        if self.is_share:
            return f"{value:.0%}"
        return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


@dataclass(frozen=True)
class Shift:
    """A measure in two spans of nights, over the tasks that were attempted in both."""

    measure: str
    before: float
    after: float
    z: float
    attempts: int
    """In the later span."""

    def __str__(self) -> str:
        measure = BY_KEY[self.measure]
        return f"{measure.label} from {measure.shown(self.before)} to {measure.shown(self.after)}"


PASS_RATE = Measure("pass_rate", "pass rate", 0.15, worse=-1)
MEASURES = (
    PASS_RATE,
    Measure("rewrites", "edits that rewrote a whole file", 0.15),
    Measure("reads_before_edit", "reads before the first edit", 0.25, is_share=False),
    Measure("looking", "tool calls that read or search", 0.10, behaviour="tool mix"),
    Measure("editing", "tool calls that edit", 0.10, behaviour="tool mix"),
    Measure("shell", "tool calls to the shell", 0.10, behaviour="tool mix"),
    Measure("tokens_per_solve", "tokens per solve", 0.25, is_share=False),
    Measure("failed_receipts", "attempts with a failed receipt", 0.15, worse=1),
    Measure("refusals", "attempts with a refusal", 0.15, worse=1),
    Measure("format_errors", "attempts with a format error", 0.15, worse=1),
)
BY_KEY = {measure.key: measure for measure in MEASURES}
