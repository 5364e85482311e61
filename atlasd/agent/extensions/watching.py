"""What an outside tool or a hook does to the worktree is treated as a shell command's doing."""

from collections.abc import Callable
from functools import cache, partial
from typing import TypeVar

from atlas_miners.provenance.shell import before_shell
from atlas_store.ledger import open_ledger
from atlasd.agent.tool import Call
from atlasd.edits import Cause, Workspace
from atlasd.edits.aftermath import Aftermath, Watch, is_restrained
from atlasd.edits.cause import new_id
from atlasd.edits.checkpoints import Checkpoints
from atlasd.edits.disk import exclusively
from atlasd.edits.snapshot import Listing, Snapshot

T = TypeVar("T")


def cause_of(tool: str, call: Call) -> Cause:
    """A call as the workspace knows it."""
    return Cause(tool, call.session, call.id or new_id(), call.step, call.model, call.fingerprint)


def watched(workspace: Workspace, cause: Cause, work: Callable[[], T]) -> tuple[T, Aftermath]:
    """However the work ends, its changes get a checkpoint and provenance, or are put back."""
    repo, restrained = workspace.repo, cache(partial(is_restrained, workspace))
    with exclusively(repo), open_ledger(repo) as ledger:
        snapshot = Snapshot.take(repo, Listing.of(repo, restrained))
        since = Checkpoints(repo, ledger).latest()
    before_shell(repo, cause.call, cause.tool, repo.root)
    watch = Watch(workspace, cause.tool, cause, snapshot, since, {}, in_background=False)
    try:
        result = work()
    finally:
        aftermath = watch.settle(Listing.of(repo, restrained))
    return result, aftermath
