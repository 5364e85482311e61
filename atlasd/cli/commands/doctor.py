"""`atlas doctor`."""

from collections.abc import Sequence
from pathlib import Path

import click

from atlas_store.errors import Exit
from atlasd.cli.findings_text import show_findings
from atlasd.cli.options import examples, json_option
from atlasd.cli.output import Styled, print_json, say
from atlasd.health.bundle import write_bundle
from atlasd.health.checkup import run_checks
from atlasd.health.finding import Finding, Status
from atlasd.text import counted


@click.command(epilog=examples("atlas doctor", "atlas doctor --bundle"))
@click.option(
    "--bundle",
    type=click.Path(dir_okay=False, path_type=Path),
    is_flag=False,
    flag_value="atlas-bundle.json",
    metavar="[FILE]",
    help="Also write a file for a bug report, with no source code and no secrets.",
)
@json_option
@click.pass_context
def command(ctx: click.Context, bundle: Path | None, as_json: bool) -> None:
    """Check the set-up and say how to mend it.

    Looks at the tools, the config, both databases, the hooks, the daemon and the age of the index.
    Exits 1 if a check fails; a warning does not count.
    """
    findings = run_checks()
    if as_json:
        print_json({"checks": findings})
    else:
        _show(findings)
    if bundle:
        write_bundle(bundle, findings)
        say(f"\nWrote {bundle}. It is plain JSON: read it before you send it.", err=as_json)
    ctx.exit(Exit.FAILED if any(each.status is Status.FAIL for each in findings) else Exit.OK)


def _show(findings: Sequence[Finding]) -> None:
    failed, warned = (sum(f.status is s for f in findings) for s in (Status.FAIL, Status.WARN))
    verdict = Styled("UNHEALTHY", "bad") if failed else Styled("HEALTHY", "good")
    say(verdict, f"  {counted(failed, 'failure')}, {counted(warned, 'warning')}\n")
    show_findings(findings)
