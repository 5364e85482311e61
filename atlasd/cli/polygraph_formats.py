"""Printing Polygraph's report in the format that was asked for."""

from typing import TYPE_CHECKING, NoReturn

import click

from atlas_store.errors import Exit
from atlas_store.repo import Repo
from atlasd import __version__
from atlasd.cli.output import print_json, say

if TYPE_CHECKING:
    from atlas_verify.polygraph import Report

format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["sarif", "github", "mutation-report"], case_sensitive=False),
    help="Print SARIF, GitHub's workflow commands, or a report for Stryker's viewer.",
)


def finish(ctx: click.Context, report: "Report", document: object = None) -> NoReturn:
    """Print the report, or for `--json` the document if there is one, and exit by the verdict."""
    from atlasd.cli.polygraph_text import show_report

    if ctx.params["as_json"]:
        print_json(document or report.to_json())
    elif ctx.params["form"]:
        _export(report, ctx.params["form"])
    else:
        show_report(report)
    ctx.exit(Exit.INTERRUPTED if report.interrupted else report.verdict.exit_code)


def _export(report: "Report", form: str) -> None:
    from atlas_verify.annotations import to_github, to_sarif
    from atlas_verify.polygraph.exports.annotated import RULES, annotate
    from atlas_verify.polygraph.exports.elements import to_mutation_report

    if form == "github":
        for line in to_github(annotate(report)):
            say(line)
        return
    if form == "sarif":
        checked = report.verdict.exit_code is not Exit.UNCHECKED and not report.interrupted
        tool, remarks = "Atlas Polygraph", annotate(report)
        print_json(to_sarif(remarks, tool=tool, version=__version__, rules=RULES, checked=checked))
    else:
        print_json(to_mutation_report(Repo.discover(), report, __version__))
    say(f"{report.verdict.upper()}  {report.reason}", err=True)
