import time

from atlas_miners.provenance.sessions import Turn, note_turns
from atlasd.codemods.curves import curves
from tests.muscle_memory.story import NAME


def test_a_codemod_lowers_the_cost_per_merged_change_and_unknown_is_not_free(learned, atlas):
    assert curves(learned.repo).total.usd_per_change is None
    turns = [Turn("claude-code", each, "1", time.time(), cost_usd=0.5) for each in "12"]
    note_turns(learned.repo, turns)
    assert "at least $1.00" in atlas("stats").out

    note_turns(learned.repo, [Turn("claude-code", "3", "1", 86400 * 5, cost_usd=2.0)])
    atlas("do", NAME, "--yes")
    learned.commit(message="Run it")

    found = atlas("stats", "--json").json["curves"]
    assert found["total"] == {
        "edits": 5,
        "codemod_edits": 2,
        "codemod_share": 0.4,
        "merged_changes": 2,
        "usd": 3.0,
        "unpriced": 0,
        "usd_per_change": 1.5,
    }
    assert (found["weeks"][0]["week"], found["weeks"][0]["usd"]) == ("1970-01-05", 2.0)
    assert "usd_per_change" in found["estimates"]
    assert atlas("stats", "--json", "--since", "30d").json["curves"]["total"]["usd"] == 1.0
