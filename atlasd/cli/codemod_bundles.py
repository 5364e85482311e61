"""`atlas compile export` and `atlas compile import`."""

from pathlib import Path

import click

from atlas_miners.codemods.states import Status
from atlas_miners.codemods.sweep import Sources
from atlas_store.errors import Exit, UsageError
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.codemod_memory import reviewer_for, show_spending, show_states
from atlasd.cli.options import (
    FILE,
    config_for,
    examples,
    json_option,
    out_option,
    write_out,
    yes_option,
)
from atlasd.cli.output import print_json, say
from atlasd.cli.progress import showing_progress
from atlasd.codemods.advisers import Advisers
from atlasd.codemods.shelf import readable


@click.command(epilog=examples("atlas compile export plain-asserts --out team.json"))
@click.argument("names", metavar="[NAME]...", nargs=-1)
@out_option("Where the bundle goes.", required=True)
@yes_option
@json_option
def export(names: tuple[str, ...], out: Path, yes: bool, as_json: bool) -> None:
    """Write active codemods, by default all, to a signed bundle. Their examples are your code."""
    from atlas_receipts.signers import take_signer
    from atlasd.codemods.bundles import signed_bundle

    repo = Repo.discover()
    active = (each.codemod.name for each in readable(repo) if each.state.status is Status.ACTIVE)
    if not (chosen := sorted(set(names or active))):
        raise UsageError("There is no active codemod.", "`atlas compile` shows what there is.")
    key = take_signer().key
    write_out(out, signed_bundle(repo, chosen, key), yes=yes)
    if as_json:
        print_json({"path": out, "codemods": chosen, "key_id": key.public.id})
    else:
        say(f"Wrote {counted(len(chosen), 'codemod')} to {out}, signed by {key.public.short_id}.")
        say("Whoever imports it needs your public key, which `atlas keys export` prints.")


@click.command("import", epilog=examples("atlas compile import team.json --key signer.pem"))
@click.argument("file", type=FILE)
@click.option("--key", type=FILE, metavar="PEM", help="Trust this public key, for this import.")
@click.option("--force", "replace", is_flag=True, help="Replace codemods of the same names.")
@yes_option
@json_option
@click.pass_context
def import_(
    ctx: click.Context, file: Path, key: Path | None, replace: bool, yes: bool, as_json: bool
) -> None:
    """Check a bundle's signature, and take each of its codemods through the gate.

    Exits 1 unless all of them are active.
    """
    from atlas_receipts.sharing.signers import team_keys
    from atlasd.codemods.bundles import import_bundle, open_bundle

    repo = Repo.discover()
    bundle = open_bundle(file, team_keys(repo, key))
    config = config_for(repo, "index", "projects", "codemods", "roles")
    advisers = Advisers.of(repo, config)
    with showing_progress() as progress:
        sources = Sources(repo, config, progress=progress)
        reviewer = reviewer_for(advisers, yes, may_wait=True)
        found = [each.state for each in import_bundle(bundle, sources, reviewer, replace=replace)]
    show_spending(advisers)
    if as_json:
        print_json(
            {"key_id": bundle.signer.key.id, "signer": bundle.signer.name, "codemods": found}
        )
    else:
        say(f"Signed by {bundle.signer.name} ({bundle.signer.key.short_id}).\n")
        show_states(found)
    ctx.exit(Exit.OK if all(each.status is Status.ACTIVE for each in found) else Exit.FAILED)
