"""`atlas receipts`: making one. The subcommands that read them are in `receipt_commands`."""

import click

from atlas_receipts import records
from atlas_receipts.attachment import attach_receipt
from atlas_receipts.claim import Status
from atlas_receipts.inquiry import Inquiry
from atlas_receipts.issuing import CLAIMS, issue_receipt
from atlas_receipts.receipt import Receipt
from atlas_receipts.signers import take_signer
from atlas_receipts.subject import examined
from atlas_store.config import Base
from atlas_store.errors import AtlasError, Exit
from atlas_store.repo import Repo
from atlasd import __version__
from atlasd.cli import receipt_commands
from atlasd.cli.background import background_option, queue_this_command
from atlasd.cli.options import (
    base_option,
    config_for,
    examples,
    json_option,
    python_option,
    refuse_options,
)
from atlasd.cli.output import print_json, say
from atlasd.cli.progress import showing_progress
from atlasd.cli.receipt_formats import format_option, print_as, receipt_json
from atlasd.cli.receipt_text import show_receipt, warn_of_vain_acceptance

_SECTIONS = ("projects", "polygraph", "sandbox", "receipts", "benchmarks")


def _claims(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...]:
    choice = click.Choice(CLAIMS, case_sensitive=False)
    names = (name.strip() for text in texts for name in text.split(","))
    return tuple(choice.convert(name, param, ctx) for name in names)


@click.group(
    invoke_without_command=True,
    commands=[receipt_commands.list_receipts, receipt_commands.show, receipt_commands.verify],
    epilog=examples(
        "atlas receipts",
        "atlas receipts --accept shop.cart.total",
        "atlas receipts --base origin/main --require mutation_touched --format markdown",
    ),
)
@base_option
@click.option("--commit", metavar="REV", help="Check this commit, and not the working tree.")
@click.option("--only", metavar="CLAIM,...", multiple=True, callback=_claims, help="Skip the rest.")
@click.option(
    "--require",
    metavar="CLAIM,...",
    multiple=True,
    callback=_claims,
    help="Exit 3 if one of these is skipped.",
)
@click.option(
    "--accept",
    metavar="NAME",
    multiple=True,
    help="Record that this symbol's API break or new behaviour is intended. May hold `*`.",
)
@click.option("--approve-base", is_flag=True, help="Take the base's config as approved, as in CI.")
@click.option("--no-cache", is_flag=True, help="Reuse no earlier result.")
@python_option
@background_option
@format_option
@json_option
@click.pass_context
def command(
    ctx: click.Context,
    base: str | None,
    commit: str | None,
    only: tuple[str, ...],
    require: tuple[str, ...],
    accept: tuple[str, ...],
    approve_base: bool,
    no_cache: bool,
    python: str | None,
    background: bool,
    form: str | None,
    as_json: bool,
) -> None:
    """Check the change and sign what was found.

    The claims are api_surface, tests_added, lint_type_build, mutation_touched, callsite_behavior,
    perf_smoke and context_provenance. One that could not be checked is skipped, with the reason.
    Exits 1 if a claim fails or is oracle-weak.
    """
    if ctx.invoked_subcommand:
        refuse_options(ctx)
        return
    if form and as_json:
        raise click.UsageError("--json and --format are two forms of the output: pass one.")
    repo = Repo.discover()
    if background:
        queue_this_command(repo, as_json=as_json)
        return
    signer = take_signer()
    commit = repo.commit(commit) if commit is not None else None
    with examined(repo, base, commit) as (worktree, change):
        before = Base(change.base, approve_base) if change.base else None
        config = config_for(repo, *_SECTIONS, base=before)
        with showing_progress() as progress:
            inquiry = Inquiry(worktree, config, change, python, progress, accept, not no_cache)
            record = issue_receipt(inquiry, only or CLAIMS, signer, __version__)
    warn_of_vain_acceptance(inquiry.accepted_in_vain(record.receipt.claims))
    if committed := commit or repo.head():
        attach_receipt(repo, committed)
    path = records.write_file(repo, record).relative_to(repo.root)
    if as_json:
        print_json(receipt_json(record, path))
    elif form:
        print_as(form, record, [])
    else:
        show_receipt(record.receipt)
        say(f"Signed as {path}.")
        if record.receipt.failed_claims:
            evidence = f"`atlas receipts show {record.short_id}` has all the evidence."
            say(f"Mend what failed, then run `atlas receipts` again. {evidence}")
    ctx.exit(_exit_code(record.receipt, require))


def _exit_code(receipt: Receipt, required: tuple[str, ...]) -> Exit:
    if receipt.failed_claims:
        return Exit.FAILED
    skipped = [c for c in receipt.claims if c.name in required and c.status is Status.SKIPPED]
    if skipped:
        causes = (f"{claim.name} is required, and was skipped: {claim.reason}" for claim in skipped)
        raise AtlasError(
            "\n".join(causes), "Make that check possible, or take it out of --require."
        )
    return Exit.OK
