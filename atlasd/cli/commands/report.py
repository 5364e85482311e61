"""`atlas report`."""

from pathlib import Path

import click

from atlas_store.errors import UsageError
from atlas_store.files import write_atomically
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.options import (
    config_for,
    confirm_overwrite,
    examples,
    json_option,
    out_option,
    yes_option,
)
from atlasd.cli.output import Styled, print_json, say, warn
from atlasd.cli.progress import showing_progress

_MARK = b'<meta name="generator" content="Atlas '
_HEAD_BYTES = 1000


@click.command(epilog=examples("atlas report --out report.html", "atlas report --json"))
@out_option("Where the page goes.  [default: .git/atlas/report.html]")
@yes_option
@json_option
def command(out: Path | None, yes: bool, as_json: bool) -> None:
    """Write one HTML page about the repository, to send to a team.

    It has a map by trust, scars, test strength or agent code, the module graph with a reading
    order, the curves over time, receipts, the leaderboard and the canaries. It loads nothing, and
    holds no prompts or e-mail addresses. No test is run and no model is called.

    With --json and no --out, only the data is printed.
    """
    from atlasd.report.gathering import gather_report
    from atlasd.report.rendering import render_report

    repo = Repo.discover()
    if out:
        _check_place(out, yes=yes)
    config = config_for(repo, "index", "trust", "roles")
    with showing_progress() as progress:
        report = gather_report(repo, config, progress)
    for caveat in report.caveats:
        warn(caveat)
    if out or not as_json:
        file, page = (
            (out or repo.state_dir / "report.html").resolve(),
            render_report(report).encode(),
        )
        write_atomically(file, page)
        size = f"{counted(len(report.files), 'file')} mapped, {len(page) / 1e6:.1f} MB"
        say(Styled("WROTE", "good"), f"  {out or file} ({size})", err=as_json)
        say(f"Open it in a browser: {file.as_uri()}", err=as_json)
    if as_json:
        print_json(report)


def _check_place(out: Path, *, yes: bool) -> None:
    """An earlier page is replaced unasked, and any other file only with consent."""
    if not out.exists():
        return
    if not out.is_file():
        raise UsageError(f"{out} is no ordinary file.", "Name one, such as report.html.")
    with out.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head and _MARK not in head:
        confirm_overwrite(out, yes=yes)
