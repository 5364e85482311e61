"""One night of the canary. A second run on the same night only does what the first left."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from statistics import mean

from atlas_store.config import Config
from atlas_store.errors import UsageError
from atlas_store.locks import holding
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo
from atlasd import __version__
from atlasd.agent.events import Result, Stop
from atlasd.bench.attempts import attempt_task
from atlasd.bench.entrants import Entrant
from atlasd.bench.environments import is_approved, overlaid
from atlasd.bench.tasks import ENOUGH_TASKS, Task, Verdict, past_results, stored_tasks
from atlasd.canary import records, slices
from atlasd.canary.behaviour import figures_of
from atlasd.canary.metering import MeteredModel
from atlasd.canary.records import Attempt
from atlasd.canary.response import respond
from atlasd.canary.status import Watched, bound_models, watched_models
from atlasd.models.asking import NoModelError
from atlasd.models.binding import Binding
from atlasd.models.budget import Budget, Caps
from atlasd.models.prices import price_of
from atlasd.models.roles import EDITOR, Roles
from atlasd.models.usage import dollars

TASK_STEPS = 25
"""A model that goes round in circles must fail its task before it has spent the night's money."""
_ATTEMPTS_PRICED = 20
_VOID_IN_A_ROW = 2
_WAITS = "It waits its turn, as the cap does not cover it tonight."
_OUT_OF_MONEY = "The night's cap was reached."


@dataclass(frozen=True)
class Turn:
    """What one model did on a night."""

    model: str
    passed: int
    judged: int
    note: str
    """Why it was not judged on the whole slice. Empty if it was."""


@dataclass(frozen=True)
class Night:
    """What a night has come to so far."""

    night: str
    slice: str
    spent: float
    max_cost: float
    low_confidence: bool
    turns: Sequence[Turn]
    models: Sequence[Watched]

    @property
    def summary(self) -> str:
        passes = (f"{t.model} passed {t.passed} of {t.judged}" for t in self.turns if t.judged)
        alerts = (f"alert {each.alert} is open" for each in self.models if each.alert)
        others = (f"{t.model} was not judged" for t in self.turns if not t.judged)
        return "; ".join([*passes, *others, *alerts, f"{dollars(self.spent)} spent"])


def run_night(repo: Repo, config: Config, progress: Progress = silent) -> Night:
    """Try the bound models on the slice, the longest waiting first, and respond to the results."""
    night, cap = date.today().isoformat(), config["canary"]["max_cost"]
    if not (bindings := bound_models(config)):
        Roles.of(config).binding(EDITOR)  # Its error says how to bind one.
    with holding(repo.state_dir / "canary.lock", "the canary", 5, progress):
        tasks = _usable_tasks(repo, config)
        chosen = _slice_for(repo, config, tasks, night)
        budget = Budget(Caps(usd=max(cap - records.spent_on(repo, night), 0)))
        short = overlaid(config, agent={"max_steps": TASK_STEPS})
        runner = _Runner(repo, short, night, {key: tasks[key] for key in chosen.tasks}, budget)
        turns: list[Turn] = []
        for binding in sorted(bindings, key=runner.last_turn):
            is_first = not (budget.used.priced_usd or any(each.judged for each in turns))
            note = runner.take_turn(binding, progress, is_first=is_first)
            respond(repo, config, binding, len(tasks))
            passes = [each.measures["pass_rate"] for each in runner.judged(binding)]
            turns.append(Turn(binding.name, round(sum(passes)), len(passes), note))
    spent, is_small = records.spent_on(repo, night), len(tasks) < ENOUGH_TASKS
    return Night(night, chosen.id, spent, cap, is_small, turns, watched_models(repo, config))


def _usable_tasks(repo: Repo, config: Config) -> dict[str, Task]:
    if not (mined := stored_tasks(repo)):
        raise UsageError("The canary has no tasks.", "Mine some with `atlas bench mine`.")
    if usable := [task for task in mined if is_approved(repo, config, task.setup)]:
        return {slices.task_hash(task): task for task in usable}
    raise UsageError("No task's set-up command is approved.", "Review them: `atlas bench run`.")


def _slice_for(repo: Repo, config: Config, tasks: Mapping[str, Task], night: str) -> records.Slice:
    hashes = {task.id: key for key, task in tasks.items()}
    outcomes: defaultdict[str, list[bool]] = defaultdict(list)
    for result in past_results(repo):
        if result.task in hashes and result.verdict is not Verdict.UNJUDGED:
            outcomes[hashes[result.task]].append(result.verdict is Verdict.RESOLVED)
    for attempt in records.attempts(repo):
        if attempt.measures:
            outcomes[attempt.task].append(bool(attempt.measures["pass_rate"]))
    # Recovery can be measured only on the tasks that the baseline had.
    is_calm = not any(each.alert for each in watched_models(repo, config))
    last, size = records.last_slice(repo), config["canary"]["tasks"]
    chosen = slices.choose(tasks, outcomes, last, night, size, may_rotate=is_calm)
    if chosen != last:
        records.record_slice(repo, chosen)
    return chosen


def _lack_of(binding: Binding) -> str:
    try:
        binding.check()
    except NoModelError as error:
        return f"{error.cause} {error.fix}"
    fix = f"Give roles.{binding.role}.price in models.yaml, with 0 if it is free."
    return "" if price_of(binding) else f"Its price is unknown, so the cap cannot hold it. {fix}"


@dataclass(frozen=True)
class _Runner:
    repo: Repo
    config: Config
    night: str
    tasks: Mapping[str, Task]
    budget: Budget

    def earlier(self, binding: Binding) -> list[Attempt]:
        return [a for a in records.attempts(self.repo, binding.identity) if a.night != self.night]

    def judged(self, binding: Binding) -> list[Attempt]:
        made = records.attempts(self.repo, binding.identity)
        return [each for each in made if each.night == self.night and each.measures]

    def last_turn(self, binding: Binding) -> tuple[str, int]:
        """Of two that last ran on one night, the one that the cap cut short goes first."""
        earlier = [each for each in self.earlier(binding) if each.usd or each.measures]
        night = earlier[-1].night if earlier else ""
        return night, sum(bool(each.measures) for each in earlier if each.night == night)

    def take_turn(self, binding: Binding, progress: Progress, *, is_first: bool) -> str:
        """Returns why it fell short of the whole slice, if it did."""
        earlier, done = self.earlier(binding), {each.task for each in self.judged(binding)}
        # So a cap that covers only part of the slice still gets round all of it.
        last = {each.task: (each.night, bool(each.measures)) for each in earlier}
        due = sorted(self.tasks.keys() - done, key=lambda key: (last.get(key, ("", False)), key))
        if not due:
            return ""
        if lack := _lack_of(binding):
            unmade = Attempt(binding.identity, self.night, due[0], None, "", 0, {}, lack)
            records.record_attempts(self.repo, [unmade])
            return lack
        if not (is_first or done or self._can_pay(earlier, len(due))):
            return _WAITS
        model = MeteredModel(self.repo, self.config, binding, self.night)
        problems: list[str] = []
        for count, key in enumerate(due, len(done)):
            progress(f"Trying {binding.name}", count, len(self.tasks))
            problems.append(self._attempt(binding, model, key).problem)
            is_down = len(problems) >= _VOID_IN_A_ROW and all(problems[-_VOID_IN_A_ROW:])
            if is_down or problems[-1] == _OUT_OF_MONEY:
                break
        return next(filter(None, reversed(problems)), "")

    def _can_pay(self, earlier: Sequence[Attempt], count: int) -> bool:
        costs = [each.usd for each in earlier if each.measures][-_ATTEMPTS_PRICED:]
        left = (self.budget.caps.usd or 0) - self.budget.used.priced_usd
        return count * mean(costs or [0]) <= left

    def _attempt(self, binding: Binding, model: MeteredModel, key: str) -> Attempt:
        config, entrant = self.config, Entrant.of(binding)
        made = attempt_task(self.repo, config, self.tasks[key], entrant, self.budget, models=model)
        if any(isinstance(e, Result) and e.stop is Stop.INTERRUPTED for e in made.events):
            raise KeyboardInterrupt
        if made.is_out_of_money:
            problem = _OUT_OF_MONEY
        elif made.seconds >= 60 * config["bench"]["task_minutes"]:
            problem = "It ran out of time, which a slow provider can cause."
        else:
            problem = (made.reason or "No answer came.") if made.verdict is Verdict.UNJUDGED else ""
        shape = (binding.thinking, binding.context_tokens, binding.max_output_tokens)
        setup = records.digest([__version__, shape, config["agent"], config["context"]])
        figures = {} if problem else figures_of(made)
        place = (binding.identity, self.night, key)
        attempt = Attempt(*place, made.fingerprint, setup, made.usd or 0, figures, problem)
        records.record_attempts(self.repo, [attempt])
        return attempt
