"""What a run is given: the task, and the surroundings in which it is done."""

import threading
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from atlas_store.config import Config
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo
from atlasd.agent.events import Result, Sink, Stop
from atlasd.agent.tool import Tool
from atlasd.edits import Mode, Permission, Workspace
from atlasd.edits.permission import Approver
from atlasd.models import client
from atlasd.models.asking import CancelledError, Models
from atlasd.models.budget import Budget, Caps

MAX_PROMPT_CHARACTERS = 400_000
SECTIONS = (
    *("agent", "roles", "context", "hooks", "mcp", "web"),
    *("projects", "polygraph", "sandbox", "receipts", "trust", "careful"),
)
"""The sections of config that a run reads."""


@dataclass(frozen=True)
class Task:
    """What to do, and with what."""

    prompt: str
    """Empty to take up a session where it stopped."""
    role: str = "editor"
    session: str | None = None
    """The id of the session to add to. Without one, a new session begins."""
    parent: str | None = None
    """The session that hands this task down."""
    label: str | None = None
    """What a new session is for, in a word or two: the name of an agent, or a step of a flow."""
    within: Workspace | None = None
    """The parent's, whose turn this is a part of. Careful mode is then the parent's to satisfy."""
    instructions: str = ""
    """Added to the system prompt."""
    tools: Sequence[Tool] = ()
    """Offered besides those that every run has."""
    team: "Callable[[Parent], Sequence[Tool]] | None" = None
    """Gives the tools that start children. A model with a small window is not offered them."""
    mail: Callable[[], Sequence[str]] = tuple
    """Gives what other agents have left for this one since the last step."""
    opening: "Callable[[Parent], Report] | None" = None
    """Work that takes the place of the model's first answer, and is verified as that would be."""
    only_tools: Sequence[Collection[str]] = ()
    """Lists of names: a tool is offered only if each list has it."""
    expected_tools: Collection[str] = ()
    """Names from a user's file. One that is no tool's gets a warning."""
    disabled_tools: Collection[str] = ()
    """In all three, a name may hold `*`."""
    verify: bool = True
    careful: bool = False
    """Whether careful mode applies to every file, landmine or not."""
    commit: bool = False
    """Whether to commit, and merge, as far as the tiers allow."""
    python: str | None = None
    """The interpreter for the project's tests."""
    attached: str = ""
    """Given to the model after the prompt, and no part of the request that provenance keeps."""


@dataclass(frozen=True)
class Report:
    """What came of work that children did."""

    text: str
    stop: Stop = Stop.ANSWERED
    reason: str = ""
    """What is lacking, if it stopped for any other reason."""
    results: Sequence[Result] = ()
    is_final: bool = False
    """Whether the work is only verified, and what is found does not go back to the model."""


class Controls:
    """How any thread interrupts or steers one run."""

    def __init__(self, steered_by: "Controls | None" = None) -> None:
        self.cancel = threading.Event()
        self.overdue = ""
        """If a limit on its time ended the run, that limit in words."""
        self._waiting: deque[str] = steered_by._waiting if steered_by else deque()

    def interrupt(self) -> None:
        """End the run as soon as may be. Its session can be continued."""
        self.cancel.set()

    def check_cancel(self) -> None:
        """Raise if the run was interrupted."""
        if self.cancel.is_set():
            raise CancelledError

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

    def progress_or_stop(self, label: str, done: int, total: int) -> None:
        """The `Progress` of a verification, which ends it once the run is interrupted."""
        # Not an `AtlasError`, which a receipt would take for a claim that could not be checked.
        if self.controls.cancel.is_set():
            raise KeyboardInterrupt
        self.progress(label, done, total)


@dataclass(frozen=True)
class Parent:
    """A session that hands work down, with all that bounds its children."""

    repo: Repo
    session: str
    given: Surroundings
    task: Task = Task("")
    """Its limits on tools, its care and its interpreter are the children's too."""
    workspace: Workspace | None = None
    """That of its run. With none, each child's change is a turn of its own."""
    tools: Collection[str] | None = None
    """The names of the tools that it was offered, if it is a model's run."""


def surroundings_for(
    repo: Repo,
    config: Config,
    *,
    mode: str | None = None,
    approver: Approver | None = None,
    budget: Budget | None = None,
    sink: Sink = lambda event: None,
    controls: Controls | None = None,
    progress: Progress = silent,
) -> Surroundings:
    """The configured models, and the configured mode and caps where none are given."""
    permission = Permission(Mode(mode or config["agent"]["mode"]), approver)
    models, budget = client.open_models(repo, config), budget or budget_for(config)
    return Surroundings(config, models, permission, budget, sink, controls or Controls(), progress)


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
