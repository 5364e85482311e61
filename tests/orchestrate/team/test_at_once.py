import threading

import pytest

from atlas_store.config import load_config
from atlasd.agent.events import Notice, Stop
from atlasd.agent.task import Surroundings, budget_for
from atlasd.edits import Mode, Permission
from atlasd.models.asking import CancelledError
from atlasd.orchestrate.team import at_once as module
from atlasd.orchestrate.team.at_once import at_once
from tests.orchestrate.team.crew import PATIENCE
from tests.scripted_model import FakeModels


@pytest.fixture
def events():
    return []


@pytest.fixture
def given(events):
    config = load_config(None)
    budget = budget_for(config, steps=20, cost=1)
    return Surroundings(config, FakeModels(), Permission(Mode.PLAN), budget, events.append)


def until_stopped(own):
    assert own.controls.cancel.wait(PATIENCE)
    raise CancelledError


def test_one_that_raises_or_overspends_leaves_the_others_their_share(given):
    spent = threading.Event()

    def greedy(own):
        try:
            while True:
                own.budget.step()
        finally:
            spent.set()

    def late(own):
        spent.wait(PATIENCE)
        own.budget.step()
        return own.budget.caps.usd

    capped, crashed, usd = at_once(given, [greedy, lambda _: 1 / 0, late])
    assert (capped.stop, crashed.stop, usd) == (Stop.CAP, Stop.ERROR, pytest.approx(0.3))
    assert given.budget.steps == 7
    assert capped.reason.startswith("Stopped at its share of the cap, 6 steps.")


def test_one_that_ignores_its_time_limit_is_left_behind_and_not_heard(given, events, monkeypatch):
    monkeypatch.setattr(module, "_GRACE_SECONDS", 0)
    release, spoke = threading.Event(), threading.Event()

    def deaf(own):
        release.wait(PATIENCE)
        own.sink(Notice("", "warning", "late"))
        spoke.set()

    (lost,) = at_once(given, [deaf], minutes=1e-6)
    release.set()
    assert spoke.wait(PATIENCE)
    assert (lost.stop, "max_child_minutes" in lost.reason, events) == (Stop.CAP, True, [])


def test_to_interrupt_the_parent_ends_them_all(given):
    outcomes = at_once(given, [until_stopped, until_stopped, lambda _: given.controls.interrupt()])
    assert [each.stop for each in outcomes[:2]] == [Stop.INTERRUPTED] * 2
