"""Starting, stopping and asking a repository's daemon."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from atlas_store.errors import AtlasError
from atlas_store.git import clean_environment
from atlas_store.repo import Repo
from atlasd.daemon.address import is_outdated, is_running, log_path, read_address
from atlasd.daemon.transport import Message, exchange
from atlasd.launch import atlas_command

_START_SECONDS = 30
_STOP_SECONDS = 15
_ANSWER_SECONDS = 5.0
_SEE_LOG = "`atlas daemon logs` shows what it last said; `atlas daemon restart` replaces it."


class DaemonStatus(NamedTuple):
    """What is known about the daemon. Past `responding`, only one that answers has told it."""

    running: bool
    pid: int | None = None
    responding: bool = False
    version: str | None = None
    started_at: float | None = None
    watching: dict[str, str] | None = None
    """By the root of each worktree, `events` or `poll`."""


def status(repo: Repo) -> DaemonStatus:
    """Whether the daemon runs, and what it is doing."""
    reply: Message = {}

    def settled() -> bool:
        reply.update(_try(repo, {"ask": "status"}, _ANSWER_SECONDS) or {})
        return bool(reply) or not is_running(repo)

    _wait(settled, _ANSWER_SECONDS)
    if reply:
        # A daemon of another version may tell more, or less.
        told = {name: reply["answer"].get(name) for name in DaemonStatus._fields}
        return DaemonStatus(**{**told, "running": True, "responding": True})
    if not is_running(repo):
        return DaemonStatus(running=False)
    address = read_address(repo)
    return DaemonStatus(running=True, pid=address.pid if address else None)


def start(repo: Repo) -> DaemonStatus:
    """Make sure that a daemon of this build is running and listening."""
    if _is_another_build(repo):
        stop(repo)
    if not is_running(repo):
        process = _spawn(repo)
        # Of several that start at once, all but one exit.
        _wait(lambda: process.poll() is not None or _answers(repo), _START_SECONDS)
    found = status(repo)
    if not found.running:
        said = log_path(repo).read_text(errors="replace").strip().splitlines()[-2:]
        raise AtlasError("The daemon did not start. It said:\n" + "\n".join(said), _SEE_LOG)
    if not found.responding:
        raise AtlasError("The daemon is running, but it does not answer.", _SEE_LOG)
    return found


def stop(repo: Repo) -> bool:
    """End the daemon and wait until it is gone. Returns whether one was running."""
    found = status(repo)
    if not found.running:
        return False
    asked = found.responding and _try(repo, {"ask": "stop"}, _ANSWER_SECONDS)
    if not (asked and _wait(lambda: not is_running(repo), _STOP_SECONDS)):
        # Whoever takes the lock removes the old address first, so this pid is the holder's.
        if found.pid and is_running(repo):
            with suppress(ProcessLookupError):
                os.kill(found.pid, signal.SIGKILL)
        if not _wait(lambda: not is_running(repo), _STOP_SECONDS):
            raise AtlasError("The daemon could not be stopped.", "End its process by hand.")
    return True


def ask(repo: Repo, question: str, arguments: Message, seconds: float = _ANSWER_SECONDS) -> Any:
    """The daemon's answer, or None if there is no daemon or it gave none in time."""
    if _is_another_build(repo):
        with suppress(AtlasError):
            start(repo)
    reply = _try(repo, {"ask": question, "arguments": arguments}, seconds)
    return reply.get("answer") if reply else None


def submit(repo: Repo, args: Sequence[str], cwd: Path | None = None) -> str:
    """Queue an `atlas` command line in the daemon, started if need be. Returns the run's id."""
    start(repo)
    work = {"args": list(args), "cwd": str(cwd or Path.cwd()), "env": clean_environment()}
    reply = _try(repo, {"ask": "submit", "arguments": work}, _START_SECONDS)
    if reply is None:
        raise AtlasError("The daemon did not take the job.", _SEE_LOG)
    if "answer" not in reply:
        raise AtlasError(reply["cause"], reply["fix"])
    return str(reply["answer"])


def _try(repo: Repo, message: Message, seconds: float) -> Message | None:
    if is_running(repo) and (address := read_address(repo)):
        with suppress(OSError):
            return exchange(address.socket, message, seconds)
    return None


def _answers(repo: Repo) -> bool:
    return _try(repo, {"ask": "status"}, _ANSWER_SECONDS) is not None


def _is_another_build(repo: Repo) -> bool:
    address = read_address(repo)
    return address is not None and is_outdated(address) and is_running(repo)


def _spawn(repo: Repo) -> subprocess.Popen[bytes]:
    repo.state_dir.mkdir(exist_ok=True)
    with log_path(repo).open("ab") as log:
        return subprocess.Popen(
            atlas_command("daemon", "start", "--foreground"),
            cwd=repo.root,
            env=clean_environment(),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )


def _wait(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
