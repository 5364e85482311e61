"""Which agents, models and sessions wrote the change?"""

from dataclasses import asdict

from atlas_miners.provenance.attribution import contributions
from atlas_miners.provenance.edits import Author
from atlas_receipts.claim import Claim, Finding, Level, Status
from atlas_receipts.inquiry import Inquiry
from atlas_receipts.sharing.signers import trusted_signers
from atlas_store.database import Database
from atlas_store.ledger import open_ledger
from atlas_store.words import counted

_NAME = "context_provenance"


def check(inquiry: Inquiry) -> Claim:
    """Pass if some lines have a record. A line without one is unknown, and not a person's."""
    found = contributions(inquiry.repo, inquiry.change, trusted_signers(inquiry.repo))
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
    with open_ledger(inquiry.repo) as ledger:
        authors = [
            {**asdict(each.author), "lines": each.lines, "context": _contexts(ledger, each.author)}
            for each in found
        ]
    facts = {"authors": authors, "unknown_lines": changed - recorded}
    reason = f"an agent is recorded for {recorded} of {changed} changed lines"
    return Claim(_NAME, Status.PASS, reason, findings, facts)


def _contexts(ledger: Database, author: Author) -> list[str] | None:
    """The hashes of the manifests given in that session. An outside agent's hooks tell of none."""
    rows = ledger.rows(
        "SELECT context FROM turns WHERE agent = ? AND session = ? AND context IS NOT NULL "
        "GROUP BY context ORDER BY min(started_at)",
        (author.agent, author.session),
    )
    return [context for (context,) in rows] or None
