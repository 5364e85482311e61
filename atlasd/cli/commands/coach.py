"""`atlas coach`."""

import time
from datetime import date

import click

from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlas_store.words import iso
from atlasd.cli.options import config_for, examples, json_option
from atlasd.cli.output import Styled, dated, print_json, say, warn
from atlasd.coach import coaching
from atlasd.coach.catalogue import CATALOGUE
from atlasd.coach.memory import Tip, changing_memory, read_memory

_kinds = click.argument(
    "kinds", metavar="KIND...", type=click.Choice([*CATALOGUE], False), nargs=-1, required=True
)


@click.group(invoke_without_command=True, epilog=examples("atlas coach", "atlas coach tips"))
@json_option
@click.pass_context
def command(ctx: click.Context, as_json: bool) -> None:
    """Look through the last seven days' sessions for a habit that costs you time or money."""
    if ctx.invoked_subcommand:
        return
    now = time.time()
    new, memory = coaching.new_tips(Repo.discover(), now), read_memory()
    earlier = [tip for tip in memory.tips if memory.is_current(tip, now) and tip not in new]
    focus = memory.focus_at(now)
    if as_json:
        documents = {"tips": [*map(_document, new)], "earlier": [*map(_document, earlier)]}
        print_json({**documents, "focus": focus and _document(focus)})
        return
    for tip in new:
        _show("Tip", tip)
    if not new:
        say("No new tip from the sessions that ended in the last seven days.")
    if focus:
        _show("This week's focus", focus)
    for tip in earlier:
        say(Styled(f"On {date.fromtimestamp(tip.given_at)}, {tip.kind}: {tip.evidence}", "faint"))


@command.command(epilog=examples("atlas coach tips"))
@json_option
def tips(as_json: bool) -> None:
    """List every tip that the Coach can give."""
    memory, listed = read_memory(), []
    for name, kind in CATALOGUE.items():
        until = memory.rests_until(name, time.time())
        state = "dismissed" if name in memory.dismissed else "resting" if until else "active"
        about = {"kind": name, "habit": kind.habit, "advice": kind.advice}
        listed.append({**about, "state": state, "rests_until": iso(until) if until else None})
        if not as_json:
            when = f" until {date.fromtimestamp(until)}" if until and state == "resting" else ""
            say(Styled(name, "strong"), f"  {state}{when}\n  {kind.habit}. {kind.advice}")
    if as_json:
        print_json({"tips": listed})


@command.command(epilog=examples("atlas coach dismiss repeated-edit"))
@_kinds
@click.option("--undo", is_flag=True, help="Take a dismissal back.")
def dismiss(kinds: tuple[str, ...], undo: bool) -> None:
    """Never give these kinds of tip again, in any repository."""
    with changing_memory() as memory:
        before = set(memory.dismissed)
        memory.dismissed = sorted(before.difference(kinds) if undo else before.union(kinds))
    if undo:
        say(f"Restored {', '.join(kinds)}.")
    else:
        say(f"Dismissed for good. `atlas coach dismiss {' '.join(kinds)} --undo` takes that back.")


@command.command(epilog=examples("atlas coach reflect"))
@json_option
def reflect(as_json: bool) -> None:
    """Have the weak model choose the week's focus from the catalogue, once a week."""
    from atlasd.models.client import open_models

    repo = Repo.discover()
    done = coaching.reflect(repo, open_models(repo, config_for(repo, "roles")), time.time())
    focus = read_memory().focus_at(time.time())
    if as_json:
        print_json({"outcome": done, "focus": focus and _document(focus)})
        return
    say(f"{done.capitalize()}.")
    if focus:
        _show("This week's focus", focus)


def tip_after(repo: Repo, session: str) -> None:
    """Print on stderr the tip for a session that has just ended, if there is one."""
    try:
        for tip in coaching.new_tips(repo, time.time(), session):
            _show("Tip", tip, err=True)
    except (AtlasError, OSError) as error:
        warn(f"the coach could not look at this session: {error}")


def _document(tip: Tip) -> dict[str, object]:
    return {
        **dated(vars(tip)),
        "habit": CATALOGUE[tip.kind].habit,
        "advice": CATALOGUE[tip.kind].advice,
    }


def _show(heading: str, tip: Tip, *, err: bool = False) -> None:
    kind = CATALOGUE[tip.kind]
    say(Styled(f"{heading}: ", "warn"), Styled(kind.habit, "strong"), err=err)
    say(f"  {tip.evidence} ({tip.agent} session {tip.session})\n  {kind.advice}", err=err)
    say(Styled(f"  Never again: atlas coach dismiss {tip.kind}", "faint"), err=err)
