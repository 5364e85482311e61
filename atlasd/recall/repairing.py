"""Mending one module's failing hunks in a throw-away checkout, and staging that for review."""

import hashlib
import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace

from atlas_miners.roles import is_test
from atlas_receipts import records as receipts
from atlas_receipts.attachment import attach_receipt
from atlas_receipts.careful.proof import Proof, proof_by
from atlas_receipts.claim import Status
from atlas_receipts.records import Record
from atlas_receipts.trust.current import current_tiers
from atlas_receipts.trust.rules import Tier
from atlas_store.change import store_working_tree
from atlas_store.errors import AtlasError
from atlasd.agent.events import Event, Notice, Replied, Result, Stop
from atlasd.agent.run import run_agent
from atlasd.agent.task import Surroundings, Task
from atlasd.edits import Mode, Permission
from atlasd.models.asking import Models
from atlasd.models.budget import Budget, Caps
from atlasd.recall import records
from atlasd.recall.campaign import SOUND, Campaign, Recalled, Repair, Standing
from atlasd.recall.commits import commit_of, moved, worktree_of
from atlasd.recall.examining import Examiner
from atlasd.templates import render

_HUNKS_TOLD = 40
_ONLY_TESTS = "changed only tests, and whether those were wrong is for a person to say"
_REVIEW = {
    Tier.T0: "An agent may only propose a change here. The patch is not verified.",
    Tier.T1: "A person must review it before it is merged.",
    Tier.T2: "Its tier allows this commit; a person merges it.",
    Tier.T3: "Its tier allows a merge without review. A recall leaves that merge to you.",
}

Mended = tuple[Repair, list[Recalled]]
"""An attempt, and the hunks whose standing it has changed."""


@dataclass(frozen=True)
class Repairer:
    """What repairs the modules of one recall."""

    examiner: Examiner
    models: Models
    role: str
    budget: Budget

    def repair(self, campaign: Campaign, module: str, session: str) -> Mended:
        """Raises `AtlasError` if the attempt was cut short, and so deserves another."""
        assert campaign.snapshot
        repo, events = self.examiner.repo, list[Event]()
        with worktree_of(repo, campaign.snapshot) as worktree:
            task, given = self._task(campaign, module, session), self._surroundings(events)
            result = run_agent(worktree, task, given)
            tree = store_working_tree(worktree)
        self._check_ending(result)
        answered = [each.model for each in events if isinstance(each, Replied)]
        # Proposals are pruned with the objects, and a recall's must last.
        folder = records.folder_of(repo, campaign.id)
        patches = tuple(str(shutil.copy(patch, folder)) for patch in result.proposals)
        repair = Repair(module, session, ", ".join(dict.fromkeys(answered)), "", patches=patches)
        verified = result.verification
        record = receipts.by_id(repo, verified.receipt) if verified and verified.receipt else None
        if objection := _objection(result, record, tree, campaign.of(module, Standing.FAILED)):
            if patches:
                return replace(repair, outcome=_REVIEW[Tier.T0], tier=Tier.T0), []
            return replace(repair, outcome=f"Nothing is staged: {objection}"), []
        assert record
        message = f"Repair recalled code in {module}\n\nAtlas-Recall: {campaign.id}"
        commit = commit_of(repo, tree, campaign.snapshot, f"{message}\nAtlas-Session: {session}")
        repair = replace(repair, commit=commit, branch=_branch(campaign, module), receipt=record.id)
        reviewers = [e.text for e in events if isinstance(e, Notice) and e.kind == "careful"]
        return self._staged(campaign, repair, record, reviewers)

    def covered(self, campaign: Campaign, module: str) -> Mended | None:
        """A failing test runs through many modules. One branch that mends it is enough."""
        faults = {name for hunk in campaign.of(module, Standing.FAILED) for name in hunk.faults}
        for repair in (each for each in campaign.repairs if each.commit):
            mended = (hunk for hunk in campaign.hunks if hunk.branch == repair.branch)
            if faults <= {name for hunk in mended for name in hunk.faults}:
                hunks = self._rechecked(campaign, module, repair)
                if hunks and all(hunk.status is not Standing.FAILED for hunk in hunks):
                    outcome = f"The repair of {repair.module} mends it too."
                    return Repair(module, repair.session, repair.model, outcome), hunks
        return None

    def _task(self, campaign: Campaign, module: str, session: str) -> Task:
        failed = campaign.of(module, Standing.FAILED)[:_HUNKS_TOLD]
        listed = "\n".join(
            f"- {hunk.place}: {hunk.reason}\n{hunk.detail}".strip() for hunk in failed
        )
        return Task(
            render("prompts/recall.v1.txt", recall=campaign.id, module=module, hunks=listed),
            self.role,
            session,
            disabled_tools=("web_fetch", "remember", "configure"),
            careful=True,
            python=self.examiner.python,
        )

    def _surroundings(self, events: list[Event]) -> Surroundings:
        config = self.examiner.config
        budget = self.budget.child(Caps(config["agent"]["max_steps"], unpriced_tokens=None))
        permission, progress = Permission(Mode.ACCEPT_EDITS), self.examiner.progress
        return Surroundings(
            config, self.models, permission, budget, events.append, progress=progress
        )

    def _check_ending(self, result: Result) -> None:
        """To run out of steps is the model's failure. Money, time and an outage are not."""
        if result.stop is Stop.INTERRUPTED:
            raise KeyboardInterrupt
        has_steps = result.steps < self.examiner.config["agent"]["max_steps"]
        if result.stop is Stop.ERROR or (result.stop is Stop.CAP and has_steps):
            raise AtlasError(result.reason.removesuffix(" --max-tokens raises it."), "")

    def _staged(
        self, campaign: Campaign, repair: Repair, record: Record, reviewers: Sequence[str]
    ) -> Mended:
        assert repair.commit
        hunks = self._rechecked(campaign, repair.module, repair)
        failed = {(h.path, h.start_line) for h in campaign.of(repair.module, Standing.FAILED)}
        mended = [h for h in hunks if h.status is not Standing.FAILED]
        if not any((hunk.path, hunk.start_line) in failed for hunk in mended):
            outcome = "Nothing is staged: after the model's change, the hunks still fail."
            return Repair(repair.module, repair.session, repair.model, outcome), []
        attach_receipt(self.examiner.repo, repair.commit)
        tiers = current_tiers(self.examiner.repo, self.examiner.config)
        tier = min(tiers.at(path).tier for path in record.receipt.files)
        # Beneath the repair of a dirty tree lies work that no receipt covers.
        is_whole = record.receipt.is_passing and campaign.snapshot == campaign.head
        outcome = " ".join([review_of(tier, hunks, is_whole=is_whole), *reviewers])
        return replace(repair, outcome=outcome, tier=tier, is_settled=False), mended

    def _rechecked(self, campaign: Campaign, module: str, repair: Repair) -> list[Recalled]:
        """The failing hunks as a repair leaves them, and those that they kept unchecked."""
        assert campaign.snapshot and repair.commit and repair.receipt
        repo, commit = self.examiner.repo, repair.commit
        record = receipts.by_id(repo, repair.receipt)
        assert record
        hunks = [*campaign.of(module, Standing.FAILED), *campaign.of(module, Standing.UNCHECKED)]
        places = {hunk: moved(repo, hunk, campaign.snapshot, commit) for hunk in hunks}
        judged = self.examiner.examine(commit, [place for place in places.values() if place])
        there = {hunk.place: hunk for hunk in judged}
        proof, found = proof_by(repo, record), []
        for hunk, place in places.items():
            now = there[place.place] if place else _deleted(hunk, record)
            status, reason = now.status, now.reason
            if hunk.status is Standing.FAILED and status in SOUND:
                status, reason = _mended(record, proof, reason)
            if status is not hunk.status or status is Standing.FAILED:
                new = replace(hunk, status=status, reason=reason, detail=now.detail)
                found.append(replace(new, branch=repair.branch, receipt=now.receipt))
        return found


def review_of(tier: Tier, hunks: Sequence[Recalled], *, is_whole: bool) -> str:
    """What a branch asks of a person. T3 needs a fully passing receipt for all that is on it."""
    if tier < Tier.T2 or any(hunk.status not in (Standing.REPAIRED, *SOUND) for hunk in hunks):
        return _REVIEW[Tier.T1]
    return _REVIEW[tier if is_whole else min(tier, Tier.T2)]


def _objection(
    result: Result, record: Record | None, tree: str, failed: Sequence[Recalled]
) -> str | None:
    """Why a run's change is no repair, whatever becomes of the hunks."""
    if not result.changed or (record and not record.receipt.files):
        return f"the model changed nothing. {result.reason}".strip()
    if record is None or record.receipt.tree != tree:
        unproved = result.verification.unproved if result.verification else ()
        return " ".join(["its change has no receipt.", *unproved, result.reason]).strip()
    claims = {claim.name: claim for claim in record.receipt.claims}
    for claim in (claims["lint_type_build"], claims["tests_added"]):
        if claim.status is Status.FAIL:
            return f"its change breaks something ({claim.reason})."
    if claims["tests_added"].facts.get("weakened"):
        return "its change deletes or weakens tests."
    if all(map(is_test, record.receipt.files)) and not any(is_test(h.path) for h in failed):
        return f"it {_ONLY_TESTS}."
    return None


def _deleted(hunk: Recalled, record: Record) -> Recalled:
    """With no lines left to examine, only the receipt can say that the failure went with them."""
    tests = next(claim for claim in record.receipt.claims if claim.name == "lint_type_build")
    commands = tests.facts.get("commands", ())
    still_fails = any(each["purpose"] == "test" and each["failures"] for each in commands)
    status = Standing.UNCHECKED if still_fails else Standing.EMPTY
    reason = "its lines are deleted" + (", and tests still fail" if still_fails else "")
    return replace(hunk, status=status, reason=reason, detail="")


def _mended(record: Record, proof: Proof, reason: str) -> tuple[Standing, str]:
    """Of a hunk that failed, and no longer does."""
    if all(map(is_test, record.receipt.files)):
        return Standing.UNCHECKED, f"it no longer fails, but the repair {_ONLY_TESTS}"
    if proof.holds:
        return Standing.REPAIRED, reason
    is_weak = any(claim.status is Status.ORACLE_WEAK for claim in record.receipt.claims)
    status = Standing.ORACLE_WEAK if is_weak else Standing.UNCHECKED
    return status, f"it no longer fails, but {proof.reason}"


def _branch(campaign: Campaign, module: str) -> str:
    """One level, since git cannot hold both `src` and `src/api`."""

    def slug(name: str) -> str:
        return "-".join(re.findall(r"[a-z0-9_]+", name.lower()))[:100] or "root"

    is_ambiguous = [*map(slug, campaign.modules)].count(slug(module)) > 1
    suffix = f"-{hashlib.sha256(os.fsencode(module)).hexdigest()[:6]}" if is_ambiguous else ""
    return f"atlas/recall/{campaign.id}/{slug(module)}{suffix}"
