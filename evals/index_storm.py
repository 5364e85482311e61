"""Whether a daemon under a storm of edits and branch switches ends equal to a rebuild.

A clone has files edited, moved and deleted, and is switched between commits of its own history.
After that no command runs: the index is read as the daemon left it. Exits 1 if it does not come to
equal a rebuild.
"""

import argparse
import random
import sys
import time
from pathlib import Path

from atlas_miners.index import Index
from atlas_miners.syntax.languages import language_of
from atlas_store.index import read_index
from atlas_store.repo import Repo
from evals.index_state import State, rebuilt_state, state_of
from evals.measure import ATLAS, scratch, timed

_COMMITS = 300
_STEPS_PER_SWITCH = 25
_LONGEST_PAUSE_SECONDS = 0.4
_PATIENCE_SECONDS = 300


def disturb(repo: Repo, rng: random.Random) -> None:
    """Delete a source file, move it, or cut some lines from it."""
    paths = [repo.root / name for name in repo.files() if language_of(name)]
    path, action = rng.choice([each for each in paths if each.is_file()]), rng.random()
    if action < 0.15:
        path.unlink()
    elif action < 0.3:
        path.replace(rng.choice(paths).parent / path.name)
    else:
        lines = path.read_bytes().splitlines(keepends=True)
        start = rng.randint(0, len(lines))
        path.write_bytes(b"".join(lines[:start] + lines[start + rng.randint(1, 20) :]))


def as_left(repo: Repo) -> State | None:
    """The state of the index, without bringing it up to date."""
    if db := read_index(repo):
        with db, db.snapshot():
            return state_of(Index(repo, db, db.value("SELECT id FROM worktrees"), 0, ()))
    return None


def storm(repo: Repo, steps: int, rng: random.Random) -> None:
    """Disturb the worktree at uneven intervals, so that changes land in the middle of syncs."""
    commits = repo.git("rev-list", f"-{_COMMITS}", "HEAD").decode().split()
    for step in range(steps):
        if step % _STEPS_PER_SWITCH == 0:
            repo.git("switch", "-q", "--force", "-c", f"storm-{step}", rng.choice(commits))
        disturb(repo, rng)
        time.sleep(rng.uniform(0, _LONGEST_PAUSE_SECONDS))


def main() -> None:
    """Run the storm on a clone of the given repository."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    with scratch() as folder:
        root = folder / "repo"
        timed("git", "clone", "-q", "--shared", args.repository.resolve(), root, cwd=folder)
        repo = Repo.discover(root)
        timed(ATLAS, "daemon", "start", cwd=root)
        try:
            storm(repo, args.steps, random.Random(args.seed))
            wanted = rebuilt_state(root, folder / "rebuilt")
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while as_left(repo) != wanted:
                if time.monotonic() > deadline:
                    sys.exit("The daemon's index differs from a rebuild.")
                time.sleep(1)
        finally:
            timed(ATLAS, "daemon", "stop", cwd=root)
    print(f"Equal to a rebuild in all {sum(map(len, wanted.values())):,} rows.")


if __name__ == "__main__":
    main()
