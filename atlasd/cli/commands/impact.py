"""`atlas impact`."""

from itertools import groupby

import click

from atlas_miners.impact import DEFAULT_DEPTH, Caller, Impact, impact_of_change, impact_of_targets
from atlas_miners.index import Index, query
from atlas_miners.scars.sources import is_source
from atlas_store.change import working_change
from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.options import base_option, config_for, examples, json_option
from atlasd.cli.output import Styled, Text, print_json, say, table
from atlasd.cli.progress import showing_progress

_ROWS = 12


@click.command(
    epilog=examples(
        "atlas impact src/cart.py:42", "atlas impact Cart.total", "atlas impact --base main"
    )
)
@click.argument("targets", metavar="[TARGET]...", nargs=-1)
@base_option
@click.option(
    "--depth",
    type=click.IntRange(1, 100),
    default=DEFAULT_DEPTH,
    metavar="N",
    show_default=True,
    help="How many calls away to list callers. Tests are sought at any distance.",
)
@click.option("--all", "in_full", is_flag=True, help="List every caller and test.")
@json_option
def command(
    targets: tuple[str, ...], base: str | None, depth: int, in_full: bool, as_json: bool
) -> None:
    """Show what calls a symbol, and which tests reach it.

    A TARGET is PATH:LINE, PATH:FIRST-LAST, a PATH or the name of a symbol. With none, it is all
    that the present change adds, alters, moves or removes.
    """
    if targets and base:
        raise UsageError("--base describes a change, not a TARGET.", "Give only one of the two.")
    repo = Repo.discover()
    config = config_for(repo, "index")
    change = None if targets else working_change(repo, base)

    def ask(index: Index) -> Impact:
        if change:
            return impact_of_change(index, change, depth)
        return impact_of_targets(index, targets, depth)

    with showing_progress() as progress:
        found = query(repo, config, ask, progress)
    if as_json:
        print_json(found)
    elif found.symbols:
        _show(found, None if in_full else _ROWS)
    else:
        _say_not_followed(found)
        say("No line of source code to follow. Name one, as in `atlas impact PATH:LINE`.")


def _show(found: Impact, rows: int | None) -> None:
    first, *others = found.symbols
    place = f"{first.path}:{first.line}" + (", removed" if first.removed else "")
    subject = f"{first.symbol or 'the top level'} ({place})"
    if others and not first.symbol and all(each.path == first.path for each in others):
        subject = f"{counted(len(others), 'definition')} and the top level of {first.path}"
    elif others:
        subject += f" and {len(others):,} more"
    guesses = sum(not caller.exact for caller in found.callers)
    say(
        Styled(subject, "strong"),
        f"  {counted(len(found.callers), 'caller')}",
        f" ({guesses:,} guessed)" if guesses else "",
        f", {counted(len(found.tests), 'test file')}",
    )
    cut = False
    own_first = sorted(found.callers, key=lambda c: (c.depth, not c.exact, not is_source(c.path)))
    for depth, callers in groupby(own_first, lambda caller: caller.depth):
        title = "Direct callers" if depth == 1 else f"{depth} calls away"
        named = depth > 1 or bool(others)
        cut |= _section(title, [_row(caller, named=named) for caller in callers], rows)
    guessed = set(found.guessed_tests)
    tests = [[path, _mark(exact=path not in guessed)] for path in found.tests]
    cut |= _section("Tests to run, nearest first", tests, rows)
    say()
    _say_not_followed(found)
    if any(each.removed for each in found.symbols):
        say("What was removed can be sought only by its name, so its callers are guesses.")
    if found.omitted:
        say(f"Not counted: {counted(found.omitted, 'distant call')} of the same, common name.")
    if not found.complete:
        say("There are too many mentions to read them all: uses other than calls may be missing.")
    if cut:
        say("`--all` lists the rest.")
    if found.tests:
        say("Run those tests, then `atlas polygraph` to see whether they would notice a bug.")
    else:
        say("No test was found to reach this. Calls through strings or reflection are not seen.")


def _say_not_followed(found: Impact) -> None:
    if found.not_followed:
        first, *rest = found.not_followed
        more = f" and {len(rest):,} more" if rest else ""
        say(f"Not followed, as the index has no symbols there: {first}{more}.")


def _section(title: str, listed: list[list[Text]], rows: int | None) -> bool:
    """Print a list, and say whether it was cut short."""
    if listed:
        say()
        say(title)
        table(listed[:rows])
    if rest := len(listed) - len(listed[:rows]):
        say(f"  and {rest:,} more")
    return rest > 0


def _row(caller: Caller, *, named: bool) -> list[Text]:
    how = f"{caller.link} {caller.target}" if named else caller.link
    place = f"{caller.path}:{caller.line}"
    return [place, caller.symbol or "(top level)", Styled(how, "faint"), _mark(exact=caller.exact)]


def _mark(*, exact: bool) -> Text:
    return "" if exact else Styled("guess", "warn")
