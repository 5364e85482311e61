"""A receipt for other programs: JSON, Markdown, SARIF and GitHub's workflow commands."""

from pathlib import Path
from typing import Any

import click

from atlas_receipts.claim import Level, Status
from atlas_receipts.markdown import to_markdown
from atlas_receipts.receipt import Receipt
from atlas_receipts.records import Record
from atlas_verify.annotations import Annotation, to_github, to_sarif
from atlasd import __version__
from atlasd.cli.output import print_json, say

format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["markdown", "sarif", "github"], case_sensitive=False),
    help="Print the receipt for a pull request, for code scanning, or as GitHub annotations.",
)


def receipt_json(record: Record, path: Path | None = None) -> dict[str, Any]:
    """The receipt's predicate, with its id, its verdict and the path of its file."""
    receipt = record.receipt
    named = {"id": record.id, **({"path": path} if path else {}), "verdict": receipt.verdict}
    return {**named, **receipt.to_statement()["predicate"]}


def print_as(form: str, record: Record, warnings: list[str]) -> None:
    """Print a receipt in one of the formats of `format_option`."""
    receipt = record.receipt
    if form == "markdown":
        say(to_markdown(record, warnings))
        return
    annotations = [Annotation("receipt", "warning", text) for text in (*warnings, *receipt.caveats)]
    annotations += _annotations(receipt)
    if form == "github":
        for line in to_github(annotations):
            say(line)
        return
    rules = {claim.name: f"The {claim.name} claim of a receipt." for claim in receipt.claims}
    checked = receipt.verdict != "unchecked"
    print_json(
        to_sarif(
            annotations, tool="Atlas receipts", version=__version__, rules=rules, checked=checked
        )
    )


def _annotations(receipt: Receipt) -> list[Annotation]:
    annotations = []
    for claim in receipt.claims:
        findings = [each for each in claim.findings if each.level is not Level.NOTE]
        for each in findings:
            message = f"{each.message}\n{each.detail}".rstrip()
            annotations.append(
                Annotation(claim.name, each.level.value, message, each.path, each.line)
            )
        if claim.status is Status.SKIPPED:
            annotations.append(Annotation(claim.name, "note", f"skipped: {claim.reason}"))
        elif claim.status.is_bad and not any(each.level is Level.ERROR for each in findings):
            annotations.append(Annotation(claim.name, "error", f"{claim.status}: {claim.reason}"))
    return annotations
