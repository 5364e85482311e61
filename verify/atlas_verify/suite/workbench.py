"""One scratch copy, turned to either side of a change, in which commands run one at a time."""

import shlex
import shutil
import subprocess
import tempfile
import threading
import time
import weakref
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import IO

from atlas_store.change import Change
from atlas_store.config import Config
from atlas_store.repo import Repo
from atlas_verify.base_copy import revert_code_to_base, revert_to_base
from atlas_verify.polygraph.command_runner.transcript import Transcript
from atlas_verify.projects import Project, interpreter
from atlas_verify.sandbox import Finished, Sandbox, Worker
from atlas_verify.scratch import ScratchCopy, scratch_copy
from atlas_verify.suite.results import Side

MAX_OUTPUT_BYTES = 50_000_000
"""A command that prints more is stopped, like one that takes too long."""

_POLL_SECONDS = 0.5


class Workbench:
    """The copy is made on first use and goes with the workbench, so builds are made only once."""

    def __init__(
        self,
        repo: Repo,
        config: Config,
        change: Change,
        python: str | None,
        readable: Sequence[Path],
    ) -> None:
        self._readable = readable
        self.repo = repo
        self.change = change
        self.seconds: float = config["receipts"]["command_seconds"]
        self.cancel = threading.Event()
        """Once it is set, a command ends as if its time were up."""
        self._config = config
        self._python = python
        self._sandboxes: dict[tuple[str, str], Sandbox] = {}

    @cached_property
    def copy(self) -> ScratchCopy:
        stack = ExitStack()
        weakref.finalize(self, stack.close)
        return stack.enter_context(scratch_copy(self.repo, self._config))

    def python(self, project: Project) -> Path | None:
        """The interpreter of a Python project."""
        is_python = project.language == "python"
        return interpreter(self.repo, project, self._python) if is_python else None

    def sandbox(self, project: Project) -> Sandbox:
        key = (project.path, project.language)
        if key not in self._sandboxes:
            programs = list(filter(None, [self.python(project)]))
            self._sandboxes[key] = Sandbox.create(
                self.repo, self._config, programs=programs, readable=self._readable, copy=self.copy
            )
        return self._sandboxes[key]

    def run(
        self,
        project: Project,
        command: str,
        side: Side,
        env: Mapping[str, str] | None = None,
        contents: Mapping[str, bytes] | None = None,
    ) -> Transcript:
        """Run a shell command in the project's folder, with no trace of the one before.

        The files in `contents` have that content for this run.
        """
        self._turn_to(side)
        for path, content in (contents or {}).items():
            self.copy.write(path, content)
        folder = self.copy.root / project.path
        folder.mkdir(parents=True, exist_ok=True)  # The base may not have the project yet.
        # Two outputs are compared line by line, so the middle of a long one cannot be left out.
        with tempfile.TemporaryFile("a+b") as output:
            started = time.monotonic()
            with self.sandbox(project).start(
                ["/bin/sh", "-c", command],
                cwd=folder,
                env={**self._environment(project), **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            ) as worker:
                timed_out = not _ends(worker, output, started + self.seconds, self.cancel)
            output.seek(0)
            text = output.read(MAX_OUTPUT_BYTES).decode(errors="replace")
        code, seconds = worker.process.returncode, time.monotonic() - started
        return Transcript.of(Finished(code if code >= 0 else 128 - code, text, timed_out, seconds))

    def _turn_to(self, side: Side) -> None:
        self.copy.reset()
        if side is Side.BASE:
            revert_code_to_base(self.copy, self.repo, self.change)
        elif side is Side.ORIGINAL:
            revert_to_base(self.copy, self.repo, self.change)

    def _environment(self, project: Project) -> dict[str, str]:
        given = self.sandbox(project).environment
        python = self.python(project)
        if python is None:
            # CI keeps vitest and jest out of watch mode. Go would answer from its cache.
            flags = f"{given.get('GOFLAGS', '')} -count=1".strip()
            return {"NO_COLOR": "1", "CI": "true", "GOFLAGS": flags}
        # The base then pays only for the files that differ.
        kept, path = {"MYPY_CACHE_DIR": str(self.copy.cache / "mypy")}, given.get("PATH", "")
        if shutil.which("python", path=path) == str(python):
            return kept
        shims = Path(tempfile.mkdtemp(dir=self.copy.cache))
        (shims / "python").write_text(f'#!/bin/sh\nexec {shlex.quote(str(python))} "$@"\n')
        (shims / "python").chmod(0o755)
        return {**kept, "PATH": f"{shims}:{path}"}


def _ends(worker: Worker, output: IO[bytes], deadline: float, cancel: threading.Event) -> bool:
    while time.monotonic() < deadline and output.seek(0, 2) < MAX_OUTPUT_BYTES:
        if cancel.is_set():
            break
        with suppress(subprocess.TimeoutExpired):
            worker.process.wait(_POLL_SECONDS)
            return True
    return False
