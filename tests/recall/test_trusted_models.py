import json

import pytest

from atlasd.canary.records import Kind, record_event
from atlasd.models.asking import NoModelError
from atlasd.models.fingerprints import run_probe
from atlasd.models.probe import Sample
from atlasd.recall.campaign import Campaign, Recalled, Selection, State
from atlasd.recall.trusted_models import TrustedModels


def bound(shop, home, recalled, fingerprint=None, wrote="model-1"):
    server = {"provider": "openai-compatible", "base_url": "http://127.0.0.1:1/v1"}
    roles = {
        "editor": {**server, "model": "maker/Model-1", "fallbacks": ["spare"]},
        "spare": {**server, "model": "model-2", "escalate_to": "same"},
        "same": {**server, "model": "model-1"},
        "weak": {**server, "model": "model-1"},
    }
    (home / ".atlas").mkdir(exist_ok=True)
    (home / ".atlas/models.yaml").write_text(json.dumps({"roles": roles}))
    hunk = Recalled("a.py", 1, 1, "recorded", "atlas", wrote, fingerprint, "s", "./")
    campaign = Campaign("RN-1", 0, Selection(recalled), State.RUNNING, hunks=(hunk,))
    return TrustedModels(shop.repo, shop.repository.config, campaign, "editor")


def test_no_role_reaches_the_recalled_model(shop, home):
    models = bound(shop, home, "model-1")
    assert models.has("editor") and not models.has("same")
    assert models.stronger("spare") is None
    assert models.has("weak")


def test_the_alias_of_a_recalled_dated_model_is_barred_and_its_neighbour_is_not(shop, home):
    for dated in ("model-1-20260301", "model-1-2026-03-01", "model-1:latest"):
        assert not bound(shop, home, dated, wrote=dated).has("same")
    assert bound(shop, home, "model-1-5", wrote="model-1-5").has("same")


def test_a_drifted_model_repairs_nothing_until_it_is_restored(shop, home):
    spare = bound(shop, home, "model-1").roles.binding("spare").identity
    record_event(shop.repo, "alert-1", Kind.REROUTE, spare)
    with pytest.raises(NoModelError, match="has drifted"):
        bound(shop, home, "model-1").info("editor")
    record_event(shop.repo, "alert-1", Kind.RESTORE, spare)
    assert bound(shop, home, "model-1").has("editor")


def test_a_recalled_fingerprint_bars_its_model_until_a_probe_sees_it_change(shop, home):
    binding = bound(shop, home, "model-1").roles.binding("same")
    old = run_probe(binding, lambda: Sample.of("build-1", "one way"), 0).fingerprint.id
    assert not bound(shop, home, old, old).has("same")
    run_probe(binding, lambda: Sample.of("build-2", "another"), 1)
    assert bound(shop, home, old, old).has("same")
    assert not bound(shop, home, "model-1", old).has("same")
