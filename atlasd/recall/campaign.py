"""A recall as it stands: what was asked for, and what has become of each hunk. There is no I/O."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any

from atlas_miners.roles import is_test
from atlas_store.words import utc_day

BATCH_HUNKS = 40
"""Each batch runs the whole test suite, so a smaller one would cost more than it saves."""


class State(StrEnum):
    """How far a recall is."""

    PROPOSED = "proposed"
    """It waits for a person, and has no hunks yet."""
    RUNNING = "running"
    STOPPED = "stopped"
    DONE = "done"
    DISMISSED = "dismissed"


class Standing(StrEnum):
    """What is known of a hunk, the gravest first."""

    FAILED = "failed"
    ORACLE_WEAK = "oracle-weak"
    UNCHECKED = "unchecked"
    PENDING = "pending"
    REPAIRED = "repaired"
    """It failed, and passes on a branch whose receipt satisfies careful mode."""
    EMPTY = "empty"
    """No check fails in it, and it has nothing to mutate."""
    NOT_APPLICABLE = "not-applicable"
    """Prose, or test code that does not fail. No check could say more of it."""
    PASSED = "passed"


NOTHING_TO_MUTATE = (Standing.EMPTY, Standing.NOT_APPLICABLE)
SOUND = (Standing.PASSED, *NOTHING_TO_MUTATE)
"""Every check that applies was made, and none objects."""


@dataclass(frozen=True)
class Selection:
    """Which lines are recalled."""

    model: str
    """A name or a fingerprint."""
    since: float | None = None
    paths: tuple[str, ...] = ()
    skill: str | None = None

    def __str__(self) -> str:
        since = f" since {utc_day(self.since)}" if self.since else ""
        paths = f" in {', '.join(self.paths)}" if self.paths else ""
        return f"{self.model}{since}{paths}" + (f" with skill {self.skill}" if self.skill else "")

    def includes(self, other: "Selection") -> bool:
        """Whether it is sure to hold every line that the other does."""
        return (
            self.model.lower() == other.model.lower()
            and (self.since or 0) <= (other.since or 0)
            and self.paths in ((), other.paths)
            and self.skill in (None, other.skill)
        )


@dataclass(frozen=True)
class Recalled:
    """One hunk. Its lines are those of the working tree when the recall began."""

    path: str
    start_line: int
    end_line: int
    evidence: str
    agent: str
    model: str | None
    fingerprint: str | None
    session: str | None
    module: str
    """Its scope on the trust ladder."""
    status: Standing = Standing.PENDING
    reason: str = ""
    faults: tuple[str, ...] = ()
    """The tests and diagnostics that failed it."""
    detail: str = ""
    """What a failing test said, or a mutant that survived."""
    receipt: str | None = None
    """The id of the receipt of its verification."""
    branch: str | None = None
    """Where its repair is staged. Its status is then that of its lines there."""

    @property
    def lines(self) -> range:
        return range(self.start_line, self.end_line + 1)

    @property
    def place(self) -> str:
        end = f"-{self.end_line}" if self.end_line > self.start_line else ""
        return f"{self.path}:{self.start_line}{end}"


@dataclass(frozen=True)
class Repair:
    """The one attempt at a module's failing hunks."""

    module: str
    session: str
    model: str
    outcome: str
    """In words: what a person is to do with it, or why nothing is staged."""
    tier: str | None = None
    branch: str | None = None
    commit: str | None = None
    receipt: str | None = None
    patches: tuple[str, ...] = ()
    """At T0, what was proposed."""
    is_settled: bool = True
    """False from when its commit is on record until its branch exists."""


@dataclass(frozen=True)
class Boundary:
    """Lines that a recall cannot see, among those in its paths. None is blank."""

    lines: int = 0
    no_provenance: int = 0
    unidentified: int = 0
    """An agent's, with no record of the model, fingerprint, date or skill that was asked for."""
    untrusted: int = 0
    """Known only from a record under an unknown key."""


@dataclass(frozen=True)
class Campaign:
    """A recall."""

    id: str
    created_at: float
    selection: Selection
    state: State
    origin: str = "user"
    """Or `drift`, or `advisory`."""
    reason: str = ""
    max_cost: float | None = None
    """In US dollars, over all its runs."""
    head: str | None = None
    snapshot: str | None = None
    """The commit that is verified: `head`, or one on top of it with the uncommitted work."""
    boundary: Boundary = Boundary()
    hunks: tuple[Recalled, ...] = ()
    repairs: tuple[Repair, ...] = ()
    sessions: tuple[str, ...] = ()
    """Every session that it began, also one that was killed. Their spending is its own."""
    note: str = ""
    """Why it stopped, or why it repaired nothing."""

    @property
    def modules(self) -> list[str]:
        return sorted({hunk.module for hunk in self.hunks})

    @property
    def counts(self) -> dict[Standing, int]:
        found = Counter(hunk.status for hunk in self.hunks)
        return {standing: found[standing] for standing in Standing}

    @property
    def unrepaired(self) -> list[str]:
        """The modules in which something fails, and no repair has been tried. Tests come last."""
        failed = (h for h in self.hunks if h.status is Standing.FAILED)
        modules = {hunk.module for hunk in failed} - {each.module for each in self.repairs}
        return sorted(modules, key=lambda module: (is_test(module), module))

    def of(self, module: str, status: Standing) -> list[Recalled]:
        """A module's hunks that stand so."""
        return [hunk for hunk in self.hunks if hunk.module == module and hunk.status is status]

    def next_batch(self, module: str) -> list[Recalled]:
        """The pending hunks of a few whole files. A run that dies loses one batch at most."""
        pending = self.of(module, Standing.PENDING)
        paths = {hunk.path for hunk in pending[:BATCH_HUNKS]}
        return [hunk for hunk in pending if hunk.path in paths]

    def with_hunks(self, judged: Iterable[Recalled]) -> "Campaign":
        """The same, with these in place of the hunks that start where they do."""
        new = {(hunk.path, hunk.start_line): hunk for hunk in judged}
        return replace(self, hunks=tuple(new.get((h.path, h.start_line), h) for h in self.hunks))

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Campaign":
        """The reverse of `dataclasses.asdict`."""
        nested = {
            "selection": Selection(**_frozen(stored["selection"])),
            "state": State(stored["state"]),
            "boundary": Boundary(**stored["boundary"]),
            "hunks": tuple(
                Recalled(**_frozen(each, status=Standing(each["status"])))
                for each in stored["hunks"]
            ),
            "repairs": tuple(Repair(**_frozen(each)) for each in stored["repairs"]),
        }
        return cls(**_frozen(stored, **nested))


def recall_id(selection: Selection, *occasion: object) -> str:
    """The same selection on the same occasion is the same recall, so none is made twice."""
    named = json.dumps([asdict(replace(selection, model=selection.model.lower())), *occasion])
    return f"RN-{hashlib.sha256(named.encode()).hexdigest()[:8]}"


def _frozen(fields: Mapping[str, Any], **typed: object) -> dict[str, Any]:
    tuples = {name: tuple(each) for name, each in fields.items() if isinstance(each, list)}
    return {**fields, **tuples, **typed}
