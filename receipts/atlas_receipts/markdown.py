"""A receipt as Markdown, for a pull request or a job summary."""

import re
from collections.abc import Iterator, Sequence

from atlas_receipts.claim import Claim, Finding, Level
from atlas_receipts.records import Record

_FINDINGS_SHOWN = 20
"""For each claim. With their details, they stay far below GitHub's 1 MiB for a summary."""


def to_markdown(record: Record, warnings: Sequence[str] = ()) -> str:
    """The verdict, a table of the claims, and their findings."""
    receipt = record.receipt
    lines = [f"## Atlas receipt: {receipt.verdict}", ""]
    for warning in (*warnings, *receipt.caveats):
        lines += [f"> {as_text(warning)}", ""]
    lines += ["| Claim | Status | Why |", "|---|---|---|"]
    for claim in receipt.claims:
        status = f"**{claim.status}**" if claim.status.is_bad else claim.status
        lines.append(f"| {as_text(claim.name)} | {status} | {as_text(claim.reason)} |")
    for claim in receipt.claims:
        lines += _findings(claim)
    base = f"base `{receipt.base[:10]}`, " if receipt.base else ""
    lines += ["", f"Receipt `{record.short_id}`: {base}diff `{receipt.diff_hash}`."]
    return "\n".join(lines)


def _findings(claim: Claim) -> Iterator[str]:
    if not claim.findings:
        return
    opened = " open" if any(each.level is Level.ERROR for each in claim.findings) else ""
    yield from ("", f"<details{opened}><summary>", "", as_text(claim.name), "", "</summary>", "")
    for finding in claim.findings[:_FINDINGS_SHOWN]:
        yield from _finding(finding)
    if (more := len(claim.findings) - _FINDINGS_SHOWN) > 0:
        yield from (f"And {more} more, in the receipt.", "")
    yield "</details>"


def _finding(finding: Finding) -> Iterator[str]:
    place = f"{as_text(finding.place)}: " if finding.place else ""
    yield from (f"**{finding.level}** {place}{as_text(finding.message)}", "")
    if detail := finding.detail.strip("\n"):
        yield from (fenced(detail), "")


def fenced(detail: str, language: str = "diff") -> str:
    """A block that nothing in `detail` can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", detail))])
    return f"{fence}{language}\n{detail}\n{fence}"


def as_text(text: str) -> str:
    """One line in which nothing is markup, a link or a mention."""
    escaped = re.sub(
        r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split())
    )
    # A forge links these after it has undone any escape, so a word joiner has to part them.
    return re.sub(r"[@#](?=\w)|:(?=//)|(?<=\bwww)\.", "\\g<0>\u2060", escaped)
