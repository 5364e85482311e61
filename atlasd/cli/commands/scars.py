"""`atlas scars`."""

import os
from collections.abc import Sequence
from datetime import datetime

import click

from atlas_miners.scars.backtest import FEWEST_FIXES, Backtest, Share, backtest
from atlas_miners.scars.dismissals import dismiss, find_landmine
from atlas_miners.scars.landmine import ALARMING, Landmine
from atlas_miners.scars.survey import survey
from atlas_miners.scars.touched import touched_landmines
from atlas_store.change import working_change
from atlas_store.errors import Exit, UsageError
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.options import (
    PathsOrSubcommand,
    as_of_option,
    base_option,
    config_for,
    examples,
    json_option,
    limit_option,
)
from atlasd.cli.output import Styled, print_json, say, table, warn
from atlasd.cli.progress import showing_progress
from atlasd.scars_text import headline, signs, story, summary

_LANDMINES_SHOWN = 10
_SCARS_SHOWN = 3
_SCARS_SHOWN_IN_FILE = 20
_BASELINES = {
    "random": "random order",
    "longest_first": "longest first",
    "file_churn": "file churn",
}
_VERDICTS = {
    "beaten": "the map beats it",
    "unclear": "the map's lead may be chance",
    "not_beaten": "the map does not beat it",
}


@click.group(
    cls=PathsOrSubcommand,
    invoke_without_command=True,
    subcommand_metavar="",
    epilog=examples("atlas scars", "atlas scars src/cart.py", "atlas scars --diff --base main"),
)
@click.argument("path", required=False, type=click.Path(readable=False))
@click.option("--all", "everything", is_flag=True, help="Rank every function, scarred or not.")
@click.option("--diff", is_flag=True, help="Show the landmines that the change touches.")
@base_option
@as_of_option("Count ages from this time, or the end of this day in UTC.")
@limit_option("landmines", unset=f"{_LANDMINES_SHOWN}; all with --all, --diff or --json")
@json_option
def command(
    path: str | None,
    everything: bool,
    diff: bool,
    base: str | None,
    as_of: datetime | None,
    limit: int | None,
    as_json: bool,
) -> None:
    """Show the functions where fixes and reverts gather, and who knows them.

    A landmine's level, ⚠ to ⚠⚠⚠, grows with its scars and fades with time. PATH narrows the list
    to a folder, or to a file with its stories in full.
    """
    if diff and (everything or as_of):
        raise UsageError("--diff does not go with --all or --as-of.", "Leave one of them out.")
    if base and not diff:
        raise UsageError("--base says where the change of --diff starts.", "Add --diff.")
    moment = None if as_of is None else as_of.timestamp()
    repo = Repo.discover()
    config, scope = config_for(repo, "index"), _scope(repo, path)
    with showing_progress() as progress:
        if diff:
            touched = touched_landmines(repo, config, working_change(repo, base), progress)
            found, caveats, basis = list(touched.landmines), touched.caveats, "in this change"
        else:
            whole = survey(repo, config, moment, progress)
            found, caveats = [e for e in whole.landmines if e.level or everything], whole.caveats
            basis = f"from the latest {counted(whole.commits, 'commit')}"
    found = [each for each in found if scope == "." or f"{each.path}/".startswith(f"{scope}/")]
    for caveat in caveats:
        warn(caveat)
    if as_json:
        print_json({"landmines": found[:limit], "caveats": caveats})
    elif everything:
        _show_all(found[:limit])
    else:
        shown = found[: limit or (None if diff else _LANDMINES_SHOWN)]
        basis = basis if scope == "." else f"at {scope}, {basis}"
        _show(found, shown, basis, in_full=(repo.root / scope).is_file())


@command.command(
    "dismiss",
    epilog=examples(
        'atlas scars dismiss src/cart.py:42 --reason "Rewritten, and now property-tested"',
        "atlas scars dismiss Cart.total --undo",
    ),
)
@click.argument("target", metavar="FUNCTION")
@click.option("--reason", metavar="TEXT", help="Why it is no longer a danger.")
@click.option("--undo", is_flag=True, help="Take a dismissal back.")
@json_option
def dismiss_command(target: str, reason: str | None, undo: bool, as_json: bool) -> None:
    """Silence a landmine until its next scar.

    FUNCTION is PATH:LINE, PATH:SYMBOL or SYMBOL.
    """
    reason = " ".join((reason or "").encode(errors="replace").decode().split()) or None
    if bool(reason) == undo:
        raise UsageError("A dismissal takes a reason.", "Pass either --reason TEXT or --undo.")
    repo = Repo.discover()
    config = config_for(repo, "index")
    with showing_progress() as progress:
        landmine = find_landmine(repo, survey(repo, config, None, progress).landmines, target)
        dismiss(repo, landmine, reason)
        survey(repo, config, None, progress)  # The git hook reads what this leaves.
    if as_json:
        print_json({"path": landmine.path, "symbol": landmine.symbol, "dismissed": reason})
    else:
        outcome = "counts again" if undo else "is at level 0 until its next scar"
        verdict = Styled("RESTORED" if undo else "DISMISSED", "strong")
        say(verdict, f"  {landmine.symbol} in {landmine.path} {outcome}")


@command.command("backtest", epilog=examples("atlas scars backtest --years 8"))
@click.option(
    "--years",
    type=click.IntRange(1, 30),
    default=5,
    metavar="N",
    show_default=True,
    help="How many to replay.",
)
@json_option
@click.pass_context
def backtest_command(ctx: click.Context, years: int, as_json: bool) -> None:
    """Say how well the map would have predicted this repository's fixes.

    Each year is ranked from the history before it. Exits 3 if there are too few fixes to tell.
    """
    repo = Repo.discover()
    config = config_for(repo, "index")
    with showing_progress() as progress:
        result = backtest(repo, config, years, progress)
    for caveat in result.caveats:
        warn(caveat)
    if as_json:
        print_json(result)
    else:
        _show_backtest(result)
    ctx.exit(Exit.OK if result.caught else Exit.UNCHECKED)


def _scope(repo: Repo, path: str | None) -> str:
    scope = repo.relative(path) if path else "."
    if not os.path.lexists(repo.root / scope):
        raise UsageError(f"There is no {path} in the working tree.", "Name a file or a folder.")
    return scope


def _show(
    found: Sequence[Landmine], shown: Sequence[Landmine], basis: str, *, in_full: bool
) -> None:
    if not found:
        say(Styled("NO LANDMINE KNOWN", "strong"), f"  {basis}")
        say("\nThat proves nothing safe. `atlas scars --all` also shows faded and dismissed scars.")
        return
    alarming = sum(each.level >= ALARMING for each in found)
    verdict = Styled(counted(len(found), "LANDMINE", "LANDMINES"), "warn" if alarming else "strong")
    say(verdict, f"  {basis}; {alarming or 'none'} at {signs(ALARMING)} or above")
    for landmine in shown:
        say()
        say(Styled(headline(landmine), "warn" if landmine.level >= ALARMING else "strong"))
        for line in story(landmine, _SCARS_SHOWN_IN_FILE if in_full else _SCARS_SHOWN):
            say(line)
    say()
    if len(shown) < len(found):
        say(f"`--limit {len(found)}` shows the other {len(found) - len(shown):,}.")
    more = "`git show COMMIT` has the lines" if in_full else "`atlas scars FILE` tells more of it"
    say(f"Read a landmine's story before you change it: {more}.")


def _show_all(found: Sequence[Landmine]) -> None:
    say(Styled(counted(len(found), "FUNCTION", "FUNCTIONS"), "strong"), "  riskiest first")
    table(
        [
            (f"{e.score:.4f}", signs(e.level), f"{e.path}:{e.start_line}", e.symbol, summary(e))
            for e in found
        ]
    )


def _show_backtest(result: Backtest) -> None:
    fixes = counted(result.fixes, "fix", "fixes")
    if not result.caught:
        say(Styled("TOO LITTLE HISTORY", "warn"), f"  {fixes} to predict; it takes {FEWEST_FIXES}")
        say("\nOnly whole years with enough history before them count. `--years` replays more.")
        return
    verdicts = {each.verdict for each in result.baselines}
    verdict = Styled("BEATS THE BASELINES", "good")
    if "not_beaten" in verdicts:
        verdict = Styled("DOES NOT BEAT THE BASELINES", "bad")
    elif "unclear" in verdicts:
        verdict = Styled("AHEAD, BUT NOT CLEARLY", "warn")
    caught = f"{result.budget:.0%} of the lines caught {result.caught.value:.0%} of {fixes}"
    say(verdict, f"  {caught} since {result.cuts[0]}")
    say()
    rows = [(_BASELINES[e.name], *_cells(e.caught), _VERDICTS[e.verdict]) for e in result.baselines]
    heading = [Styled(word, "faint") for word in ("order", "caught", "95% interval", "")]
    table([heading, ("the map", *_cells(result.caught), ""), *rows])
    say()
    say("Each year was ranked from the history before it. Fixes are known by their messages.")


def _cells(share: Share) -> tuple[str, str]:
    return f"{share.value:.0%}", f"{share.low:.0%} to {share.high:.0%}"
