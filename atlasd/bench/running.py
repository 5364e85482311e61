"""A run: every entrant on every task, under one cap, on this machine or on a cluster.

Money is allotted here before an attempt starts, and the attempt holds itself to its allotment.
So the cap holds across threads and machines, and across a kill.
"""

import hashlib
import os
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

from atlas_store.config import Config
from atlas_store.errors import AtlasError
from atlas_store.locks import holding
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo
from atlas_verify.cluster import Cluster, is_repeat
from atlas_verify.polygraph.spread.batches import checkout_on_worker
from atlasd.agent.task import Controls
from atlasd.bench.attempts import Attempt, attempt_approved
from atlasd.bench.entrants import Entrant
from atlasd.bench.tasks import Result, Task, Verdict, past_results, store_result
from atlasd.models.budget import Budget, Caps
from atlasd.orchestrate.lens.verdicts import note_attempt

_POLL_SECONDS = 1
_PATIENCE_SECONDS = 60
_MAX_UNJUDGED = 3
"""After so many in a row, the fault is the entrant's or the machine's, and not a task's."""
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Plan:
    """What is left of a run. The same entrants, tasks and tries make the same run."""

    id: str
    pairs: tuple[tuple[Entrant, Task], ...]
    cap: float
    each: float
    """The dollars for one attempt."""
    charged: float
    """What earlier starts of this run have used of the cap."""

    @classmethod
    def of(
        cls,
        repo: Repo,
        config: Config,
        entrants: Sequence[Entrant],
        tasks: Sequence[Task],
        tries: int = 1,
    ) -> "Plan":
        """Task by task, so that a run that is cut short leaves its entrants comparable."""
        names = [*sorted(each.name for each in entrants), *(task.id for task in tasks), str(tries)]
        run = hashlib.sha256(os.fsencode("\0".join(names))).hexdigest()[:12]
        past = past_results(repo)
        done = Counter((r.entrant, r.task) for r in past if r.verdict is not Verdict.UNJUDGED)
        pairs = tuple(
            (entrant, task)
            for turn in range(tries)
            for task in tasks
            for entrant in entrants
            if done[entrant.name, task.id] <= turn
        )
        cap = config["bench"]["max_cost"]
        charged = sum(result.charged for result in past if result.run == run)
        return cls(run, pairs, cap, config["bench"]["max_task_cost"], charged)

    @property
    def at_most(self) -> float:
        """The dollars that the rest may cost."""
        return max(min(self.cap - self.charged, self.each * len(self.pairs)), 0)


@dataclass
class Outcome:
    """What one start of a run did."""

    results: list[Result] = field(default_factory=list)
    is_capped: bool = False
    is_interrupted: bool = False


@dataclass(frozen=True)
class _Order:
    """All that a worker of a cluster needs for one attempt."""

    id: str
    root: Path
    atlas: str
    config: Config
    task: Task
    entrant: Entrant
    usd: float


def run_plan(
    repo: Repo,
    config: Config,
    plan: Plan,
    jobs: int = 1,
    cluster: Cluster | None = None,
    progress: Progress = silent,
) -> Outcome:
    """Make the attempts that the cap allows. The caller has had the set-up commands approved."""
    with _alone(repo, plan), ThreadPoolExecutor(jobs) as pool:
        run = _Run(repo, config, plan, cluster or Cluster(pool, lambda: jobs), bool(cluster))
        try:
            while run.start_more():
                progress("Attempting tasks", len(run.outcome.results), len(plan.pairs))
                run.collect()
        except KeyboardInterrupt:
            run.outcome.is_interrupted = True
        finally:
            run.stop()
    return run.outcome


@contextmanager
def _alone(repo: Repo, plan: Plan) -> Iterator[None]:
    """Two starts at once would each take the whole cap for theirs."""
    with holding(repo.state_dir / "bench.lock", "the benchmark", 2):
        if sum(r.charged for r in past_results(repo) if r.run == plan.id) != plan.charged:
            raise AtlasError("Another process has gone on with this run.", "Start it again.")
        yield


class _Run:
    def __init__(
        self, repo: Repo, config: Config, plan: Plan, cluster: Cluster, is_remote: bool
    ) -> None:
        self.repo, self.config, self.plan = repo, config, plan
        self.cluster, self.is_remote = cluster, is_remote
        self.waiting, self.left = deque(plan.pairs), plan.cap - plan.charged
        self.running: dict[Future[Attempt], tuple[Result, Controls]] = {}
        self.unjudged: Counter[str] = Counter()
        self.outcome, self.last_worker = Outcome(), time.monotonic()

    def start_more(self) -> bool:
        """Fill the free slots, as far as the money goes. Returns whether anything is running."""
        while self.waiting and len(self.running) < max(self.cluster.slots(), 1):
            entrant, task = self.waiting[0]
            is_short = self.left + _ROUNDING < self.plan.each
            if self.unjudged[entrant.name] >= _MAX_UNJUDGED:
                self.waiting.popleft()
            elif self.outcome.is_capped or (is_short and self.running):
                break  # What is running may give some back.
            elif is_short and (self.left <= _ROUNDING or entrant.command):
                self.outcome.is_capped = True
            else:
                self.waiting.popleft()
                self._start(entrant, task, self.left if is_short else self.plan.each)
        return bool(self.running)

    def collect(self) -> None:
        for future in wait(self.running, _POLL_SECONDS, FIRST_COMPLETED).done:
            self._settle(future)
        if self.cluster.slots():
            self.last_worker = time.monotonic()
        elif time.monotonic() - self.last_worker > _PATIENCE_SECONDS:
            raise AtlasError("The cluster has no worker.", "Start one, and run this again.")

    def stop(self) -> None:
        """An attempt on a cluster cannot be reached, so it keeps its whole allotment."""
        for _, controls in self.running.values():
            controls.interrupt()
        for future in () if self.is_remote else list(self.running):
            with suppress(AtlasError):
                self._settle(future)

    def _start(self, entrant: Entrant, task: Task, usd: float) -> None:
        place = (os.urandom(8).hex(), self.plan.id, task.id, entrant.name, time.time())
        begun = Result(*place, Verdict.UNJUDGED, "It never ended.", None, usd)
        store_result(self.repo, begun)
        self.left -= usd
        controls, submit = Controls(), self.cluster.executor.submit
        if self.is_remote:
            here = (self.repo.root, version("atlasd"), self.config)
            future = submit(_on_worker, _Order(begun.id, *here, task, entrant, usd))
        else:
            given = (task, entrant, _budget(usd), controls)
            future = submit(attempt_approved, self.repo, self.config, *given)
        self.running[future] = begun, controls

    def _settle(self, future: Future[Attempt]) -> None:
        result, _ = self.running.pop(future)
        allotted = result.charged
        if not self.is_remote or not (future.cancelled() or future.exception()):
            attempt = future.result()
            if attempt.is_out_of_money and allotted < self.plan.each:
                self.outcome.is_capped = True
                if attempt.verdict is not Verdict.RESOLVED:
                    attempt = replace(attempt, verdict=Verdict.UNJUDGED, reason="The cap cut it.")
            result = replace(
                result,
                verdict=attempt.verdict,
                reason=attempt.reason,
                fingerprint=attempt.fingerprint,
                charged=_charge(attempt, allotted),
                usd=attempt.usd,
                tokens=attempt.tokens,
                seconds=attempt.seconds,
            )
            if attempt.verdict is not Verdict.UNJUDGED:
                is_resolved = attempt.verdict is Verdict.RESOLVED
                note_attempt(self.repo, result.id, result.task, attempt.patch, is_good=is_resolved)
        else:
            why = "cancelled" if future.cancelled() else repr(future.exception())
            result = replace(result, reason=f"The cluster lost it: {why}")
        store_result(self.repo, result)
        self.left += allotted - result.charged
        self.outcome.results.append(result)
        is_void = result.verdict is Verdict.UNJUDGED
        self.unjudged[result.entrant] = (self.unjudged[result.entrant] + 1) * is_void


def _charge(attempt: Attempt, allotted: float) -> float:
    """A model of unknown price is capped by tokens. A silent command may have spent it all."""
    if attempt.usd is not None:
        return attempt.usd
    return 0.0 if attempt.tokens else allotted


def _budget(usd: float) -> Budget:
    return Budget(Caps(usd=usd, unpriced_tokens=None))


def _on_worker(order: _Order) -> Attempt:
    if is_repeat(order.id):
        return Attempt(Verdict.UNJUDGED, "Its worker died, and its allotment may be spent.")
    try:
        repo = checkout_on_worker(order.root)
        if version("atlasd") != order.atlas:
            raise AtlasError(f"Atlas is not version {order.atlas}.", "Install that version.")
    except AtlasError as error:
        return Attempt(Verdict.UNJUDGED, f"On a worker, {error.cause} {error.fix}", usd=0.0)
    return attempt_approved(repo, order.config, order.task, order.entrant, _budget(order.usd))
