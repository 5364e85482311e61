"""What the tiers allow once a change is verified: a commit on a branch at T2, a merge at T3."""

import os
import tempfile
from collections.abc import Callable, Collection
from dataclasses import dataclass

from atlas_receipts.attachment import attach_receipt
from atlas_receipts.trust.rules import Tier
from atlas_receipts.trust.tiers import Tiers, trust_branch
from atlas_store import git
from atlas_store.branches import current_branch
from atlas_store.change import working_tree_id
from atlas_store.errors import AtlasError
from atlas_store.operation import operation_in_progress
from atlas_store.repo import Repo
from atlas_store.words import a_few
from atlasd.agent.events import Verdict
from atlasd.agent.verification import Proof

_SUBJECT_CHARACTERS = 72
_BY_HAND = "Review the change, and commit it yourself."


@dataclass(frozen=True)
class Landed:
    """A commit, and the branch that is checked out with it."""

    commit: str
    branch: str


def uncommitted_paths(repo: Repo) -> set[str]:
    """The paths that differ from HEAD, staged or not, and the untracked ones."""
    listed = repo.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    return {entry[3:] for entry in git.fields(listed)}


def land(
    repo: Repo,
    proof: Proof,
    tiers: Tiers,
    written: Collection[str],
    users: Collection[str],
    describe: Callable[[str], str],
    *,
    wary: bool = False,
) -> Landed | None:
    """Commit what the agent has `written`, unless the user had edits there: those in `users`.

    On the default branch the commit gets a branch of its own, which T3 then merges.
    `describe` gives a subject for a diff. Below T2 nothing is done.
    """
    if (tier := min(tiers.at(path, wary=wary).tier for path in written)) < Tier.T2:
        return None
    assert proof.record is not None
    receipt, here, session = proof.record.receipt, current_branch(repo), proof.event.session
    if shared := sorted(set(written) & set(users)):
        raise AtlasError(f"{a_few(shared)} had uncommitted edits before this run.", _BY_HAND)
    if here is None or here.name == "HEAD" or operation_in_progress(repo):
        raise AtlasError("Git is on no branch, or in the middle of something.", _BY_HAND)
    paths = sorted(set(written) & uncommitted_paths(repo))
    diff = repo.git("diff", *git.PLAIN_DIFF, "HEAD", "--", *paths).decode(errors="replace")
    subject = describe(f"Files: {', '.join(paths)}\n{diff}").strip("\"'`").partition("\n")[0]
    if working_tree_id(repo) != receipt.tree:
        raise AtlasError("Files have changed since they were verified.", _BY_HAND)
    subject = (subject or f"Update {a_few(paths)}")[:_SUBJECT_CHARACTERS]
    commit = _commit_object(repo, paths, f"{subject}\n\nAtlas-Session: {session}\n")
    default = trust_branch(repo, tiers.policy)
    on_default = default is None or default.name.removeprefix("origin/") == here.name
    is_whole = repo.tree_of(commit) == receipt.tree
    is_proved = is_whole and receipt.is_passing and proof.event.verdict is Verdict.PASSED
    merged = on_default and tier is Tier.T3 and is_proved
    branch = f"atlas/{session}" if on_default and not merged else here.name
    reference, was = f"refs/heads/{branch}", here.tip if branch == here.name else ""
    repo.git(*git.NO_HOOKS, "update-ref", "-m", f"atlas: {subject}", reference, commit, was)
    repo.git(*git.NO_HOOKS, "symbolic-ref", "-m", f"atlas: moving to {branch}", "HEAD", reference)
    repo.git(*git.NO_HOOKS, "update-index", "--add", "--remove", "--", *paths)
    attach_receipt(repo, commit)
    return Landed(commit, branch)


def _commit_object(repo: Repo, paths: Collection[str], message: str) -> str:
    """A commit of just these paths on top of HEAD. No branch holds it yet."""
    with tempfile.TemporaryDirectory(prefix="atlas-commit-") as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        repo.git(*git.NO_HOOKS, "read-tree", "HEAD", env=env)
        repo.git(*git.NO_HOOKS, "update-index", "--add", "--remove", "--", *paths, env=env)
        tree = repo.git("write-tree", env=env).decode().strip()
    signs = repo.git("config", "--type=bool", "commit.gpgSign", ok=(0, 1)).strip() == b"true"
    options = ("-p", "HEAD", *(["-S"] if signs else []))
    return repo.git("commit-tree", *options, tree, stdin=os.fsencode(message)).decode().strip()
