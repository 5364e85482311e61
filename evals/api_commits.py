"""How often does `api_surface` fail a merged commit, and how long does it take?

    python -m evals.api_commits [--commits N] [--skip N] REPOSITORY...

The cases are the latest commits of the first-parent history that change a source file outside the
tests. Every break is printed, to be read: history cannot tell a right failure from a wrong one.
"""

import argparse
import os
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import median

from atlas_miners.syntax.languages import language_of
from atlas_store.change import Change, commit_change
from atlas_store.errors import GitError
from atlas_store.repo import Repo
from atlas_verify.api_surface import Audience, compare_api
from atlas_verify.api_surface.audience import is_sideline
from evals.measure import scratch, timed


def examine(repo: Repo, change: Change, label: str) -> tuple[str, float]:
    """Compare a change, print what fails, and return the status and CPU seconds."""
    start = _cpu_seconds()
    report = compare_api(repo, change, Audience())
    seconds = _cpu_seconds() - start
    breaks = [each for each in report.differences if not each.doubt]
    status = "fail" if breaks else "skipped" if report.unread else "pass"
    doubtful = len(report.differences) - len(breaks)
    print(f"{status:7} {label} ({doubtful} doubtful, {seconds:.2f} s)", flush=True)
    for each in breaks:
        print(f"    {each.name} {each.problem} [{each.old.path}:{each.old.line}]")
    for path, line, reason in report.unread:
        print(f"    {path}:{line} {reason}")
    return status, seconds


def source_commits(root: Path) -> Iterator[str]:
    """The id and subject of each commit that changes library source, the latest first."""
    options = ("--first-parent", "-m", "--min-parents=1", "--name-only", "--format=%x00%h %s")
    log = timed("git", "log", "-600", "--no-renames", *options, cwd=root).out
    for entry in log.split("\0")[1:]:
        title, *paths = entry.splitlines()
        if any(language_of(path) and not is_sideline(path) for path in paths):
            yield title


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def main() -> None:
    """Replay the commits of each repository in a clone."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=30)
    parser.add_argument("--skip", type=int, default=0, help="pass over the latest N")
    options = parser.parse_args()
    for source in options.repositories:
        with scratch() as folder:
            clone, results = folder / "clone", []
            timed("git", "clone", "-q", "--shared", "-n", source.resolve(), clone, cwd=folder)
            # A partial mirror may lack large archives, which no comparison reads.
            timed("git", "sparse-checkout", "set", "--no-cone", "/*", "!*.gz", "!*.zip", cwd=clone)
            repo = Repo.discover(clone)
            for title in islice(
                source_commits(clone), options.skip, options.skip + options.commits
            ):
                commit = title.split()[0]
                timed("git", "checkout", "-qf", commit, cwd=clone)
                try:
                    results.append(examine(repo, commit_change(repo, commit), title[:80]))
                except GitError as error:
                    print(f"left out {title[:80]}: {error}")
        statuses, seconds = zip(*results, strict=True)
        print(f"{source}: {dict(Counter(statuses))}", end=", ")
        print(f"CPU median {median(seconds):.2f} s, worst {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
