"""What `atlas status` tells: the present change, what agents have earned, and what is amiss."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from atlas_receipts.attachment import receipt_of
from atlas_receipts.careful.notes import still_unproved
from atlas_receipts.trust.ladder import evaluate_trust
from atlas_store.change import working_change
from atlas_store.config import load_config
from atlas_store.ledger import has_ledger, open_ledger
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.daemon.runs import State, recent_runs
from atlasd.health import agents, canary, repository, state
from atlasd.health.finding import Finding, Status, attempt, once_each
from atlasd.health.recalls import check_recalls
from atlasd.health.tasks import check_tasks
from atlasd.hooks.git_events import firing_stamp

_RUNS_LOOKED_AT = 200


def overview(repo: Repo, progress: Progress) -> list[Finding]:
    """The cheap checks only: no database is read through, and no test is run."""
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        "config": partial(repository.check_config, repo),
        "ledger": partial(_ledger, repo),
        "change": partial(_change, repo),
        "careful": partial(_careful, repo),
        "trust": partial(_trust, repo, progress),
        "canary": partial(canary.check_canary, repo),
        "recall": partial(check_recalls, repo),
        "task": partial(check_tasks, repo),
        "disk": partial(state.check_disk, repo),
        "index": partial(state.check_index_age, repo),
        "hooks": partial(_hooks, repo),
        "agents": partial(agents.check_agents, repo),
        "hook log": partial(state.check_hook_failures, repo),
        "daemon": partial(state.check_daemon, repo),
        "jobs": partial(state.check_jobs, repo),
        "background": partial(_background, repo),
    }
    return once_each(each for name, check in checks.items() for each in attempt(name, check))


def _ledger(repo: Repo) -> Iterator[Finding]:
    """Finds nothing, but fails under its own name before the checks that read the ledger do."""
    if has_ledger(repo):
        open_ledger(repo).close()
    yield from ()


def _change(repo: Repo) -> Iterator[Finding]:
    head = repo.head()
    change = working_change(repo, head)
    if not change.files:
        yield Finding("change", Status.OK, "nothing uncommitted")
        return
    files = f"{counted(len(change.files), 'file')} changed"
    found = receipt_of(repo, change)
    if found is None:
        yield Finding("change", Status.WARN, f"{files}, with no receipt", "Run `atlas receipts`.")
    elif found.match is None:
        detail = f"{files}; the receipt is stale, as there were edits after it"
        yield Finding("change", Status.WARN, detail, "Run `atlas receipts`.")
    elif failed := found.record.receipt.failed_claims:
        detail = f"{files}; the receipt did not pass: {', '.join(failed)}"
        yield Finding("change", Status.FAIL, detail, "See why with `atlas receipts show`.")
    elif found.record.receipt.verdict == "unchecked":
        detail = f"{files}; its receipt skipped every claim"
        yield Finding("change", Status.WARN, detail, "See why with `atlas receipts show`.")
    else:
        where = ", made on another base" if found.match.other_base else ""
        yield Finding("change", Status.OK, f"{files}, with receipt {found.record.short_id}{where}")


def _careful(repo: Repo) -> Iterator[Finding]:
    if commits := still_unproved(repo):
        detail = f"{counted(len(commits), 'recent commit')} changed a landmine without proof"
        fix = f"Run `atlas receipts --commit {commits[0][:10]}`."
        yield Finding("careful", Status.WARN, detail, fix)


def _trust(repo: Repo, progress: Progress) -> Iterator[Finding]:
    scopes = evaluate_trust(repo, load_config(repo), progress=progress).scopes
    tiers = Counter(str(scope.tier) for scope in scopes if scope.changes)
    shown = ", ".join(
        f"{counted(count, 'folder')} at {tier}" for tier, count in sorted(tiers.items())
    )
    shown = shown and f"agents have worked in {shown}; `atlas trust` explains"
    yield Finding("trust", Status.OK, shown or "no agent's change has been merged yet")


def _hooks(repo: Repo) -> Iterator[Finding]:
    """Hooks that are absent may be so by choice. Only those that were set up are worth a word."""
    if firing_stamp(repo).exists():
        yield from (each for each in state.check_hooks(repo) if each.status is not Status.OK)


def _background(repo: Repo) -> Iterator[Finding]:
    runs = [run for run in recent_runs(repo, _RUNS_LOOKED_AT) if not run.is_over]
    for run in runs:
        if run.state is State.RUNNING:
            yield Finding("running", Status.OK, f"{run.name} (`atlas jobs follow {run.id}`)")
    if waiting := sum(run.state is State.QUEUED for run in runs):
        yield Finding("queued", Status.OK, counted(waiting, "run"))
