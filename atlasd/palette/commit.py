"""Proving a drafted commit, and letting the user's own git make it."""

from collections.abc import Sequence
from pathlib import Path

from atlas_receipts.attachment import attach_receipt
from atlas_receipts.careful.notes import carry_note, leave_note
from atlas_receipts.records import Record
from atlas_store import git
from atlas_store.config import Base, load_config
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlasd import __version__
from atlasd.hooks.commit_checks import REVIEWED_VARIABLE
from atlasd.palette.draft import draft_commit
from atlasd.palette.review import Review


def prove(repo: Repo, index: Path, progress: Progress) -> Record:
    """Make a receipt for just what an index holds, in a scratch copy if the worktree has more."""
    from atlas_receipts.inquiry import Inquiry
    from atlas_receipts.issuing import CLAIMS, issue_receipt
    from atlas_receipts.signers import take_signer
    from atlas_receipts.subject import examined

    signer = take_signer()
    with examined(repo, None, draft_commit(repo, index)) as (worktree, change):
        config = load_config(repo, Base(change.base) if change.base else None)
        inquiry = Inquiry(worktree, config, change, None, progress)
        return issue_receipt(inquiry, CLAIMS, signer, __version__)


def commit(
    repo: Repo, reviewed: Review, options: Sequence[str], paths: Sequence[str], stdout: int | None
) -> str | None:
    """Run `git commit`, and note an unproved change. Returns the commit, if git made one."""
    # Not `--literal-pathspecs`, which git would pass on to the user's hooks.
    pathspecs = [":(top)" if path == "." else f":(top,literal){path}" for path in paths]
    env = {REVIEWED_VARIABLE: reviewed.change.tree}
    code = git.hand_over("commit", *options, "--", *pathspecs, env=env, stdout=stdout)
    before, made = reviewed.change.base, repo.head()
    # Git can be interrupted in a post-commit hook, and an amend can give the same commit again.
    if made is None or (code and made == before):
        return None
    attach_receipt(repo, made)  # The git hooks may not be installed.
    if reviewed.unproved:
        leave_note(repo, made, reviewed.unproved)
    elif before and "--amend" in options:
        carry_note(repo, before, made)
    return made
