"""The result of a run, as callers read it and as `--json` prints it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from atlas_store.errors import Exit
from atlas_verify.polygraph.outcomes import Baseline, Outcome, RedTest, Status
from atlas_verify.polygraph.scope import Skipped

FORMAT_VERSION = 1


class Verdict(StrEnum):
    """Whether the tests would notice a bug in the mutated lines."""

    TRUSTED = "trusted"
    UNTRUSTED = "untrusted"
    INCONCLUSIVE = "inconclusive"
    EMPTY = "empty"

    @property
    def exit_code(self) -> Exit:
        """What a command that gives this verdict exits with."""
        codes = {Verdict.UNTRUSTED: Exit.FAILED, Verdict.INCONCLUSIVE: Exit.UNCHECKED}
        return codes.get(self, Exit.OK)


@dataclass(frozen=True)
class Result:
    """One mutant and what became of it."""

    path: str
    line: int
    status: Status
    diff: str
    killed_by: str | None = None
    tests: tuple[str, ...] = ()
    """The first few of the tests that ran a survivor."""
    tests_run: int = 0
    operator: str = ""
    hint: str = ""
    reason: str | None = None
    """Why it was not run."""
    start: int = 0
    end: int = 0
    """Offsets in bytes of what `replacement` stands for."""
    replacement: str = ""

    @classmethod
    def of(cls, outcome: Outcome, source: bytes) -> "Result":
        """An outcome, with the diff of its mutant."""
        mutant = outcome.mutant
        return cls(
            mutant.path,
            mutant.line,
            outcome.status,
            mutant.diff(source),
            outcome.killed_by,
            outcome.tests,
            outcome.tests_run,
            mutant.operator,
            mutant.hint,
            outcome.reason,
            mutant.start,
            mutant.end,
            mutant.replacement.decode(errors="surrogateescape"),
        )


@dataclass(frozen=True)
class Excuse:
    """A mutant that a comment in the source declares equivalent."""

    path: str
    line: int
    reason: str


@dataclass(frozen=True)
class Report:
    """A verdict with its evidence."""

    verdict: Verdict
    reason: str
    """One line."""
    next_step: str | None
    threshold: float
    mutants: tuple[Result, ...]
    baselines: tuple[Baseline, ...] = ()
    """One for each project whose tests were run."""
    excused: tuple[Excuse, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    excluded: tuple[str, ...] = ()
    unviable: int = 0
    """Mutants that do not compile. They are not among `mutants`."""
    cached: int = 0
    interrupted: bool = False
    seconds: float = 0.0

    @property
    def survivors(self) -> tuple[Result, ...]:
        """The mutants that no test noticed, uncovered ones included."""
        return tuple(each for each in self.mutants if each.status.missed)

    @property
    def score(self) -> float | None:
        """The share of the decided mutants that were caught."""
        caught = sum(each.status.caught for each in self.mutants)
        decided = caught + len(self.survivors)
        return caught / decided if decided else None

    def to_json(self) -> dict[str, Any]:
        """The document of `--json`."""
        counts = Counter(each.status for each in self.mutants)
        totals = {status.value: counts[status] for status in Status}
        return {"version": FORMAT_VERSION, **asdict(self), "score": self.score, "counts": totals}

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> "Report":
        """Raises `KeyError`, `TypeError` or `ValueError` for what `to_json` did not give."""
        if document["version"] != FORMAT_VERSION:
            raise ValueError(f"its format is version {document['version']}, not {FORMAT_VERSION}")
        fields = {name: document[name] for name in cls.__dataclass_fields__}
        nested: dict[str, Any] = {
            "verdict": Verdict(fields["verdict"]),
            "mutants": tuple(
                Result(**{**each, "status": Status(each["status"]), "tests": tuple(each["tests"])})
                for each in fields["mutants"]
            ),
            "baselines": tuple(map(baseline_from_json, fields["baselines"])),
            "excused": tuple(Excuse(**each) for each in fields["excused"]),
            "skipped": tuple(Skipped(**each) for each in fields["skipped"]),
            "excluded": tuple(fields["excluded"]),
        }
        return cls(**fields | nested)


def baseline_from_json(document: Mapping[str, Any]) -> Baseline:
    """The inverse of `dataclasses.asdict`."""
    red = tuple(RedTest(**each) for each in document["red"])
    return Baseline(**{**document, "red": red, "notes": tuple(document["notes"])})
