"""`atlas trace`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from atlas_store.repo import Repo
from atlasd.cli.options import (
    PathsOrSubcommand,
    examples,
    json_option,
    out_option,
    write_out,
    yes_option,
)
from atlasd.cli.output import Styled, print_json, say, table

if TYPE_CHECKING:
    from atlasd.orchestrate.trace.figures import Trace

_STEPS_SHOWN = 30
_session = click.argument("session", required=False)
_all = click.option("--all", "every", is_flag=True, help="Every session, in place of one tree.")
_steps = click.option("--steps", is_flag=True, help="List every step, however many.")


@click.group(
    cls=PathsOrSubcommand,
    invoke_without_command=True,
    subcommand_metavar="",
    epilog=examples("atlas trace", "atlas trace 5e55 --json", "atlas trace export -o trace.html"),
)
@_session
@_all
@_steps
@json_option
@click.pass_context
def command(ctx: click.Context, /, **options: object) -> None:
    """Show time, tokens, cost and tool calls by session, role and step.

    SESSION is the id of a session, goal or flow, or its start. All sessions under it are counted.
    By default it is the one last worked on.
    """
    ctx.invoke(show, **options)


@command.command(epilog=examples("atlas trace show 5e55 --steps"))
@_session
@_all
@_steps
@json_option
def show(session: str | None, every: bool, steps: bool, as_json: bool) -> None:
    """The same as `atlas trace`."""
    from atlasd.orchestrate.trace import tables

    trace = _trace(session, every)
    if as_json:
        print_json(trace.to_json())
        return
    say(Styled("TRACE", "strong"), f"  {tables.headline(trace)}")
    for each in tables.tables_of(trace):
        is_long = each.title == "Step" and len(each.rows) > _STEPS_SHOWN and not steps
        say()
        if is_long:
            say(f"`--steps` lists the {len(each.rows):,} steps.")
        else:
            heading, *rows = each.aligned()
            table([[Styled(name, "faint") for name in heading], *rows])
    for note in tables.notes(trace):
        say("\n", Styled(note, "warn"))


@command.command(epilog=examples("atlas trace export --out trace.html"))
@_session
@_all
@out_option("The HTML file.  [default: atlas-trace.html]")
@yes_option
@json_option
def export(session: str | None, every: bool, out: Path | None, yes: bool, as_json: bool) -> None:
    """Write a trace as one HTML file, with a timeline.

    It holds the first words of each session's request, and no other text of the conversation.
    """
    from atlasd.orchestrate.trace.page import trace_page

    out = out or Path("atlas-trace.html")
    write_out(out, trace_page(_trace(session, every)), yes=yes)
    if as_json:
        print_json({"path": out})
    else:
        say(f"Wrote {out}. It opens in a browser, and loads nothing.")


def _trace(session: str | None, every: bool) -> "Trace":
    from atlasd.orchestrate.trace.gathering import trace_of, trace_of_all

    if every and session is not None:
        raise click.UsageError("SESSION and --all each choose what to trace: pass one.")
    repo = Repo.discover()
    return trace_of_all(repo) if every else trace_of(repo, session)
