"""`atlas recall`."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from atlas_store.errors import Exit, UsageError
from atlas_store.repo import Repo
from atlas_store.words import utc_day
from atlasd.cli import recall_text
from atlasd.cli.options import (
    FILE,
    examples,
    finite,
    json_option,
    out_option,
    python_option,
    refuse_options,
    since_option,
    write_out,
    yes_option,
)
from atlasd.cli.output import print_json, say, table
from atlasd.recall import notice, proposals, records
from atlasd.recall.campaign import Campaign, Selection

_Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _together(*options: _Decorator) -> _Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


_all_option = click.option("--all", "in_full", is_flag=True, help="Cut no list short.")
_selecting = _together(
    click.option("--model", metavar="FINGERPRINT_OR_NAME", help="Whose code is recalled."),
    since_option("Only what it wrote from then on (UTC)."),
    click.option("--skill", metavar="NAME", help="Only what it wrote with this skill loaded."),
)
_running = _together(
    click.option("--dry-run", is_flag=True, help="Only show the preview."),
    click.option("--no-repair", is_flag=True, help="Only verify, and ask no model."),
    click.option("--role", default="editor", metavar="ROLE", help="The role that repairs."),
    click.option(
        "--max-cost",
        type=click.FloatRange(min=0),
        callback=finite,
        metavar="USD",
        help="Cap the cost, over all runs.  [default: recall.max_cost]",
    ),
    click.option(
        "--max-minutes",
        type=click.FloatRange(min=0, min_open=True),
        callback=finite,
        metavar="N",
        help="Cap this run's time.  [default: recall.max_minutes]",
    ),
    python_option,
    _all_option,
    yes_option,
    json_option,
)


@click.group(
    invoke_without_command=True,
    epilog=examples(
        "atlas recall --model claude-sonnet-4-5 --dry-run",
        "atlas recall --model fp-3fa9c2d81b07 --since 2026-03-01 --paths 'src/pay/*'",
        "atlas recall resume RN-5d41402a",
    ),
)
@_selecting
@click.option("--paths", metavar="GLOB", multiple=True, help="Only these files or folders.")
@_running
@click.pass_context
def command(
    ctx: click.Context,
    /,
    model: str | None,
    since: datetime | None,
    skill: str | None,
    paths: tuple[str, ...],
    **options: Any,
) -> None:
    """Find what a model wrote, verify it again, and stage repairs of what fails on branches.

    Your files and git's index are never touched. Exits 1 if a hunk fails or is oracle-weak, and
    else 3 if one could not be checked.
    """
    if ctx.invoked_subcommand:
        refuse_options(ctx)
        return
    repo = Repo.discover()
    paths = tuple(repo.relative(each) if Path(each).exists() else each for each in paths)
    ctx.exit(
        _perform(repo, _selection(model, since, skill, () if "." in paths else paths), **options)
    )


@command.command(epilog=examples("atlas recall resume RN-5d41402a --max-cost 10"))
@click.argument("recall", metavar="RN-ID")
@click.option("--retry", is_flag=True, help="Redo what was unchecked, and repairs that failed.")
@_running
@click.pass_context
def resume(ctx: click.Context, /, recall: str, **options: Any) -> None:
    """Go on with a recall, or take up a proposal. No hunk is done twice."""
    repo = Repo.discover()
    ctx.exit(_perform(repo, records.find(repo, recall), **options))


@command.command("list", epilog=examples("atlas recall list"))
@json_option
def list_(as_json: bool) -> None:
    """List recalls and proposals, newest first."""
    found = records.recalls(Repo.discover())
    if as_json:
        print_json({"recalls": [*map(recall_text.headline_json, found)]})
        return
    table(
        [
            [c.id, utc_day(c.created_at), c.state, str(c.selection), notice.tally(c) or c.origin]
            for c in found
        ],
        indent="",
    )
    if not found:
        say("There has been no recall. `atlas recall --model NAME --dry-run` previews one.")


@command.command(epilog=examples("atlas recall status", "atlas recall status RN-5d41402a --notice"))
@click.argument("recall", metavar="[RN-ID]", required=False)
@click.option("--notice", "as_notice", is_flag=True, help="Print the notice, in Markdown.")
@_all_option
@json_option
def status(recall: str | None, as_notice: bool, in_full: bool, as_json: bool) -> None:
    """Show how a recall stands, by default the newest."""
    repo = Repo.discover()
    campaign = records.find(repo, recall)
    if as_notice and campaign.snapshot and not as_json:
        say(notice.notice(repo, campaign), ends_line=False)
    else:
        recall_text.show(repo, campaign, in_full=in_full, as_json=as_json)


@command.command(epilog=examples("atlas recall dismiss RN-5d41402a"))
@click.argument("recall", metavar="RN-ID")
@json_option
def dismiss(recall: str, as_json: bool) -> None:
    """Close a proposal or a recall. Its branches and its notice stay."""
    repo = Repo.discover()
    campaign = proposals.dismiss(repo, records.find(repo, recall).id)
    if as_json:
        print_json(recall_text.campaign_json(repo, campaign))
    else:
        say(f"Dismissed {campaign.id}.")


@command.command("import", epilog=examples("atlas recall import advisory.json --key signer.pem"))
@click.argument("file", type=FILE)
@click.option("--key", type=FILE, metavar="PEM", help="Trust this public key, for this import.")
@json_option
def import_(file: Path, key: Path | None, as_json: bool) -> None:
    """Check an advisory's signature and propose its recall. Nothing runs, not even with --yes."""
    from atlas_receipts.sharing.signers import team_keys
    from atlasd.recall.advisories import import_advisory

    repo = Repo.discover()
    recall_text.show(repo, import_advisory(repo, file, team_keys(repo, key)), as_json=as_json)


@command.command(
    epilog=examples('atlas recall advise --model NAME --reason "Drops null checks" --out a.json')
)
@_selecting
@click.option("--reason", required=True, metavar="TEXT", help="What was seen to be wrong.")
@out_option("Where the advisory goes.", required=True)
@yes_option
@json_option
def advise(reason: str, out: Path, yes: bool, as_json: bool, **selecting: Any) -> None:
    """Write a signed advisory about a model, for others to import. It holds no code."""
    from atlas_receipts.signers import take_signer
    from atlasd.recall.advisories import signed_advisory

    selection = _selection(**selecting)
    key = take_signer().key
    write_out(out, signed_advisory(selection, reason, key), yes=yes)
    if as_json:
        print_json({"path": out, "key_id": key.public.id})
    else:
        say(f"Wrote an advisory about {selection} to {out}, signed by {key.public.short_id}.")
        say("Whoever imports it needs your public key, which `atlas keys export` prints.")


def _selection(
    model: str | None, since: datetime | None, skill: str | None, paths: tuple[str, ...] = ()
) -> Selection:
    if not (model := (model or "").strip()):
        fix = "Pass --model. `atlas why --summary` lists those that have lines here."
        raise UsageError("No model is named.", fix)
    return Selection(
        model, since.timestamp() if since else None, paths, (skill or "").strip() or None
    )


def _perform(repo: Repo, wanted: Selection | Campaign, no_repair: bool, **options: Any) -> Exit:
    from atlasd.cli.recall_runs import perform
    from atlasd.recall.running import Means

    given = {name: options.pop(name) for name in ("max_cost", "max_minutes", "role", "python")}
    return perform(repo, wanted, means=Means(repair=not no_repair, **given), **options)
