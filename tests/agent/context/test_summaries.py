from functools import partial

import pytest

from atlas_miners.index import query
from atlasd.agent.context import build_context, weak_summariser
from atlasd.agent.context.pieces import tokens_of
from atlasd.agent.context.summaries import subject_at, summary_of
from atlasd.models.budget import Budget, Caps
from tests.scripted_model import FakeModels, say

BILLING = "def charge(card):\n" + "".join(f"    card.check({n})\n" for n in range(200))


@pytest.fixture
def shop(repository):
    repository.write(
        {
            "shop/billing.py": BILLING + "\n\ndef refund(card):\n    return 1\n",
            ".git/atlas/models.yaml": "roles:\n  weak: {provider: ollama, model: small}\n",
        }
    )
    return repository


def summary(shop, models, *place, budget=None):
    subject = query(shop.repo, shop.config, partial(subject_at, path=place[0], symbol=place[1]))
    return summary_of(shop.repo, subject, weak_summariser(shop.config, models, budget or Budget()))


def test_each_level_is_held_to_its_size(shop):
    models = FakeModels(weak=[say("It bills the card. " * 200)] * 3)
    places = [("shop/billing.py", "charge"), ("shop/billing.py", None), ("shop", None)]
    for place, limit in zip(places, (40, 120, 250), strict=True):
        written = summary(shop, models, *place)
        assert limit - 10 < tokens_of(written) <= limit
        assert written.endswith("card.")
    assert {role for role, _ in models.asked} == {"weak"}


def test_a_summary_is_paid_for_again_only_when_its_own_code_changes(shop):
    models = FakeModels(weak=[say("First."), say("Second.")])
    assert summary(shop, models, "shop/billing.py", "charge") == "First."
    shop.write({"shop/billing.py": "import os\n" + BILLING})
    assert summary(shop, models, "shop/billing.py", "charge") == "First."
    shop.write({"shop/billing.py": BILLING + "    return card\n"})
    assert summary(shop, models, "shop/billing.py", "charge") == "Second."


def test_the_editor_is_not_asked_in_place_of_a_weak_model(repository):
    assert weak_summariser(repository.config, FakeModels(), Budget()) is None


def test_a_spent_budget_leaves_the_summary_absent(shop):
    models = FakeModels(weak=[say("Never said.")])
    assert summary(shop, models, "shop", None, budget=Budget(Caps(usd=0.001))) is None
    assert not models.asked


@pytest.mark.slow
def test_a_context_has_summaries_only_once_a_model_has_written_them(shop):
    build, budget = partial(build_context, shop.repo, shop.config, "`charge`"), Budget()
    assert "Summaries" not in build().text
    summarise = weak_summariser(shop.config, FakeModels(weak=[say("It bills.")] * 3), budget)
    assert "shop/billing.py charge: It bills." in build(summarise=summarise).text
    assert budget.used.usd > 0
    assert "shop/billing.py: It bills." in build().text
