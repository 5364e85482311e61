"""One worker, in a sandbox and a scratch copy of its own, that runs one trial at a time."""

import socket
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from atlas_verify.polygraph.mutants import Mutant
from atlas_verify.polygraph.runner import Assignment
from atlas_verify.polygraph.tuned.commands import TestCommand
from atlas_verify.polygraph.tuned.worker.protocol import (
    BARE,
    POINTS,
    WARM,
    Channel,
    Ended,
    Order,
    Planned,
    Setup,
)
from atlas_verify.sandbox import Sandbox
from atlas_verify.scratch import scratch_copy
from atlas_verify.throwaway import throwaway_folder

_WORKER = Path(__file__).resolve().with_name("worker")
_OUTPUT_BYTES = 4000
_SECONDS_TO_EXIT = 1.0
# On macOS the system's libraries do not survive a fork, so it is taken before any is loaded.
_LAST_POINT = BARE if sys.platform == "darwin" else WARM


class WorkerGoneError(Exception):
    """The worker has ended, or has been told to."""


class Lane:
    """Use it from one thread. Only `abort` may be called from another."""

    def __init__(
        self, assignment: Assignment, command: TestCommand, files: Mapping[str, Sequence[Mutant]]
    ) -> None:
        self.points = [BARE]
        """Those at which a fork can be trusted, the fastest last."""
        self.refusal: str | None = None
        self._assignment = assignment
        self._command = command
        self._files = files
        self._cleanup = ExitStack()
        self._channels: list[Channel] = []
        self._aborted = False

    def __enter__(self) -> "Lane":
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def start(self) -> Planned:
        """Start the worker. It goes on to collect the tests while the caller reads its answer."""
        job, enter = self._assignment, self._cleanup.enter_context
        assert job.python is not None
        self._copy = enter(scratch_copy(job.repo, job.config))
        self._write_sources()
        self._temp = enter(throwaway_folder())
        self.box = Sandbox.create(
            job.repo,
            job.config,
            programs=[job.python],
            readable=[_WORKER],
            writable=[self._temp],
            copy=self._copy,
        )
        self.root = self.box.inside(self._copy.root)
        self._launch(job.python)
        spans = {path: [(m.start, m.end) for m in found] for path, found in self._files.items()}
        runner, args = self._command.runner, list(self._command.args)
        places = (str(self.root), str(job.repo.root))
        self._send(BARE, Setup(*places, runner, args, str(self._temp), spans, _LAST_POINT))
        planned: Planned = self._receive(BARE)
        return planned

    def await_collection(self) -> None:
        """Wait until each point has its server, or is known to get none."""
        for point in range(BARE + 1, _LAST_POINT + 1):
            refusal = self._receive(point).refusal
            self.refusal = self.refusal or refusal
            if refusal is None:
                self.points.append(point)

    def run(
        self,
        point: int,
        order: Order,
        on_disk: Mutant | None = None,
        hear: Callable[[Any], None] = lambda message: None,
    ) -> Ended:
        """Run a trial, and leave the copy as it was."""
        sources = self._assignment.sources
        if on_disk:
            self._copy.write(on_disk.path, on_disk.apply(sources[on_disk.path]))
        self._send(point, order)
        while not isinstance(message := self._receive(point), Ended):
            hear(message)
        if message.dirty:
            self._copy.reset({path: sources[path] for path in self._files})
        elif on_disk:
            self._write_sources()
        return message

    def output(self) -> str:
        """The end of what the worker has printed."""
        with self._log.open("rb") as log:
            log.seek(max(self._log.stat().st_size - _OUTPUT_BYTES, 0))
            return log.read().decode(errors="replace")

    def abort(self) -> None:
        """Make the worker exit, and whoever waits for it raise `WorkerGoneError`."""
        self._aborted = True
        for channel in self._channels:
            with suppress(OSError):
                channel.socket.shutdown(socket.SHUT_RDWR)

    def _launch(self, python: Path) -> None:
        pairs = [socket.socketpair() for _ in POINTS]
        self._channels = [Channel(self._cleanup.enter_context(ours)) for ours, _ in pairs]
        # Outside the folder that tests can write, where one could put a link in its place.
        self._log = self._copy.folder / "worker.log"
        with ExitStack() as handed_over:
            first, *later = (handed_over.enter_context(theirs).fileno() for _, theirs in pairs)
            # The sandbox's first process keeps what it inherits, which would hide a point's death.
            socket.send_fds(pairs[BARE][0], [b"\0"], later)
            worker = self.box.start(
                [python, _WORKER / "__main__.py", str(first)],
                cwd=self.root / self._assignment.project.path,
                env={
                    "PYTHONDONTWRITEBYTECODE": "1",
                    # Every worker must collect the same tests, also where a set gives their order.
                    "PYTHONHASHSEED": self.box.environment.get("PYTHONHASHSEED", "0"),
                    **({} if self.box.stand_in else {"TMPDIR": str(self._temp)}),
                },
                pass_fds=[first],
                stdin=subprocess.DEVNULL,
                stdout=handed_over.enter_context(self._log.open("ab")),
                stderr=subprocess.STDOUT,
            )
        self._cleanup.enter_context(worker)
        self._cleanup.callback(self._let_exit, worker.process)

    def _let_exit(self, process: "subprocess.Popen[bytes]") -> None:
        """Only a server can end its trial's process group, so it gets a moment to do so."""
        self.abort()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_SECONDS_TO_EXIT)

    def _write_sources(self) -> None:
        """The user may have saved again since the mutants were found."""
        for path in self._files:
            file, source = self._copy.root / path, self._assignment.sources[path]
            if not file.is_file() or file.read_bytes() != source:
                self._copy.write(path, source)

    def _send(self, point: int, message: tuple[Any, ...]) -> None:
        try:
            self._channels[point].send(message)
        except ConnectionError:
            raise WorkerGoneError from None

    def _receive(self, point: int) -> Any:
        if self._aborted:
            raise WorkerGoneError
        try:
            return self._channels[point].receive()
        except (EOFError, ConnectionError):
            raise WorkerGoneError from None
