"""What a run is held to, and what it asks of its caller."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

from atlasd.api._errors import require, require_choice


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Caps on a run and all its children. Where one is None, config gives it."""

    steps: int | None = None
    minutes: float | None = None
    cost: float | None = None
    """In US dollars."""
    tokens: int | None = None

    def __post_init__(self) -> None:
        for name, cap in vars(self).items():
            if cap is not None:
                is_right = 0 < cap < math.inf or (name, cap) == ("cost", 0)
                require(is_right, name, cap, "a finite number above 0")


@dataclass(frozen=True, kw_only=True)
class Approval:
    """Something that the agent may do only if it is approved."""

    action: str
    """Such as `edit`, `command` or `fetch`."""
    title: str
    detail: str
    """The whole diff, command or address."""
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Question:
    """Something that the agent wants to know."""

    text: str
    options: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Gate:
    """A step of a flow that has ended, to be judged before the flow goes on."""

    flow: str
    step: str
    status: str
    text: str
    """What the step wrote."""


@dataclass(frozen=True)
class Rejection:
    """A no, with words for the agent."""

    feedback: str


Mode = Literal["manual", "accept-edits", "plan", "bypass"]
Kind = Literal["feature", "enhance", "fix", "refactor"]
Autonomy = Literal["full", "gates", "steps"]
Approve = Callable[[Approval], bool | Rejection]
Answer = Callable[[Question], str]
Keep = Callable[[Gate], bool | Rejection]


@dataclass(frozen=True)
class Terms:
    """What every kind of run takes from its caller."""

    mode: Mode | None
    limits: Limits
    approve: Approve | None
    answer: Answer | None
    python: str | None
    gate: Keep | None = None

    def __post_init__(self) -> None:
        require_choice("mode", self.mode, (None, *get_args(Mode)))
