"""Merging a task: what there is to know beforehand, and then doing it."""

from collections.abc import Iterator
from dataclasses import dataclass

from atlas_receipts import records
from atlas_receipts.careful.proof import State as Proved
from atlas_receipts.careful.proof import proof_by
from atlas_receipts.records import Record
from atlas_receipts.trust.rules import Tier
from atlas_store import git
from atlas_store.change import working_change
from atlas_store.config import load_config
from atlas_store.errors import AtlasError, UsageError
from atlas_store.operation import operation_in_progress
from atlas_store.repo import Repo
from atlas_store.words import a_few
from atlasd.edits import Cause, Consent, Mode, Permission, Workspace, Written
from atlasd.edits.places import is_memory
from atlasd.models.reroutes import is_doubted
from atlasd.orchestrate.copies import Landing, Work, land, plan_landing, remove_copy
from atlasd.orchestrate.tasks.control import check_at_rest, holding_copy, users_worktree
from atlasd.orchestrate.tasks.records import State, TaskInfo, find_task, transcript_of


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
        """Only a proved change to paths that have earned T2 may go in unasked. T0 never does."""
        return self.tier is not Tier.T0 and (self.tier is Tier.T1 or bool(self.notes))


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
    check_at_rest(task := find_task(repo := users_worktree(repo), merge.task.id))
    with holding_copy(task.copy):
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


def loss_of(task: TaskInfo) -> str:
    """What discarding a task would lose, in words that follow its name. Empty if nothing."""
    if task.state.is_active:
        return f"is {task.state}"
    if not task.copy.is_whole:
        return ""
    try:
        work = task.copy.work()
        paths = (*work.paths, *_outside_the_diff(task, work))
    except AtlasError:
        return f"may have work in {task.path}"
    return f"has changed {a_few(paths)}" if paths else ""


def _outside_the_diff(task: TaskInfo, work: Work) -> list[str]:
    """What the agent wrote that the copy's tree lacks, and repositories that were made there."""
    transcript = transcript_of(task.copy.origin, task.session) if task.session else None
    steps, own = transcript.records if transcript else (), task.copy.repo
    written = {path for step in steps for path in step.get("changed", ())}
    held = git.fields(own.git("ls-tree", "-r", "-z", "--name-only", work.after))
    files = [path for path in written.difference(held) if (task.path / path).is_file()]
    others = git.fields(own.git("ls-files", "-z", "--others", "--exclude-standard"))
    return sorted([*files, *(path for path in others if path.endswith("/"))])


def _workspace(repo: Repo, task: TaskInfo) -> Workspace:
    config = load_config(repo)
    workspace = Workspace(repo, config, Permission(Mode.MANUAL), task.title)
    workspace.wary = is_doubted(repo, config, "editor")
    return workspace


def _receipt(repo: Repo, task: TaskInfo, landing: Landing) -> tuple[Record | None, str]:
    """The receipt whose hash matches, and why the work is not proved, if it is not."""
    alike = records.with_patch(repo, working_change(task.copy.repo, "HEAD").patch_hash)
    record = next((each for each in alike if each.receipt.tree == landing.work.after), None)
    if record is None:
        return None, "There is no receipt of the task's files as they now are."
    proof = proof_by(repo, record)
    unproved = "" if proof.holds else f"The work is not proved: {proof.reason}."
    return None if proof.state is Proved.UNTRUSTED else record, unproved


def _reservations(
    workspace: Workspace, task: TaskInfo, landing: Landing, record: Record | None
) -> Iterator[str]:
    if task.state is not State.DONE:
        yield f"The task is not done: its state is {task.state}."
    for claim in record.receipt.claims if record else ():
        if weakened := claim.findings[: claim.facts.get("weakened", 0)]:
            yield f"Tests were weakened: {a_few([each.message for each in weakened])}."
    if outside := _outside_the_diff(task, landing.work):
        yield f"It made {a_few(outside)}, which no diff holds. That is lost with the copy."
    if landing.conflicts:
        yield f"It conflicts with your worktree in {a_few(landing.conflicts)}."
    elif record and landing.has_moved:
        yield "Your worktree differs from the copy, so the receipt does not cover the result."
    if operation_in_progress(workspace.repo):
        yield "Git is in the middle of a merge, a rebase or the like, which would take this in."
    if memories := [swap.path for swap in landing.swaps if is_memory(swap.path)]:
        yield f"It changes {a_few(memories)}, which every later run obeys."
    yield from workspace.care_for(landing.swaps).notes
