"""One machine-checked statement about a change."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from enum import StrEnum
from typing import Any

MAX_FINDINGS = 200
MAX_DETAIL_CHARACTERS = 4000
REUSED = "reused_from"
"""The fact that says when a claim was checked, if that was in an earlier run."""
ACCEPTED_AS = "accepted_as"
"""The fact that lists those names given to `--accept` that matched a difference of a claim."""


class Status(StrEnum):
    """How a claim came out. What could not be checked is skipped, and never a pass."""

    PASS = "pass"
    FAIL = "fail"
    SKIPPED = "skipped"
    ORACLE_WEAK = "oracle-weak"
    """It passed, but on the word of tests that Polygraph does not trust."""

    @property
    def is_bad(self) -> bool:
        """Whether it fails the receipt."""
        return self in (Status.FAIL, Status.ORACLE_WEAK)


class Level(StrEnum):
    """How much a finding matters. An error is a reason why its claim failed."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True)
class Finding:
    """Something that a reader of the receipt should look at."""

    level: Level
    message: str
    """One line."""
    path: str | None = None
    line: int | None = None
    detail: str = ""
    """Shown as it is: a diff, a call with its results, or the end of a tool's output."""

    @property
    def place(self) -> str:
        """`PATH:LINE`, or as much of it as is known."""
        return ":".join(str(part) for part in (self.path, self.line) if part)


@dataclass(frozen=True)
class Claim:
    """A claim with its evidence."""

    name: str
    status: Status
    reason: str
    """One line on what was found, or on why nothing was checked."""
    findings: tuple[Finding, ...] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    """The rest of the evidence, as JSON values."""

    @property
    def is_doubtful(self) -> bool:
        """Whether anything was found that is more than a note."""
        return any(finding.level is not Level.NOTE for finding in self.findings)

    def to_json(self) -> dict[str, Any]:
        """The claim as a receipt holds it: the gravest findings first, and bounded in size."""
        ordered = sorted(self.findings, key=lambda finding: list(Level).index(finding.level))
        evidence = {
            **self.facts,
            "findings": [
                {**asdict(finding), "detail": finding.detail[-MAX_DETAIL_CHARACTERS:]}
                for finding in ordered[:MAX_FINDINGS]
            ],
        }
        if len(ordered) > MAX_FINDINGS:
            evidence["findings_left_out"] = len(ordered) - MAX_FINDINGS
        return {
            "name": self.name,
            "status": self.status,
            "reason": self.reason,
            "evidence": evidence,
        }

    @classmethod
    def from_json(cls, claim: Mapping[str, Any]) -> "Claim":
        """The reverse of `to_json`."""
        facts = dict(claim["evidence"])
        findings = tuple(
            Finding(Level(each["level"]), *(each[part.name] for part in fields(Finding)[1:]))
            for each in facts.pop("findings")
        )
        return cls(claim["name"], Status(claim["status"]), claim["reason"], findings, facts)
