"""Autonomous mode: a fix is committed only if it is in bounds, trusted and proved."""

from collections.abc import Iterable

from atlas_receipts.attachment import attach_receipt
from atlas_receipts.inquiry import Inquiry
from atlas_receipts.issuing import CLAIMS, issue_receipt, sign_with_provenance
from atlas_receipts.records import Record
from atlas_receipts.signers import take_signer
from atlas_receipts.subject import examined
from atlas_receipts.trust.rules import Tier
from atlas_store.change import commit_change
from atlas_store.config import Base, load_config
from atlas_store.errors import AtlasError
from atlas_store.progress import Progress, silent
from atlasd import __version__
from atlasd.agent.events import Verdict
from atlasd.agent.verification import Proof, judge, permit_checks
from atlasd.edits import Consent, RefusedError, Workspace
from atlasd.models.reroutes import is_doubted
from atlasd.review.desk import Desk
from atlasd.review.drafting import ROLE
from atlasd.review.patch import Patch
from atlasd.review.sitting import Item, Sitting

_QUOTED_CHARACTERS = 400


def address(sitting: Sitting, item: Item, python: str | None, progress: Progress) -> None:
    """Fix a thread, or leave it with the reason. No file is written before the proof."""
    workspace = sitting.workspace(item)
    workspace.wary = is_doubted(sitting.repo, sitting.config, ROLE)
    try:
        if outsiders := [each.author for each in item.thread.shown if not each.is_from_insider]:
            raise _left(f"{outsiders[0]} is no owner, member or collaborator of the repository.")
        _require_trust(workspace, [item.thread.path])
        _require_sandbox(sitting, workspace)
        patch, proof = _proved_patch(Desk(sitting, item), workspace, python, progress)
        sitting.fix(item, patch, workspace, Consent.BY_MODE)
    except AtlasError as error:
        item.reason = error.cause
        return
    if proof.record and not sitting.is_dry:
        _name_the_writer(sitting, proof.record)


def _name_the_writer(sitting: Sitting, record: Record) -> None:
    """The proof came before the edit was recorded, so its receipt could name no model."""
    repo, commit = sitting.repo, sitting.checkout.tip
    inquiry = Inquiry(repo, sitting.config, commit_change(repo, commit), None, silent)
    sign_with_provenance(inquiry, record, take_signer())
    attach_receipt(repo, commit)


def _prove(
    desk: Desk, patch: Patch, careful: bool, python: str | None, progress: Progress
) -> Proof:
    """Run the tests, Polygraph and the rest of a receipt on a throw-away checkout of the patch."""
    repo, tip = desk.sitting.repo, desk.sitting.checkout.tip
    with examined(repo, None, patch.commit_on(repo, tip)) as (worktree, change):
        inquiry = Inquiry(worktree, load_config(repo, Base(tip)), change, python, progress)
        record = issue_receipt(inquiry, CLAIMS, take_signer(), __version__)
    return judge(repo, desk.session, record, (), careful=careful)


def _proved_patch(
    desk: Desk, workspace: Workspace, python: str | None, progress: Progress
) -> tuple[Patch, Proof]:
    # The user's own answer to a suggestion may be a no, which only a model can read.
    is_plain = desk.has_suggestion and not desk.thread.is_answered
    with desk.budget() as budget:
        patch = desk.suggested() if is_plain else desk.draft(budget, progress=progress)
        while True:
            patch = _admitted(desk, workspace, patch)
            proof = _prove(
                desk, patch, bool(workspace.care_for(patch.swaps).paths), python, progress
            )
            if proof.event.verdict is Verdict.PASSED:
                return patch, proof
            earlier = patch
            if desk.drafter and proof.doubts:
                patch = desk.draft(budget, proof.feedback, earlier, progress)
            if patch and patch.edits == earlier.edits:
                found = proof.event.failed or [each.summary for each in proof.doubts]
                raise _left(f"The patch is not proved. {'; '.join(found or proof.event.unproved)}")


def _admitted(desk: Desk, workspace: Workspace, patch: Patch | None) -> Patch:
    desk.item.patch, drafter = patch, desk.drafter
    # A model that reached past the limits may be following the comment, so none of its work counts.
    if drafter and drafter.refusals:
        raise _left(f"The model tried what no thread may ask for. {drafter.refusals[0]}.")
    if patch is None:
        raise _left(
            f"No change. The model says: {drafter.said[:_QUOTED_CHARACTERS]}"
            if drafter
            else "It reads so now."
        )
    if worries := desk.limits.worries(patch):
        raise _left(f"A person must see this patch: it {'; it '.join(worries)}.")
    _require_trust(workspace, patch.paths)
    desk.sitting.checkout.require_unedited(patch)
    return patch


def _require_sandbox(sitting: Sitting, workspace: Workspace) -> None:
    try:
        permit_checks(sitting.config, workspace.permission)
    except RefusedError:
        raise _left("There is no sandbox for the patch's tests. See `atlas doctor`.") from None


def _require_trust(workspace: Workspace, paths: Iterable[str]) -> None:
    grant = workspace.tiers.lowest(paths, wary=workspace.wary)
    if grant and grant.tier < Tier.T2:
        raise _left(f"It needs T2 on {grant.path}, which is {grant.reason}.")


def _left(why: str) -> RefusedError:
    return RefusedError(why, "Step through it without --auto.")
