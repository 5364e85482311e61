"""Which agents, models and sessions wrote the change?"""

from dataclasses import asdict

from atlas_miners.provenance import contributions
from atlas_receipts.claim import Claim, Finding, Level, Status
from atlas_receipts.inquiry import Inquiry
from atlas_store.words import counted

_NAME = "context_provenance"


def check(inquiry: Inquiry) -> Claim:
    """Pass if some lines have a record. A line without one is unknown, and not a person's."""
    found = contributions(inquiry.repo, inquiry.change)
    if not found:
        return Claim(_NAME, Status.SKIPPED, "no agent is recorded for any changed line")
    changed = sum(len(file.lines) for file in inquiry.change.files)
    recorded = sum(each.lines for each in found)
    findings = tuple(
        Finding(
            Level.NOTE,
            f"{counted(each.lines, 'line')} by {each.author.agent}, "
            f"{each.author.model or 'model unknown'}, session {each.author.session}",
        )
        for each in found
    )
    facts = {
        # An outside agent's hooks do not tell what context it was given.
        "authors": [
            {**asdict(each.author), "lines": each.lines, "context": None} for each in found
        ],
        "unknown_lines": changed - recorded,
    }
    reason = f"an agent is recorded for {recorded} of {changed} changed lines"
    return Claim(_NAME, Status.PASS, reason, findings, facts)
