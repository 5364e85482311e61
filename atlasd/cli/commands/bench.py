"""`atlas bench`."""

import json
from collections import Counter
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

import click

from atlas_store.config import Layer, config_path
from atlas_store.errors import AtlasError, UsageError
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.bench.leaderboard import standings
from atlasd.bench.tasks import ENOUGH_TASKS, past_results, stored_tasks
from atlasd.cli.bench_run import chosen_tasks, jobs_option, run, warn_if_unconfined
from atlasd.cli.bench_text import show_advice, show_standings, show_yield
from atlasd.cli.options import (
    config_for,
    confirm,
    examples,
    json_option,
    limit_option,
    out_option,
    python_option,
    since_option,
    write_out,
    yes_option,
)
from atlasd.cli.output import dated, print_json, print_json_line, say, warn
from atlasd.cli.progress import showing_progress


@click.group(epilog=examples("atlas bench mine", "atlas bench run", "atlas bench leaderboard"))
def command() -> None:
    """Measure models on tasks from this repository's own history."""


command.add_command(run)


@command.command(epilog=examples("atlas bench mine --limit 40 --setup auto --forge"))
@limit_option("tasks")
@since_option("How far back to look.  [default: two years]")
@click.option("--branch", metavar="REV", help="What to mine.  [default: the default branch]")
@click.option(
    "--setup",
    metavar="COMMAND",
    help="Install each commit's dependencies with this command, or `auto`. It gets the network.",
)
@click.option("--forge", is_flag=True, help="Ask GitHub for the issues and pull requests.")
@click.option("--no-cache", is_flag=True, help="Decide anew what was decided before.")
@jobs_option
@python_option
@json_option
def mine(
    limit: int | None,
    since: datetime | None,
    branch: str | None,
    setup: str | None,
    forge: bool,
    no_cache: bool,
    jobs: int,
    python: str | None,
    as_json: bool,
) -> None:
    """Find merged changes whose tests go from red to green.

    It needs no model. What it has decided is kept, so running it again goes on where it stopped.
    """
    from atlasd.bench import mining
    from atlasd.bench.environments import approve_setup, overlaid
    from atlasd.bench.statements import Tracker
    from atlasd.github import GitHub

    repo, tracker = Repo.discover(), None
    config = config_for(repo, "bench", "github", "projects", "sandbox")
    if setup:
        config = overlaid(config, bench={"setup": setup})
        approve_setup(repo, setup)
    if forge or config["github"].get("host"):
        try:
            hub = GitHub.of(config)
            tracker = Tracker(hub, *hub.repository(repo))
        except UsageError as error:
            if forge:
                raise
            warn(f"{error.cause} Statements are from the commits instead.")
    warn_if_unconfined(config)
    start = since.timestamp() if since else None
    search = mining.Search(branch, start, limit, python, tracker, no_cache, jobs)
    with showing_progress() as progress:
        found = mining.mine(repo, config, search, progress)
    for note in found.notes:
        warn(note)
    if not as_json:
        show_yield(found, "setup" in config["bench"])
        return
    rejected = [{**asdict(each), "reason": each.reason.name.lower()} for each in found.rejected]
    print_json(
        {
            "tasks": [{**dated(vars(task)), "cluster": task.cluster} for task in found.tasks],
            "examined": len(found.tasks) + len(rejected),
            "reasons": Counter(each["reason"] for each in rejected),
            "rejected": rejected,
        }
    )


@command.command(epilog=examples("atlas bench leaderboard --clusters"))
@click.option("--clusters", is_flag=True, help="Add a row for each area and kind of task.")
@json_option
def leaderboard(clusters: bool, as_json: bool) -> None:
    """Show resolve rates, cost per solve and what to bind."""
    from atlasd.bench.advice import advise

    repo = Repo.discover()
    config, tasks, results = config_for(repo, "roles"), stored_tasks(repo), past_results(repo)
    rows = standings(tasks, results, config["bench"]["cutoffs"])
    advice = advise(config, tasks, results)
    if as_json:
        print_json({"task_count": len(tasks), "entrants": rows, "recommendation": advice})
    elif not rows:
        say(f"There is no result yet. Start with `atlas bench {'run' if tasks else 'mine'}`.")
    else:
        show_standings(rows, clusters)
        say()
        show_advice(advice)
        if advice:
            say("Only `atlas bench apply` puts this in force.")


@command.command(epilog=examples("atlas bench apply --dry-run"))
@click.option("--dry-run", is_flag=True, help="Show the roles, and write nothing.")
@yes_option
@json_option
def apply(dry_run: bool, yes: bool, as_json: bool) -> None:
    """Bind the recommended models, in this clone only."""
    from atlasd.bench.advice import advise, put_in_force, role_settings

    repo = Repo.discover()
    config, file = config_for(repo, "roles"), config_path(repo, Layer.LOCAL, "models")
    if not (advice := advise(config, stored_tasks(repo), past_results(repo))):
        raise AtlasError(
            f"There is no recommendation: no model has {ENOUGH_TASKS} verdicts and a solve.",
            "Mine more with `atlas bench mine`, then `atlas bench run`.",
        )
    settings = role_settings(config, advice)
    if not as_json:
        show_advice(advice)
    if not dry_run:
        if not confirm(f"Bind these roles in {file}?", yes=yes):
            raise click.Abort
        put_in_force(repo, settings)
    if as_json:
        print_json({"applied": not dry_run, "path": file, "roles": settings})
    elif not dry_run:
        say(f"In force. To go back, take these roles out of {file}.")


@command.command(epilog=examples("atlas bench export --out tasks.jsonl"))
@out_option("Write here, and not to stdout.")
@yes_option
@json_option
def export(out: Path | None, yes: bool, as_json: bool) -> None:
    """Write the tasks in SWE-bench's format, as JSON Lines. They hold the solutions."""
    from atlasd.bench.export import instance_of

    repo = Repo.discover()
    instances = [instance_of(repo, task) for task in chosen_tasks(repo)]
    if out:
        write_out(out, "".join(f"{json.dumps(each)}\n" for each in instances), yes=yes)
        say(f"Wrote {counted(len(instances), 'task')} to {out}.", err=True)
    if as_json:
        print_json({"path": out, "tasks": instances})
    elif not out:
        for instance in instances:
            print_json_line(instance)
