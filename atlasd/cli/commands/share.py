"""`atlas share`."""

from collections.abc import Mapping

import click

from atlas_receipts.receipt import KeySource
from atlas_receipts.sharing import exchange
from atlas_receipts.sharing.exchange import Pulled
from atlas_receipts.signers import take_signer
from atlas_store.errors import Exit, UsageError
from atlas_store.repo import Repo
from atlas_store.words import a_few, counted
from atlasd.cli.options import examples, json_option
from atlasd.cli.output import Styled, print_json, say, warn
from atlasd.cli.progress import showing_progress

_NOUNS = {
    "edits": ("edit", "edits"),
    "turns": ("turn's cost", "turns' costs"),
    "receipts": ("receipt", "receipts"),
    "receipt_commits": ("link to a commit", "links to commits"),
}
_REFUSALS_SHOWN = 5


@click.group(epilog=examples("atlas share push", "atlas share pull"))
def command() -> None:
    """Exchange signed attribution and receipts, so that teammates and CI get the same answers.

    They travel on the git ref refs/atlas/records. Prompts and reasoning never do.
    """


@command.command(epilog=examples("atlas share push", "atlas share push upstream --dry-run"))
@click.argument("remote", required=False)
@click.option("--dry-run", is_flag=True, help="Count what would be sent, and send nothing.")
@json_option
def push(remote: str | None, dry_run: bool, as_json: bool) -> None:
    """Sign your edits' attribution and your receipts, and send what REMOTE lacks."""
    repo, signer = Repo.discover(), take_signer()
    if signer.source is KeySource.THROWAWAY:
        raise UsageError(
            "ATLAS_SIGNING_KEY is empty, so there is no key that anybody could trust.",
            "Push only where that secret is set.",
        )
    with showing_progress() as progress:
        pushed = exchange.push(repo, remote, signer.key, progress, dry_run=dry_run)
    if as_json:
        print_json(pushed)
    elif not pushed.records:
        say(Styled("UP TO DATE", "good"), f"  {pushed.remote} has all your records")
    else:
        verdict = Styled("WOULD PUSH" if dry_run else "PUSHED", "good")
        say(verdict, f"  {_listed(pushed.records)} to {pushed.remote}")
        if not pushed.team_trusts_key:
            say(f"\nYour records earn nothing for others until they trust key {pushed.key[:16]}.")
            say("Run `atlas keys export > NAME.pem` and `atlas keys trust NAME.pem --team`,")
            say("then merge .atlas/keys/NAME.pem.")


@command.command(epilog=examples("atlas share pull", "atlas share pull upstream --json"))
@click.argument("remote", required=False)
@json_option
@click.pass_context
def pull(ctx: click.Context, remote: str | None, as_json: bool) -> None:
    """Add the records on REMOTE to your ledger. Exits 1 if a bundle of them was refused."""
    with showing_progress() as progress:
        pulled = exchange.pull(Repo.discover(), remote, progress)
    if as_json:
        print_json(pulled)
    else:
        _show(pulled)
    ctx.exit(Exit.FAILED if pulled.refused else Exit.OK)


def _show(pulled: Pulled) -> None:
    if pulled.records:
        signed = f", signed by {a_few(pulled.signers)}" if pulled.signers else ""
        say(Styled("PULLED", "good"), f"  {_listed(pulled.records)} from {pulled.remote}{signed}")
    else:
        say(Styled("NOTHING NEW", "strong"), f"  on {pulled.remote}")
    for name, why in [*pulled.refused.items()][:_REFUSALS_SHOWN]:
        warn(f"refused {name}: {why}.")
    if len(pulled.refused) > _REFUSALS_SHOWN:
        warn("refused more, which --json lists.")
    if pulled.revoked_keys:
        warn(f"left out the records of {a_few(pulled.revoked_keys)}, which you have revoked.")
    if pulled.waiting:
        warn(f"{counted(pulled.waiting, 'bundle')} past a limit. Trust the key, or pull again.")
    if unknown := [key[:16] for key in pulled.unknown_keys]:
        keys = counted(len(unknown), "unknown key")
        say(f"\nRecords under {keys} earn nothing: {a_few(unknown)}.")
        say("If you know whose, run `atlas keys trust FILE` with their public key and pull again.")


def _listed(records: Mapping[str, int]) -> str:
    return ", ".join(counted(records[kind], *_NOUNS[kind]) for kind in _NOUNS if kind in records)
