"""What Atlas does around a commit. It reads and warns, and stops one only if policy says so."""

import os
import sys
import threading
from pathlib import Path

from atlas_store.errors import AtlasError
from atlas_store.repo import Repo

MAX_SECONDS = 3


def pre_commit() -> bool:
    """Warn of what is wrong with the staged change. Returns whether policy stops the commit."""
    _limit_time("pre-commit")
    from atlasd.hooks.commit_checks import check_commit

    # `git commit -a` and `git commit PATH` stage into an index of their own.
    given = os.environ.get("GIT_INDEX_FILE")
    repo, index_file = Repo.discover(), Path(given).absolute() if given else None
    return check_commit(repo, index_file)


def post_commit() -> None:
    """Attach a matching receipt to the new commit."""
    _limit_time("post-commit")
    from atlas_receipts.attachment import attach_receipt

    repo = Repo.discover()
    note_firing(repo)
    if found := attach_receipt(repo, repo.commit("HEAD")):
        print(
            f"atlas: receipt {found.record.short_id} is attached to this commit.", file=sys.stderr
        )


def firing_stamp(repo: Repo) -> Path:
    """Its mtime is the last moment at which the hooks were known to work."""
    return repo.state_dir / "hooks.fired"


def note_firing(repo: Repo) -> None:
    """Note that the hooks work now."""
    repo.state_dir.mkdir(exist_ok=True)
    firing_stamp(repo).touch()


def _limit_time(hook: str) -> None:
    def give_up() -> None:
        from atlasd.hooks.failures import note_failure

        late = AtlasError(f"It took over {MAX_SECONDS} seconds.", "Run `atlas doctor`.")
        note_failure(hook, late)
        os._exit(0)

    timer = threading.Timer(MAX_SECONDS, give_up)
    timer.daemon = True
    timer.start()
