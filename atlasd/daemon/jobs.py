"""The table of scheduled jobs. A new job is a function and a row here."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from atlas_store import ledger, objects
from atlas_store.config import Config
from atlas_store.errors import DamagedError, UsageError
from atlas_store.index import discard_index, read_index
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd import __version__
from atlasd.daemon.runs import OwnedRun, Run, prune_output


class Cadence(StrEnum):
    """How often a job falls due."""

    NIGHTLY = "nightly"
    WEEKLY = "weekly"


@dataclass(frozen=True)
class Job:
    """Work that is done on a schedule, always in a child process."""

    name: str
    cadence: Cadence
    summary: str
    work: Callable[[Repo, Config, Progress], str]
    """Returns one line on what it did. It imports what it needs, so the daemon stays small."""


def _sync(repo: Repo, config: Config, progress: Progress) -> str:
    from atlas_miners.history import sync_history
    from atlas_miners.index import sync
    from atlasd.models.embedding import embed_pending

    try:
        if index := read_index(repo):
            with index:
                index.check()
    except DamagedError:
        discard_index(repo)
    report = sync(repo, config, progress)
    sync_history(repo, progress)
    done = f"{counted(report.files, 'file')} indexed, {report.parsed:,} parsed anew"
    return "; ".join([done, *embed_pending(repo, config, progress, recheck=True)])


def _receipts(repo: Repo, config: Config, progress: Progress) -> str:
    if not config["receipts"]["automatic"]:
        return "nothing to do, as receipts.automatic is off"
    from atlas_receipts.automatic import receipt_agent_commits

    made = receipt_agent_commits(repo, __version__, progress)
    failed = sum(bool(record.receipt.failed_claims) for record in made)
    return f"{counted(len(made), 'receipt')} made, {failed} failed"


def _scars(repo: Repo, config: Config, progress: Progress) -> str:
    from atlas_miners.scars.survey import survey

    found = survey(repo, config, progress=progress)
    landmines = sum(each.level > 0 for each in found.landmines)
    return f"{counted(landmines, 'landmine')} in {counted(found.commits, 'commit')}"


def _trust(repo: Repo, config: Config, progress: Progress) -> str:
    from atlas_receipts.trust.ladder import evaluate_trust

    ladder = evaluate_trust(repo, config, progress=progress)
    return f"{counted(len(ladder.scopes), 'scope')} evaluated"


def _codemods(repo: Repo, config: Config, progress: Progress) -> str:
    if not config["codemods"]["nightly"]:
        return "nothing to do, as codemods.nightly is off"
    from atlas_miners.codemods.sweep import Sources
    from atlasd.codemods.advisers import Advisers
    from atlasd.codemods.nightly import run_nightly

    advisers = Advisers.of(repo, config)
    done = run_nightly(Sources(repo, config, progress=progress), advisers).summary
    return f"{done}; {advisers.spent}" if advisers.calls else done


def _canary(repo: Repo, config: Config, progress: Progress) -> str:
    if not config["canary"]["enabled"]:
        return "nothing to do, as canary.enabled is off"
    from atlasd.canary.night import run_night

    return run_night(repo, config, progress).summary


def _logbook(repo: Repo, config: Config, progress: Progress) -> str:
    from atlasd.logbook.settings import read_settings

    if (settings := read_settings()) is None:
        return "nothing to do, as the logbook is off"
    from datetime import date

    from atlasd.logbook.keeping import keep_logbook, own_models

    # This line goes into the repository's ledger, and so says nothing of other repositories.
    keep_logbook(settings, repo, own_models(), date.today(), progress=progress)
    return "done: see `atlas logbook status`"


def _coach(repo: Repo, config: Config, progress: Progress) -> str:
    if not config["roles"].get("weak"):
        return "nothing to do, as the weak role has no model of its own"
    import time

    from atlasd.coach.coaching import reflect
    from atlasd.models.client import open_models

    return reflect(repo, open_models(repo, config), time.time())


def _backup(repo: Repo, config: Config, progress: Progress) -> str:
    return f"the ledger is sound, and copied to backups/{ledger.back_up(repo).name}"


def _prune(repo: Repo, config: Config, progress: Progress) -> str:
    from atlas_miners.history import prune_history
    from atlas_miners.index import prune

    return (
        f"removed the facts of {counted(prune(repo), 'old file version')}, "
        f"{counted(prune_history(repo), 'unreachable commit')}, "
        f"{counted(objects.prune(repo), 'cached result')} "
        f"and the output of {counted(prune_output(repo), 'run')}"
    )


RECEIPTS = Job(
    "receipts", Cadence.NIGHTLY, "Make the receipts that agents' commits lack", _receipts
)
"""It also runs soon after a commit, when the daemon has nothing else to do."""

JOBS = (
    Job("sync", Cadence.NIGHTLY, "Check the index and bring it up to date", _sync),
    RECEIPTS,
    Job("scars", Cadence.NIGHTLY, "Mine the new commits for scars", _scars),
    Job("trust", Cadence.NIGHTLY, "Work out what each path has earned", _trust),
    Job("codemods", Cadence.NIGHTLY, "Compile the edits that recur into codemods", _codemods),
    Job("canary", Cadence.NIGHTLY, "Try each model on a few tasks, and watch for drift", _canary),
    Job("backup", Cadence.NIGHTLY, "Check the ledger and keep a copy of it", _backup),
    Job("logbook", Cadence.WEEKLY, "Write the week's entries of your logbook", _logbook),
    Job("coach", Cadence.WEEKLY, "Choose the week's focus among the coach's tips", _coach),
    Job("prune", Cadence.WEEKLY, "Remove unused facts, old caches and old job output", _prune),
)
"""In the order in which they run."""


def find_job(name: str) -> Job:
    """The job that the user named."""
    for job in JOBS:
        if job.name == name:
            return job
    names = ", ".join(job.name for job in JOBS)
    raise UsageError(f"There is no job called {name!r}.", f"Name one of: {names}.")


def run_job(repo: Repo, job: Job, should_stop: Callable[[], bool] = lambda: False) -> Run:
    """Run a job to its end and record it. A job that fails raises nothing here."""
    return OwnedRun(repo, job.name).perform(["jobs", "perform", job.name], repo.root, should_stop)
