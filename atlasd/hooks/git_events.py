"""What Atlas does around a commit. It reads and warns, and stops one only if policy says so."""

import os
import sys
import threading
from pathlib import Path

from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlasd.text import printable

MAX_SECONDS = 3
_FINDINGS_SHOWN = 5
_LINES_SHOWN = 4


def pre_commit() -> bool:
    """Warn of what is wrong with the staged change. Returns whether policy stops the commit."""
    _limit_time("pre-commit")
    # `git commit -a` and `git commit PATH` stage into an index of their own.
    given = os.environ.get("GIT_INDEX_FILE")
    repo, index_file = Repo.discover(), Path(given).absolute() if given else None
    _check_receipt(repo, index_file)
    return _check_reversals(repo, index_file)


def _check_reversals(repo: Repo, index_file: Path | None) -> bool:
    from atlas_miners.sentinel import Subject, watch
    from atlas_store.config import load_config
    from atlasd.sentinel_text import describe

    policy = load_config(repo)["sentinel"]
    if not (findings := watch(Subject.staged(repo, index_file), policy["days"]).findings):
        return False
    _tell("this commit undoes work by others.")
    for line in describe(findings[:_FINDINGS_SHOWN], _LINES_SHOWN):
        print(printable(line), file=sys.stderr)
    print(file=sys.stderr)
    if policy["block"]:
        _tell("policy stops it. If it is meant, use `git revert` or `git commit --no-verify`.")
    else:
        _tell("it goes ahead. `atlas sentinel HEAD` shows all the lines.")
    return bool(policy["block"])


def _check_receipt(repo: Repo, index_file: Path | None) -> None:
    """Warn if the receipt for what is being committed has failed, or has gone stale."""
    from atlas_receipts.attachment import staged_receipt

    found = staged_receipt(repo, index_file)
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
