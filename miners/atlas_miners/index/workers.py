"""Parsing in other processes, so that every core works and no file can hang or crash a sync.

A worker ends when its pipe closes, so none outlives its parent by more than one batch. The kernel
ends one that spends too long on a file, even inside the parser.
"""

import gc
import os
import pickle
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from atlas_miners.index.blobs import Blob, prepare, read_blob
from atlas_store.errors import AtlasError

_BATCH_BYTES = 200_000
_BATCH_FILES = 100
_MAX_WORKERS = 32
_FAULTS = {signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGILL, signal.SIGFPE}


class Job(NamedTuple):
    """One content to parse."""

    digest: bytes
    reader: str
    content: bytes


Outcome = tuple[bytes, Blob | str]
"""A digest with its blob, or with the reason why there is none."""


def parse_all(jobs: Iterable[Job], seconds: float) -> Generator[list[Outcome], None, None]:
    """Parse every job, and yield the outcomes batch by batch, in no particular order."""
    batches = _batches(jobs)
    again: list[list[Job]] = []
    busy: dict[int, _Worker] = {}
    idle: list[_Worker] = []
    outcomes: list[Outcome] = []
    try:
        while True:
            while len(busy) < cores() and (batch := again.pop() if again else next(batches, None)):
                worker = idle.pop() if idle else _Worker(seconds, busy.values())
                busy[worker.fileno()] = worker
                worker.send(batch)
            # Only now, so that the workers are busy while the caller writes.
            yield outcomes
            if not busy:
                return
            worker = busy[_first_ready(busy)]
            answer = worker.receive()
            del busy[worker.fileno()]
            if answer is None:
                outcomes = _after_death(worker, seconds, again)
            else:
                outcomes = answer
                idle.append(worker)
    finally:
        for worker in (*busy.values(), *idle):
            worker.stop()


def _after_death(worker: "_Worker", seconds: float, again: list[list[Job]]) -> list[Outcome]:
    """Try the files of a failed batch one by one, to learn which is to blame."""
    code = worker.stop()
    if len(worker.batch) > 1:
        again += [[job] for job in worker.batch]
        return []
    if code == -signal.SIGPROF:
        reason = f"parsing took more than {seconds:g} s (index.parse_seconds)"
    elif -code in _FAULTS:
        reason = "it crashes the parser"
    else:
        raise AtlasError(
            f"A parsing process ended unexpectedly, with status {code}.",
            "Check that memory is free, then run the command again. It resumes where it stopped.",
        )
    return [(worker.batch[0].digest, reason)]


class _Worker:
    def __init__(self, seconds: float, others: Iterable["_Worker"]) -> None:
        self.batch: list[Job] = []
        self._process: subprocess.Popen[bytes] | None = None
        (their_input, requests), (answers, their_output) = os.pipe(), os.pipe()
        self._requests, self._answers = os.fdopen(requests, "wb"), os.fdopen(answers, "rb")
        # Forking saves starting Python, which is most of the time that one edited file takes. It
        # is not safe beside other threads.
        if threading.active_count() > 1:
            command = [sys.executable, "-P", "-m", __name__, str(seconds)]
            self._process = subprocess.Popen(command, stdin=their_input, stdout=their_output)
            self._pid = self._process.pid
        elif pid := os.fork():
            self._pid = pid
        else:
            try:
                for worker in (self, *others):
                    os.close(worker._requests.fileno())
                    os.close(worker.fileno())
                # Whoever reads the parent's output waits until every copy of it is closed.
                for stream in (1, 2):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
                _serve(their_input, their_output, seconds)
            finally:
                os._exit(1)
        os.close(their_input)
        os.close(their_output)

    def fileno(self) -> int:
        return self._answers.fileno()

    def send(self, batch: list[Job]) -> None:
        self.batch = batch
        # A worker that has died shows it by giving no answer.
        with suppress(BrokenPipeError):
            pickle.dump([tuple(job) for job in batch], self._requests)
            self._requests.flush()

    def receive(self) -> list[Outcome] | None:
        try:
            answer: list[Outcome] | Exception = pickle.load(self._answers)
        except (EOFError, pickle.UnpicklingError):
            return None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def stop(self) -> int:
        """End the process if it still runs, and return its exit code."""
        os.kill(self._pid, signal.SIGKILL)
        with suppress(BrokenPipeError):
            self._requests.close()
        self._answers.close()
        if self._process:
            return self._process.wait()
        return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])


def _serve(requests: int, answers: int, seconds: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in (signal.SIGTERM, signal.SIGPROF, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    # Collecting once a batch is far cheaper than at every few hundred nodes.
    gc.freeze()
    gc.disable()
    with open(requests, "rb") as given, open(answers, "wb") as output, suppress(EOFError):
        while True:
            pickle.dump(_parse(pickle.load(given), seconds), output)
            output.flush()
            gc.collect(0)


def _parse(batch: list[tuple[bytes, str, bytes]], seconds: float) -> list[Outcome] | Exception:
    try:
        for reader in {reader for _, reader, _ in batch}:
            prepare(reader)
    except Exception as error:
        return error
    return [(digest, _parse_one(reader, content, seconds)) for digest, reader, content in batch]


def _parse_one(reader: str, content: bytes, seconds: float) -> Blob | str:
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        return read_blob(reader, content)
    except Exception as error:
        return f"Atlas failed on it with {type(error).__name__}; please report that"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _batches(jobs: Iterable[Job]) -> Iterator[list[Job]]:
    batch, size = [], 0
    for job in jobs:
        batch.append(job)
        size += len(job.content)
        if size >= _BATCH_BYTES or len(batch) >= _BATCH_FILES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _first_ready(descriptors: Iterable[int]) -> int:
    poll = select.poll()
    for descriptor in descriptors:
        poll.register(descriptor, select.POLLIN)
    return poll.poll()[0][0]


def cores() -> int:
    """How many processes are worth starting."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MAX_WORKERS)


if __name__ == "__main__":
    _serve(0, 1, float(sys.argv[1]))
