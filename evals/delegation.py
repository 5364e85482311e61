"""How long four delegated tasks take, against one, when the model is slow.

    python -m evals.delegation [REPOSITORY] [--delay SECONDS]

Each task is three replies of a model on loopback that waits before each: it reads a file, writes
one and answers. The time is that of the whole `atlas agents delegate`, without verification. It
works in a clone of REPOSITORY, or in a repository of one file.

Start-up is paid once, and so flatters the ratio. The run is void unless the model is so slow that
the tasks, taken one after another, would miss the bar.
"""

import argparse
import json
import os
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

from evals.measure import ATLAS, scratch, timed
from tests.scripted_model import ModelServer, call, say

BAR = 1.5
TASKS = 4
REPLIES = 3
ROUNDS = 3


def reply_to(body: dict[str, Any], delay: float) -> Any:
    """The next step of a task, whose prompt ends with the file to write."""
    time.sleep(delay)
    path = body["messages"][1]["content"].split()[-1]
    steps = (call("read", path="."), call("write", path=path, content="Notes.\n"), say("Done."))
    return steps[sum(message["role"] == "assistant" for message in body["messages"])]


def seconds_for(tasks: int, root: Path) -> float:
    """One command that delegates so many tasks, each of which must be done."""
    paths = [f"notes-{number}.txt" for number in range(tasks)]
    pairs = [word for path in paths for word in ("docs", f"Write your notes to {path}")]
    options = ("--permission-mode", "accept-edits", "--no-verify", "--json")
    run = timed(ATLAS, "agents", "delegate", *pairs, *options, cwd=root)
    if (changed := json.loads(run.out.splitlines()[-1])["changed"]) != paths:
        sys.exit(f"The tasks changed {changed}, not {paths}.")
    timed(ATLAS, "undo", cwd=root)
    return run.wall


def prepare(source: Path | None, root: Path) -> None:
    """Make the repository to work in."""
    if source:
        timed("git", "clone", "--quiet", source.resolve(), root, cwd=root.parent)
        return
    timed("git", "init", "--quiet", root, cwd=root.parent)
    (root / "calc.py").write_text("def add(a, b):\n    return a + b\n")
    timed("git", "add", ".", cwd=root)
    timed("git", "commit", "--quiet", "--message", "Add", cwd=root)


def main() -> None:
    """Print the medians, and exit 1 if the bar is missed, or could not have been."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", nargs="?", type=Path)
    parser.add_argument("--delay", type=float, default=2.0, help="seconds before each reply")
    args = parser.parse_args()
    steps = [lambda body: reply_to(body, args.delay)] * 1000
    with scratch() as folder, ModelServer(*steps) as server:
        server.bind(Path(os.environ["ATLAS_HOME"]))
        prepare(args.repository, root := folder / "repository")
        seconds_for(1, root)  # It builds the index and mines the history.
        rounds = [(seconds_for(1, root), seconds_for(TASKS, root)) for _ in range(ROUNDS)]
    one, many = map(median, zip(*rounds, strict=True))
    print(f"1 task: {one:.1f} s; {TASKS} tasks: {many:.1f} s; {many / one:.2f}x (bar: {BAR}x)")
    in_turn = 1 + (TASKS - 1) * REPLIES * args.delay / one
    print(f"One after another, the waits for the model alone would make it {in_turn:.2f}x.")
    if in_turn <= BAR:
        sys.exit("So this run shows nothing. Raise --delay.")
    sys.exit(many / one > BAR)


if __name__ == "__main__":
    main()
