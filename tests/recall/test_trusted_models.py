import json

from atlasd.models.fingerprints import run_probe
from atlasd.models.probe import Sample
from atlasd.recall.campaign import Campaign, Recalled, Selection, State
from atlasd.recall.trusted_models import TrustedModels


def bound(shop, home, recalled, fingerprint=None):
    server = {"provider": "openai-compatible", "base_url": "http://127.0.0.1:1/v1"}
    roles = {
        "editor": {**server, "model": "maker/Model-1", "fallbacks": ["spare"]},
        "spare": {**server, "model": "model-2", "escalate_to": "same"},
        "same": {**server, "model": "model-1"},
        "weak": {**server, "model": "model-1"},
    }
    (home / ".atlas").mkdir(exist_ok=True)
    (home / ".atlas/models.yaml").write_text(json.dumps({"roles": roles}))
    hunk = Recalled("a.py", 1, 1, "recorded", "atlas", "model-1", fingerprint, "s", "./")
    campaign = Campaign("RN-1", 0, Selection(recalled), State.RUNNING, hunks=(hunk,))
    return TrustedModels(shop.repo, shop.repository.config, campaign, "editor")


def test_no_role_reaches_the_recalled_model(shop, home):
    models = bound(shop, home, "model-1")
    assert models.has("editor") and not models.has("same")
    assert models.stronger("spare") is None
    assert models.has("weak")


def test_a_recalled_fingerprint_bars_its_model_until_a_probe_sees_it_change(shop, home):
    binding = bound(shop, home, "model-1").roles.binding("same")
    old = run_probe(binding, lambda: Sample.of("build-1", "one way"), 0).fingerprint.id
    assert not bound(shop, home, old, old).has("same")
    run_probe(binding, lambda: Sample.of("build-2", "another"), 1)
    assert bound(shop, home, old, old).has("same")
    assert not bound(shop, home, "model-1", old).has("same")
