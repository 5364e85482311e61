"""`atlas doctor`."""

from collections.abc import Sequence
from pathlib import Path

import click

from atlas_store.errors import Exit
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.findings_text import show_findings
from atlasd.cli.options import config_for, confirm, examples, json_option, yes_option
from atlasd.cli.output import Styled, print_json, say
from atlasd.cli.progress import showing_progress
from atlasd.health.bundle import write_bundle
from atlasd.health.checkup import run_checks
from atlasd.health.finding import Finding, Status


@click.command(epilog=examples("atlas doctor", "atlas doctor --index", "atlas doctor --bundle"))
@click.option("--index", is_flag=True, help="Check instead whether search's vectors carry signal.")
@click.option(
    "--bundle",
    type=click.Path(dir_okay=False, path_type=Path),
    is_flag=False,
    flag_value="atlas-bundle.json",
    metavar="[FILE]",
    help="Also write a file for a bug report, with no source code and no secrets.",
)
@yes_option
@json_option
@click.pass_context
def command(ctx: click.Context, index: bool, bundle: Path | None, yes: bool, as_json: bool) -> None:
    """Check the set-up and say how to mend it.

    Looks at the tools, the config, both databases, the hooks, the daemon and the age of the index.
    Exits 1 if a check fails; a warning does not count.
    """
    if bundle and bundle.is_file() and not confirm(f"Replace {bundle}?", yes=yes):
        bundle = None
    findings = _check_vectors() if index else run_checks()
    if as_json:
        print_json({"checks": findings})
    else:
        _show(findings)
    if bundle:
        write_bundle(bundle, findings)
        say(f"\nWrote {bundle}. It is plain JSON: read it before you send it.", err=as_json)
    ctx.exit(Exit.FAILED if any(each.status is Status.FAIL for each in findings) else Exit.OK)


def _check_vectors() -> list[Finding]:
    from atlasd.health.vectors import check_vectors

    repo = Repo.discover()
    config = config_for(repo, "index", "roles")
    with showing_progress() as progress:
        return list(check_vectors(repo, config, progress))


def _show(findings: Sequence[Finding]) -> None:
    failed, warned = (sum(f.status is s for f in findings) for s in (Status.FAIL, Status.WARN))
    verdict = Styled("UNHEALTHY", "bad") if failed else Styled("HEALTHY", "good")
    say(verdict, f"  {counted(failed, 'failure')}, {counted(warned, 'warning')}\n")
    show_findings(findings)
