from dataclasses import replace

import click
import pytest

from atlas_miners.provenance.sessions import Turn, note_turns
from atlas_store.errors import AtlasError, UsageError
from atlasd.recall import records
from atlasd.recall.campaign import BATCH_HUNKS, Campaign, Recalled, Selection, Standing, State
from atlasd.recall.commits import as_change, moved, worktree_of
from tests.recall.shop import APRIL, BROKEN, SOUND, UNTESTED


def test_hunks_are_selected_by_name_fingerprint_date_path_and_skill(shop):
    shop.wrote("cart/price.py", BROKEN, fingerprint="fp-1")
    shop.wrote("cart/price.py", SOUND, "model-2")
    session = shop.wrote("till/fee.py", UNTESTED, at=APRIL)
    note_turns(shop.repo, [Turn("codex", session, "1", APRIL, skill="debug,refactor")])

    def paths(*options):
        found = shop.ask("--dry-run", "--json", "--model", *options)
        return [hunk["path"] for hunk in found["hunks"]], found["boundary"]["unidentified"]

    assert paths("MODEL-1") == (["cart/price.py", "till/fee.py"], 0)
    assert paths("fp-1") == (["cart/price.py"], 4)
    assert paths("model-1", "--since", "2026-04-02") == (["till/fee.py"], 0)
    assert paths("model-1", "--paths", "c*/*.py") == (["cart/price.py"], 0)
    assert paths("model-1", "--skill", "Refactor") == (["till/fee.py"], 2)
    assert records.recalls(shop.repo) == []


def test_the_preview_gives_budget_and_boundary_and_nothing_runs_unconfirmed(shop):
    shop.wrote("cart/price.py", BROKEN)
    shown = shop.ask("--model", "model-1", "--dry-run")
    assert "cart/price.py:1-2" in shown and "Up to 60 minutes" in shown
    assert "invisible to a recall: 2 of 4 lines" in shown
    with pytest.raises(UsageError, match="no terminal"):
        shop.ask("--model", "model-1")
    assert records.recalls(shop.repo) == []


def test_a_mistake_is_not_taken_for_good_news(shop):
    shop.wrote("cart/price.py", BROKEN)
    assert "These have lines here: model-1" in shop.ask("--model", "modle-1")
    for wrong in (["--model", "model-1", "--paths", "crat/*"], [], ["resume", "RN-0"]):
        with pytest.raises(UsageError):
            shop.ask(*wrong)
    for wrong in (["--since", "March"], ["--since", "2999-01-01"], ["--max-cost", "nan"], ["list"]):
        with pytest.raises(click.UsageError):
            shop.ask("--model", "model-1", *wrong)


def test_a_recall_keeps_to_the_code_that_it_began_with_and_to_one_process(shop):
    shop.wrote("cart/price.py", SOUND, "model-2")
    shop.wrote("cart/price.py", BROKEN)
    campaign = shop.begin()
    assert shop.begin() == campaign == records.find(shop.repo, campaign.id.lower())
    (hunk,) = campaign.hunks
    (file,) = as_change(shop.repo, campaign.snapshot, [hunk]).files
    assert file.lines == {5, 6}

    longer = BROKEN.replace("return price + count", "cost = price * count\n    return cost")
    later = shop.repository.commit({"cart/price.py": longer})
    assert moved(shop.repo, hunk, campaign.snapshot, later) == replace(
        hunk, start_line=1, end_line=3
    )
    later = shop.repository.commit({"cart/price.py": SOUND})
    assert moved(shop.repo, hunk, campaign.snapshot, later) is None
    with records.held(shop.repo, campaign.id), pytest.raises(AtlasError, match="Another process"):
        shop.ask("dismiss", campaign.id)


def test_a_run_that_is_out_of_time_stops_with_its_hunks_pending(shop):
    shop.wrote("NOTES.md", "Prices are in cents, and are never rounded.\n")
    shop.wrote("setup.sql", "CREATE TABLE prices (cents INTEGER);\n")
    stopped = shop.ask("--model", "model-1", "--max-minutes", "1e-12", "--yes", "--json", code=3)
    assert (stopped["state"], stopped["counts"]["pending"]) == ("stopped", 2)
    done = shop.ask("resume", stopped["id"], "--yes", "--json", code=3)
    assert done["state"] == "done"
    assert [hunk["status"] for hunk in done["hunks"]] == ["not-applicable", "unchecked"]
    assert "NOT-APPLICABLE" in shop.ask("--model", "model-1", "--paths", "*.md", "--yes", code=0)


def test_a_dismissed_recall_that_is_resumed_keeps_its_code_again(shop):
    shop.wrote("NOTES.md", "Prices are in cents, and are never rounded.\n")
    campaign = shop.begin()
    shop.ask("dismiss", campaign.id)
    shop.ask("resume", campaign.id, "--yes")
    assert shop.repo.find_commit(f"refs/atlas-recalls/{campaign.id}") == campaign.snapshot


def test_config_written_after_a_recall_began_is_no_part_of_a_repair(shop):
    began = shop.repository.commit({".gitignore": "policies.yaml\n"})
    shop.repository.write({".atlas/config.yaml": "{}", ".atlas/policies.yaml": "{}"})
    with worktree_of(shop.repo, began) as worktree:
        assert worktree.project_path("policies.yaml").exists()
        assert not worktree.git("status", "--porcelain")


def test_a_large_module_is_verified_in_batches_of_whole_files():
    hunks = tuple(
        Recalled(path, line, line, "recorded", "codex", "m", None, "s", "./")
        for path in "abc"
        for line in range(BATCH_HUNKS - 1)
    )
    campaign = Campaign("RN-1", 0, Selection("m"), State.RUNNING, hunks=hunks)
    first = campaign.next_batch("./")
    assert first == [hunk for hunk in hunks if hunk.path != "c"]
    campaign = campaign.with_hunks(replace(hunk, status=Standing.PASSED) for hunk in first)
    assert {hunk.path for hunk in campaign.next_batch("./")} == {"c"}
