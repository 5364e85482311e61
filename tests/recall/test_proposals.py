import base64
import json
from dataclasses import replace

import pytest

from atlas_receipts.keys import SigningKey
from atlas_store.errors import UsageError
from atlasd.health.recalls import check_recalls
from atlasd.recall import records
from atlasd.recall.advisories import ADVISORY, signed_advisory
from atlasd.recall.campaign import Selection
from atlasd.recall.proposals import propose_after_drift
from tests.recall.shop import BROKEN


def test_drift_proposes_once_and_only_if_switched_on_and_a_wider_recall_closes_that(shop):
    shop.wrote("cart/price.py", BROKEN)
    config, drift = shop.repository.config, (Selection("model-1", 1.0), "alert-1", "It fell.")
    assert propose_after_drift(shop.repo, config, *drift) is None
    config["recall"]["on_drift"] = True
    proposal = propose_after_drift(shop.repo, config, *drift)
    assert [propose_after_drift(shop.repo, config, *drift)] == records.recalls(shop.repo)
    assert [proposal.id in each.fix for each in check_recalls(shop.repo)] == [True]
    assert "cart/price.py:1-2" in shop.ask("resume", proposal.id, "--dry-run")
    shop.begin()
    assert records.find(shop.repo, proposal.id).state == "dismissed"


def test_an_advisory_becomes_a_proposal_that_not_even_yes_runs(shop, tmp_path):
    file = tmp_path / "advisory.json"
    shop.ask("advise", "--model", "m", "--since", "2026-03-01", "--reason", "Bad", "--out", file)
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    proposal = shop.ask("import", file, "--yes", "--json")
    assert (proposal["state"], proposal["selection"]["since"]) == (
        "proposed",
        "2026-03-01T00:00:00+00:00",
    )
    assert shop.ask("import", file, "--json") == proposal
    assert shop.ask("resume", proposal["id"], "--json")["state"] == "dismissed"


def test_an_advisory_that_is_unknown_altered_newer_or_malformed_is_refused(shop, tmp_path):
    key, file, pem = SigningKey.generate(), tmp_path / "advisory.json", tmp_path / "key.pem"
    pem.write_bytes(key.public.pem)
    whole = signed_advisory(Selection("model-1"), "It drops checks.", key)
    envelope = json.loads(whole)
    payload = base64.b64decode(envelope["payload"])
    envelope["payload"] = base64.b64encode(payload.replace(b"model-1", b"model-2")).decode()
    said = json.loads(payload)["predicate"]
    newer = replace(ADVISORY, predicate_type="urn:atlas:advisory:v2")
    for content, cause in [
        (json.dumps(envelope).encode(), "altered"),
        (newer.signed({}, said, key), "newer Atlas"),
        (ADVISORY.signed({}, {**said, "model": ["a"]}, key), "malformed"),
        (ADVISORY.signed({}, {**said, "since": "soon"}, key), "malformed"),
        (b"", "no advisory"),
    ]:
        file.write_bytes(content)
        with pytest.raises(UsageError, match=cause):
            shop.ask("import", file, "--key", pem)
    file.write_bytes(whole)
    with pytest.raises(UsageError, match="unknown key"):
        shop.ask("import", file)
    assert records.recalls(shop.repo) == []
    assert "It drops checks." in shop.ask("import", file, "--key", pem)
