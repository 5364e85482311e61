"""Nights on a real ledger. The attempt at a task, which has tests of its own, is played."""

import json
from dataclasses import dataclass, field
from datetime import date, timedelta

import pytest

from atlas_store.config import load_config
from atlas_store.errors import UsageError
from atlasd.bench.attempts import Attempt
from atlasd.bench.tasks import Verdict, store_task
from atlasd.canary import card, night, response
from atlasd.canary.status import all_alerts
from atlasd.daemon.jobs import find_job
from atlasd.health.canary import check_canary
from atlasd.models.asking import Reply, Request
from atlasd.models.budget import OverBudgetError
from atlasd.models.client import open_models
from atlasd.models.reroutes import is_doubted
from atlasd.models.spend import Charge, record_spend
from atlasd.models.usage import Usage
from atlasd.recall.records import recalls
from tests.canary.scenes import variants
from tests.scripted_model import say

pytestmark = pytest.mark.slow


@dataclass
class World:
    repo: object
    home: object
    day: date = date(2026, 3, 1)
    verdict: Verdict = Verdict.RESOLVED
    """Of `main`. Any other model solves every task."""
    fingerprint: str = "fp-old"
    usd: float = 0.01
    tried: list = field(default_factory=list)

    def today(self):
        return self.day

    def set_up(self, tasks=30, config=None, **roles):
        base = {"provider": "ollama", "price": {"input": 1, "output": 1}, "context_tokens": 9000}
        roles = {
            name: base | each for name, each in (roles or {"editor": {"model": "main"}}).items()
        }
        self.home.mkdir(exist_ok=True)
        (self.home / "models.yaml").write_text(json.dumps({"roles": roles}))
        (self.home / "config.yaml").write_text(json.dumps(config or {}))
        for task in variants(tasks):
            store_task(self.repo, task)
        self.config = load_config(self.repo)

    def attempt(self, repo, config, task, entrant, budget, models):
        model, cost = entrant.binding.model, Usage(priced_usd=self.usd)
        try:
            with budget.reserve(lambda _: cost, 1) as held:
                held.used = cost
        except OverBudgetError:
            return Attempt(Verdict.UNRESOLVED, is_out_of_money=True)
        request = Request([], purpose="canary", session=models.session)
        charge = Charge("editor", entrant.binding, request, cost, 0, True, False)
        record_spend(repo, str(len(self.tried)) + models.session, charge)
        self.tried.append((model, task.id))
        reply = Reply(say("Done."), cost, "ollama", model, self.fingerprint)
        verdict = self.verdict if model == "main" else Verdict.RESOLVED
        return Attempt(verdict, "The provider is down.", replies=(reply,), usd=self.usd, tokens=900)

    def nights(self, count=1, **changes):
        vars(self).update(changes)
        for _ in range(count):
            self.day += timedelta(days=1)
            done = night.run_night(self.repo, self.config)
        return done

    def drift(self, **changes):
        self.nights(5)
        return self.nights(3, verdict=Verdict.UNRESOLVED, **changes)

    @property
    def first_asked(self):
        return open_models(self.repo, self.config)._route("editor")[0].model


WITH_SPARE = {"editor": {"model": "main", "fallbacks": ["spare"]}, "spare": {"model": "spare"}}


@pytest.fixture
def world(repository, home, monkeypatch):
    made = World(repository.repo, home / ".atlas")
    monkeypatch.setattr(night, "attempt_task", made.attempt)
    monkeypatch.setattr(night, "date", made)
    return made


def test_the_job_is_off_by_default_and_a_run_says_what_it_lacks(world):
    config = load_config(world.repo)
    assert "canary.enabled is off" in find_job("canary").work(world.repo, config, None)
    assert not list(check_canary(world.repo))
    with pytest.raises(UsageError, match="No model is bound"):
        night.run_night(world.repo, config)
    world.set_up(tasks=0)
    with pytest.raises(UsageError, match="no tasks"):
        world.nights()


def test_roles_that_share_a_model_run_it_once_a_night_and_an_unpriced_one_never(world):
    unpriced = {"model": "x", "provider": "openai-compatible", "base_url": "http://127.0.0.1:9/v1"}
    world.set_up(6, editor={"model": "main"}, judge={"model": "main"})
    roles = json.loads((world.home / "models.yaml").read_text())["roles"] | {"weak": unpriced}
    (world.home / "models.yaml").write_text(json.dumps({"roles": roles}))
    world.config = load_config(world.repo)

    first = world.nights()

    assert night.run_night(world.repo, world.config).spent == first.spent == pytest.approx(0.06)
    assert len(world.tried) == 6
    assert first.models[0].roles == ["editor", "judge"]
    assert "Give roles.weak.price" in first.models[1].nights[-1].problem


def test_models_take_turns_when_the_cap_covers_one(world):
    world.set_up(6, **WITH_SPARE)

    done = [world.nights(usd=0.05) for _ in range(4)]

    whole = [[turn.model for turn in each.turns if turn.judged == 6] for each in done]
    assert whole == [["ollama/main"], ["ollama/spare"]] * 2
    assert "waits its turn" in done[-1].turns[1].note
    assert max(each.spent for each in done) <= 0.4


def test_a_cap_that_covers_part_of_the_slice_gets_round_it_and_fails_nothing(world):
    world.set_up(6)

    done = world.nights(4, usd=0.15)

    assert len(set(world.tried)) == 6
    assert (done.turns[0].passed, done.turns[0].judged) == (2, 2)


def test_an_outage_raises_no_alert_and_is_no_clean_bill(world):
    world.set_up(6, {"canary": {"enabled": True}})
    world.nights(5)

    done = world.nights(3, verdict=Verdict.UNJUDGED)

    assert (done.models[0].state, all_alerts(world.repo)) == ("unchecked", [])
    assert len(world.tried) == 5 * 6 + 3 * 2
    assert "could not be judged on 2026-03-09" in next(check_canary(world.repo)).detail


def test_confirmed_drift_reroutes_proposes_a_recall_and_reverts_on_recovery(world):
    world.set_up(config={"recall": {"on_drift": True}}, **WITH_SPARE)

    world.drift(fingerprint="fp-new")

    (alert,), (recall,) = all_alerts(world.repo), recalls(world.repo)
    assert (world.first_asked, recall.selection.model) == ("spare", "fp-new")
    assert is_doubted(world.repo, world.config, "editor")
    assert not is_doubted(world.repo, world.config, "spare")
    assert "editor is rerouted to ollama/spare" in next(check_canary(world.repo)).detail
    facts, guesses = card.card(alert).split("## Measured facts")[1].split("## Inferences")
    assert "pass rate from 100% to 0%" in facts
    assert "suggest" not in facts
    assert "suggests that the provider updated" in guesses

    world.nights(2, verdict=Verdict.RESOLVED)
    assert world.first_asked == "spare"
    done = world.nights()

    kinds = [each.kind for each in all_alerts(world.repo)[0].events]
    assert kinds == ["alert", "reroute", "recall", "recovery", "restore"]
    assert (world.first_asked, done.models[0].nights_counted) == ("main", 8)


def test_under_thirty_tasks_an_alert_is_low_confidence_and_does_nothing(world, repository):
    world.set_up(29, {"recall": {"on_drift": True}}, **WITH_SPARE)

    assert world.drift().low_confidence

    assert (world.first_asked, recalls(world.repo)) == ("main", [])
    shown = repository.atlas("canary", "alerts", "EDITOR").out
    assert "open, low confidence" in shown
    assert "suggests serving or config drift" in shown


def test_an_override_holds_for_its_fingerprint_only_and_can_be_taken_back(world):
    world.set_up()
    assert "has no fallback" in world.drift().models[0].response

    def is_capped():
        return is_doubted(world.repo, world.config, "editor")

    response.override(world.repo, all_alerts(world.repo)[0])
    assert not is_capped()
    response.override(world.repo, all_alerts(world.repo)[0], undo=True)
    assert is_capped()
    response.override(world.repo, all_alerts(world.repo)[0])
    assert world.nights().models[0].alert is None

    world.nights(8, verdict=Verdict.RESOLVED)
    while world.nights(verdict=Verdict.UNRESOLVED).models[0].state != "alert":
        assert world.day < date(2026, 4, 9)
    assert not is_capped()
    world.nights(fingerprint="fp-new")
    assert is_capped()


def test_the_command_shows_a_drift_and_overrides_it(world, repository):
    world.set_up(**WITH_SPARE)
    assert "No alert is open" in repository.atlas("canary", "override", code=2).err
    world.drift()

    shown = repository.atlas("canary").out
    assert "DRIFTED  ollama/main (editor, fp-old)" in shown
    assert "6/6 6/6 0/6 0/6 0/6" in shown
    assert repository.atlas("canary", "override", "--json").json["state"] == "overridden"
    assert world.first_asked == "main"
    assert "reroute is back" in repository.atlas("canary", "override", "--undo", "fp-old").out
    assert "no alert for 'DA-0'" in repository.atlas("canary", "alerts", "DA-0", code=2).err
