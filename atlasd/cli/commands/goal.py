"""`atlas goal`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from atlas_store.repo import Repo
from atlasd.cli.agent_options import (
    F,
    agent_options,
    exit_code,
    prompt_of,
    surroundings,
    warn_if_alone,
)
from atlasd.cli.options import PathsOrSubcommand, examples, finite, json_option
from atlasd.cli.output import print_json, say

if TYPE_CHECKING:
    from atlasd.agent.task import Surroundings
    from atlasd.orchestrate.goals.goal import Terms

_TERMS: tuple[Callable[[Any], Any], ...] = (
    click.option(
        "--judge/--no-judge",
        default=None,
        help="Have the work judged.  [default: if the role judge has a model of its own]",
    ),
    click.option(
        "--max-turns", type=click.IntRange(1, 100), metavar="N", help="Up to 100.  [default: 10]"
    ),
    click.option(
        "--check-seconds",
        type=click.FloatRange(min=0, min_open=True),
        callback=finite,
        metavar="N",
        help="Stop the check after this long.  [default: 600]",
    ),
    click.option(
        "--allow-check-edits",
        is_flag=True,
        default=None,
        help="Let the check pass thanks to the agent's edits to its tests, script or settings.",
    ),
)


def _goal_options(command: F) -> F:
    command = agent_options(command)
    for option in reversed(_TERMS):
        command = option(command)
    return command


@click.group(
    cls=PathsOrSubcommand,
    invoke_without_command=True,
    subcommand_metavar="",
    epilog=examples(
        'atlas goal "mypy is clean in src" --check "mypy src" --permission-mode accept-edits',
        'atlas goal "every public function has a docstring" --judge --max-turns 3',
    ),
)
@click.argument("words", metavar="TEXT", nargs=-1)
@click.option("--check", metavar="COMMAND", help="A shell command that must exit 0.")
@_goal_options
@click.pass_context
def command(ctx: click.Context, /, **options: Any) -> None:
    """Take turns until the agent claims a goal, the check passes and the judge agrees.

    With no check and no judge, the claim is labelled unchecked. The caps hold for all turns
    together. A TEXT of `-` is read from stdin.

    Exits 0 when the claim stands, 1 when the goal was not reached, and 3 when it was blocked.
    """
    from atlasd.orchestrate.goals.goal import Terms
    from atlasd.orchestrate.goals.pursuit import pursue_goal, set_goal

    text = prompt_of(options["words"])
    if options["check"] is None and (len(text.split()) == 1 or len(options["words"]) == 2):
        # It is more likely a mistyped subcommand, with or without an id, and must cost nothing.
        fix = "The subcommands are list, resume and delete. Put a short goal in quotes."
        raise click.UsageError(f"{text!r} is no goal. {fix}")
    repo = Repo.discover()
    given = _surroundings(repo, options)
    goal = set_goal(repo, text, _terms(Terms(options["check"]), options), given)
    warn_if_alone(given)
    ctx.exit(exit_code(pursue_goal(repo, goal, given)))


@command.command(epilog=examples("atlas goal resume", "atlas goal resume 5e55 --max-turns 20"))
@click.argument("name", metavar="[ID]", required=False)
@_goal_options
@click.pass_context
def resume(ctx: click.Context, /, name: str | None, **options: Any) -> None:
    """Go on with a goal, by default the latest that is open.

    Its turns and what it has spent still count. It keeps its check, judge and caps, unless they
    are given anew. The permission mode is not kept.
    """
    from atlasd.models.budget import Budget
    from atlasd.orchestrate.goals.goal import find_goal
    from atlasd.orchestrate.goals.pursuit import pursue_goal

    repo = Repo.discover()
    goal, given = find_goal(repo, name), _surroundings(repo, options)
    goal.terms = _terms(goal.terms, options)
    flags = {"steps": "steps", "seconds": "minutes", "usd": "cost"}
    kept = {k: v for k, v in goal.caps.items() if options[f"max_{flags.get(k, 'tokens')}"] is None}
    given = replace(given, budget=Budget(replace(given.budget.caps, **kept)))
    warn_if_alone(given)
    ctx.exit(exit_code(pursue_goal(repo, goal, given)))


@command.command("list", epilog=examples("atlas goal list"))
@json_option
def list_command(as_json: bool) -> None:
    """List the goals, the latest first."""
    from atlasd.cli.goal_text import show_goals

    show_goals(Repo.discover(), as_json=as_json)


@command.command(epilog=examples("atlas goal delete 5e55"))
@click.argument("name", metavar="ID")
@json_option
def delete(name: str, as_json: bool) -> None:
    """Give a goal up. Its session and its edits stay."""
    from atlasd.orchestrate.goals.goal import delete_goal, find_goal

    repo = Repo.discover()
    delete_goal(repo, goal := find_goal(repo, name))
    if as_json:
        print_json({"deleted": goal.id})
    else:
        undo = f" `atlas undo --session {goal.id}` takes its edits back." if goal.changed else ""
        say(f"Deleted goal {goal.id}.{undo}")


def _surroundings(repo: Repo, options: Mapping[str, Any]) -> "Surroundings":
    from atlasd.cli.goal_text import GoalDisplay

    return surroundings(repo, options, GoalDisplay(as_json=options["as_json"]))


def _terms(terms: "Terms", options: Mapping[str, Any]) -> "Terms":
    names = ("judge", "max_turns", "check_seconds", "python", "allow_check_edits")
    return replace(terms, **{name: options[name] for name in names if options[name] is not None})
