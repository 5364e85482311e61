"""How the time, memory and size of the index grow with the repository.

A cold sync of the given checkout is compared with one of many copies of it side by side. Each
copy's text files get a line of their own, or the index would parse a content only once.

Bars: no figure grows more than a quarter faster than the number of copies, and one copy needs
under 500 MB. Exits 1 if one is missed. Linux only, as it reads /proc.
"""

import argparse
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from atlas_store import git
from evals.measure import ATLAS, scratch, timed

MAX_MEGABYTES, TOLERANCE = 500, 1.25
_SAMPLE_SECONDS = 0.1


def replicate(source: Path, repo: Path, copies: int) -> None:
    """Make a repository that holds the tracked files of `source` so many times."""
    for name in git.fields(git.run(source, "ls-files", "-z")):
        if (source / name).is_file():
            content = (source / name).read_bytes()
            for copy in range(copies):
                target = repo / f"copy{copy}" / name
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content + b"\n" + b" " * copy + b"\n")
    git.run(repo, "init", "-q")
    git.run(repo, "add", "--intent-to-add", ".")


def resident_bytes(pid: int) -> int:
    """Of a process and its children. Pages that they share count for each."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return pages * os.sysconf("SC_PAGE_SIZE") + sum(map(resident_bytes, map(int, children)))
    return 0


def measure(repo: Path) -> dict[str, float]:
    """The figures of a repository that has no index yet."""
    before, peak = os.times(), 0
    with subprocess.Popen([ATLAS, "sync"], cwd=repo, stdout=subprocess.DEVNULL) as sync:
        while sync.poll() is None:
            peak = max(peak, resident_bytes(sync.pid))
            time.sleep(_SAMPLE_SECONDS)
    if sync.returncode:
        sys.exit(f"atlas sync exited {sync.returncode}")
    return {
        "cold sync, CPU s": sum(os.times()[2:4]) - sum(before[2:4]),
        "peak memory, MB": peak / 1e6,
        "index, MB": sum(f.stat().st_size for f in repo.glob(".git/atlas/index.db*")) / 1e6,
        "idle sync, CPU s": min(timed(ATLAS, "sync", cwd=repo).cpu for _ in range(2)),
    }


def main() -> None:
    """Measure one copy, then many."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--copies", type=int, default=10)
    args = parser.parse_args()
    figures = []
    for copies in (1, args.copies):
        with scratch() as folder:
            replicate(args.repository.resolve(), folder / "repo", copies)
            figures.append(measure(folder / "repo"))
    one, many = figures
    for name in one:
        print(f"{name}: {one[name]:.2f} to {many[name]:.2f}, {many[name] / one[name]:.1f} times")
    is_linear = all(many[name] <= TOLERANCE * args.copies * one[name] for name in one)
    sys.exit(0 if is_linear and one["peak memory, MB"] < MAX_MEGABYTES else 1)


if __name__ == "__main__":
    main()
