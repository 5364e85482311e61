"""`atlas receipts`."""

from pathlib import Path

import click

from atlas_receipts import records
from atlas_receipts.inquiry import Inquiry
from atlas_receipts.issuing import CLAIMS, issue_receipt
from atlas_receipts.keys import PublicKey, existing_key, own_key
from atlas_store.change import working_change
from atlas_store.errors import Exit
from atlas_store.repo import Repo
from atlasd import __version__
from atlasd.cli.background import background_option, queue_this_command
from atlasd.cli.options import base_option, config_for, examples, json_option, python_option
from atlasd.cli.output import Styled, print_json, say
from atlasd.cli.progress import showing_progress
from atlasd.cli.receipt_text import show_receipt, tally


def _claim_names(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[str, ...]:
    if text is None:
        return CLAIMS
    choice = click.Choice(CLAIMS, case_sensitive=False)
    return tuple(choice.convert(name.strip(), param, ctx) for name in text.split(","))


@click.group(
    invoke_without_command=True,
    epilog=examples("atlas receipts", "atlas receipts --base main --only mutation_touched"),
)
@base_option
@click.option("--only", metavar="CLAIM,...", callback=_claim_names, help="Skip the other claims.")
@python_option
@background_option
@json_option
@click.pass_context
def command(
    ctx: click.Context,
    base: str | None,
    only: tuple[str, ...],
    python: str | None,
    background: bool,
    as_json: bool,
) -> None:
    """Check the change and sign what was found.

    A claim that could not be checked is skipped, with the reason. Exits 1 if a claim fails or is
    oracle-weak.
    """
    if ctx.invoked_subcommand:
        return
    repo = Repo.discover()
    config = config_for(repo, "projects", "polygraph", "sandbox")
    if background:
        queue_this_command(repo, as_json=as_json)
        return
    with showing_progress() as progress:
        inquiry = Inquiry(repo, config, working_change(repo, base), python, progress)
        record = issue_receipt(inquiry, only, own_key(), __version__)
    path = records.write_file(repo, record).relative_to(repo.root)
    receipt = record.receipt
    if as_json:
        print_json({"id": record.id, "path": path, **receipt.to_statement()["predicate"]})
    else:
        show_receipt(receipt)
        say(f"\nSigned as {path}.")
    ctx.exit(Exit.FAILED if receipt.failed_claims else Exit.OK)


@command.command(epilog=examples("atlas receipts verify .atlas/receipts/3fa85f645717.json"))
@click.argument("file")
@click.option("--key", type=click.Path(exists=True, dir_okay=False, path_type=Path), metavar="PEM")
@json_option
@click.pass_context
def verify(ctx: click.Context, file: str, key: Path | None, as_json: bool) -> None:
    """Check that FILE is a receipt, unaltered, and signed by your key or by --key."""
    from atlas_receipts.verification import verify_file

    own = existing_key()
    keys = [PublicKey.from_file(key)] if key else [own.public] if own else []
    found = verify_file(Path(file), keys)
    if as_json:
        print_json({"valid": found.valid, "reason": found.reason})
    elif found.record:
        say(Styled("VALID", "good"), f"  {found.reason}; its claims: {tally(found.record.receipt)}")
    else:
        say(Styled("INVALID", "bad"), f"  {found.reason}")
    ctx.exit(Exit.OK if found.valid else Exit.FAILED)
