"""`atlas ledger`."""

from pathlib import Path

import click

from atlas_store.ledger_transfer import export_ledger, import_ledger
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.options import (
    confirm_overwrite,
    examples,
    json_option,
    out_option,
    yes_option,
)
from atlasd.cli.output import print_json, say, table


@click.group(
    epilog=examples("atlas ledger export --out ~/shop.ledger", "atlas ledger import ~/shop.ledger")
)
def command() -> None:
    """Move the ledger to another clone.

    The ledger holds who wrote what, and the receipts. It lives inside .git, so a clone starts
    without it.
    """


@command.command("export", epilog=examples("atlas ledger export --out ~/shop.ledger"))
@out_option("Where the export goes.", required=True)
@yes_option
@json_option
def export(out: Path, yes: bool, as_json: bool) -> None:
    """Write the whole ledger to a file."""
    repo = Repo.discover()
    confirm_overwrite(out, yes=yes)
    counts = export_ledger(repo, out.absolute())
    _report(counts, f"Wrote {counted(sum(counts.values()), 'record')} to {out}.", as_json=as_json)


@command.command("import", epilog=examples("atlas ledger import ~/shop.ledger"))
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def import_file(file: Path, as_json: bool) -> None:
    """Add the records of an export or a backup. Nothing already here is changed."""
    counts = import_ledger(Repo.discover(), file.absolute())
    _report(
        counts, f"Added {counted(sum(counts.values()), 'record')} from {file}.", as_json=as_json
    )


def _report(counts: dict[str, int], headline: str, *, as_json: bool) -> None:
    if as_json:
        print_json({"records": sum(counts.values()), "tables": counts})
    else:
        say(headline)
        table([(name, f"{count:,}") for name, count in counts.items() if count])
