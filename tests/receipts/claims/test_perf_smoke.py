import random

import pytest

from atlas_verify.speed import Comparison, Pace
from atlas_verify.speed.comparison import LOOKS

pytestmark = pytest.mark.slow


def judged(repository, benchmark, before, after, code=0):
    repository.commit({"work.sh": before})
    repository.write({"work.sh": after})
    repository.atlas("config", "set", "benchmarks.work", f"{{command: sh work.sh, {benchmark}}}")
    claims = repository.atlas("receipts", "--only", "perf_smoke", "--json", code=code).json[
        "claims"
    ]
    return next(claim for claim in claims if claim["name"] == "perf_smoke")


def paces(slowdown, noise, trials):
    """What the racing would decide on a simulated machine that has spikes."""
    chance = random.Random(7)

    def run():
        return chance.lognormvariate(0, noise) * (5 if chance.random() < 0.05 else 1)

    for _ in range(trials):
        pairs = tuple((run(), run() * slowdown) for _ in range(LOOKS[-1]))
        looks = (Comparison(pairs[:count], budget_percent=10).pace for count in LOOKS)
        yield next((pace for pace in looks if pace is not Pace.UNCLEAR), Pace.UNCLEAR)


@pytest.mark.parametrize("noise", [0.01, 0.5])
def test_a_change_right_at_its_budget_hardly_ever_fails_however_noisy_the_machine(noise):
    assert list(paces(1.1, noise, 500)).count(Pace.OVER) <= 2


def test_clear_cases_are_decided():
    assert set(paces(1.3, 0.03, 50)) == {Pace.OVER}
    assert set(paces(1.0, 0.03, 50)) == {Pace.WITHIN}


def test_a_slower_change_fails_with_its_noise_stated(repository):
    claim = judged(repository, "budget_percent: 0", "true\n", "sleep 0.1\n", code=1)
    (measured,) = claim["evidence"]["benchmarks"]
    assert (claim["status"], measured["pace"]) == ("fail", "over")
    low, high = measured["interval_percent"]
    assert low <= measured["slowdown_percent"] <= high
    assert "noise" in claim["evidence"]["findings"][0]["message"]


def test_each_side_is_set_up_from_its_own_files(repository):
    benchmark = "budget_percent: 0, setup: 'sed -i s/nap/sleep/ work.sh'"
    assert judged(repository, benchmark, "nap 0.1\n", "nap 0\n")["status"] == "pass"
    assert repository.read("work.sh") == "nap 0\n"


@pytest.mark.parametrize(
    ("before", "after", "status", "said"),
    [
        ("true\n", "exit 1\n", "fail", "fails on the change"),
        ("exit 1\n", "true\n", "skipped", "fails on the base"),
        ("true\n", "test ! -e ran && touch ran\n", "skipped", "fails on some runs"),
    ],
)
def test_a_command_that_fails_is_blamed_on_the_right_side(repository, before, after, status, said):
    claim = judged(repository, "", before, after, code=int(status == "fail"))
    assert claim["status"] == status
    assert said in claim["evidence"]["findings"][0]["message"]


def test_a_benchmark_for_other_paths_does_not_run(repository):
    claim = judged(repository, "paths: [src]", "true\n", "exit 1\n")
    assert claim["reason"] == "no benchmark is for the changed paths"


def test_a_clones_benchmarks_wait_for_approval(repository):
    repository.commit({".atlas/perf.yaml": "benchmarks:\n  work:\n    command: exit 1\n"})
    assert "atlas approve" in repository.atlas("receipts", "--only", "perf_smoke").out
