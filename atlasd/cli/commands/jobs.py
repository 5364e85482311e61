"""`atlas jobs`."""

import time
from collections.abc import Sequence
from datetime import datetime

import click

from atlas_store.config import load_config
from atlas_store.errors import AtlasError, Exit, UsageError
from atlas_store.repo import Repo
from atlas_store.words import iso
from atlasd.cli.options import examples, json_option
from atlasd.cli.output import Styled, Text, print_json, say, table
from atlasd.cli.progress import showing_progress
from atlasd.cli.tail import Tail
from atlasd.daemon.jobs import JOBS, Cadence, Job, find_job, run_job
from atlasd.daemon.runs import Run, State, cancel_run, find_run, latest_run, recent_runs, run_folder
from atlasd.daemon.settings import DaemonSettings
from atlasd.text import duration

_RUNS_LISTED = 10
_POLL_SECONDS = 0.1
_CANCEL_SECONDS = 30
_STYLES = {State.DONE: "good", State.FAILED: "bad", State.INTERRUPTED: "warn"}


@click.group(epilog=examples("atlas jobs list", "atlas jobs run backup"))
def command() -> None:
    """List, run, follow or cancel jobs.

    The daemon runs the nightly and weekly jobs, and what --background queues. The scheduled ones
    also run from here, with no daemon.
    """


@command.command("list", epilog=examples("atlas jobs list"))
@json_option
def list_jobs(as_json: bool) -> None:
    """Show the scheduled jobs and the latest runs."""
    from atlasd.daemon.schedule import next_due

    repo = Repo.discover()
    settings = DaemonSettings(**load_config(repo)["daemon"])
    now = datetime.now().astimezone()
    due = {job: next_due(repo, job, settings, now) for job in JOBS}
    runs = recent_runs(repo, _RUNS_LISTED)
    if as_json:
        jobs = [
            {
                "name": job.name,
                "cadence": job.cadence,
                "summary": job.summary,
                "due_at": iso(when.timestamp()),
                "last_run": latest_run(repo, job.name),
            }
            for job, when in due.items()
        ]
        print_json({"jobs": jobs, "runs": runs})
        return
    say(Styled("Scheduled", "strong"))
    table(
        [
            (job.name, job.cadence, "due now" if at <= now else f"due {at:%a %H:%M}", job.summary)
            for job, at in due.items()
        ]
    )
    if runs:
        say()
        say(Styled("Latest runs", "strong"))
        table([(r.id, f"{duration(time.time() - r.queued_at)} ago", *_outcome(r)) for r in runs])


@command.command(epilog=examples("atlas jobs run backup"))
@click.argument("name")
@json_option
def run(name: str, as_json: bool) -> None:
    """Run one job now."""
    _run_all([find_job(name)], as_json=as_json)


@command.command(epilog=examples("atlas jobs nightly"))
@json_option
def nightly(as_json: bool) -> None:
    """Run every nightly job now, in order. One that fails does not stop the next."""
    _run_all([job for job in JOBS if job.cadence is Cadence.NIGHTLY], as_json=as_json)


@command.command(epilog=examples("atlas polygraph --background && atlas jobs follow"))
@click.argument("run_id", metavar="[ID]", required=False)
@click.pass_context
def follow(ctx: click.Context, run_id: str | None) -> None:
    """Print a run's output as it comes, and exit with its code.

    Without ID, it is the latest run that --background queued. Ctrl-C leaves the run going.
    """
    repo = Repo.discover()
    followed = _named_run(repo, run_id)
    folder = run_folder(repo, followed.id)
    stdout, stderr = Tail(folder / "stdout"), Tail(folder / "stderr")
    if followed.state is State.QUEUED:
        say(f"Job {followed.id} is waiting for its turn.", err=True)
    while True:
        followed = find_run(repo, followed.id)
        for tail in (stderr, stdout):
            for line in tail.new_lines():
                say(line, err=tail is stderr)
        if followed.is_over:
            break
        time.sleep(_POLL_SECONDS)
    if followed.exit_code is None or followed.exit_code < 0:
        ending = followed.detail or f"it was {followed.state}"
        raise AtlasError(f"Job {followed.id} did not finish: {ending}.", "Run it again.")
    ctx.exit(followed.exit_code)


@command.command(epilog=examples("atlas jobs cancel 3fa85f64"))
@click.argument("run_id", metavar="[ID]", required=False)
def cancel(run_id: str | None) -> None:
    """End a run, or take it out of the queue.

    Without ID, it is the latest run that --background queued.
    """
    repo = Repo.discover()
    target = _named_run(repo, run_id)
    if target.is_over:
        say(f"Job {target.id} is over already: {target.state}.")
        return
    cancel_run(repo, target)
    deadline = time.monotonic() + _CANCEL_SECONDS
    while not (target := find_run(repo, target.id)).is_over:
        if time.monotonic() > deadline:
            raise AtlasError(f"Job {target.id} is still running.", "Run `atlas daemon restart`.")
        time.sleep(_POLL_SECONDS)
    say(f"Job {target.id} is {target.state}.")


@command.command(hidden=True)
@click.argument("name")
def perform(name: str) -> None:
    """Do a job's work in this process. The parent that started it keeps the record."""
    repo = Repo.discover()
    with showing_progress() as progress:
        outcome = find_job(name).work(repo, load_config(repo), progress)
    say(outcome)


def _run_all(jobs: Sequence[Job], *, as_json: bool) -> None:
    repo = Repo.discover()
    runs = []
    for job in jobs:
        with showing_progress() as progress:

            def tick(label: str = job.summary) -> bool:
                progress(label, 0, 0)
                return False

            runs.append(run_job(repo, job, should_stop=tick))
        if not as_json:
            state, name, detail = _outcome(runs[-1])
            say(state, f"  {name}: {detail}")
    unfinished = [each for each in runs if each.state is not State.DONE]
    if as_json:
        print_json({"runs": runs})
    elif unfinished:
        say(f"\nSee the whole output with `atlas jobs follow {unfinished[0].id}`.")
    click.get_current_context().exit(Exit.FAILED if unfinished else Exit.OK)


def _outcome(each: Run) -> tuple[Text, str, str]:
    return Styled(each.state, _STYLES.get(each.state, "strong")), each.name, each.detail


def _named_run(repo: Repo, run_id: str | None) -> Run:
    if run_id is not None:
        return find_run(repo, run_id)
    if found := latest_run(repo, "atlas *"):
        return found
    raise UsageError("Nothing has been queued with --background.", "Name a run by its id.")
