"""`atlas status`."""

import click

from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.findings_text import show_findings
from atlasd.cli.options import examples, json_option
from atlasd.cli.output import Styled, print_json, say
from atlasd.cli.progress import showing_progress
from atlasd.health.finding import Status
from atlasd.health.overview import overview


@click.command(epilog=examples("atlas status"))
@json_option
def command(as_json: bool) -> None:
    """Show what needs attention: the change and its receipt, config, index, hooks and jobs."""
    with showing_progress() as progress:
        findings = overview(Repo.discover(), progress)
    urgent = [each for each in findings if each.status is not Status.OK]
    if as_json:
        print_json({"needs_attention": len(urgent), "items": findings})
        return
    if urgent:
        say(Styled("ATTENTION", "warn"), f"  {counted(len(urgent), 'thing')} to look at\n")
    else:
        say(Styled("ALL CLEAR", "good"), "  nothing needs attention\n")
    show_findings(urgent + [each for each in findings if each.status is Status.OK])
