"""What a run is given: the task, and the surroundings in which it is done."""

import threading
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from atlas_store.config import Config
from atlas_store.progress import Progress, silent
from atlasd.agent.events import Sink
from atlasd.agent.tool import Tool
from atlasd.edits import Permission
from atlasd.models.asking import Models
from atlasd.models.budget import Budget, Caps

MAX_PROMPT_CHARACTERS = 400_000


@dataclass(frozen=True)
class Task:
    """What to do, and with what."""

    prompt: str
    """Empty to take up a session where it stopped."""
    role: str = "editor"
    session: str | None = None
    """The id of the session to add to. Without one, a new session begins."""
    parent: str | None = None
    """The session that hands this task down. Careful mode is then that one's to satisfy."""
    instructions: str = ""
    """Added to the system prompt."""
    tools: Sequence[Tool] = ()
    """Offered besides those that every run has."""
    only_tools: Collection[str] = ("*",)
    disabled_tools: Collection[str] = ()
    """In both, a name may hold `*`."""
    verify: bool = True
    careful: bool = False
    """Whether careful mode applies to every file, landmine or not."""
    commit: bool = False
    """Whether to commit, and merge, as far as the tiers allow."""
    python: str | None = None
    """The interpreter for the project's tests."""


class Controls:
    """How any thread interrupts or steers one run."""

    def __init__(self) -> None:
        self.cancel = threading.Event()
        self._waiting: deque[str] = deque()

    def interrupt(self) -> None:
        """End the run as soon as may be. Its session can be continued."""
        self.cancel.set()

    def steer(self, text: str) -> None:
        """Tell the model something before its next step."""
        self._waiting.append(text)

    @property
    def has_steering(self) -> bool:
        return bool(self._waiting)

    def take_steering(self) -> list[str]:
        """What was said since the last time."""
        return [self._waiting.popleft() for _ in range(len(self._waiting))]


@dataclass(frozen=True)
class Surroundings:
    """Runs may share all of these but the controls."""

    config: Config
    models: Models
    permission: Permission
    budget: Budget
    sink: Sink = lambda event: None
    controls: Controls = field(default_factory=Controls)
    progress: Progress = silent


def budget_for(
    config: Config,
    *,
    steps: int | None = None,
    minutes: float | None = None,
    cost: float | None = None,
    tokens: int | None = None,
) -> Budget:
    """A budget with these caps, and the configured ones where none is given."""
    settings = config["agent"]
    return Budget(
        Caps(
            steps=steps or settings["max_steps"],
            seconds=60 * (minutes or settings["max_minutes"]),
            usd=settings["max_cost"] if cost is None else cost,
            tokens=tokens,
            unpriced_tokens=tokens or settings["max_unpriced_tokens"],
        )
    )
