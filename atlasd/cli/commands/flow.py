"""`atlas flow`."""

import re
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import click

from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlasd.cli.agent_options import (
    agent_options,
    exit_code,
    prompt_of,
    surroundings,
    warn_if_alone,
)
from atlasd.cli.options import PathsOrSubcommand, config_for, examples, json_option, limit_option
from atlasd.cli.output import print_json, say, warn

if TYPE_CHECKING:
    from atlasd.agent.task import Surroundings
    from atlasd.orchestrate.flows.events import Gatekeeper
    from atlasd.orchestrate.flows.flow import Flow

_KINDS = {
    "feature": ("Build something new.", "export a report as CSV"),
    "enhance": ("Extend or improve what exists.", "let the CSV export take a delimiter"),
    "fix": ("Mend what is broken, with a failing test first.", "the export drops the last row"),
    "refactor": ("Change the structure and keep the behaviour.", "split export.py by format"),
}
_ID = re.compile(r"[0-9a-f]{4,}", re.IGNORECASE)
"""A word that is alone, and is taken for the start of an id."""
_PAUSE_SECONDS = 20
_LOOK_AGAIN_SECONDS = 0.1

_id_argument = click.argument("name", metavar="[ID]", required=False)
_autonomy = partial(
    click.option, "--autonomy", type=click.Choice(["full", "gates", "steps"], case_sensitive=False)
)
_STOPS = "Stop for you never, at gates, or after each step."
_autonomy_option = _autonomy(help=f"{_STOPS}  [default: gates, or full with --yes]")


@click.group(
    cls=PathsOrSubcommand,
    invoke_without_command=True,
    subcommand_metavar="",
    epilog=examples(
        'atlas flow feature "export a report as CSV" --permission-mode accept-edits',
        'atlas flow "the export drops the last row" --autonomy full --max-cost 2',
        "atlas flow status",
    ),
)
@click.argument("words", metavar="TEXT", nargs=-1)
@_autonomy_option
@agent_options
@click.pass_context
def command(ctx: click.Context, /, words: tuple[str, ...], **options: Any) -> None:
    """Take a request through requirements, a plan, the change, its tests and a review.

    With no kind before it, the kind of a quoted TEXT is inferred. A TEXT of `-` is read from stdin.
    The caps hold for all steps together. With no terminal, a flow stops at a gate and
    `atlas flow resume` approves it.

    Exits 0 when the flow is done, 1 when it failed, and 3 when it waits or was blocked.
    """
    if not words:
        raise click.exceptions.NoArgsIsHelpError(ctx)
    if words != ("-",) and len(words[0].split()) < 2:
        # It is more likely a mistyped subcommand, which must never cost money.
        raise click.exceptions.NoSuchCommand(words[0], possibilities=command.commands, ctx=ctx)
    _start(None, prompt_of(words), options)


def _add_kind(kind: str, summary: str, example: str) -> None:
    @command.command(kind, help=summary, epilog=examples(f'atlas flow {kind} "{example}"'))
    @click.argument("words", metavar="TEXT", nargs=-1, required=True)
    @_autonomy_option
    @agent_options
    def start(words: tuple[str, ...], **options: Any) -> None:
        _start(kind, prompt_of(words), options)


for _kind, _about in _KINDS.items():
    _add_kind(_kind, *_about)


@command.command(
    epilog=examples(
        "atlas flow resume --permission-mode accept-edits",
        'atlas flow resume 5e55 --feedback "leave out R3"',
    )
)
@_id_argument
@click.option(
    "--feedback", metavar="TEXT", default="", help="Send the waiting step back with this."
)
@_autonomy(help=f"{_STOPS}  [default: as before]")
@agent_options
def resume(name: str | None, feedback: str, autonomy: str | None, **options: Any) -> None:
    """Go on with a flow, also after a crash. This approves a step that waits.

    It keeps its caps unless they are given anew, and what it has spent still counts. The
    permission mode is not kept.
    """
    from atlasd.orchestrate.flows.flow import Autonomy
    from atlasd.orchestrate.flows.run import resume_flow
    from atlasd.orchestrate.flows.store import find_flow, unfinished

    repo = Repo.discover()
    flow = unfinished(find_flow(repo, name))
    given, gate = _surroundings(repo, options, flow)
    before, mode = flow.options["permission_mode"], given.permission.mode
    if before != mode and not (options["permission_mode"] or options["yes"]):
        warn(f"the mode is now {mode}. To go on as before, pass --permission-mode {before}.")
    result = resume_flow(
        repo,
        flow.id,
        given,
        autonomy=Autonomy(autonomy or flow.autonomy),
        gate=gate,
        feedback=feedback and prompt_of([feedback]),
        python=options["python"],
    )
    raise click.exceptions.Exit(exit_code(result))


@command.command(epilog=examples("atlas flow status", "atlas flow status 5e55 --json"))
@_id_argument
@json_option
def status(name: str | None, as_json: bool) -> None:
    """Show where a flow stands, by default the one that runs here or else the latest."""
    from atlasd.cli.flow_text import show_status
    from atlasd.orchestrate.flows.store import find_flow

    repo = Repo.discover()
    show_status(repo, find_flow(repo, name), as_json=as_json)


@command.command("list", epilog=examples("atlas flow list"))
@limit_option("flows")
@json_option
def list_command(limit: int | None, as_json: bool) -> None:
    """List the flows, the latest first."""
    from atlasd.cli.flow_text import show_flows
    from atlasd.orchestrate.flows.store import list_flows

    show_flows(list_flows(Repo.discover())[:limit], as_json=as_json)


@command.command(epilog=examples("atlas flow show review", "atlas flow show 5e55 --diff"))
@click.argument("words", metavar="[ID] [STEP]", nargs=-1)
@click.option("--diff", is_flag=True, help="Print what the flow changed instead.")
@json_option
def show(words: tuple[str, ...], diff: bool, as_json: bool) -> None:
    """Print the Markdown that a flow's steps left, or that of one STEP, by its name or number."""
    from atlasd.cli.flow_text import show_artifacts, show_change
    from atlasd.orchestrate.flows.store import find_flow

    has_id = len(words) > 1 or bool(words and _ID.fullmatch(words[0]))
    name, steps = (words[0], words[1:]) if has_id else (None, words)
    if len(steps) + diff > 1:
        raise UsageError("That names two things to show.", "Give one STEP, or --diff.")
    repo = Repo.discover()
    if diff:
        show_change(repo, find_flow(repo, name), as_json=as_json)
    else:
        show_artifacts(find_flow(repo, name), next(iter(steps), None), as_json=as_json)


@command.command(epilog=examples("atlas flow pause"))
@_id_argument
@json_option
def pause(name: str | None, as_json: bool) -> None:
    """Stop a running flow where it is. Its edits stay."""
    from atlasd.cli.flow_text import show_status
    from atlasd.orchestrate.flows.store import find_flow, pause_flow

    repo, deadline = Repo.discover(), time.monotonic() + _PAUSE_SECONDS
    flow = pause_flow(repo, name)
    while flow.state == "running" and time.monotonic() < deadline:
        time.sleep(_LOOK_AGAIN_SECONDS)
        flow = find_flow(repo, flow.id)
    if flow.state == "running":
        warn("it has been asked, and will pause when what it is running has ended.")
    show_status(repo, flow, as_json=as_json)


@command.command(epilog=examples('atlas flow steer "use UTC"', 'atlas flow steer 5e55 "use UTC"'))
@click.argument("words", metavar="[ID] TEXT", nargs=-1, required=True)
@json_option
def steer(words: tuple[str, ...], as_json: bool) -> None:
    """Tell the agent at work, and every later one, something. The flow need not be running."""
    from atlasd.orchestrate.flows.store import steer_flow

    repo, text = Repo.discover(), prompt_of(words[-1:])
    if len(words) > 2 or (len(words) == 1 and _ID.fullmatch(text)):
        raise UsageError("Give one TEXT, in quotes.", 'For example: `atlas flow steer "use UTC"`.')
    flow = steer_flow(repo, words[0] if words[1:] else None, text)
    if as_json:
        print_json({"id": flow.id, "state": flow.state})
    elif flow.state == "running":
        say(f"Passed on to flow {flow.id}.")
    else:
        say(f"Kept for flow {flow.id} ({flow.state}), which hears it at `atlas flow resume`.")


def _start(kind: str | None, text: str, options: Mapping[str, Any]) -> NoReturn:
    from atlasd.orchestrate.flows.flow import Autonomy
    from atlasd.orchestrate.flows.run import start_flow

    repo = Repo.discover()
    given, gate = _surroundings(repo, options)
    autonomy = Autonomy(options["autonomy"] or ("full" if options["yes"] else "gates"))
    python = options["python"]
    if autonomy is Autonomy.FULL:
        warn_if_alone(given)
    result = start_flow(repo, text, given, kind=kind, autonomy=autonomy, gate=gate, python=python)
    raise click.exceptions.Exit(exit_code(result))


def _surroundings(
    repo: Repo, options: Mapping[str, Any], flow: "Flow | None" = None
) -> "tuple[Surroundings, Gatekeeper | None]":
    from atlasd.cli.flow_running import FlowDisplay, gatekeeper
    from atlasd.orchestrate.flows.run import budget_of

    display = FlowDisplay(repo, as_json=options["as_json"])
    given = surroundings(repo, options, display)
    caps = {name: options[f"max_{name}"] for name in ("steps", "minutes", "cost", "tokens")}
    budget = budget_of(config_for(repo, "flows"), flow, **caps)
    return replace(given, budget=budget), gatekeeper(given.controls, display)
