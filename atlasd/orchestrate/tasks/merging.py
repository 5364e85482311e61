"""Merging a task: what there is to know beforehand, and then doing it."""

from collections.abc import Iterator
from dataclasses import dataclass

from atlas_receipts import records
from atlas_receipts.attachment import receipt_of
from atlas_receipts.careful.proof import State as Proved
from atlas_receipts.careful.proof import proof_by
from atlas_receipts.records import Record
from atlas_receipts.trust.rules import Tier
from atlas_store.change import working_change
from atlas_store.config import load_config
from atlas_store.errors import UsageError
from atlas_store.operation import operation_in_progress
from atlas_store.repo import Repo
from atlas_store.words import a_few
from atlasd.edits import Cause, Consent, Mode, Permission, Workspace, Written
from atlasd.edits.places import is_memory
from atlasd.models.reroutes import is_doubted
from atlasd.orchestrate.copies import Landing, land, plan_landing, remove_copy
from atlasd.orchestrate.tasks.control import at_rest, users_worktree
from atlasd.orchestrate.tasks.records import State, TaskInfo, find_task


@dataclass(frozen=True)
class Merge:
    """What merging a task would do now."""

    task: TaskInfo
    landing: Landing
    record: Record | None
    """The receipt of exactly the files that are in the copy, under a trusted key."""
    tier: Tier | None
    """The lowest of the paths. None if no file would change."""
    notes: tuple[str, ...]
    """What to weigh before merging."""

    @property
    def is_covered(self) -> bool:
        """Whether the receipt is also that of the worktree after the merge."""
        return self.record is not None and not self.landing.has_moved

    @property
    def must_confirm(self) -> bool:
        """Only a proved change to paths that have earned T2 may go in unasked."""
        return self.tier is not None and (self.tier < Tier.T2 or bool(self.notes))


def plan_merge(repo: Repo, name: str) -> Merge:
    """Nothing is changed, so this also serves to look at a task that is still at work."""
    task = find_task(repo := users_worktree(repo), name)
    landing, workspace = plan_landing(task.copy, repo), _workspace(repo, task)
    record, unproved = _receipt(repo, task, landing) if landing.work.paths else (None, "")
    grants = [workspace.tiers.at(swap.path, wary=workspace.wary) for swap in landing.swaps]
    notes = [*filter(None, [unproved]), *_reservations(workspace, task, landing, record)]
    if barred := [grant.path for grant in grants if grant.tier is Tier.T0]:
        notes.append(f"Only a person may change {a_few(barred)} (T0), so this cannot be merged.")
    tier = min((grant.tier for grant in grants), default=None)
    return Merge(task, landing, record, tier, tuple(notes))


def merge_task(repo: Repo, merge: Merge) -> Written:
    """Carry out a merge that the user has seen, then remove the task. It is left uncommitted."""
    task = find_task(repo := users_worktree(repo), merge.task.id)
    with at_rest(task):
        landing = plan_landing(task.copy, repo)
        if (landing.work, landing.swaps) != (merge.landing.work, merge.landing.swaps):
            raise UsageError("Files have changed since the diff was shown.", "Merge again.")
        # At T0 no consent counts: the workspace refuses, and saves the change as a patch.
        consent = Consent.BY_MODE if merge.tier is Tier.T0 else Consent.GIVEN
        cause = Cause("merge", task.session or task.id)
        written = land(landing, _workspace(repo, task), cause, consent)
        if merge.record and merge.is_covered:
            records.write_file(repo, merge.record)
        remove_copy(task.copy)
    return written


def _workspace(repo: Repo, task: TaskInfo) -> Workspace:
    config = load_config(repo)
    workspace = Workspace(repo, config, Permission(Mode.MANUAL), task.title)
    workspace.wary = is_doubted(repo, config, "editor")
    return workspace


def _receipt(repo: Repo, task: TaskInfo, landing: Landing) -> tuple[Record | None, str]:
    """The receipt whose hash matches, and why the work is not proved, if it is not."""
    found = receipt_of(repo, working_change(task.copy.repo, "HEAD"))
    if found is None or found.record.receipt.tree != landing.work.after:
        return None, "There is no receipt of the task's files as they now are."
    proof = proof_by(repo, found.record)
    unproved = "" if proof.holds else f"The work is not proved: {proof.reason}."
    return None if proof.state is Proved.UNTRUSTED else found.record, unproved


def _reservations(
    workspace: Workspace, task: TaskInfo, landing: Landing, record: Record | None
) -> Iterator[str]:
    if task.state is not State.DONE and landing.work.paths:
        yield f"The task is not done: its state is {task.state}."
    if landing.conflicts:
        yield f"It conflicts with your worktree in {a_few(landing.conflicts)}."
    elif record and landing.has_moved:
        yield "Your worktree differs from the copy, so the receipt does not cover the result."
    if operation_in_progress(workspace.repo):
        yield "Git is in the middle of a merge, a rebase or the like, which would take this in."
    if memories := [swap.path for swap in landing.swaps if is_memory(swap.path)]:
        yield f"It changes {a_few(memories)}, which every later run obeys."
    yield from workspace.care_for(landing.swaps).notes
