"""A receipt as a terminal shows it."""

from collections import Counter
from collections.abc import Sequence

from atlas_receipts.claim import REUSED, Claim, Finding, Level, Status
from atlas_receipts.matching import Match
from atlas_receipts.receipt import Receipt
from atlas_store.words import counted
from atlasd.cli.output import Styled, say, warn

_FINDINGS_SHOWN = 5
_ERROR_LINES_SHOWN, _WARNING_LINES_SHOWN = 12, 3
_VERDICT_STYLES = {"passed": "good", "failed": "bad", "unchecked": "warn"}
_STYLES = {
    Status.PASS: "good",
    Status.FAIL: "bad",
    Status.ORACLE_WEAK: "warn",
    Status.SKIPPED: "faint",
}


def verdict(receipt: Receipt) -> Styled:
    """The word for the whole receipt, which is not green if the tests gave no answer."""
    if receipt.verdict == "passed" and receipt.lacks_tests:
        return Styled("PASSED IN PART", "warn")
    return Styled(receipt.verdict.upper(), _VERDICT_STYLES[receipt.verdict])


def tally(receipt: Receipt) -> str:
    """`2 pass, 5 skipped`."""
    counts = Counter(claim.status for claim in receipt.claims)
    return ", ".join(f"{counts[status]} {status}" for status in _STYLES if counts[status])


def reservations(fit: Match) -> list[str]:
    """What is to be said of a receipt that fits a change, but not exactly."""
    said = []
    if fit.other_base:
        said.append("It was made on another base: the same patch, checked among other code.")
    if fit.uncovered:
        said.append(f"It does not cover {', '.join(fit.uncovered)}, untracked when it was made.")
    return said


def show_receipt(receipt: Receipt, *, whole: bool = False) -> None:
    """Print the verdict and each claim. Unless `whole`, only the findings that ask for action."""
    against = f"against {receipt.base[:10]}" if receipt.base else "with no commit before them"
    say(verdict(receipt), f"  {tally(receipt)} ({counted(len(receipt.files), 'file')} {against})")
    say()
    width = max((len(claim.name) for claim in receipt.claims), default=0)
    for claim in receipt.claims:
        status = Styled(claim.status.ljust(len(Status.ORACLE_WEAK)), _STYLES[claim.status])
        reused = Styled(" (reused)" if REUSED in claim.facts else "", "faint")
        say("  ", status, f"  {claim.name.ljust(width)}  {claim.reason}", reused)
    for claim in receipt.claims:
        _show_findings(claim, whole=whole)
    say()
    for caveat in receipt.caveats:
        say(Styled(caveat, "warn"))


def _show_findings(claim: Claim, *, whole: bool) -> None:
    findings = [each for each in claim.findings if whole or each.level is not Level.NOTE]
    if not findings:
        return
    say()
    say(Styled(claim.name, "strong"))
    shown = findings if whole else findings[:_FINDINGS_SHOWN]
    for finding in shown:
        _show_finding(finding, whole=whole)
    if len(shown) < len(findings):
        say(f"  and {len(findings) - len(shown)} more, which `atlas receipts show` lists")


def _show_finding(finding: Finding, *, whole: bool) -> None:
    say("  ", f"{finding.place}  " if finding.place else "", finding.message)
    lines = finding.detail.rstrip().splitlines()
    most = _ERROR_LINES_SHOWN if finding.level is Level.ERROR else _WARNING_LINES_SHOWN
    if not whole and len(lines) > most:
        lines = ["...", *lines[-most:]]
    for line in lines:
        say("      ", Styled(line, {"-": "removed", "+": "added"}.get(line[:1], "faint")))


def warn_of_vain_acceptance(names: Sequence[str]) -> None:
    """Name each `--accept` that matched nothing."""
    for name in names:
        warn(f"--accept {name} matches no API break or new behaviour that this run found.")
