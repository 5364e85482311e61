"""`atlas receipts list|show|verify`."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

from atlas_receipts import records
from atlas_receipts.attachment import attach_receipt
from atlas_receipts.keys import PublicKey
from atlas_receipts.lookup import look_up
from atlas_receipts.receipt import KeySource
from atlas_receipts.verification import Demands, usual_demands, verify_file, verify_record
from atlas_store.errors import AtlasError, Exit, UsageError
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.options import examples, json_option, limit_option, repo_if_any
from atlasd.cli.output import Styled, print_json, say, table
from atlasd.cli.receipt_formats import format_option, print_as, receipt_json
from atlasd.cli.receipt_text import reservations, show_receipt, tally, verdict

_STALE = "STALE: the files have changed since it was made. Run `atlas receipts` again."


@click.command("list", epilog=examples("atlas receipts list"))
@limit_option("receipts", 20)
@json_option
def list_receipts(limit: int, as_json: bool) -> None:
    """List the newest receipts, and the commits that they are attached to."""
    repo = Repo.discover()
    with suppress(AtlasError):  # The edge of a shallow clone has no known change.
        if head := repo.head():
            attach_receipt(repo, head)
    found = [(record, records.commits_of(repo, record)) for record in records.latest(repo, limit)]
    if as_json:
        print_json({"receipts": [{**receipt_json(each), "commits": ids} for each, ids in found]})
    elif not found:
        say("There is no receipt yet. Make one with `atlas receipts`.")
    else:
        rows = [
            (
                record.short_id,
                f"{record.receipt.created_at.astimezone():%Y-%m-%d %H:%M}",
                verdict(record.receipt),
                tally(record.receipt),
                counted(len(record.receipt.files), "file"),
                " ".join(commit[:10] for commit in commits) or "not attached",
            )
            for record, commits in found
        ]
        table(rows, indent="")


@click.command(
    epilog=examples("atlas receipts show", "atlas receipts show HEAD~2 --format markdown")
)
@click.argument("name", metavar="[ID|REV]", required=False)
@click.option("--commit", metavar="REV", help="Take REV as a commit, even if it could be an id.")
@format_option
@json_option
def show(name: str | None, commit: str | None, form: str | None, as_json: bool) -> None:
    """Show a receipt with all its evidence: by default, that of the present change."""
    if name and commit:
        raise click.UsageError("Name one receipt: either as the argument or with --commit.")
    if form and as_json:
        raise click.UsageError("--json and --format are two forms of the output: pass one.")
    repo = Repo.discover()
    record, fit, stale = look_up(repo, repo.commit(commit) if commit else name)
    signature = verify_record(record, usual_demands(repo))
    warnings = [_STALE] * stale + (reservations(fit) if fit else [])
    if not signature.valid and record.receipt.key_source is not KeySource.THROWAWAY:
        warnings.append(f"NOT TRUSTED: {signature.reason}.")
    path = records.write_file(repo, record).relative_to(repo.root)
    if as_json:
        standing = {"stale": stale, "match": fit, "trusted": signature.valid}
        print_json(receipt_json(record, path) | standing)
    elif form:
        print_as(form, record, warnings)
    else:
        for warning in warnings:
            say(Styled(warning, "warn"), "\n")
        show_receipt(record.receipt, whole=True)
        signed = f", {signature.reason}" if signature.valid else ""
        say(f"{path}, made {record.receipt.created_at.astimezone():%Y-%m-%d %H:%M}{signed}.")


@click.command(
    epilog=examples(
        "atlas receipts verify .atlas/receipts/3fa85f645717.json",
        "atlas receipts verify receipt.json --key ci.pem --commit HEAD",
    )
)
@click.argument(
    "file", type=click.Path(exists=True, dir_okay=False, path_type=Path), required=False
)
@click.option(
    "--key",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="PEM",
    help="Trust this public key, and no other.",
)
@click.option("--commit", metavar="REV", help="Also check that the receipt is about this commit.")
@click.option(
    "--base", metavar="REV", help="Whose .atlas/keys/ counts.  [default: the main branch]"
)
@json_option
@click.pass_context
def verify(
    ctx: click.Context,
    file: Path | None,
    key: Path | None,
    commit: str | None,
    base: str | None,
    as_json: bool,
) -> None:
    """Check that a receipt is unaltered and signed by a trusted key. Exits 1 if it is not.

    That says nothing about whether its claims passed. Without FILE, it takes the receipt that the
    ledger has for --commit.
    """
    repo = Repo.discover() if commit or base else repo_if_any()
    demands = usual_demands(repo) if repo else Demands(None, None)
    if repo and base:
        demands = replace(demands, keys_from=repo.commit(base))
    demands = replace(
        demands,
        only_key=PublicKey.from_file(key) if key else None,
        commit=repo.commit(commit) if repo and commit else None,
    )
    if file:
        found = verify_file(file, demands)
    elif repo and demands.commit:
        found = verify_record(look_up(repo, demands.commit).record, demands)
    else:
        raise UsageError("Nothing to verify.", "Name a receipt's file, or pass --commit REV.")

    if as_json:
        print_json(
            {
                "valid": found.valid,
                "reason": found.reason,
                "key_id": found.signer.key.id if found.signer else None,
                "match": found.match,
                "receipt": receipt_json(found.record) if found.record else None,
            }
        )
    elif found.record:
        receipt = found.record.receipt
        say(Styled("VALID", "good"), f"  {found.reason}")
        say(f"Its verdict is {receipt.verdict}: {tally(receipt)}.")
        for remark in (*receipt.caveats, *(reservations(found.match) if found.match else ())):
            say(Styled(remark, "warn"))
    else:
        say(Styled("INVALID", "bad"), f"  {found.reason}\n{found.fix}")
    ctx.exit(Exit.OK if found.valid else Exit.FAILED)
