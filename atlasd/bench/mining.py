"""Mining a branch for tasks. What was decided is kept at once, so mining can be taken up again."""

import json
import os
import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from atlas_miners.mainline.landings import landings
from atlas_store import objects
from atlas_store.branches import current_branch, default_branch
from atlas_store.config import Config
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo
from atlasd.bench.candidates import Candidate, Reason, candidates, kind_of
from atlasd.bench.environments import approve_setup
from atlasd.bench.statements import Tracker, statement_of
from atlasd.bench.tasks import Task, drop_task, store_task, stored_tasks
from atlasd.bench.validation import Rejection, validate
from atlasd.github import GitHubError

_TWO_YEARS = 731 * 86400
_REJECTIONS = "bench-rejections-v1"


@dataclass(frozen=True)
class Search:
    """Where to look, and for how many tasks."""

    branch: str | None = None
    since: float | None = None
    """By default, two years before the branch's last commit."""
    limit: int | None = None
    python: str | None = None
    tracker: Tracker | None = None
    again: bool = False
    """Whether to run the tests of what was decided before."""
    jobs: int = 1


@dataclass
class Yield:
    """What mining found, newest first."""

    tasks: list[Task] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def mine(repo: Repo, config: Config, search: Search, progress: Progress = silent) -> Yield:
    """Decide each piece of merged work, newest first, until there are enough tasks."""
    branch = None if search.branch else default_branch(repo) or current_branch(repo)
    line = landings(repo, branch.tip if branch else repo.commit(search.branch or "HEAD"))
    since = line[-1].commit.at - _TWO_YEARS if search.since is None else search.since
    found: list[Candidate] = []
    for candidate in candidates(repo, [each for each in line if each.commit.at >= since]):
        found.append(candidate)
        progress("Reading merged work", len(found), 0)
    miner, total, done = _Miner(repo, config, search), sum(not each.flaw for each in found), 0
    running: deque[tuple[Candidate, Future[Task | Rejection]]] = deque()

    def has_room(taken: int) -> bool:
        return search.limit is None or len(miner.found.tasks) + taken < search.limit

    def take_next() -> None:
        nonlocal done
        progress("Running the tests of merged work", done, total)
        candidate, future = running.popleft()
        miner.keep(candidate, future.result())
        done += 1

    with ThreadPoolExecutor(search.jobs) as pool:
        try:
            for candidate in found:
                while running and (len(running) > search.jobs or not has_room(len(running))):
                    take_next()
                if not has_room(0):
                    break
                if flaw := candidate.flaw:
                    title = candidate.parts[0].title
                    miner.found.rejected.append(Rejection(candidate.commit, title, flaw))
                else:
                    running.append((candidate, pool.submit(miner.decide, candidate)))
            while running:
                take_next()
        finally:
            miner.stopped.set()
    if repo.is_shallow:
        miner.found.notes.append("This clone is shallow: `git fetch --unshallow` brings more.")
    return miner.found


def _essence(task: Task) -> tuple[object, ...]:
    return task.fail_to_pass, task.test_files, task.area, task.lines


class _Miner:
    def __init__(self, repo: Repo, config: Config, search: Search) -> None:
        self.repo, self.config, self.search, self.tracker = repo, config, search, search.tracker
        self.found, self.stopped = Yield(), threading.Event()
        self.known = {task.commit: task for task in stored_tasks(repo)}
        limit, setup = config["bench"]["test_seconds"], config["bench"].get("setup")
        python = search.python or os.environ.get("VIRTUAL_ENV")
        self.conditions = json.dumps([limit, setup, python, config["projects"], config["sandbox"]])

    def decide(self, candidate: Candidate) -> Task | Rejection:
        self._check()
        commit, key = candidate.commit, candidate.commit + self.conditions
        if not self.search.again:
            if task := self.known.get(commit):
                return task
            if kept := objects.load(self.repo, _REJECTIONS, key):
                name, detail = json.loads(kept)
                return Rejection(commit, candidate.parts[0].title, Reason[name], detail)
        outcome = validate(self.repo, self.config, candidate, self.search.python, self.stopped)
        self._check()  # Ctrl-C ends the tests, which is no fault of the candidate's.
        if isinstance(outcome, Task) and outcome.setup:
            approve_setup(self.repo, outcome.setup)
        elif isinstance(outcome, Rejection) and outcome.reason is not Reason.BROKEN:
            kept = json.dumps([outcome.reason.name, outcome.detail]).encode()
            objects.save(self.repo, _REJECTIONS, key, kept)
        return outcome

    def keep(self, candidate: Candidate, outcome: Task | Rejection) -> None:
        if isinstance(outcome, Task):
            outcome = self._described(candidate, outcome)
        if isinstance(outcome, Rejection):
            self.found.rejected.append(outcome)
            if candidate.commit in self.known and outcome.reason is not Reason.BROKEN:
                drop_task(self.repo, self.known[candidate.commit])
            return
        if outcome != self.known.get(outcome.commit):
            store_task(self.repo, outcome)
        self.found.tasks.append(outcome)

    def _described(self, candidate: Candidate, task: Task) -> Task | Rejection:
        """A statement stays as it is once it is made, or results would not be comparable."""
        for other in self.found.tasks:
            if _essence(other) == _essence(task):
                return Rejection(task.commit, candidate.parts[0].title, Reason.DUPLICATE, other.id)
        if task.statement:
            return task
        try:
            accounts = self.tracker.accounts(task.commit) if self.tracker else []
        except GitHubError as error:
            self.found.notes.append(f"{error.cause} Statements are from the commits instead.")
            self.tracker, accounts = None, []
        statement, source = statement_of(self.repo, candidate, accounts)
        if not statement:
            return Rejection(task.commit, candidate.parts[0].title, Reason.NO_STATEMENT)
        return replace(task, statement=statement, source=source, kind=kind_of(statement))

    def _check(self) -> None:
        if self.stopped.is_set():
            raise KeyboardInterrupt
