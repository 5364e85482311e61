"""How fast Atlas starts, and what its idle daemon costs.

Bars: `atlas --help` within 8 starts of a bare interpreter; the idle daemon
under 1% of a core and 120 MB. Exits 1 if one is missed. Linux only, as it reads /proc.
"""

import argparse
import json
import os
import sys
import time
from pathlib import Path

from evals.measure import ATLAS, cpu_of, in_starts, scratch, timed

MAX_STARTS, MAX_CPU_PERCENT, MAX_MEGABYTES = 8, 1, 120


def idle_daemon(repo: Path, seconds: int) -> tuple[float, float]:
    """Percent of a core and resident megabytes, once the first jobs and a search are over."""
    timed(ATLAS, "jobs", "nightly", cwd=repo)
    timed(ATLAS, "daemon", "start", cwd=repo)
    try:
        pid = json.loads(timed(ATLAS, "daemon", "status", "--json", cwd=repo).out)["pid"]
        timed(ATLAS, "search", "how errors are handled", cwd=repo)
        time.sleep(10)
        before = cpu_of(pid)
        time.sleep(seconds)
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        return 100 * (cpu_of(pid) - before) / seconds, pages * os.sysconf("SC_PAGE_SIZE") / 1e6
    finally:
        timed(ATLAS, "daemon", "stop", cwd=repo)


def main() -> None:
    """Measure on a clone of the given repository."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--idle-seconds", type=int, default=120)
    args = parser.parse_args()
    with scratch() as folder:
        repo = folder / "repo"
        timed("git", "clone", "-q", args.repository.resolve(), repo, cwd=folder)
        timed(ATLAS, "init", "--yes", cwd=repo)
        seconds, starts = in_starts(lambda: timed(ATLAS, "--help", cwd=repo), folder)
        print(f"atlas --help: {seconds * 1000:.0f} ms, {starts:.1f} starts (bar {MAX_STARTS})")
        percent, megabytes = idle_daemon(repo, args.idle_seconds)
    print(
        f"idle daemon: {percent:.2f}% of a core (bar {MAX_CPU_PERCENT}), "
        f"{megabytes:.0f} MB (bar {MAX_MEGABYTES})"
    )
    is_idle = percent < MAX_CPU_PERCENT and megabytes < MAX_MEGABYTES
    sys.exit(0 if starts <= MAX_STARTS and is_idle else 1)


if __name__ == "__main__":
    main()
