"""`atlas sentinel`."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import click

from atlas_miners.sentinel import Finding, Subject, Watch, watch
from atlas_store.errors import Exit
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.options import config_for, examples, json_option
from atlasd.cli.output import Styled, print_json, say, warn
from atlasd.sentinel_text import describe

_LINES_SHOWN = 12


@click.command(epilog=examples("atlas sentinel", "atlas sentinel HEAD~2"))
@click.argument("revision", metavar="[REV]", required=False)
@json_option
@click.pass_context
def command(ctx: click.Context, revision: str | None, as_json: bool) -> None:
    """Warn if a change undoes a colleague's recent work, or brings back reverted code.

    It checks the staged change, or the commit REV as of its own date and author. Exits 1 with
    findings, and 3 if the clone lacks the history to tell.
    """
    repo = Repo.discover()
    days = config_for(repo, "sentinel")["sentinel"]["days"]
    subject = Subject.staged(repo) if revision is None else Subject.committed(repo, revision)
    seen = watch(subject, days)
    if as_json:
        findings = [finding_json(each) for each in seen.findings]
        print_json({"findings": findings, "caveats": seen.caveats})
    elif seen.findings:
        show_reversals(seen.findings)
        say("\nIf that is not meant, put those lines back. If it is, tell their author.")
    elif not seen.blind_spot:
        say(Styled("CLEAR", "good"), f"  {_all_clear(subject, seen, days)}")
    if seen.blind_spot and not seen.findings:
        raise seen.blind_spot
    for caveat in seen.caveats:
        warn(caveat)
    ctx.exit(Exit.FAILED if seen.findings else Exit.OK)


def show_reversals(findings: Sequence[Finding]) -> None:
    """Print the verdict and each finding."""
    commits = counted(len({each.shipped.id for each in findings}), "commit")
    say(Styled("REVERSAL", "bad"), f"  this change undoes {commits} by others, in whole or part")
    for line in describe(findings, _LINES_SHOWN):
        style = {"    -": "removed", "    +": "added"}.get(line[:5])
        say(Styled(line, style) if style else line)


def _all_clear(subject: Subject, seen: Watch, days: float) -> str:
    if subject.is_revert:
        return "this is an explicit revert"
    if not subject.parents:
        return "there is no earlier commit to undo"
    if not seen.files:
        return "no line is changed" if subject.commit else "nothing is staged; `git add` it first"
    files = counted(seen.files, "file")
    return f"nothing that others did in the last {days:g} days is undone in {files}"


def finding_json(finding: Finding) -> dict[str, Any]:
    """A finding as `--json` gives it."""
    shipped = finding.shipped
    return {
        "path": finding.path,
        "line": finding.line,
        "kind": "brings_back" if shipped.is_revert else "undoes",
        "reverses": shipped.id,
        "author": shipped.name,
        "email": shipped.email,
        "date": datetime.fromtimestamp(shipped.time, UTC).isoformat(),
        "subject": shipped.subject,
        "pull_request": finding.pull_request,
        "link": finding.link,
        "diff": finding.diff,
    }
