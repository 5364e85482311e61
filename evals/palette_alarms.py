"""How often would `atlas g commit` have warned, had it made a repository's commits?

The latest commits that are no merges are replayed. Public history holds next to no real secret or
conflict marker, so each such warning is listed, to be read. A companion's warning counts as borne
out if the companion changed in one of the next five commits.

Usage: python -m evals.palette_alarms REPOSITORY...
"""

import sys
from collections import Counter, defaultdict, deque
from pathlib import Path

from atlas_miners import patches
from atlas_miners.history import BULK_FILES
from atlas_store.repo import Repo
from atlasd.palette.companions import LATEST_COMMITS, usual_companions
from atlasd.palette.slips import slips_in

COMMITS = 500
SOON = 5
_START = b"\0\0\0"
_LOG = ("log", "--no-merges", "--format=%x00%x00%x00%h")


def count_slips(repo: Repo, counts: Counter[str]) -> None:
    """Count the commits with a secret or a conflict marker."""
    shown = repo.git(*_LOG, f"-{COMMITS}", *patches.RENAMES, *patches.OPTIONS)
    for entry in shown.split(_START)[1:]:
        slips = [slip for file in patches.parse_patch(entry) for slip in slips_in(file)]
        counts.update(["commits", *{slip.kind.value for slip in slips}])
        for slip in slips:
            print(f"  {entry.split()[0].decode()} {slip.path}:{slip.line} {slip.detail}")


def count_companions(repo: Repo, counts: Counter[str]) -> None:
    """Count how often a usual companion was in the commit, and the commits that lacked one."""
    listed = repo.git(*_LOG, "--reverse", "--name-only", "--no-renames").split(_START)[1:]
    commits = [set(entry.decode(errors="replace").split("\n")[1:]) - {""} for entry in listed]
    latest: dict[str, deque[set[str]]] = defaultdict(lambda: deque(maxlen=LATEST_COMMITS))
    for place, files in enumerate(commits):
        if len(files) > BULK_FILES:
            continue
        if place >= len(commits) - COMMITS:
            usual = {each.path for path in files for each in usual_companions(path, latest[path])}
            soon = set().union(*commits[place + 1 : place + 1 + SOON])
            counts["companions expected"] += len(usual)
            counts["of those, in the commit"] += len(usual & files)
            counts["commits that lack one"] += bool(usual - files)
            counts["borne out"] += bool((usual - files) & soon)
        for path in files:
            latest[path].append(files)


def main() -> None:
    """Print the counts of all the repositories together."""
    counts: Counter[str] = Counter()
    for folder in sys.argv[1:] or sys.exit(__doc__):
        print(folder)
        repo = Repo(*[Path(folder)] * 3)  # It may be bare.
        count_slips(repo, counts)
        count_companions(repo, counts)
    for name, count in counts.items():
        print(f"{name}: {count:,}")


if __name__ == "__main__":
    main()
