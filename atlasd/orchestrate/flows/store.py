"""Keeping flows, and reaching one from another process.

A flow's files lie in its session's folder, so `atlas forget` takes them. A pause and steering are
files of their own, so that nobody but the runner writes the state.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from atlas_miners.provenance.sessions import session_folder
from atlas_store.config import load_config
from atlas_store.errors import AtlasError, UsageError
from atlas_store.files import write_atomically
from atlas_store.formats import readable, refuse_newer
from atlas_store.ids import by_prefix
from atlas_store.locks import Lock, is_locked
from atlas_store.repo import Repo
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.sessions.session import AGENT
from atlasd.models.usage import Usage
from atlasd.orchestrate.flows.flow import (
    Autonomy,
    Does,
    Feature,
    Flow,
    Progress,
    Requirement,
    State,
    Step,
)

FORMAT = 1
MAX_STEERING_CHARACTERS = 20_000

_STATE, _LOCK, _PAUSE, _STEERING = "flow.json", "flow.lock", "flow.pause", "steering.jsonl"


def list_flows(repo: Repo) -> list[Flow]:
    """Every flow that can be read, the newest first."""
    flows = readable(folder_of(repo, "").parent.glob(f"*/{_STATE}"), _read)
    return sorted(flows, key=lambda flow: -flow.created_at)


def find_flow(repo: Repo, name: str | None = None) -> Flow:
    """The flow whose id starts so. By default the one that runs here, else the newest."""
    if name is None:
        if own := [flow for flow in list_flows(repo) if flow.worktree == repo.worktree_name]:
            return next((flow for flow in own if flow.state is State.RUNNING), own[0])
        raise UsageError("This worktree has no flow.", 'Start one: `atlas flow feature "TEXT"`.')
    name = name.strip().lower()
    if (path := folder_of(repo, name) / _STATE).exists():
        return _read(path)
    return by_prefix(list_flows(repo), name, "flow")


def here(repo: Repo, flow: Flow) -> Flow:
    """The flow, unless its files are those of another worktree."""
    if flow.worktree != repo.worktree_name:
        raise UsageError(f"Flow {flow.id} belongs to another worktree.", "Run this from there.")
    return flow


def pause_flow(repo: Repo, name: str | None = None) -> Flow:
    """Ask a flow to stop where it is. One that is not running is left as it is."""
    flow = unfinished(find_flow(repo, name))
    if flow.state is State.RUNNING:
        (folder_of(repo, flow.id) / _PAUSE).touch()
    return flow


def steer_flow(repo: Repo, name: str | None, text: str) -> Flow:
    """Leave guidance for the agent that is at work, and for every later one."""
    text, flow = checked_steering(text), unfinished(find_flow(repo, name))
    add_steering(repo, flow.id, Secrecy(load_config(repo)).hidden(text))
    return flow


def checked_steering(text: str) -> str:
    """The text, trimmed, unless it is empty or too long."""
    if not 0 < len(text.strip()) <= MAX_STEERING_CHARACTERS:
        cause = f"Steering has 1 to {MAX_STEERING_CHARACTERS:,} characters."
        raise UsageError(cause, 'Say what to keep in mind: `atlas flow steer "use UTC"`.')
    return text.strip()


def unfinished(flow: Flow) -> Flow:
    """The flow, unless it is done."""
    if flow.state is State.DONE:
        raise UsageError(f"Flow {flow.id} is done.", 'Build on it: `atlas flow enhance "TEXT"`.')
    return flow


def folder_of(repo: Repo, flow: str) -> Path:
    """Where a flow's state and artifacts are."""
    return session_folder(repo, AGENT, flow)


def add_steering(repo: Repo, flow: str, text: str) -> None:
    """Append text in which secrets are hidden already."""
    with (folder_of(repo, flow) / _STEERING).open("ab") as file:
        file.write(b"\n" + json.dumps(text).encode())


def steering_of(repo: Repo, flow: str) -> list[str]:
    """All the guidance so far. A line that is half written is passed over."""
    said = []
    with suppress(FileNotFoundError):
        for line in (folder_of(repo, flow) / _STEERING).read_bytes().splitlines():
            with suppress(ValueError):
                said.append(json.loads(line))
    return said


def is_asked_to_pause(repo: Repo, flow: str) -> bool:
    """Whether someone has asked since it was last taken up."""
    return (folder_of(repo, flow) / _PAUSE).exists()


def keep(repo: Repo, flow: str, name: str, text: str) -> Path:
    """Write one of a flow's files, unless `atlas forget` has taken them."""
    path = folder_of(repo, flow) / name
    if not path.parent.exists():
        raise AtlasError(f"Flow {flow} has been forgotten.", "Start a new one.")
    write_atomically(path, text.encode(errors="replace"), mode=0o600)
    return path


def save(repo: Repo, flow: Flow) -> None:
    """Replace the stored state."""
    keep(repo, flow.id, _STATE, json.dumps({"format": FORMAT, **asdict(flow)}))


@contextmanager
def running(repo: Repo, flow: str) -> Iterator[None]:
    """Be the only one who runs this flow."""
    lock = Lock(folder_of(repo, flow) / _LOCK)
    # Not at once: to ask whether a flow is running takes its lock for a moment.
    if not lock.acquire(0.2):
        raise UsageError(f"Flow {flow} is running.", f"Stop it with `atlas flow pause {flow}`.")
    try:
        (folder_of(repo, flow) / _PAUSE).unlink(missing_ok=True)
        yield
    finally:
        lock.release()


def _read(path: Path) -> Flow:
    # The lock first: a flow that ends in between is then not taken for one that crashed.
    was_alive = is_locked(path.with_name(_LOCK))
    try:
        fields = json.loads(path.read_bytes())
        refuse_newer(path, fields.pop("format"), FORMAT)
        flow = _from_json(fields)
    except (ValueError, TypeError, LookupError, AttributeError):
        raise AtlasError(f"{path} is damaged.", "Start a new flow.") from None
    if flow.state is State.RUNNING and not (was_alive or is_locked(path.with_name(_LOCK))):
        flow.state = State.CRASHED
    return flow


def _from_json(fields: dict[str, Any]) -> Flow:
    typed: dict[str, Any] = {
        "autonomy": Autonomy(fields["autonomy"]),
        "state": State(fields["state"]),
        "used": Usage(**fields["used"]),
        "requirements": [Requirement(**each) for each in fields["requirements"]],
        "features": [Feature(**each) for each in fields["features"]],
        "steps": [
            Step(**each | {"does": Does(each["does"]), "status": Progress(each["status"])})
            for each in fields["steps"]
        ],
    }
    return Flow(**fields | typed)
