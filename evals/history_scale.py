"""Do time and memory grow no faster than the history does?

Made-up histories of 10,000 and 100,000 commits touch the same 500 files. One commit in 50 is a
merge, one in 200 renames a file, and one file is in every tenth. `atlas related` is asked about
that file: first with no history read, then again, then after one more commit. It exits 1 if a
figure grows by more than the history does, with a fifth to spare for noise.

Usage: python -m evals.history_scale [COMMITS]
"""

import os
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from atlas_store import git
from evals.measure import ATLAS, scratch

FILES = 500
GROWTH = 10
NOISE = 1.2
BUSY = "src/busy.py"


def made_up(commits: int) -> Iterator[str]:
    """A history, as `git fast-import` reads it."""
    draw = random.Random(0)
    paths = [f"src/part{number % 20}/file{number}.py" for number in range(FILES)]
    for number in range(1, commits + 1):
        message = f"Change {draw.randrange(5000)} for ticket {number}"
        yield f"commit refs/heads/main\nmark :{number}\n"
        yield f"committer Eval <eval@example.org> {1_000_000_000 + 60 * number} +0000\n"
        yield f"data {len(message)}\n{message}\n"
        if number % 50 == 25:
            yield f"merge :{number - 10}\n"
        first = draw.randrange(FILES - 3)
        if number % 200 == 100:
            old, paths[first] = paths[first], f"src/part{first % 20}/moved{number}.py"
            yield f"R {old} {paths[first]}\n"
            continue
        changed = paths if number == 1 else paths[first : first + draw.randint(1, 3)]
        for place, path in enumerate([*changed, BUSY] if number % 10 == 1 else changed):
            content = f"value_{place} = {number}\n"
            yield f"M 100644 inline {path}\ndata {len(content)}\n{content}\n"


def cost(root: Path, *words: str) -> tuple[float, float]:
    """The CPU seconds of a command and its children, and the MB of the largest of them."""
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([ATLAS, *words], cwd=root, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"atlas {' '.join(words)} exited {process.returncode}")
    per_mb = 1e6 if sys.platform == "darwin" else 1e3
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / per_mb


def measure(root: Path, commits: int) -> dict[str, float]:
    """The figures for a history of this length."""
    git.run(root.parent, "init", "-q", "-b", "main", root.name)
    # Streamed, as a child starts out with the peak memory of this process.
    importing = ["git", "fast-import", "--quiet"]
    with subprocess.Popen(importing, cwd=root, stdin=subprocess.PIPE, text=True) as importer:
        assert importer.stdin is not None
        importer.stdin.writelines(made_up(commits))
    git.run(root, "checkout", "-qf", "main")
    cost(root, "sync")
    figures = {}
    figures["first, CPU s"], figures["first, peak MB"] = cost(root, "related", BUSY)
    figures["again, CPU s"], figures["again, peak MB"] = cost(root, "related", BUSY)
    git.run(root, "commit", "-q", "--allow-empty", "-m", "One more")
    figures["one more commit, CPU s"], _ = cost(root, "related", BUSY)
    figures["index, MB"] = (root / ".git/atlas/index.db").stat().st_size / 1e6
    return figures


def main() -> None:
    """Print the figures of both histories, and how each grew."""
    most = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with scratch() as folder:
        small, large = (measure(folder / str(size), size) for size in (most // GROWTH, most))
    print(f"{'commits':24}{most // GROWTH:>10,}{most:>10,}    growth")
    for name in small:
        print(f"{name:24}{small[name]:10.2f}{large[name]:10.2f}{large[name] / small[name]:9.1f}x")
    sys.exit(any(large[name] > small[name] * GROWTH * NOISE for name in small))


if __name__ == "__main__":
    main()
