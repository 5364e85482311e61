"""What Atlas itself adds to each step of its agent.

    python -m evals.agent_overhead REPOSITORY...

`atlas run` works in a clone against a model on loopback that answers at once. A step's overhead is
the time from one request's arrival to the next one's. So it holds the provider's library, the
tool, the sandbox, checkpoint and provenance, the transcript and the ledger, and none of a model.
It reads CPU time from /proc, so it needs Linux.
"""

import argparse
import os
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from statistics import mean

from evals.measure import ATLAS, cpu_of, scratch, timed
from tests.scripted_model import ModelServer, call, say

ROUNDS = 20
NOTES = "overhead-notes.txt"


def script(sources: list[str]) -> list:
    """Rounds of the usual calls, each new, since the loop stops a model that repeats itself."""
    steps = [call("write", path=NOTES, content="round 0\n")]
    for number in range(ROUNDS):
        steps += [
            call("read", path=sources[number * len(sources) // ROUNDS], limit=100),
            call("edit", path=NOTES, old=f"round {number}\n", new=f"round {number + 1}\n"),
            call("bash", command=f"echo {number}"),
        ]
    return [*steps, say("Done.")]


def run(clone: Path, steps: list) -> list[tuple[float, float]]:
    """The CPU and wall seconds before each request, since the one before it or the start."""
    marks = []

    def noting(step):
        return lambda _: marks.append((cpu_of(process.pid), time.perf_counter())) or step

    with ModelServer(*map(noting, steps)) as server:
        server.bind(Path(os.environ["ATLAS_HOME"]), context_tokens=200_000)
        options = ("--permission-mode", "bypass", "--no-verify", "--json")
        argv = [ATLAS, "run", "Handle the error in the request", *options]
        marks.append((0.0, time.perf_counter()))
        with subprocess.Popen(argv, cwd=clone, stdout=subprocess.PIPE, text=True) as process:
            out = process.communicate()[0]
    if process.returncode or '"failed": true' in out:
        sys.exit(f"The run went wrong:\n{out[-2000:]}")
    return [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(marks)]


def measure(repository: Path, folder: Path) -> None:
    """Print the figures of one repository."""
    clone = folder / "clone"
    timed("git", "clone", "-q", repository, clone, cwd=folder)
    files = timed("git", "ls-files", "-z", cwd=clone).out.split("\0")[:-1]
    sources = timed("git", "grep", "-zIl", "return", cwd=clone).out.split("\0")[:-1]
    run(clone, [say("Done.")])  # Builds the index and mines the history.
    steps = script(sources)
    start, _, *gaps = run(clone, steps)
    by_tool = {"until the first request": [start]}
    for step, gap in zip(steps[1:-1], gaps, strict=True):
        by_tool.setdefault(step.calls[0].name, []).append(gap)
    print(f"{repository}: {len(files):,} files, load {os.getloadavg()[0]:.1f}")
    for name, each in by_tool.items():
        cpu, wall = (1000 * mean(column) for column in zip(*each, strict=True))
        print(f"  {name}: {cpu:,.0f} ms of CPU, {wall:,.0f} ms")


def main() -> None:
    """Measure each repository that is named."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="+")
    for repository in parser.parse_args().repositories:
        with scratch() as folder:
            measure(repository.resolve(), folder)


if __name__ == "__main__":
    main()
