"""What Atlas itself adds to each step of its agent.

    python -m evals.agent_overhead REPOSITORY...

`atlas run` works in a clone against a model on loopback that answers at once. A step's overhead is
the time from one request's arrival to the next one's. So it holds the provider's library, the
tool, the sandbox, checkpoint and provenance, the transcript and the ledger, and none of a model.
"""

import argparse
import os
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

from evals.measure import ATLAS, scratch, timed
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


def run(clone: Path, steps: list) -> tuple[float, list[float]]:
    """The seconds until the first request, and those that each step took."""
    arrivals = []

    def noting(step):
        return lambda _: arrivals.append(time.perf_counter()) or step

    with ModelServer(*map(noting, steps)) as server:
        server.bind(Path(os.environ["ATLAS_HOME"]), context_tokens=200_000)
        began = time.perf_counter()
        options = ("--permission-mode", "bypass", "--no-verify", "--json")
        timed(ATLAS, "run", "Handle the error in the request", *options, cwd=clone)
    return arrivals[0] - began, [later - earlier for earlier, later in pairwise(arrivals)]


def measure(repository: Path, folder: Path) -> None:
    """Print a row for one repository."""
    clone = folder / "clone"
    timed("git", "clone", "-q", repository, clone, cwd=folder)
    files = timed("git", "ls-files", "-z", cwd=clone).out.split("\0")[:-1]
    sources = timed("git", "grep", "-zIl", "return", cwd=clone).out.split("\0")[:-1]
    run(clone, [say("Done.")])  # Builds the index and mines the history.
    steps = script(sources)
    start, gaps = run(clone, steps)
    by_tool: dict[str, list[float]] = {}
    for step, gap in zip(steps[1:-1], gaps[1:], strict=True):
        by_tool.setdefault(step.calls[0].name, []).append(gap * 1000)
    tools = ", ".join(f"{name} {median(each):.0f} ms" for name, each in by_tool.items())
    print(f"{repository}: {len(files):,} files, first request after {start:.1f} s; {tools}")


def main() -> None:
    """Measure each repository that is named."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="+")
    for repository in parser.parse_args().repositories:
        with scratch() as folder:
            measure(repository.resolve(), folder)


if __name__ == "__main__":
    main()
