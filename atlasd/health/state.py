"""Checks of what Atlas keeps and runs in a repository: databases, hooks, daemon and jobs."""

import os
import shutil
import time
from collections.abc import Iterator

from atlas_miners.index import last_synced
from atlas_store import ledger
from atlas_store.errors import FREE_SPACE, MAKE_WRITABLE, DamagedError
from atlas_store.index import index_path, read_index
from atlas_store.repo import Repo
from atlasd.daemon import client
from atlasd.daemon.jobs import JOBS
from atlasd.daemon.runs import State, latest_run
from atlasd.health.finding import Finding, Status
from atlasd.hooks.failures import failure_log, last_failure
from atlasd.hooks.git_events import firing_stamp
from atlasd.setup.git_hooks import Wiring, inspect_hooks
from atlasd.text import duration

_LOW_SPACE_BYTES = 100_000_000
_OLD_INDEX_SECONDS = 7 * 86400
_HOOK_SECONDS = 10
_RECENT_SECONDS = 86400


def check_disk(repo: Repo) -> Iterator[Finding]:
    """Whether Atlas can write its state."""
    folder = repo.state_dir if repo.state_dir.exists() else repo.common_dir
    free = shutil.disk_usage(folder).free
    if not os.access(folder, os.W_OK):
        yield Finding("disk", Status.FAIL, f"{folder} is not writable", MAKE_WRITABLE)
    elif free < _LOW_SPACE_BYTES:
        status = Status.WARN if free else Status.FAIL
        yield Finding("disk", status, f"only {_megabytes(free)} free", FREE_SPACE)


def check_ledger(repo: Repo) -> Iterator[Finding]:
    """Whether every page of the ledger can be read."""
    path = ledger.ledger_path(repo)
    if not ledger.has_ledger(repo):
        yield Finding("ledger", Status.OK, "nothing recorded yet")
        return
    with ledger.open_ledger(repo) as database:
        database.check()
    copies = [copy.stat().st_mtime for copy in ledger.backups(repo)]
    backup = f"backed up {duration(time.time() - max(copies))} ago" if copies else "no backup yet"
    yield Finding("ledger", Status.OK, f"sound, {_megabytes(path.stat().st_size)}, {backup}")


def check_index(repo: Repo) -> Iterator[Finding]:
    """Whether every page of the index can be read, and how old it is."""
    try:
        if index := read_index(repo):
            with index:
                index.check()
    except DamagedError as error:
        yield Finding("index", Status.WARN, error.cause, "Rebuild it with `atlas jobs run sync`.")
        return
    yield from check_index_age(repo)


def check_index_age(repo: Repo) -> Iterator[Finding]:
    """How long ago this worktree was indexed."""
    synced = last_synced(repo)
    if synced is None:
        yield Finding("index", Status.OK, "not built yet; the first query builds it")
        return
    age = time.time() - synced
    when = f"{duration(age)} ago" if age >= 1 else "just now"
    detail = f"synced {when}, {_megabytes(index_path(repo).stat().st_size)}"
    if age > _OLD_INDEX_SECONDS:
        yield Finding("index", Status.WARN, detail, "Run `atlas sync`, or the next query will.")
    else:
        yield Finding("index", Status.OK, detail)


def check_hooks(repo: Repo) -> Iterator[Finding]:
    """Whether git's hooks reach Atlas, and did at the last commit."""
    hooks = inspect_hooks(repo)
    for hook in hooks:
        name = f"{hook.name} hook"
        if hook.wiring in (Wiring.INSTALLED, Wiring.BY_HAND):
            yield Finding(name, Status.OK, hook.wiring)
        elif hook.wiring is Wiring.NEEDS_A_LINE:
            yield Finding(name, Status.WARN, "does not call Atlas", hook.advice)
        else:
            yield Finding(name, Status.WARN, hook.advice or hook.wiring, "Run `atlas init`.")
    if all(hook.wiring in (Wiring.INSTALLED, Wiring.BY_HAND) for hook in hooks):
        stamp = firing_stamp(repo)
        if stamp.exists() and _last_commit_time(repo) > stamp.stat().st_mtime + _HOOK_SECONDS:
            fix = "Run `atlas init` again. A line added by hand needs `atlas` on git's PATH."
            yield Finding("hooks", Status.WARN, "they did not fire at the last commit", fix)


def check_hook_failures(repo: Repo) -> Iterator[Finding]:
    """A hook that fails stays quiet, so its log is where the user learns of it."""
    if failure := last_failure(repo.root, since=time.time() - _RECENT_SECONDS):
        detail = f"{duration(time.time() - failure.time)} ago, {failure.text}"
        fix = f"Mend that cause. This warning goes after a day, or with {failure_log()}."
        yield Finding("hook log", Status.WARN, detail, fix)


def check_daemon(repo: Repo) -> Iterator[Finding]:
    """Whether the daemon answers."""
    daemon = client.status(repo)
    if not daemon.running:
        detail = "not running; `atlas daemon start` adds nightly backups and a warm index"
        yield Finding("daemon", Status.OK, detail)
    elif not daemon.responding:
        detail = f"pid {daemon.pid} does not answer"
        yield Finding("daemon", Status.FAIL, detail, "Run `atlas daemon restart`.")
    else:
        yield Finding("daemon", Status.OK, f"running as pid {daemon.pid}")


def check_jobs(repo: Repo) -> Iterator[Finding]:
    """The scheduled jobs whose last run failed."""
    for job in JOBS:
        if (run := latest_run(repo, job.name)) and run.state is State.FAILED:
            fix = f"Read `atlas jobs follow {run.id}`, then run `atlas jobs run {job.name}`."
            yield Finding(f"job {job.name}", Status.WARN, f"failed: {run.detail}", fix)


def _last_commit_time(repo: Repo) -> int:
    """When `git commit` last ran in this worktree, by the reflog. 0 if it does not say."""
    if repo.head() is None:
        return 0
    asked = ("--walk-reflogs", "-1", "--grep-reflog=^commit", "--format=%ct", "HEAD", "--")
    return int(repo.git("log", *asked) or 0)


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
