"""Timing a benchmark on a change and on its base in turn, each in a scratch copy."""

import random
import select
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from atlas_store.change import Change
from atlas_store.config import Config
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlas_verify.base_copy import revert_to_base
from atlas_verify.projects import interpreter, load_projects, project_of
from atlas_verify.sandbox import Sandbox
from atlas_verify.scratch import scratch_copy
from atlas_verify.speed.benchmark import Benchmark
from atlas_verify.speed.comparison import LOOKS, Comparison, Pace

# One shell makes all the runs of a side, so that starting the sandbox is not timed.
_ON_EACH_LINE = 'echo 0; while read _; do sh -c "$1" </dev/null >/dev/null 2>&1; echo $?; done'
# Or the side whose bytecode is stale would compile it on every run.
_WITH_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}


@dataclass(frozen=True)
class Race:
    """What came of one benchmark: a comparison, or why there is none."""

    benchmark: Benchmark
    comparison: Comparison | None = None
    problem: str = ""
    output: str = ""
    broken_by_change: bool = False
    """Whether the base runs it, and the change does not."""


@dataclass(frozen=True)
class _Side:
    box: Sandbox
    folder: Path


class _StumbleError(Exception):
    """A run failed or took too long after the first had worked."""


def race(
    repo: Repo,
    config: Config,
    change: Change,
    benchmarks: Sequence[Benchmark],
    python: str | None,
    progress: Progress,
) -> Iterator[Race]:
    """Run the benchmarks one after another."""
    projects = load_projects(repo, config)
    with scratch_copy(repo, config) as old, scratch_copy(repo, config) as new:
        revert_to_base(old, repo, change)
        for benchmark in benchmarks:
            project = project_of(projects, benchmark.folder, "python")
            programs = [interpreter(repo, project, python)] if project else []
            sides = [
                _Side(
                    Sandbox.create(repo, config, programs=programs, copy=copy),
                    copy.root / benchmark.folder,
                )
                for copy in (old, new)
            ]
            progress(f"Timing {benchmark.name}", 0, 0)
            yield _warm_up(benchmark, sides, config["receipts"]["command_seconds"]) or _compare(
                benchmark, sides, len(benchmarks), progress
            )


def _warm_up(benchmark: Benchmark, sides: Sequence[_Side], setup_seconds: float) -> Race | None:
    """Set each side up and run it once. Returns the race if it ends there."""
    steps = [(benchmark.setup, setup_seconds), (benchmark.command, benchmark.seconds)]
    for side, name in zip(sides, ("base", "change"), strict=True):
        if not side.folder.is_dir():
            return Race(benchmark, problem=f"the {name} has no folder {benchmark.folder}")
        for command, seconds in (step for step in steps if step[0]):
            argv = ["sh", "-c", command]
            done = side.box.run(argv, cwd=side.folder, seconds=seconds, env=_WITH_BYTECODE)
            if done.code:
                ending = f"takes over {seconds:g} s" if done.timed_out else "fails"
                problem = f"`{command}` {ending} on the {name}"
                output = "\n".join(filter(None, [done.output, side.box.explain(done.output)]))
                return Race(benchmark, None, problem, output, broken_by_change=name == "change")
    return None


def _compare(benchmark: Benchmark, sides: Sequence[_Side], count: int, progress: Progress) -> Race:
    deadline = time.monotonic() + benchmark.seconds
    pairs: list[tuple[float, float]] = []
    with ExitStack() as stack:
        try:
            timers = [stack.enter_context(_Timer.start(s, benchmark, deadline)) for s in sides]
            while len(pairs) < LOOKS[-1]:
                # A coin decides who goes first, so no drift or rhythm of the machine takes sides.
                seconds = {side: timers[side].run() for side in random.sample((0, 1), 2)}
                pairs.append((seconds[0], seconds[1]))
                progress(f"Timing {benchmark.name}, pair {len(pairs)}", 0, 0)
                so_far = Comparison(tuple(pairs), benchmark.budget_percent, count)
                if len(pairs) in LOOKS and so_far.pace is not Pace.UNCLEAR:
                    break
        except _StumbleError:
            if time.monotonic() < deadline:
                return Race(benchmark, problem=f"`{benchmark.command}` fails on some runs")
    if len(pairs) < LOOKS[0]:
        problem = f"{LOOKS[0]} pairs of runs do not fit in {benchmark.seconds:g} s: raise `seconds`"
        return Race(benchmark, problem=problem)
    return Race(benchmark, Comparison(tuple(pairs), benchmark.budget_percent, count))


@dataclass(frozen=True)
class _Timer:
    asking: IO[bytes]
    answers: IO[bytes]
    deadline: float

    @classmethod
    @contextmanager
    def start(cls, side: _Side, benchmark: Benchmark, deadline: float) -> Iterator["_Timer"]:
        argv = ["sh", "-c", _ON_EACH_LINE, "sh", benchmark.command]
        with side.box.start(argv, cwd=side.folder, env=_WITH_BYTECODE) as worker:
            assert worker.process.stdin and worker.process.stdout
            timer = cls(worker.process.stdin, worker.process.stdout, deadline)
            timer._await_success()
            yield timer

    def run(self) -> float:
        began = time.perf_counter()
        self.asking.write(b"\n")
        self.asking.flush()
        self._await_success()
        return time.perf_counter() - began

    def _await_success(self) -> None:
        ready = select.select([self.answers], [], [], max(self.deadline - time.monotonic(), 0))[0]
        if not ready or self.answers.readline() != b"0\n":
            raise _StumbleError
