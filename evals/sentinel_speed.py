"""How long does the pre-commit hook take on a history of 20,000 commits?

The history is that of `evals.history_scale`, ending today, at 10 and at 100 commits a day. The
staged change is to five files, the busiest among them. The bar is for the first.

Usage: python -m evals.sentinel_speed
"""

import re
import sys
import time
from pathlib import Path

from evals.history_scale import BUSY, made_up
from evals.measure import ATLAS, in_starts, scratch, timed

COMMITS = 20_000
MAX_STARTS = 20


def hook_starts(folder: Path, commits_a_day: int) -> float:
    """Build a history, and time the hook on it."""
    root = folder / str(commits_a_day)
    timed("git", "init", "-q", "-b", "main", root, cwd=folder)
    ages = iter(range(COMMITS, 0, -1))
    dated = re.sub(
        r"(?m)^committer .*$",
        lambda _: (
            "committer Other <other@example.org> "
            f"{int(time.time()) - next(ages) * 86400 // commits_a_day} +0000"
        ),
        "".join(made_up(COMMITS)),
    )
    timed("git", "fast-import", "--quiet", cwd=root, stdin=dated)
    timed("git", "checkout", "-qf", "main", cwd=root)
    timed("git", "gc", "-q", cwd=root)
    for path in timed("git", "ls-files", cwd=root).out.split()[-4:]:
        (root / path).write_text("value = 0\n")
    timed("git", "checkout", "HEAD~20", "--", BUSY, cwd=root)
    timed("git", "add", "-A", cwd=root)
    if timed(ATLAS, "sentinel", cwd=root, check=False).out.split()[0] != "REVERSAL":
        sys.exit("The stale copy of the busy file was not found, so the time means nothing.")
    seconds, starts = in_starts(lambda: timed(ATLAS, "hook", "pre-commit", cwd=root), folder)
    print(f"{commits_a_day} commits a day: {seconds * 1000:.0f} ms, {starts:.1f} starts")
    return starts


def main() -> None:
    """Exit 1 if the usual pace misses the bar."""
    with scratch() as folder:
        usual, _ = hook_starts(folder, 10), hook_starts(folder, 100)
    sys.exit(usual > MAX_STARTS)


if __name__ == "__main__":
    main()
