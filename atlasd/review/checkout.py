"""The user's checkout of a pull request's branch: its fixes, its commits and its push."""

import os
import re
from dataclasses import dataclass

from atlas_miners.forge import remotes
from atlas_receipts.attachment import attach_receipt
from atlas_store import git
from atlas_store.branches import current_branch
from atlas_store.errors import AtlasError, UsageError
from atlas_store.operation import operation_in_progress
from atlas_store.repo import Repo
from atlas_store.words import a_few
from atlasd.agent.landing import uncommitted_paths
from atlasd.agent.tools.rewriting import as_seen, rewritten
from atlasd.edits import Consent, Edit, StaleError, Workspace
from atlasd.github import GitHub
from atlasd.review.patch import Patch
from atlasd.review.threads import PullRequest

TRAILER = "Review-Comment"
_COMMITS_SEARCHED = 1000
_STDERR = 2


@dataclass
class Checkout:
    """A branch that holds all that the pull request has."""

    repo: Repo
    pull: PullRequest
    tip: str
    """HEAD, or in a dry run the draft commit that stands for it."""
    runs_hooks: bool
    """A hook may run a patch's code outside the sandbox, so a person must have seen the patch."""

    @classmethod
    def of(cls, repo: Repo, pull: PullRequest, *, runs_hooks: bool) -> "Checkout":
        """Refuse any other branch: its commits would be pushed to the pull request."""
        here = current_branch(repo)
        if operation := operation_in_progress(repo):
            raise UsageError(f"A {operation} is in progress.", "Finish or abort it first.")
        tracked = here and repo.git("config", f"branch.{here.name}.merge", ok=(0, 1))
        theirs = (f"refs/heads/{pull.branch}", f"refs/pull/{pull.number}/head")
        if not here or (
            here.name != pull.branch and os.fsdecode(tracked or b"").strip() not in theirs
        ):
            cause = f"#{pull.number} is the branch {pull.branch}, which is not checked out."
            raise UsageError(cause, f"Switch to it, as with `gh pr checkout {pull.number}`.")
        if not (repo.find_commit(pull.head) and repo.is_ancestor(pull.head, here.tip)):
            cause = f"{here.name} lacks {pull.head[:10]}, the head of #{pull.number}."
            raise UsageError(cause, "Pull first, or push if you have rebased.")
        return cls(repo, pull, here.tip, runs_hooks)

    def fixes(self) -> dict[str, str]:
        """The commit for each comment's address. A trailer outlives a rebase and a lost ledger."""
        log = ("log", "-z", f"-{_COMMITS_SEARCHED}", "--reverse", "--format=%H %B", self.tip, "--")
        found: dict[str, str] = {}
        for entry in git.fields(self.repo.git(*log)):
            commit, _, message = entry.partition(" ")
            reverted = re.findall(r"This reverts commit (\w+)", message)
            found = {url: fix for url, fix in found.items() if fix not in reverted}
            found |= dict.fromkeys(re.findall(rf"(?m)^{TRAILER}: (\S+)$", message), commit)
        return found

    def unpushed(self) -> list[str]:
        """Each commit that a push would send, as its short id and its subject."""
        log = ("log", "-z", "--reverse", "--format=%h %s", f"{self.pull.head}..{self.tip}", "--")
        return git.fields(self.repo.git(*log))

    def require_unedited(self, patch: Patch) -> None:
        """The user's own uncommitted work is never swept into a fix."""
        if edited := sorted(uncommitted_paths(self.repo).intersection(patch.paths)):
            raise AtlasError(f"{a_few(edited)} has uncommitted edits.", "Commit or stash them.")

    def commit(self, workspace: Workspace, patch: Patch, consent: Consent, message: str) -> None:
        """Write a patch and commit just that, or leave the files as they were."""
        if self.repo.head() != self.tip:
            raise AtlasError("HEAD has moved meanwhile.", "Run the command again.")
        edits = [_on_disk(workspace, edit) for edit in patch.edits]
        workspace.write(edits, patch.cause, consent)
        try:
            if new := [edit.path for edit in edits if edit.before is None]:
                self.repo.git("add", "--intent-to-add", "--", *new)
            pathspecs = (f":(top,literal){path}" for path in patch.paths)
            self._git("commit", "--quiet", "--message", message, "--", *pathspecs)
        finally:
            if self.repo.head() == self.tip:
                back = [Edit(e.path, workspace.read(e.path), e.before) for e in edits]
                workspace.write(back, patch.cause, Consent.GIVEN)
                self.repo.git("reset", "--quiet", "--", *patch.paths)
        if (made := self.repo.commit("HEAD")) == self.tip:
            raise AtlasError("Git made no commit, so the patch was taken back.", "See its words.")
        self.tip = made
        attach_receipt(self.repo, made)

    def remote(self, hub: GitHub) -> str:
        """The one that is the repository of the pull request's branch."""
        for name in os.fsdecode(self.repo.git("remote")).split():
            for host, path in remotes(self.repo, [name]):
                if hub.is_at(host) and path.lower() == self.pull.source.lower():
                    return name
        cause = f"No remote is {self.pull.source} on {hub.host}, where the branch lives."
        raise UsageError(cause, "Add that remote, or push by hand. Then run the command again.")

    def push(self, remote: str) -> None:
        """Never by force."""
        refspec = f"{self.tip}:refs/heads/{self.pull.branch}"
        if self._git("push", "--quiet", "--no-follow-tags", "--", remote, refspec):
            raise AtlasError("The push failed, so nothing was posted.", "Mend what git reports.")

    def _git(self, *args: str) -> int:
        hooks = () if self.runs_hooks else git.NO_HOOKS
        return git.hand_over("-C", str(self.repo.root), *hooks, *args, env={}, stdout=_STDERR)


def _on_disk(workspace: Workspace, edit: Edit) -> Edit:
    """A working file may have other line ends than its blob."""
    before = workspace.read(edit.path)
    if before == edit.before:
        return edit
    if before is None or edit.before is None or as_seen(before) != as_seen(edit.before):
        raise StaleError(edit.path)
    return Edit(edit.path, before, edit.after and rewritten(before, as_seen(edit.after)))
