"""What a flow tells whoever watches it, besides the events of its steps' sessions."""

from collections.abc import Callable
from dataclasses import dataclass

from atlasd.agent.events import Event, Result


@dataclass(frozen=True)
class FlowStarted(Event):
    """A flow has begun, or is taken up again. Its `session` is the flow's id."""

    type = "flow_start"
    kind: str
    inferred: str | None
    autonomy: str
    resumed: bool


@dataclass(frozen=True)
class StepStarted(Event):
    """A step has begun. `total` grows with the plan, and when a gate fails."""

    type = "step_start"
    name: str
    agent: str | None
    number: int
    total: int


@dataclass(frozen=True)
class StepEnded(Event):
    """A step has left its artifact."""

    type = "step_end"
    name: str
    status: str
    summary: str
    artifact: str


@dataclass(frozen=True)
class FlowResult(Result):
    """The last event. Its figures are this run's, and the `Flow` has those of all its runs."""

    state: str = ""
    uncovered: tuple[str, ...] = ()
    """The requirements that no feature covers, each as its id and its text."""


@dataclass(frozen=True)
class Gate:
    """A step that has ended, for a person to judge before the flow goes on."""

    flow: str
    step: str
    status: str
    text: str
    """The artifact, which is mostly a model's text."""
    artifact: str
    next: str


@dataclass(frozen=True)
class Ruling:
    """A person's answer at a gate. With neither approval nor feedback, the flow waits."""

    approved: bool
    feedback: str = ""
    """What to change. The step is done again with it, or the developer is given it."""


Gatekeeper = Callable[[Gate], Ruling]
