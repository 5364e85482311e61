"""Receipts for the commits in which agents have lines, made without being asked."""

from collections.abc import Iterator

from atlas_miners.provenance.attribution import contributions
from atlas_receipts import records
from atlas_receipts.attachment import attach_receipt
from atlas_receipts.inquiry import Inquiry
from atlas_receipts.issuing import CLAIMS, issue_receipt
from atlas_receipts.records import Record
from atlas_receipts.signers import take_signer
from atlas_store.change import commit_change
from atlas_store.config import Base, load_config
from atlas_store.errors import AtlasError
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlas_verify.commit_checkout import checked_out

MAX_AGE_DAYS = 7
MAX_COMMITS = 50
"""How many of the newest commits are looked at."""


def receipt_agent_commits(repo: Repo, version: str, progress: Progress) -> list[Record]:
    """Make the missing receipts one at a time, oldest first. One that cannot be made stops none."""
    signer, made, errors = take_signer(), [], []
    for commit in _waiting(repo):
        change = commit_change(repo, commit)
        try:
            # Never in the user's worktree: they may go on with their work at any moment.
            with checked_out(repo, commit) as worktree:
                config = load_config(repo, Base(change.base) if change.base else None)
                inquiry = Inquiry(worktree, config, change, None, progress)
                made.append(issue_receipt(inquiry, CLAIMS, signer, version))
        except AtlasError as error:
            errors.append(AtlasError(f"No receipt for {commit[:10]}: {error.cause}", error.fix))
        else:
            records.attach(repo, commit, made[-1])
    if errors:
        raise errors[0]
    return made


def _waiting(repo: Repo) -> Iterator[str]:
    # The edge of a shallow clone shows no parent, and its change is unknown.
    parents = ("--no-merges", f"--min-parents={int(repo.is_shallow)}")
    newest = (f"--since={MAX_AGE_DAYS}.days", f"--max-count={MAX_COMMITS}", "--reverse")
    listed = repo.git("rev-list", *parents, *newest, "--branches", "--ignore-missing", "HEAD", "--")
    for commit in listed.decode().split():
        if not attach_receipt(repo, commit) and contributions(repo, commit_change(repo, commit)):
            yield commit
