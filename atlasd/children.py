"""Running an `atlas` command in a child that cannot outlive its parent."""

import fcntl
import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from atlasd.launch import atlas_command

_NICENESS = 10
_POLL_SECONDS = 0.1
_GRACE_SECONDS = 5


def run_child(
    args: Sequence[str],
    cwd: Path,
    *,
    stdout: IO[bytes],
    stderr: IO[bytes],
    should_stop: Callable[[], bool],
    env: Mapping[str, str] | None = None,
    niceness: int = _NICENESS,
) -> int | None:
    """Run `atlas ARGS`, and return its exit code, or None if `should_stop` ended it.

    The child has a low priority, unless someone waits for it and passes a `niceness` of 0.
    """
    lifeline, held_end = os.pipe()
    try:
        with subprocess.Popen(
            atlas_command(*args),
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            pass_fds=[lifeline],
            start_new_session=True,
        ) as child:
            try:
                _tie(child.pid, lifeline, niceness)
                return _wait(child, should_stop)
            finally:
                _end(child)
    finally:
        os.close(lifeline)
        os.close(held_end)


def _tie(pid: int, lifeline: int, niceness: int) -> None:
    """However this process dies, its end of the pipe closes and the child gets SIGIO."""
    with suppress(ProcessLookupError, PermissionError):
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, pid)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        os.setpriority(os.PRIO_PROCESS, pid, niceness)


def _wait(child: subprocess.Popen[bytes], should_stop: Callable[[], bool]) -> int | None:
    while not should_stop():
        with suppress(subprocess.TimeoutExpired):
            return child.wait(_POLL_SECONDS)
    return None


def _end(child: subprocess.Popen[bytes]) -> None:
    if child.poll() is None:
        child.terminate()
        try:
            child.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
