"""`!command`: the user's own command, in their shell and with no sandbox."""

import os
import subprocess
from collections.abc import Callable

from atlas_verify.sandbox import Worker
from atlasd.edits.process import Process
from atlasd.tui.work import Job

_KEPT_CHARACTERS = 100_000
_SHOW_AGAIN_SECONDS = 0.2


def run_shell(job: Job, command: str, show: Callable[[str], object]) -> tuple[str, int | None]:
    """The end of its output, which `show` gets as it grows, and its exit code unless cancelled."""
    started = subprocess.Popen(
        [os.environ.get("SHELL") or "/bin/sh", "-c", command],
        cwd=job.repo.root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    process, output = Process(Worker(started, has_namespace=False)), ""
    try:
        while not (process.wait(_SHOW_AGAIN_SECONDS, job.cancel) or job.cancel.is_set()):
            if more := process.take_output():
                show(output := _end_of(output + more))
    finally:
        process.stop()
    return _end_of(output + process.take_output()), None if job.cancel.is_set() else process.code


def _end_of(output: str) -> str:
    is_long = len(output) > _KEPT_CHARACTERS
    return f"[the start was not kept]\n{output[-_KEPT_CHARACTERS:]}" if is_long else output
