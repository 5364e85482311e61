"""A flow's state. Only the process that runs the flow changes it."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from atlasd.models.usage import Usage

KINDS = ("feature", "enhance", "fix", "refactor")
REPAIR = "repair"
"""The name of the step in which the developer deals with what a gate found."""


class Autonomy(StrEnum):
    """When a person is asked before the flow goes on."""

    FULL = "full"
    GATES = "gates"
    STEPS = "steps"


class State(StrEnum):
    """Where a flow stands. Any but `done` can be resumed."""

    RUNNING = "running"
    WAITING = "waiting"
    """It stopped at a gate, for a person's approval."""
    PAUSED = "paused"
    CRASHED = "crashed"
    """Its process died. This is never stored: it is `running` with nobody holding the lock."""
    FAILED = "failed"
    DONE = "done"


class Does(StrEnum):
    """What a step is for, which decides whether it may edit and how its answer is read."""

    REQUIREMENTS = "requirements"
    PLAN = "plan"
    REPORT = "report"
    CHANGE = "change"
    FEATURES = "features"
    """A change, which becomes one step for each feature once there is a plan."""
    CHECK = "check"
    REVIEW = "review"

    @property
    def edits(self) -> bool:
        return self in (Does.CHANGE, Does.FEATURES)

    @property
    def judges(self) -> bool:
        """Whether it can send the change back to the developer."""
        return self in (Does.CHECK, Does.REVIEW)


class Progress(StrEnum):
    """Where a step stands. The last three are final."""

    PENDING = "pending"
    STARTED = "started"
    DONE = "done"
    FAILED = "failed"
    UNCHECKED = "unchecked"


@dataclass
class Step:
    """One piece of work. A gate that is tried again is a new step with the same name."""

    name: str
    does: Does
    agent: str | None = None
    """None for a check, which Atlas runs itself."""
    task: str = ""
    status: Progress = Progress.PENDING
    summary: str = ""
    artifact: str | None = None
    """The path of its Markdown file, once it has ended."""
    digest: str = ""
    """Of the artifact as Atlas last read it, to tell whether the user has edited it."""
    sessions: list[str] = field(default_factory=list)
    tree: str | None = None
    """The files against which its edits to tests are judged. Dropped if it spoiled none."""

    @property
    def is_open(self) -> bool:
        return self.status in (Progress.PENDING, Progress.STARTED)


@dataclass(frozen=True)
class Requirement:
    """Something that must be true of the change. Its id is `R1`, `R2` and so on."""

    id: str
    text: str


@dataclass(frozen=True)
class Feature:
    """A part of the plan. `covers` holds the ids of requirements, and `after` those of features."""

    id: str
    title: str
    covers: list[str]
    after: list[str]
    agent: str | None = None
    detail: str = ""


@dataclass
class Flow:
    """A flow is also a session, with the same id, whose children are its steps' sessions."""

    id: str
    kind: str
    inferred: str | None
    """What the kind was inferred from, `model` or `wording`. None if the user named it."""
    request: str
    autonomy: Autonomy
    steps: list[Step]
    developers: list[str]
    """The agents that may implement a feature. The first is the default."""
    rounds: int
    """How often one gate may send the change back."""
    worktree: str
    base: str | None
    """The commit that was checked out at the start."""
    tree: str
    """The files at the start, with whatever the user had not committed."""
    created_at: float
    options: dict[str, Any] = field(default_factory=dict)
    """The mode, caps and interpreter of its last run, by the names of the command's options."""
    state: State = State.RUNNING
    stop: str | None = None
    reason: str = ""
    """Why its last run ended: as that run's result names it, and in words."""
    awaits_approval: bool = False
    """Whether a person has yet to approve the step that ended last."""
    answers: list[list[str]] = field(default_factory=list)
    """Each question of discovery, with the user's answer."""
    requirements: list[Requirement] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    features: list[Feature] = field(default_factory=list)
    sent_back: dict[str, int] = field(default_factory=dict)
    """How often each gate has sent the change back."""
    was_doubted: bool = False
    """Whether a check's doubts, which fail nothing, have had their one round."""
    weakened: list[str] = field(default_factory=list)
    """What the last check found of tests that a step deleted, skipped or took assertions from."""
    accepted: list[str] = field(default_factory=list)
    """Those that the user has let pass."""
    heard: int = 0
    """How many lines of steering have reached a developer."""
    changed: list[str] = field(default_factory=list)
    verdict: str | None = None
    receipt: str | None = None
    """Both are those of the last check, unless a step has edited since."""
    used: Usage = field(default_factory=Usage)
    replies: int = 0
    seconds: float = 0.0

    @property
    def turn(self) -> str:
        """All of its edits are one turn, by this id, for `atlas undo`."""
        return f"t{self.id[:8]}"

    @property
    def current(self) -> Step | None:
        """The step that is under way, or else the next."""
        return next((step for step in self.steps if step.is_open), None)

    @property
    def ended(self) -> list[Step]:
        return [step for step in self.steps if not step.is_open]

    def has_round(self, gate: Step) -> bool:
        """Whether a gate may still send the change back."""
        return self.sent_back.get(gate.name, 0) < self.rounds

    @property
    def sessions(self) -> list[str]:
        return [session for step in self.steps for session in step.sessions]

    @property
    def uncovered(self) -> list[Requirement]:
        """The requirements that the plan leaves out. Empty while there is no plan."""
        covered = {name for feature in self.features for name in feature.covers}
        return [each for each in self.requirements if self.features and each.id not in covered]
