import threading
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from atlasd.bench import running
from atlasd.bench.advice import advise, put_in_force, role_settings
from atlasd.bench.attempts import Attempt
from atlasd.bench.entrants import Entrant
from atlasd.bench.environments import overlaid
from atlasd.bench.leaderboard import standings, wilson
from atlasd.bench.running import Plan, run_plan
from atlasd.bench.tasks import Result, Task, Verdict, past_results, store_result
from atlasd.models.binding import Binding
from atlasd.models.roles import Roles

MODEL = Entrant.of(Binding("editor", "ollama", "small"))


def tasks_of(count):
    """One a day from the 1st of January."""
    first = int(datetime(2025, 1, 1, tzinfo=UTC).timestamp())
    return [
        Task(str(n), "c", "b", first + n * 86400, "Do", "commit", "ab"[n % 2], "fix", 1, ".", "go")
        for n in range(count)
    ]


def results_of(entrant, count, solved, usd):
    verdicts = (Verdict.RESOLVED if n in solved else Verdict.UNRESOLVED for n in range(count))
    return [Result("", "", str(n), entrant, 0, v, "", None, 0, usd) for n, v in enumerate(verdicts)]


def test_the_interval_is_wilsons():
    assert wilson(5, 10) == pytest.approx((0.2366, 0.7634), abs=1e-4)
    assert wilson(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)


def test_the_leaderboard_splits_by_cutoff_and_cluster_and_never_takes_unknown_for_free():
    results = results_of("x/a", 40, range(30, 40), 0.1) + results_of("x/b", 40, range(20), None)
    results.append(replace(results[-1], entrant="x/a", verdict=Verdict.UNJUDGED))
    b, a = standings(tasks_of(40), results, {"a": "2025-01"})
    assert (a.all.rate, a.all.cost_per_solve) == (0.25, pytest.approx(0.4))
    assert (a.after_cutoff.tasks, a.after_cutoff.rate) == (9, 1)
    assert {name: each.resolved for name, each in a.clusters.items()} == {"a fix": 5, "b fix": 5}
    assert (b.possibly_contaminated, b.after_cutoff, b.all.cost_per_solve) == (True, None, None)
    assert not standings(tasks_of(40), results, {"x/b": "2024-12-31"})[0].possibly_contaminated


def test_from_30_tasks_a_cheap_editor_and_a_ladder_are_advised_and_then_applied(repository):
    config = repository.config
    results = [
        *results_of("ollama/dear", 30, range(2, 22), 1),
        *results_of("ollama/cheap", 30, range(18), 0.1),
        *results_of("ollama/poor", 30, range(3), 0),
        *results_of("an outside agent", 30, range(30), 0),
    ]
    assert advise(config, tasks_of(29), results) is None
    advice = advise(config, tasks_of(30), results)
    assert advice.ladder == ("ollama/cheap", "ollama/dear")
    assert (advice.ladder_rate, advice.possibly_contaminated) == (22 / 30, True)
    assert not repository.config["roles"].get("editor")

    put_in_force(repository.repo, role_settings(config, advice))
    roles = Roles.of(repository.config)
    bound = [roles.binding(role).model for role in ("editor", roles.stronger("editor"), "planner")]
    assert bound == ["cheap", "dear", "dear"]


class Spender:
    """Attempts that want 30 cents each."""

    def __init__(self, repository, monkeypatch):
        self.repo, self.config = repository.repo, repository.config
        self.spent, self.meeting, self.verdict = [], None, Verdict.RESOLVED
        monkeypatch.setattr(running, "attempt_approved", self.attempt)

    def attempt(self, repo, config, task, entrant, budget, controls):
        if self.meeting and int(task.id) < self.meeting.parties:
            self.meeting.wait(60)
        self.spent.append(usd := min(0.3, budget.caps.usd))
        if usd < 0.3:
            return Attempt(Verdict.UNRESOLVED, is_out_of_money=True, usd=usd)
        return Attempt(self.verdict, usd=None if entrant.command else usd)

    def plan(self, cap, entrant=MODEL):
        config = overlaid(self.config, bench={"max_cost": cap, "max_task_cost": 0.5})
        return Plan.of(self.repo, config, [entrant], tasks_of(8))

    def run(self, cap, entrant=MODEL, jobs=1):
        return run_plan(self.repo, self.config, self.plan(cap, entrant), jobs)


@pytest.fixture
def spender(repository, monkeypatch):
    return Spender(repository, monkeypatch)


def test_the_cap_holds_in_parallel_and_on_resuming_and_a_cut_attempt_is_no_failure(spender):
    spender.meeting = threading.Barrier(3)
    assert spender.run(1.6, jobs=8).is_capped
    assert not spender.run(1.6, jobs=8).results
    assert sum(spender.spent) == pytest.approx(1.6)
    assert not spender.run(10, jobs=8).is_capped
    verdicts = [each.verdict for each in past_results(spender.repo)]
    assert sorted(verdicts) == [Verdict.RESOLVED] * 8 + [Verdict.UNJUDGED]


def test_an_attempt_that_was_killed_or_tells_no_cost_counts_as_all_that_it_was_allotted(spender):
    outside = Entrant("outside", command="agent")
    run = spender.plan(1.7, outside).id
    store_result(spender.repo, Result("k", run, "0", "outside", 0, Verdict.UNJUDGED, "", None, 0.5))
    assert [each.task for each in spender.run(1.7, outside).results] == ["0", "1"]


def test_an_entrant_is_given_up_after_three_outages_in_a_row(spender):
    spender.verdict = Verdict.UNJUDGED
    assert len(spender.run(10).results) == 3
    assert len(spender.plan(10).pairs) == 8
