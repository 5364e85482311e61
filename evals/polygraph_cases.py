"""What Polygraph's benchmarks share: an installed clone, and cases from its history."""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from atlas_miners.roles import is_test
from evals.measure import ATLAS, Timed, timed

JOBS = "2"
_COMMITS_READ = "500"


def parser(description: str | None) -> argparse.ArgumentParser:
    """The arguments that say what to measure on."""
    made = argparse.ArgumentParser(description=description)
    made.add_argument("repository", type=Path, help="A Python project with a pytest suite.")
    made.add_argument("--path", help="The module. Default: the one that most commits changed.")
    made.add_argument("--with", dest="needs", nargs="+", default=[], help="What its tests need.")
    return made


def installed_clone(source: Path, clone: Path, *needs: str) -> Path:
    """A clone with a `.venv` that has pytest, `needs`, and the clone in editable mode."""
    timed("git", "clone", "-q", source.resolve(), clone, cwd=clone.parent)
    (clone / ".git/info/exclude").write_text(".venv\n__pycache__\n*.egg-info\n.pytest_cache\n")
    timed(sys.executable, "-m", "venv", "--without-pip", ".venv", cwd=clone)
    pip = (sys.executable, "-m", "pip", "--python", ".venv/bin/python")
    timed(*pip, "install", "-q", "pytest", *needs, "-e", ".", cwd=clone)
    return clone


def plain_run(clone: Path, *, check: bool = True) -> Timed:
    """One run of the suite."""
    return timed(".venv/bin/python", "-m", "pytest", "-q", cwd=clone, check=check)


def polygraph(clone: Path, *options: str) -> tuple[Timed, list[dict[str, Any]]]:
    """One run of Polygraph with no cache, and its mutants."""
    fixed = ("--jobs", JOBS, "--no-cache", "--json")
    done = timed(ATLAS, "polygraph", *options, *fixed, cwd=clone, check=False)
    return done, json.loads(done.out)["mutants"]


def source_changes(clone: Path) -> dict[str, dict[str, int]]:
    """For each recent commit, newest first, the lines that it added to each module."""
    options = ("--no-merges", "--no-renames", "--numstat", "--format=%x00%H", "-n", _COMMITS_READ)
    changes = {}
    for entry in timed("git", "log", *options, "--", "*.py", cwd=clone).out.split("\0")[1:]:
        commit, *rows = filter(None, entry.splitlines())
        counts = {path: int(added) for added, _, path in (row.split("\t") for row in rows)}
        changes[commit] = {path: added for path, added in counts.items() if not is_test(path)}
    return changes


def busiest_module(clone: Path) -> str:
    """The module that most recent commits changed."""
    paths = (path for added in source_changes(clone).values() for path in added)
    return Counter(path for path in paths if (clone / path).exists()).most_common(1)[0][0]
