"""A goal as it is kept: a file beside its session's transcript, which goes when that does."""

import json
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from atlas_miners.provenance.sessions import session_folder
from atlas_store.errors import AtlasError, UsageError
from atlas_store.files import write_atomically
from atlas_store.formats import readable, refuse_newer
from atlas_store.ids import by_prefix
from atlas_store.locks import is_locked
from atlas_store.repo import Repo
from atlasd.agent.sessions.session import AGENT

FORMAT = 1
DEFAULT_TURNS = 10
MAX_TURNS = 100
CHECK_SECONDS = 600
_FILE_NAME = "goal.json"


@dataclass(frozen=True)
class Terms:
    """When a goal counts as reached, and how long to try."""

    check: str | None = None
    """A shell command that must exit 0."""
    judge: bool | None = None
    """None asks for one if the role `judge` has a model of its own."""
    max_turns: int = DEFAULT_TURNS
    check_seconds: float = CHECK_SECONDS
    python: str | None = None
    allow_check_edits: bool = False
    """Whether the check may pass only thanks to the agent's edits to its tests or settings."""


@dataclass
class Goal:
    """What is wanted, and how far it has got. Its id is that of its session."""

    id: str
    text: str
    terms: Terms
    worktree: str
    base: str
    """The id of the tree that the work began from, uncommitted files included."""
    created_at: float = field(default_factory=time.time)
    caps: dict[str, Any] = field(default_factory=dict)
    """The fields of the `Caps` that it last ran under."""
    turns: int = 0
    """Those that were finished. One that is cut short is taken up again."""
    steps: int = 0
    seconds: float = 0.0
    changed: list[str] = field(default_factory=list)
    claimed: bool = False
    """Whether the last turn's claim has yet to be examined."""
    warned: bool = False
    """Whether the agent has been told that its edits to the check's files do not count."""
    passed_before: bool | None = None
    """Whether the check passed before any work. None until it has been tried."""
    status: str = "unfinished"
    """Else that of its last result."""
    reason: str = ""


def save_goal(repo: Repo, goal: Goal) -> None:
    """Write a goal, unless its session was forgotten or deleted meanwhile."""
    if (path := _path(repo, goal.id)).parent.exists():
        content = json.dumps({"format": FORMAT, **asdict(goal)}).encode()
        write_atomically(path, content, mode=0o600)


def list_goals(repo: Repo) -> list[Goal]:
    """The goals of every worktree that can be read, the latest first."""
    goals = readable(session_folder(repo, AGENT, "").parent.glob(f"*/{_FILE_NAME}"), _read)
    return sorted(goals, key=lambda goal: goal.created_at, reverse=True)


def find_goal(repo: Repo, name: str | None = None) -> Goal:
    """The goal whose id starts so, or this worktree's latest that is not done."""
    if name is None:
        for goal in list_goals(repo):
            if goal.worktree == repo.worktree_name and goal.status != "done":
                return goal
        raise UsageError("This worktree has no open goal.", 'Set one with `atlas goal "TEXT"`.')
    name = name.strip().lower()
    if (path := _path(repo, name)).exists():
        return _read(path)
    return by_prefix(list_goals(repo), name, "goal")


def state_of(repo: Repo, goal: Goal) -> str:
    """`running`, `unfinished` if its process died, or the status of its last result."""
    return "running" if is_locked(lock_path(repo, goal.id)) else goal.status


def delete_goal(repo: Repo, goal: Goal) -> None:
    """Give a goal up. Its session and its edits stay."""
    if state_of(repo, goal) == "running":
        raise UsageError(f"Goal {goal.id} is running.", "Interrupt it first.")
    _path(repo, goal.id).unlink(missing_ok=True)


def lock_path(repo: Repo, goal: str) -> Path:
    """What the process that pursues a goal holds."""
    return _path(repo, goal).with_suffix(".lock")


def _path(repo: Repo, goal: str) -> Path:
    return session_folder(repo, AGENT, goal) / _FILE_NAME


def _read(path: Path) -> Goal:
    try:
        fields = json.loads(path.read_bytes())
        refuse_newer(path, fields.pop("format"), FORMAT)
        return Goal(**{**fields, "terms": Terms(**fields["terms"])})
    except (ValueError, KeyError, TypeError, AttributeError):
        raise AtlasError(f"{path} is damaged.", "Remove it, and set the goal again.") from None
