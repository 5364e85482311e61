"""When the jobs fall due.

That follows from each job's last success in the ledger, not from a timer. So a night that the
machine slept through, or that the daemon was down for, is made up at the next look.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.cron import CronTrigger

from atlas_store.config import load_config
from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlasd.daemon.jobs import JOBS, RECEIPTS, Cadence, Job, run_job
from atlasd.daemon.runs import Run, State, is_busy, latest_run
from atlasd.daemon.settings import DaemonSettings

log = logging.getLogger(__name__)

RETRY_AFTER = timedelta(hours=6)
SETTLED_SECONDS = 60
"""A commit that is younger may yet be amended, or get its receipt by hand."""
_LOOK_SECONDS = 60


def due_at(
    job: Job, settings: DaemonSettings, success: Run | None, attempt: Run | None, now: datetime
) -> datetime:
    """When a job is next due, given its last success and its last run. `now` is local time."""
    due = now
    if success:
        hour, minute = map(int, settings.nightly_at.split(":"))
        day = settings.weekly_on if job.cadence is Cadence.WEEKLY else "*"
        trigger = CronTrigger(day_of_week=day, hour=hour, minute=minute, timezone=now.tzinfo)
        # A success in the future, after the clock was set back, must not put the job off.
        last = min(datetime.fromtimestamp(success.queued_at + 1, now.tzinfo), now)
        due = trigger.get_next_fire_time(None, last)
    if attempt and attempt.state in (State.FAILED, State.CANCELLED):
        due = max(due, datetime.fromtimestamp(attempt.queued_at, now.tzinfo) + RETRY_AFTER)
    return due


def next_due(repo: Repo, job: Job, settings: DaemonSettings, now: datetime) -> datetime:
    """`due_at`, from what the ledger holds."""
    success, attempt = latest_run(repo, job.name, State.DONE), latest_run(repo, job.name)
    return due_at(job, settings, success, attempt, now)


@contextmanager
def running_on_schedule(repo: Repo) -> Iterator[None]:
    """Run the jobs that are due, in order, now and from now on."""
    stopping = threading.Event()
    # A look that is skipped because the last one is still at work is no cause for a warning.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    scheduler = BackgroundScheduler(timezone=UTC)
    scheduler.add_job(
        _run_due,
        "interval",
        args=(repo, stopping),
        seconds=_LOOK_SECONDS,
        next_run_time=datetime.now(UTC),
        coalesce=True,
        misfire_grace_time=None,
    )
    scheduler.start()
    try:
        yield
    finally:
        stopping.set()
        scheduler.shutdown()


def _run_due(repo: Repo, stopping: threading.Event) -> None:
    try:
        config = load_config(repo)
        settings = DaemonSettings(**config["daemon"])
        for job in JOBS:
            now = datetime.now().astimezone()
            last = latest_run(repo, job.name)
            is_free = not stopping.is_set() and (last is None or last.is_over)
            is_early = job is RECEIPTS and config["receipts"]["automatic"] and _can_receipt(repo)
            if is_free and (is_early or next_due(repo, job, settings, now) <= now):
                run = run_job(repo, job, stopping.is_set)
                log.info("job %s (%s): %s %s", job.name, run.id, run.state, run.detail)
    except (AtlasError, OSError) as error:
        log.warning("could not run the jobs: %s", error)


def _can_receipt(repo: Repo) -> bool:
    """Whether the daemon is idle, and a worktree's HEAD has moved since the job last ran."""
    logs = (*repo.common_dir.glob("logs/HEAD"), *repo.common_dir.glob("worktrees/*/logs/HEAD"))
    moved = max((path.stat().st_mtime for path in logs), default=0)
    last = latest_run(repo, RECEIPTS.name)
    is_new = last is None or last.queued_at < moved
    return is_new and time.time() - moved >= SETTLED_SECONDS and not is_busy(repo)
