"""`atlas run`, which is also `atlas "PROMPT"`."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import click

from atlas_store.repo import Repo
from atlasd.cli.agent_options import (
    agent_options,
    exit_code,
    prompt_of,
    surroundings,
    warn_if_alone,
)
from atlasd.cli.background import background_option
from atlasd.cli.options import examples
from atlasd.cli.output import print_json_line, say

if TYPE_CHECKING:
    from atlasd.agent.task import Surroundings, Task

_CHOOSING_SESSION = ("words", "continues", "resume", "background")


@click.command(
    epilog=examples(
        'atlas "fix the failing test"',
        'atlas run "add a --quiet flag" --permission-mode accept-edits --max-cost 1',
        'atlas run --continue "now test the empty case"',
        'atlas run "fix the failing test" --best-of 3 --permission-mode accept-edits',
    )
)
@click.argument("words", metavar="PROMPT", nargs=-1)
@click.option("--continue", "-c", "continues", is_flag=True, help="Add to the latest session.")
@click.option("--resume", metavar="ID", help="Add to this session.")
@click.option(
    "--role", default="editor", show_default=True, metavar="ROLE", help="Whose model does the work."
)
@click.option("--disable-tool", metavar="NAME,...", multiple=True, help="Switch tools off.")
@click.option("--no-verify", is_flag=True, help="Run no tests, Polygraph or receipt at the end.")
@click.option("--no-commit", is_flag=True, help="Commit nothing, even where the tier allows it.")
@click.option(
    "--best-of",
    type=click.IntRange(1, 8),
    default=1,
    metavar="N",
    help="Try N plans in isolated copies, within the same caps, and land the best.",
)
@click.option(
    "--allow-check-edits",
    is_flag=True,
    help="With --best-of, let a candidate pass thanks to its edits to tests or their settings.",
)
@background_option
@agent_options
@click.pass_context
def command(ctx: click.Context, /, **options: Any) -> None:
    """Let Atlas's agent do a task, and verify what it changed.

    A PROMPT of `-` is read from stdin. With --continue or --resume it may be left out. Type a line
    during the run to steer it; Ctrl-C ends it, and the session can be continued.

    Exits 0 when done, 1 when it failed, and 3 when a cap or a permission blocked it.
    """
    from atlasd.agent.run import check_task
    from atlasd.cli.best_of_text import RankingDisplay
    from atlasd.cli.commands.coach import tip_after
    from atlasd.orchestrate.best_of.contest import check_best_of, run_best_of
    from atlasd.orchestrate.team.turn import run_turn

    repo = Repo.discover()
    task = _task(repo, options)
    given = surroundings(repo, options, RankingDisplay(as_json=options["as_json"]))
    check_task(task, given)
    if (count := options["best_of"]) > 1:
        check_best_of(repo, task, given)
    elif options["allow_check_edits"]:
        raise click.UsageError("--allow-check-edits needs --best-of: a plain run may edit tests.")
    warn_if_alone(given, is_detached=options["background"] and not options["yes"])
    if options["background"]:
        _queue(ctx, repo, task, given)
        return
    if count > 1:
        allows = options["allow_check_edits"]
        result = run_best_of(repo, task, given, count, allow_check_edits=allows)
    else:
        result = run_turn(repo, task, given)
    if not options["as_json"] and result.stop != "interrupted":
        tip_after(repo, result.session)
    ctx.exit(exit_code(result))


def _task(repo: Repo, options: Mapping[str, Any]) -> "Task":
    from atlasd.agent.sessions.store import find_session, latest_session
    from atlasd.agent.task import Task

    if options["continues"] and options["resume"] is not None:
        raise click.UsageError("--continue and --resume each choose a session: pass one.")
    session = latest_session(repo).id if options["continues"] else None
    if options["resume"] is not None:
        session = find_session(repo, options["resume"]).id
    return Task(
        prompt_of(options["words"]),
        role=options["role"],
        session=session,
        disabled_tools=[name for text in options["disable_tool"] for name in text.split(",")],
        verify=not options["no_verify"],
        commit=not options["no_commit"],
        python=options["python"],
    )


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
