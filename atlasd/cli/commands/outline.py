"""`atlas outline`."""

import shlex

import click

from atlas_miners.index import query
from atlas_miners.outline import Entry, Outline, outline
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.options import config_for, examples, json_option
from atlasd.cli.output import Styled, print_json, say, table, warn
from atlasd.cli.progress import showing_progress


@click.command(epilog=examples("atlas outline src/cart.py"))
@click.argument("path", type=click.Path())
@json_option
def command(path: str, as_json: bool) -> None:
    """List what a file defines."""
    repo = Repo.discover()
    config, relative = config_for(repo, "index"), repo.relative(path)
    with showing_progress() as progress:
        found = query(repo, config, lambda index: outline(index, relative), progress)
    if found.error_line:
        warn(f"line {found.error_line} does not parse, so definitions near it may be missing.")
    if as_json:
        print_json(found)
    else:
        _show(found)


def _show(found: Outline) -> None:
    size = counted(found.lines, "line")
    if found.language is None:
        say(Styled(found.path, "strong"), f"  {size} in no language that Atlas parses")
        return
    say(Styled(found.path, "strong"), f"  {counted(len(found.symbols), 'definition')} in {size}")
    if found.symbols:
        say()
        table([(_lines(each), _heading(each)) for each in found.symbols])
        say()
        say(f"`atlas impact {shlex.quote(found.path)}:LINE` shows what depends on one.")


def _heading(entry: Entry) -> str:
    """Its signature, and its owner where neither that nor the indent shows it, as in an `impl`."""
    owners = entry.symbol.split(".")[entry.depth : -1]
    hidden = owners and owners[-1] not in entry.signature.partition(" -> ")[0]
    return "  " * entry.depth + (f"{owners[-1]}: " if hidden else "") + entry.signature


def _lines(entry: Entry) -> Styled:
    last = f"-{entry.end_line}" if entry.end_line > entry.start_line else ""
    return Styled(f"{entry.start_line}{last}", "faint")
