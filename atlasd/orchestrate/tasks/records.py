"""What is known of each task. Whether its worker lives is told by the copy's lock."""

from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from atlas_miners.provenance.sessions import session_folder
from atlas_store.formats import readable
from atlas_store.ids import by_prefix
from atlas_store.locks import is_locked
from atlas_store.repo import Repo
from atlas_store.words import iso
from atlasd.agent.sessions.transcript import FILE_NAME, Transcript
from atlasd.orchestrate.copies.registry import Copy, all_copies, read_record, write_record
from atlasd.orchestrate.tasks.mailbox import Mailbox, Pending

STARTING = "starting"
"""The phase from when a worker is asked for until it has the lock."""


class State(StrEnum):
    """Where a task stands."""

    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    """For the user's answer."""
    PAUSED = "paused"
    INTERRUPTED = "interrupted"
    DONE = "done"
    FAILED = "failed"
    BLOCKED = "blocked"
    IN_USE = "in-use"
    """A copy that is no task's, and that another command works in."""
    LEFTOVER = "leftover"
    """The same, once that command has ended."""

    @property
    def is_active(self) -> bool:
        """Whether a worker has it."""
        return self in (State.QUEUED, State.RUNNING, State.WAITING)


@dataclass(frozen=True)
class Settings:
    """How a task is run. What is None is left to config. The caps hold for each run."""

    mode: str | None = None
    steps: int | None = None
    minutes: float | None = None
    cost: float | None = None
    tokens: int | None = None
    python: str | None = None
    yes: bool | None = None
    """Whether what carries no warning is approved unasked."""

    @property
    def caps(self) -> dict[str, Any]:
        """As `budget_for` takes them."""
        return {name: getattr(self, name) for name in ("steps", "minutes", "cost", "tokens")}

    def over(self, earlier: "Settings") -> "Settings":
        """These, with the earlier ones where these say nothing."""
        return replace(earlier, **{k: v for k, v in asdict(self).items() if v is not None})


@dataclass(frozen=True)
class Stored:
    """A task's file. It holds no text of the user's or the model's."""

    session: str
    settings: Settings
    phase: str = STARTING
    """As last written. A worker that was killed leaves `queued` or `running`."""
    error: str = ""
    """Why the last run could not begin."""
    granted: list[str] = field(default_factory=list)
    """Hashes of what the user has approved for the whole task."""

    @classmethod
    def of(cls, copy: Copy) -> "Stored | None":
        """None for a copy that is no task's."""
        facts = read_record(copy.lock_path.with_name("task.json"))
        return cls(**{**facts, "settings": Settings(**facts["settings"])}) if facts else None

    def save(self, copy: Copy) -> None:
        """Only the worker does this, or whoever has made sure that there is none."""
        write_record(copy.lock_path.with_name("task.json"), asdict(self))


@dataclass(frozen=True)
class TaskInfo:
    """A task, or a copy that another command made, at one moment."""

    id: str
    state: State
    title: str
    session: str | None
    path: Path
    created_at: float
    copy: Copy
    steps: int = 0
    reason: str = ""
    """Why it ended, if there is anything to say."""
    answer: str = ""
    """The model's last words, which are its own claim."""
    request: Pending | None = None

    def to_json(self) -> dict[str, Any]:
        """As `--json` prints it."""
        facts = {name: value for name, value in vars(self).items() if name != "copy"}
        request = self.request and asdict(self.request)
        return facts | {
            "path": str(self.path),
            "created_at": iso(self.created_at),
            "request": request,
        }


def list_tasks(repo: Repo) -> list[TaskInfo]:
    """Every task and every other copy, oldest first."""
    return [describe(copy) for copy in all_copies(repo)]


def find_task(repo: Repo, name: str) -> TaskInfo:
    """The task with this id, or the only one whose id starts so."""
    name = name.strip().lower()
    return describe(by_prefix(all_copies(repo), name, "task"))


def describe(copy: Copy) -> TaskInfo:
    """Read how things stand with a copy."""
    state, stored = state_of(copy)
    task = TaskInfo(copy.id, state, copy.purpose, None, copy.root, copy.created_at, copy)
    if stored is None:
        return task
    task = replace(task, session=stored.session, reason=stored.error)
    if (transcript := transcript_of(copy.origin, stored.session)) is None:
        return replace(task, title="(its session has been removed)")
    task = replace(task, title=transcript.title or _first_request(transcript))
    task = replace(task, steps=transcript.steps)
    if state is State.RUNNING and (request := Mailbox.of(copy.origin, stored.session).request()):
        return replace(task, state=State.WAITING, request=request)
    if state == (last := transcript.records[-1]).get("status") and not stored.error:
        return replace(task, reason=last["reason"], answer=last["answer"])
    return task


def state_of(copy: Copy) -> tuple[State, Stored | None]:
    """Without reading the session, so a task that waits counts as running."""
    # Asked on both sides of the reading, as a worker may begin or end meanwhile.
    was_held = copy.is_in_use
    was_launching, stored = is_locked(control_lock(copy.origin)), Stored.of(copy)
    is_held = was_held or copy.is_in_use
    if stored is None:
        return State.IN_USE if is_held else State.LEFTOVER, None
    if stored.phase == STARTING:
        return State.QUEUED if was_launching or is_held else State.INTERRUPTED, stored
    state = State(stored.phase)
    if state is State.INTERRUPTED or (state.is_active and not is_held):
        return State.PAUSED if pause_flag(copy).exists() else State.INTERRUPTED, stored
    return state, stored


def transcript_of(repo: Repo, session: str) -> Transcript | None:
    """None once the session has been forgotten or deleted."""
    path = session_folder(repo, "atlas", session) / FILE_NAME
    return next(readable([path], Transcript.read), None)


def control_lock(repo: Repo) -> Path:
    """Held while a worker is launched, is left a message, or decides to end."""
    return repo.state_dir / "tasks.lock"


def pause_flag(copy: Copy) -> Path:
    """While this file exists, the worker is to stop."""
    return copy.lock_path.with_name("pause")


def _first_request(transcript: Transcript) -> str:
    """A run that is stopped at once has not yet taken its request out of the queue."""
    return next((" ".join(each["text"].split()) for each in transcript.of("queued")), "")
