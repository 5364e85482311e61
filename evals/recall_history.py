"""A recall on real history, with no model: what it finds, and what that takes.

Usage: python -m evals.recall_history [--python PATH] [--paths GLOB] REPOSITORY...

The last 300 first-parent commits are played again as in `why_truth`, where every second one is a
model's work. That model is then recalled. PATH has the project's test dependencies.
"""

import argparse
import json
import sys
from pathlib import Path

from atlas_store.repo import Repo
from evals.measure import ATLAS, scratch, timed
from evals.why_truth import COMMITS, MODEL, replay


def main() -> None:
    """Print each recall, then its CPU time."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", metavar="PATH", default=sys.executable)
    parser.add_argument("--paths", metavar="GLOB", default=".")
    parser.add_argument("repositories", nargs="+")
    asked = parser.parse_args()
    options = ("--no-repair", "--python", asked.python, "--paths", asked.paths)
    recall = (ATLAS, "recall", "--model", MODEL, *options)
    for source in asked.repositories:
        with scratch() as folder:
            timed("git", "clone", "-q", Path(source).resolve(), "repo", cwd=folder)
            repo = Repo.discover(folder / "repo")
            listed = repo.git("rev-list", "--first-parent", "--reverse", f"-{COMMITS + 1}", "HEAD")
            replay(repo, listed.decode().split())
            preview = timed(*recall, "--dry-run", "--json", cwd=repo.root)
            run = timed(*recall, "--yes", cwd=repo.root, check=False)
        hunks = len(json.loads(preview.out)["hunks"])
        print(f"{run.out}\n{source}: {hunks} hunks listed in {preview.cpu:.1f} CPU s")
        print(f"and verified in {run.cpu:.0f} CPU s ({run.wall:.0f} s)")


if __name__ == "__main__":
    main()
