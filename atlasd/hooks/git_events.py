"""What Atlas does around a commit. It reads and warns, and never stops or delays one."""

import os
import sys
import threading
from pathlib import Path

from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlasd.text import printable

MAX_SECONDS = 3


def pre_commit() -> None:
    """Warn if the receipt for what is being committed has failed, or has gone stale."""
    _limit_time("pre-commit")
    from atlas_receipts.attachment import staged_receipt

    # `git commit -a` and `git commit PATH` stage into an index of their own.
    index_file = os.environ.get("GIT_INDEX_FILE")
    found = staged_receipt(Repo.discover(), Path(index_file).absolute() if index_file else None)
    if found is None:
        return
    if found.match is None:
        _tell("this commit is not the change that the last receipt was made for.")
    elif failed := found.record.receipt.failed_claims:
        _tell(f"the receipt for this change did not pass: {', '.join(failed)}.")


def post_commit() -> None:
    """Attach a matching receipt to the new commit."""
    _limit_time("post-commit")
    from atlas_receipts.attachment import attach_receipt

    repo = Repo.discover()
    note_firing(repo)
    if found := attach_receipt(repo, repo.commit("HEAD")):
        _tell(f"receipt {found.record.short_id} is attached to this commit.")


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


def _tell(text: str) -> None:
    print(f"atlas: {printable(text)}", file=sys.stderr)
