"""`atlas trust`."""

from datetime import datetime

import click

from atlas_receipts.trust.explanation import explain as explain_path
from atlas_receipts.trust.explanation import scopes_under
from atlas_receipts.trust.ladder import Ladder, evaluate_trust
from atlas_store.repo import Repo
from atlasd.cli.options import (
    as_of_option,
    config_for,
    examples,
    json_option,
    limit_option,
)
from atlasd.cli.output import print_json, warn
from atlasd.cli.progress import showing_progress
from atlasd.cli.trust_heatmap import show_heatmap
from atlasd.cli.trust_text import show_explanation, show_log

_as_of_option = as_of_option("Judge as at this time, or at the end of this day in UTC.")


@click.group(
    invoke_without_command=True,
    epilog=examples("atlas trust", "atlas trust explain src/api", "atlas trust --as-of 2026-03-31"),
)
@click.option("--evaluate", is_flag=True, help="Read every commit again, not only the new ones.")
@click.option("--all", "everything", is_flag=True, help="Draw every scope, however many.")
@_as_of_option
@json_option
@click.pass_context
def command(
    ctx: click.Context, evaluate: bool, everything: bool, as_of: datetime | None, as_json: bool
) -> None:
    """Show the tier that agents have earned in each folder, and what the next one takes.

    Tiers are earned by agent changes that reach the default branch with a passing receipt and
    stay as they are.
    """
    if ctx.invoked_subcommand:
        given = {"as_of": as_of and as_of.isoformat(), "as_json": as_json}
        ctx.default_map = {ctx.invoked_subcommand: given}
        return
    ladder = _evaluated(Repo.discover(), as_of, afresh=evaluate)
    if as_json:
        print_json({**_heading(ladder), "scopes": ladder.scopes})
    else:
        show_heatmap(ladder, everything=everything)


@command.command(epilog=examples("atlas trust explain src/api/shop.py"))
@click.argument("path", type=click.Path())
@_as_of_option
@json_option
@click.pass_context
def explain(ctx: click.Context, path: str, as_of: datetime | None, as_json: bool) -> None:
    """Say what an agent may do in a file or folder, and on what evidence."""
    repo = Repo.discover()
    name = repo.relative(path)
    ladder = _evaluated(repo, as_of, afresh=_asked_afresh(ctx))
    found = explain_path(ladder, name)
    if as_json:
        print_json({**_heading(ladder), **vars(found)})
    else:
        show_explanation(found, ladder.tiers.policy)


@command.command(epilog=examples("atlas trust log", "atlas trust log src/api --json"))
@click.argument("path", type=click.Path(), required=False)
@limit_option("events")
@_as_of_option
@json_option
@click.pass_context
def log(
    ctx: click.Context, path: str | None, limit: int | None, as_of: datetime | None, as_json: bool
) -> None:
    """List promotions, demotions, caps and decay, latest first."""
    repo = Repo.discover()
    name = repo.relative(path) if path else "."
    ladder = _evaluated(repo, as_of, afresh=_asked_afresh(ctx))
    scopes = scopes_under(ladder, name)
    events = [event for event in reversed(ladder.events) if event.scope in scopes][:limit]
    if as_json:
        print_json({**_heading(ladder), "events": events})
    else:
        show_log(events)


def _asked_afresh(ctx: click.Context) -> bool:
    return bool(ctx.parent and ctx.parent.params["evaluate"])


def _evaluated(repo: Repo, as_of: datetime | None, *, afresh: bool) -> Ladder:
    config = config_for(repo, "trust")
    with showing_progress() as progress:
        ladder = evaluate_trust(repo, config, as_of, progress, afresh=afresh)
    for caveat in ladder.caveats:
        warn(caveat)
    return ladder


def _heading(ladder: Ladder) -> dict[str, object]:
    return {"branch": ladder.branch, "as_of": ladder.as_of.isoformat(timespec="seconds")}
