"""Polygraph beside mutmut on one module, and beside a plain run of the suite on real commits.

    python -m evals.polygraph_speed ../cachetools

Both tools get two workers and no cache. A mutant counts once it is decided.
"""

import shutil
from pathlib import Path
from statistics import median

from evals.measure import Timed, scratch, timed
from evals.polygraph_cases import (
    JOBS,
    busiest_module,
    installed_clone,
    parser,
    plain_run,
    polygraph,
    source_changes,
)

_MUTMUT = "mutmut==3.10.0"
_COMMIT_LINES = range(1, 21)


def _mutmut(clone: Path, path: str) -> tuple[Timed, int]:
    with (clone / "setup.cfg").open("a") as config:
        config.write(f"\n[mutmut]\nsource_paths={Path(path).parts[0]}\nonly_mutate={path}\n")
    done = timed(".venv/bin/mutmut", "run", "--max-children", JOBS, cwd=clone)
    rows = timed(".venv/bin/mutmut", "results", "--all", "true", cwd=clone).out.splitlines()
    shutil.rmtree(clone / "mutants")
    timed("git", "stash", "--include-untracked", cwd=clone)
    return done, sum("__mutmut_" in row and "not checked" not in row for row in rows)


def _beside_mutmut(clone: Path, path: str) -> None:
    ours, mutants = polygraph(clone, path, "--exhaustive", "--budget", "3600")
    decided = sum(each["status"] != "not_run" for each in mutants)
    theirs, count = _mutmut(clone, path)
    for name, number, done in (("Polygraph", decided, ours), ("mutmut", count, theirs)):
        print(f"{name}: {number} mutants of {path}, {done.cpu:.1f} s CPU, {done.wall:.1f} s wall")
    by_cpu, by_wall = theirs.cpu / ours.cpu, theirs.wall / ours.wall
    print(f"{by_cpu * decided / count:.2f}x by CPU, {by_wall * decided / count:.2f}x by wall")


def _on_commits(clone: Path, wanted: int) -> None:
    ratios: list[float] = []
    for commit, added in source_changes(clone).items():
        if len(ratios) == wanted:
            break
        if sum(added.values()) not in _COMMIT_LINES:
            continue
        timed("git", "checkout", "-q", commit, cwd=clone)
        ours, mutants = polygraph(clone)
        if mutants and all(each["status"] != "not_run" for each in mutants):
            plain_run(clone, check=False)  # It compiles what the commit changed.
            plain = plain_run(clone, check=False)
            ratios.append(ours.wall / plain.wall)
            print(f"{commit:.8}: {len(mutants)} in {ours.wall:.1f} s, suite {plain.wall:.1f} s")
    if ratios:
        print(f"A commit takes {median(ratios):.2f} plain runs, the median of {len(ratios)}")


def main() -> None:
    """Print both comparisons."""
    arguments = parser(__doc__)
    arguments.add_argument("--commits", type=int, default=5)
    arguments.add_argument("--no-mutmut", action="store_true", help="For a project it refuses.")
    given = arguments.parse_args()
    needs = [*given.needs, *([] if given.no_mutmut else [_MUTMUT])]
    with scratch() as folder:
        clone = installed_clone(given.repository, folder / "clone", *needs)
        plain_run(clone)
        if not given.no_mutmut:
            _beside_mutmut(clone, given.path or busiest_module(clone))
        _on_commits(clone, given.commits)


if __name__ == "__main__":
    main()
