"""Checking the agent's change, and saying what was found to the user and to the model."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from atlas_receipts import records
from atlas_receipts.careful.proof import proof_by
from atlas_receipts.claim import Claim, Finding, Level, Status
from atlas_receipts.inquiry import Inquiry
from atlas_receipts.issuing import CLAIMS, issue_receipt
from atlas_receipts.records import Record
from atlas_receipts.signers import take_signer
from atlas_store import git
from atlas_store.change import working_change
from atlas_store.config import Base, Config, load_config
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlas_store.words import a_few
from atlas_verify.sandbox import probe
from atlasd import __version__
from atlasd.agent.events import Verdict, Verified
from atlasd.edits import Action, Permission, Request

_TESTS = "lint_type_build"
BREAKING = (_TESTS, "tests_added")
"""When one of these fails, the change is wrong. The others may fail by what was asked for."""
_FINDINGS_TOLD = 8
_DETAIL_CHARACTERS = 1200
_ADVICE = {
    _TESTS: "Mend the cause.",
    "tests_added": "Mend the code or the new test.",
    "mutation_touched": "Each is a bug put into your lines that no test caught. Add tests that do.",
    "api_surface": "If the request does not call for this break, avoid it.",
    "callsite_behavior": "If the difference is wanted, add a test that asks for it. Else mend it.",
    "perf_smoke": "Make it as fast as it was.",
}
_OLD_FAILURES = "They failed before your change too. If you were to fix them, you are not done."
_UNSEEN = "They could sway the tests unseen. Remove them, unless the request calls for them."
_WEAKENED = "Put back what the request does not call for."


@dataclass(frozen=True)
class Doubt:
    """Something that was found, and that the model could act on."""

    summary: str
    advice: str
    findings: Sequence[Finding]

    def for_model(self) -> str:
        lines = [f"## {self.summary}", self.advice]
        for finding in self.findings[:_FINDINGS_TOLD]:
            lines += [f"- {finding.place} {finding.message}", finding.detail[-_DETAIL_CHARACTERS:]]
        return "\n".join(filter(None, lines))


@dataclass(frozen=True)
class Proof:
    """A verification: its event, its receipt if one was made, and what goes back to the model."""

    event: Verified
    record: Record | None = None
    doubts: Sequence[Doubt] = ()

    @property
    def tree(self) -> str | None:
        """The id of the tree that was checked."""
        return self.record.receipt.tree if self.record else None

    @property
    def feedback(self) -> str:
        found = "\n\n".join(doubt.for_model() for doubt in self.doubts)
        return (
            f"[Atlas] Your change was checked.\n\n{found}\n\nDeal with these, or say why one "
            "should stay. Then give your whole closing summary again."
        )


def permit_checks(config: Config, permission: Permission) -> None:
    """Outside a sandbox, to run the tests is to run the agent's code with the user's rights."""
    if not (config["sandbox"]["enabled"] and probe().kind):
        notes = ("There is no sandbox: the agent's code would run with your rights.",)
        request = Request(Action.OTHER, "Verify the change", "Run its tests", notes, "verification")
        permission.require(request, "Review the change, then run `atlas receipts`.")


def verify_change(
    repo: Repo,
    session: str,
    paths: Collection[str],
    *,
    careful: bool,
    python: str | None,
    progress: Progress,
    base: str | None = None,
) -> Proof:
    """Make a receipt of the change since `base`, by default HEAD. The agent wrote its `paths`."""
    change = working_change(repo, base or ("HEAD" if repo.head() else None))
    files = {path for file in change.files for path in (file.path, file.old_path) if path}
    if files.isdisjoint(paths):
        why = "git sees no change in the files that were written"
        return Proof(Verified(session, Verdict.UNCHECKED, unproved=(why,)))
    if unseen := _ignored(repo, set(paths) - files):
        # A receipt would not cover them, and yet its tests would run beside them.
        why = f"no receipt, as the agent wrote files that git ignores: {a_few(unseen)}"
        verdict = Verdict.FAILED if careful else Verdict.UNCHECKED
        return Proof(Verified(session, verdict, unproved=(why,)), None, [Doubt(why, _UNSEEN, ())])
    config = load_config(repo, Base(change.base) if change.base else None)
    inquiry = Inquiry(repo, config, change, python, progress)
    record = issue_receipt(inquiry, CLAIMS, take_signer(), __version__)
    records.write_file(repo, record)
    return judge(repo, session, record, files - set(paths), careful=careful)


def _ignored(repo: Repo, paths: Collection[str]) -> list[str]:
    """Those of the paths at which there is a file that git ignores."""
    there = [path for path in sorted(paths) if os.path.isfile(repo.root / path)]
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    hidden = git.fields(repo.git("ls-files", *options)) if there else []
    folders = tuple(path for path in hidden if path.endswith("/"))
    return [path for path in there if path in hidden or path.startswith(folders)]


def judge(
    repo: Repo, session: str, record: Record, foreign: Collection[str], *, careful: bool
) -> Proof:
    """What a receipt means for a run. `foreign` are the files in it that the user changed."""
    claims = [claim for claim in record.receipt.claims if claim.name != "context_provenance"]
    failures = [doubt for claim in claims for doubt in _failure(claim, foreign)]
    warnings = [doubt for claim in claims for doubt in _warnings(claim, foreign)]
    proved = [_line(claim) for claim in claims if claim.status is Status.PASS]
    failed = [_line(claim) for claim in claims if claim.status is Status.FAIL]
    unproved = [doubt.summary for doubt in warnings]
    unproved += [_line(each) for each in claims if each.status not in (Status.PASS, Status.FAIL)]
    unproved += [
        f"{command['purpose']}: `{command['command']}` could not be run"
        for claim in claims
        if claim.name == _TESTS and claim.status is Status.PASS
        for command in claim.facts["commands"]
        if command["result"] == "not_run"
    ]
    if foreign:
        unproved.append(f"the receipt also covers your own edits to {a_few(sorted(foreign))}")
    standing = proof_by(repo, record)
    if careful and not standing.holds:
        failed.append(f"careful mode needs a proved change, but {standing.reason}")
        verdict = Verdict.FAILED
    elif any(claim.status is Status.FAIL and claim.name in BREAKING for claim in claims):
        verdict = Verdict.FAILED
    elif failed or warnings:
        verdict = Verdict.DOUBTFUL
    else:
        verdict = Verdict.PASSED if standing.holds else Verdict.UNCHECKED
    event = Verified(session, verdict, tuple(proved), tuple(failed), tuple(unproved), record.id)
    return Proof(event, record, [*failures, *warnings])


def _line(claim: Claim) -> str:
    return f"{claim.name}: {claim.reason}"


def _failure(claim: Claim, foreign: Collection[str]) -> Iterator[Doubt]:
    """A failing test is the agent's business wherever it is. The user's untested lines are not."""
    errors = [
        each
        for each in claim.findings
        if each.level is Level.ERROR and (claim.name in BREAKING or each.path not in foreign)
    ]
    if claim.status is Status.FAIL and errors:
        yield Doubt(_line(claim), _ADVICE[claim.name], errors)


def _warnings(claim: Claim, foreign: Collection[str]) -> Iterator[Doubt]:
    """The two ways in which a receipt can pass although "fix the failing test" was not done."""
    for command in claim.facts.get("commands", ()) if claim.name == _TESTS else ():
        if command["purpose"] == "test" and command["failures"].get("base"):
            named = f"`{command['command']}`"
            old = [each for each in claim.findings if each.message.startswith(named)]
            names = a_few([name for each in old for name in each.detail.splitlines()])
            yield Doubt(f"tests still fail: {names}", _OLD_FAILURES, old)
    weakened = claim.findings[: claim.facts.get("weakened", 0)]
    if weakened := tuple(each for each in weakened if each.path not in foreign):
        summary = f"tests were weakened: {a_few([each.message for each in weakened])}"
        yield Doubt(summary, _WEAKENED, weakened)
