"""`atlas run`, which is also `atlas "PROMPT"`."""

import os
import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import click

from atlas_store.errors import Exit, UsageError
from atlas_store.repo import Repo
from atlasd.cli.background import background_option
from atlasd.cli.options import config_for, examples, finite, python_option
from atlasd.cli.output import print_json_line, say, warn

if TYPE_CHECKING:
    from atlasd.agent.events import Result
    from atlasd.agent.task import Surroundings, Task

_SECTIONS = (
    *("agent", "roles", "context", "hooks", "mcp", "web"),
    *("projects", "polygraph", "sandbox", "receipts", "trust", "careful"),
)
_CHOOSING_SESSION = ("words", "continues", "resume", "background")
_POSITIVE = click.IntRange(min=1)


@click.command(
    epilog=examples(
        'atlas "fix the failing test"',
        'atlas run "add a --quiet flag" --permission-mode accept-edits --max-cost 1',
        'atlas run --continue "now test the empty case"',
    )
)
@click.argument("words", metavar="PROMPT", nargs=-1)
@click.option(
    "--permission-mode",
    type=click.Choice(["manual", "accept-edits", "plan", "bypass"], case_sensitive=False),
    help="What may happen unasked.  [default: agent.mode, manual]",
)
@click.option("--continue", "-c", "continues", is_flag=True, help="Add to the latest session.")
@click.option("--resume", metavar="ID", help="Add to this session.")
@click.option("--role", default="editor", show_default=True, help="Whose model does the work.")
@click.option("--max-steps", type=_POSITIVE, metavar="N", help="Cap the model's replies.")
@click.option(
    "--max-minutes",
    type=click.FloatRange(min=0, min_open=True),
    callback=finite,
    metavar="N",
    help="Cap the time.",
)
@click.option(
    "--max-cost",
    type=click.FloatRange(min=0),
    callback=finite,
    metavar="USD",
    help="Cap the cost.",
)
@click.option("--max-tokens", type=_POSITIVE, metavar="N", help="Cap the tokens.")
@click.option("--disable-tool", metavar="NAME,...", multiple=True, help="Switch tools off.")
@click.option("--no-verify", is_flag=True, help="Run no tests, Polygraph or receipt at the end.")
@click.option("--no-commit", is_flag=True, help="Commit nothing, even where the tier allows it.")
@python_option
@click.option("--yes", "-y", is_flag=True, help="Approve the edits, commands and fetches.")
@background_option
@click.option("--json", "as_json", is_flag=True, help="Print each event as a line of JSON.")
@click.pass_context
def command(ctx: click.Context, /, **options: Any) -> None:
    """Let Atlas's agent do a task, and verify what it changed.

    A PROMPT of `-` is read from stdin. With --continue or --resume it may be left out. Type a line
    during the run to steer it; Ctrl-C ends it, and the session can be continued.

    Exits 0 when done, 1 when it failed, and 3 when a cap or a permission blocked it.
    """
    from atlasd.agent.run import check_task, run_agent
    from atlasd.cli.commands.coach import tip_after

    repo = Repo.discover()
    task, given = _task(repo, options), _surroundings(repo, options)
    check_task(task, given)
    is_alone = options["background"] and not options["yes"]
    if given.permission.mode == "manual" and (is_alone or not given.permission.approver):
        warn(
            "there is nobody to ask, so what needs approval will be refused. "
            "Pass --permission-mode accept-edits to allow edits."
        )
    if options["background"]:
        _queue(ctx, repo, task, given)
        return
    result = run_agent(repo, task, given)
    if not options["as_json"] and result.stop != "interrupted":
        tip_after(repo, result.session)
    ctx.exit(_exit_code(result))


def _task(repo: Repo, options: Mapping[str, Any]) -> "Task":
    from atlasd.agent.sessions.store import find_session, latest_session
    from atlasd.agent.task import Task

    if options["continues"] and options["resume"] is not None:
        raise click.UsageError("--continue and --resume each choose a session: pass one.")
    session = latest_session(repo).id if options["continues"] else None
    if options["resume"] is not None:
        session = find_session(repo, options["resume"]).id
    words = " ".join(options["words"])
    said = sys.stdin.buffer.read() if words == "-" else os.fsencode(words)
    return Task(
        said.decode("utf-8-sig", errors="replace").replace("\r\n", "\n"),
        role=options["role"],
        session=session,
        disabled_tools=[name for text in options["disable_tool"] for name in text.split(",")],
        verify=not options["no_verify"],
        commit=not options["no_commit"],
        python=options["python"],
    )


def _surroundings(repo: Repo, options: Mapping[str, Any]) -> "Surroundings":
    from atlasd.agent.events import Event
    from atlasd.agent.task import Controls, Surroundings, budget_for
    from atlasd.cli.agent_prompts import Keyboard, Yes
    from atlasd.cli.agent_text import Display
    from atlasd.edits import Mode, Permission
    from atlasd.models.client import open_models
    from atlasd.models.roles import Roles

    config = config_for(repo, *_SECTIONS)
    if options["role"] not in (roles := Roles.of(config).names):
        cause = f"There is no role {options['role']!r}."
        raise UsageError(cause, f"Bind it in models.yaml, or name one of: {', '.join(roles)}.")
    controls, display = Controls(), Display(as_json=options["as_json"])
    keyboard = Keyboard(controls, display)

    def sink(event: Event) -> None:
        display.show(event)
        keyboard.pass_on_typing()

    approver = Yes() if options["yes"] else keyboard if keyboard.is_there() else None
    permission = Permission(Mode(options["permission_mode"] or config["agent"]["mode"]), approver)
    caps = {name: options[f"max_{name}"] for name in ("steps", "minutes", "cost", "tokens")}
    models, budget = open_models(repo, config), budget_for(config, **caps)
    return Surroundings(config, models, permission, budget, sink, controls, display.progress)


def _queue(ctx: click.Context, repo: Repo, task: "Task", given: "Surroundings") -> None:
    """The prompt waits in the session, so that no job's name or command line holds it."""
    from atlasd.agent.sessions.session import queue_request
    from atlasd.daemon.client import submit

    session = queue_request(repo, given.config, task.session, task.prompt)
    job = submit(repo, ["run", "--resume", session, *_other_options(ctx)])
    if ctx.params["as_json"]:
        print_json_line({"type": "queued", "session": session, "job": job})
    else:
        say(f"Queued session {session} as job {job}. Watch it with `atlas jobs follow {job}`.")


def _other_options(ctx: click.Context) -> Iterator[str]:
    for param in ctx.command.params:
        name = str(param.name)
        is_given = ctx.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
        if is_given and name not in _CHOOSING_SESSION:
            for value in ctx.params[name] if param.multiple else [ctx.params[name]]:
                yield param.opts[0] if value is True else f"{param.opts[0]}={value}"


def _exit_code(result: "Result") -> Exit:
    if result.stop == "interrupted":
        return Exit.INTERRUPTED
    return {"done": Exit.OK, "failed": Exit.FAILED, "blocked": Exit.UNCHECKED}[result.status]
