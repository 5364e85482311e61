"""`atlas approve`."""

import json

import click

from atlas_store.config import load_config
from atlas_store.config.approvals import approve, revoke_approvals
from atlas_store.config.keys import format_key
from atlas_store.errors import Exit
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.options import confirm, examples, json_option, yes_option
from atlasd.cli.output import Styled, print_json, say


@click.command(epilog=examples("atlas approve", "atlas approve --list --json"))
@yes_option
@click.option("--list", "only_list", is_flag=True, help="Show what waits, and approve nothing.")
@click.option("--revoke", is_flag=True, help="Withdraw every approval for this repository.")
@json_option
@click.pass_context
def command(ctx: click.Context, yes: bool, only_list: bool, revoke: bool, as_json: bool) -> None:
    """Review what the repository's config would run or loosen.

    Such settings in .atlas/ have no effect until you approve them. An approval holds for one value
    in this clone, so a pull that changes the value needs a new one.
    """
    if revoke and only_list:
        raise click.UsageError("--list changes nothing, so it cannot go with --revoke.")
    repo = Repo.discover()
    if revoke:
        revoke_approvals(repo)
        say("Withdrew every approval for this repository.", err=as_json)
    waiting = load_config(repo).withheld
    verdict = f"  {counted(len(waiting), 'setting')} would run something or loosen a check"
    if waiting:
        say(Styled("NOT APPROVED", "warn"), verdict, "\n", err=as_json)
    for each in waiting:
        # As JSON, a value cannot hide a part of itself behind a line break.
        value = json.dumps(each.value, ensure_ascii=False)
        say(f"  .atlas/{each.document}.yaml  {format_key(each.key)}: {value}", err=as_json)

    asking = bool(waiting) and not (only_list or revoke)
    approved = asking and confirm("Approve them all?", yes=yes)
    if approved:
        approve(repo, [(each.key, each.value) for each in waiting])
    if as_json:
        settings = [
            {
                "file": f".atlas/{each.document}.yaml",
                "key": format_key(each.key),
                "value": each.value,
            }
            for each in waiting
        ]
        print_json({"settings": settings, "approved": approved})
    elif not waiting:
        say("Nothing waits for approval.")
    else:
        say("\nApproved." if approved else "\nThey have no effect until you run `atlas approve`.")
    ctx.exit(Exit.FAILED if asking and not approved else Exit.OK)
