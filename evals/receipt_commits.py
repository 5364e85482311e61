"""Receipts of real merged commits: how each claim comes out, and what a receipt costs.

The cases are the newest first-parent commits that change Python source. Each is checked out and
gets a whole receipt with no cache, beside one plain run of its suite. Failures are printed, to be
read: only a reader can tell whether one is for a wrong reason.

Usage: python -m evals.receipt_commits REPOSITORY [--commits N] [--with PACKAGE...]
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

from atlas_miners.roles import is_test
from evals.measure import ATLAS, scratch, timed
from evals.polygraph_cases import installed_clone, plain_run

_FINDINGS_SHOWN = 4


def merged_changes(clone: Path) -> Iterator[tuple[str, str]]:
    """The id and subject of each commit on the main line that changes a module, newest first."""
    options = ("--first-parent", "--diff-merges=first-parent", "--name-only", "--format=%x00%h %s")
    for entry in timed("git", "log", *options, "--", "*.py", cwd=clone).out.split("\0")[1:]:
        title, *paths = filter(None, entry.splitlines())
        if any(not is_test(path) and not path.startswith(("docs/", "examples/")) for path in paths):
            commit, _, subject = title.partition(" ")
            yield commit, subject


def show_failure(claim: dict[str, Any]) -> None:
    """Print why a claim failed."""
    print(f"  {claim['name']}: {claim['reason']}")
    errors = [each for each in claim["evidence"]["findings"] if each["level"] == "error"]
    for each in errors[:_FINDINGS_SHOWN]:
        print(f"    {each['path']}:{each['line']} {each['message']}")
        for line in each["detail"].splitlines()[-6:]:
            print(f"      {line[:160]}")


def main() -> None:
    """Print each commit's result, then the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="A Python project with a pytest suite.")
    parser.add_argument("--commits", type=int, default=25)
    parser.add_argument("--with", dest="needs", nargs="+", default=[], help="What its tests need.")
    given = parser.parse_args()
    statuses: defaultdict[str, Counter[str]] = defaultdict(Counter)
    walls, cpus = [], []
    with scratch() as folder:
        clone = installed_clone(given.repository, folder / "clone", *given.needs)
        for commit, subject in islice(merged_changes(clone), given.commits):
            timed("git", "checkout", "-qf", commit, cwd=clone)
            plain_run(clone, check=False)  # Writes the bytecode that a user's checkout has.
            plain = plain_run(clone, check=False)
            done = timed(ATLAS, "receipts", "--no-cache", "--json", cwd=clone, check=False)
            if not done.out:
                timed(ATLAS, "receipts", "--no-cache", cwd=clone)  # Exits with the error.
            walls.append(done.wall / plain.wall)
            cpus.append(done.cpu / plain.cpu)
            receipt = json.loads(done.out)
            print(f"{commit} {receipt['verdict']} in {walls[-1]:.1f} runs: {subject}", flush=True)
            statuses["receipt"][receipt["verdict"]] += 1
            for claim in receipt["claims"]:
                statuses[claim["name"]][claim["status"]] += 1
                if claim["status"] == "fail":
                    show_failure(claim)
    for name, counts in statuses.items():
        print(f"{name}: {', '.join(f'{n} {status}' for status, n in counts.most_common())}")
    print(
        f"plain runs for a receipt: median {median(walls):.1f} by the clock "
        f"(at most {max(walls):.1f}), {median(cpus):.1f} by CPU"
    )


if __name__ == "__main__":
    main()
