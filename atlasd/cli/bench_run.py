"""`atlas bench run`."""

import math
from contextlib import nullcontext

import click

from atlas_store.config import Config
from atlas_store.errors import Exit, UsageError
from atlas_store.repo import Repo
from atlasd.bench.tasks import Task, Verdict, stored_tasks
from atlasd.cli.bench_text import announce, show_outcome
from atlasd.cli.options import config_for, confirm, examples, json_option, limit_option, yes_option
from atlasd.cli.output import print_json, say, warn
from atlasd.cli.progress import showing_progress

_DOLLARS = click.FloatRange(0, 1_000_000, min_open=True)

jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(1, 64), default=1, metavar="N", help="Do N at once."
)


@click.command(
    "run",
    epilog=examples(
        "atlas bench run --model editor --model openai/gpt-5 --max-cost 20 --jobs 4",
        "atlas bench run --command 'claude -p --permission-mode acceptEdits' --name claude-code",
    ),
)
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME",
    help="A role or PROVIDER/MODEL. Repeat it to compare.  [default: editor]",
)
@click.option("--command", metavar="COMMAND", help="An outside agent. It reads the task on stdin.")
@click.option("--name", metavar="NAME", help="What to call --command on the leaderboard.")
@click.option("--task", "wanted", multiple=True, metavar="ID", help="Only this task. Repeatable.")
@limit_option("of the newest tasks")
@click.option(
    "--tries", type=click.IntRange(1, 100), default=1, metavar="N", help="Attempts at each task."
)
@click.option("--max-cost", type=_DOLLARS, metavar="USD", help="The cap on the whole run.")
@click.option("--max-task-cost", type=_DOLLARS, metavar="USD", help="The cap on one attempt.")
@jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Make the attempts on this Dask cluster.")
@click.option("--dry-run", is_flag=True, help="Say what it may cost, and do nothing.")
@yes_option
@json_option
@click.pass_context
def run(
    ctx: click.Context,
    /,
    models: tuple[str, ...],
    command: str | None,
    name: str | None,
    wanted: tuple[str, ...],
    limit: int | None,
    tries: int,
    jobs: int,
    scheduler: str | None,
    dry_run: bool,
    yes: bool,
    as_json: bool,
    **caps: float | None,
) -> None:
    """Have models, or an outside agent, attempt the tasks.

    It says what it may spend and asks first. Run the same command again to resume: what has a
    verdict is not repeated, and the cap counts what was spent before.
    """
    from atlas_verify.cluster import connect
    from atlasd.bench.entrants import entrants_named
    from atlasd.bench.environments import overlaid
    from atlasd.bench.running import Outcome, Plan, run_plan

    repo, given = Repo.discover(), {key: usd for key, usd in caps.items() if usd is not None}
    if any(map(math.isnan, given.values())):
        raise UsageError("A cap must be a number.", "Give it in US dollars, such as 5.")
    config = config_for(repo, "bench", "roles", "agent", "sandbox")
    config, tasks = overlaid(config, bench=given), chosen_tasks(repo, wanted)[:limit]
    entrants = entrants_named(config, models, command, name)
    for entrant in entrants if scheduler is None and not dry_run else ():
        if entrant.binding:
            entrant.binding.check()
    plan, outcome = Plan.of(repo, config, entrants, tasks, tries), Outcome()
    if plan.pairs:
        announce(plan)
        warn_if_unconfined(config)
    if plan.pairs and not dry_run:
        _get_consent(repo, config, tasks, yes=yes)
        with (
            nullcontext() if scheduler is None else connect(scheduler) as cluster,
            showing_progress() as progress,
        ):
            outcome = run_plan(repo, config, plan, jobs, cluster, progress)
    left = len(plan.pairs) - sum(each.verdict is not Verdict.UNJUDGED for each in outcome.results)
    if as_json:
        money = {"cap": plan.cap, "at_most": plan.at_most, "capped": outcome.is_capped}
        print_json({"run": plan.id, **money, "left": left, "attempts": outcome.results})
    elif not plan.pairs:
        say(f"Every attempt has its verdict. `--tries {tries + 1}` makes each once more.")
    elif not dry_run:
        show_outcome(outcome, left)
    if left and not dry_run:
        ctx.exit(Exit.INTERRUPTED if outcome.is_interrupted else Exit.UNCHECKED)


def chosen_tasks(repo: Repo, wanted: tuple[str, ...] = ()) -> list[Task]:
    """The tasks whose commits start with these, or all. There is at least one."""
    if not (tasks := stored_tasks(repo)):
        raise UsageError("There is no task yet.", "Mine some with `atlas bench mine`.")
    for start in wanted:
        if not any(task.commit.startswith(start) for task in tasks):
            raise UsageError(f"There is no task {start!r}.", "`atlas bench mine` lists them.")
    return [task for task in tasks if task.commit.startswith(wanted or "")]


def warn_if_unconfined(config: Config) -> None:
    """Old code, and a model's, is about to run."""
    from atlas_verify.sandbox import probe

    if not (config["sandbox"]["enabled"] and probe().kind):
        warn("there is no sandbox, so tests run unconfined and a model gets no shell.")


def _get_consent(repo: Repo, config: Config, tasks: list[Task], *, yes: bool) -> None:
    """`--yes` agrees to the spending, and never to a command that the user has not seen."""
    from atlasd.bench.environments import approve_setup, is_approved

    for setup in dict.fromkeys(task.setup for task in tasks):
        if not is_approved(repo, config, setup):
            say(f"Tasks from another clone are set up, with the network, by: {setup}", err=True)
            flags = "that command to `atlas bench mine --setup`"
            if not confirm("Approve that command?", yes=False, flags=flags):
                raise click.Abort
            approve_setup(repo, setup)
    if not confirm("Start?", yes=yes):
        raise click.Abort
