"""What every command that runs agents shares: its options, its surroundings, its exit codes."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from atlas_store.errors import Exit, UsageError
from atlas_store.repo import Repo
from atlasd.cli.options import config_for, finite, python_option
from atlasd.cli.output import warn

if TYPE_CHECKING:
    from atlasd.agent.events import Event, Result
    from atlasd.agent.task import Surroundings
    from atlasd.cli.agent_text import Display

F = TypeVar("F", bound=Callable[..., Any])

_POSITIVE = click.IntRange(min=1)
_OPTIONS = (
    click.option(
        "--permission-mode",
        type=click.Choice(["manual", "accept-edits", "plan", "bypass"], case_sensitive=False),
        help="What may happen unasked.  [default: agent.mode, manual]",
    ),
    click.option("--max-steps", type=_POSITIVE, metavar="N", help="Cap the model's replies."),
    click.option(
        "--max-minutes",
        type=click.FloatRange(min=0, min_open=True),
        callback=finite,
        metavar="N",
        help="Cap the time.",
    ),
    click.option(
        "--max-cost",
        type=click.FloatRange(min=0),
        callback=finite,
        metavar="USD",
        help="Cap the cost.",
    ),
    click.option("--max-tokens", type=_POSITIVE, metavar="N", help="Cap the tokens."),
    python_option,
    click.option("--yes", "-y", is_flag=True, help="Approve the edits, commands and fetches."),
)
_JSON = click.option("--json", "as_json", is_flag=True, help="Print each event as a line of JSON.")


def agent_options(command: F) -> F:
    """Add the mode, the caps, `--python`, `--yes` and `--json`."""
    return run_options(_JSON(command))


def run_options(command: F) -> F:
    """The same without `--json`, for a command that prints no events."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def prompt_of(words: Sequence[str]) -> str:
    """The words as one text, or for `-` what comes on stdin."""
    text = " ".join(words)
    said = sys.stdin.buffer.read() if text == "-" else os.fsencode(text)
    return said.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def surroundings(
    repo: Repo, options: Mapping[str, Any], display: "Display | None" = None
) -> "Surroundings":
    """Those of a run in this terminal, from the values of `agent_options`."""
    from atlasd.agent.task import SECTIONS, Controls, budget_for, surroundings_for
    from atlasd.cli.agent_prompts import Keyboard, Yes
    from atlasd.cli.agent_text import Display
    from atlasd.models.roles import EDITOR, Roles

    config = config_for(repo, *SECTIONS)
    if (role := options.get("role", EDITOR)) not in (roles := Roles.of(config).names):
        cause = f"There is no role {role!r}."
        raise UsageError(cause, f"Bind it in models.yaml, or name one of: {', '.join(roles)}.")
    controls, shown = Controls(), display or Display(as_json=options["as_json"])
    keyboard = Keyboard(controls, shown)

    def sink(event: "Event") -> None:
        shown.show(event)
        keyboard.pass_on_typing()

    caps = {name: options[f"max_{name}"] for name in ("steps", "minutes", "cost", "tokens")}
    return surroundings_for(
        repo,
        config,
        mode=options["permission_mode"],
        approver=Yes() if options["yes"] else keyboard if keyboard.is_there() else None,
        budget=budget_for(config, **caps),
        sink=sink,
        controls=controls,
        progress=shown.progress,
    )


def warn_if_alone(given: "Surroundings", *, is_detached: bool = False) -> None:
    """Say so before money is spent, if every edit will be refused."""
    if given.permission.mode == "manual" and (is_detached or not given.permission.approver):
        warn(
            "there is nobody to ask, so what needs approval will be refused. "
            "Pass --permission-mode accept-edits to allow edits."
        )


def exit_code(result: "Result") -> Exit:
    """0 when done, 1 when failed, 3 when blocked and 130 when interrupted."""
    if result.stop == "interrupted":
        return Exit.INTERRUPTED
    return {"done": Exit.OK, "failed": Exit.FAILED, "blocked": Exit.UNCHECKED}[result.status]
