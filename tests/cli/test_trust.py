from datetime import UTC, datetime, timedelta

import pytest

from tests.outside_agent import functions
from tests.team import SHOP, Team, add_origin


def test_with_no_commit_there_is_nothing_to_judge_and_a_bad_date_is_refused(repository):
    repository.write({".atlas/policies.yaml": "trust: {min_changes: 1, caps: {pay/: T0}}\n"})
    result = repository.atlas("trust")
    assert result.out.startswith("NOTHING EARNED")
    assert "trust.min_changes" in result.err
    assert repository.atlas("trust", "--json", "explain", "pay/a.py").json["tier"] == "T0"
    assert "not a date" in repository.atlas("trust", "--as-of", "soon", code=2).err


@pytest.mark.slow
def test_a_year_of_real_commits_shows_promotion_demotion_a_cap_and_decay(repository):
    start = datetime.now(UTC) - timedelta(days=365)
    team = Team(repository, start)

    def trust(on, *args):
        return repository.atlas("trust", *args, "--as-of", (start + timedelta(days=on)).isoformat())

    def scope(on):
        (found,) = trust(on, "--json").json["scopes"]
        return found

    for number in range(1, 21):
        team.merges(f"step{number}", on=2 * number)
    repository.git("revert", "--no-commit", team.merges("mistake", on=50))
    team.commit(53, message='Revert "Change"')
    team.merges("again", on=100)
    for number in range(4):
        team.person_replaces("log_first(total", f"log_first(total + {number}")
        team.commit(120 + number, message="Fix a crash in first")

    assert scope(36.5)["next"] == "src/api/ is 2 clean merges from T2"
    assert scope(41)["tier"] == "T2"
    drawn = trust(54).out
    assert "29 days with no revert from T2" in drawn
    assert "src/api/ needs receipts until" in drawn
    assert [scope(130)[key] for key in ("tier", "earned", "clean")] == ["T1", "T2", 21]
    explained = trust(130, "explain", SHOP).out
    assert "has a landmine (first)" in explained
    assert "reverted by" in explained

    log = repository.atlas("trust", "log", "src", "--json").json["events"]
    kinds = [event["kind"] for event in reversed(log)]
    assert kinds == ["promoted", "demoted", "promoted", "decayed", "capped"]
    assert repository.atlas("trust", "--evaluate", "log", "--json").json["events"] == log
    repository.atlas("scars", "dismiss", f"{SHOP}:1", "--reason", "Mended for good")
    assert "uncapped" in repository.atlas("trust", "log", "--limit", "1").out


@pytest.mark.slow
def test_a_fresh_clone_with_no_key_gets_the_same_answers_by_the_command(repository, tmp_path):
    server = add_origin(repository)
    key = repository.atlas("keys", "export").out
    repository.commit({".atlas/keys/ann.pem": key, SHOP: functions("first", "last")})
    Team(repository, datetime.now(UTC) - timedelta(days=2)).merges("one", on=1)
    repository.git("push", "origin", "main")
    assert repository.atlas("share", "push").out.startswith("PUSHED  1 edit, 1 receipt")

    ci, elsewhere = server.clone(tmp_path / "ci"), {"ATLAS_HOME": str(tmp_path / "ci-home")}
    assert "signed by ann" in ci.atlas("share", "pull", env=elsewhere).out

    def both(*args):
        return ci.atlas(*args, "--json", env=elsewhere).json, repository.atlas(*args, "--json").json

    theirs, ours = both("trust")
    assert theirs["scopes"] == ours["scopes"]
    assert theirs["scopes"][0]["proven"] == 1
    fields = ("line", "commit", "origin", "evidence", "agent", "model", "session")
    theirs, ours = ([[row[f] for f in fields] for row in d["lines"]] for d in both("why", SHOP))
    assert theirs == ours
    theirs, ours = both("receipts", "show", "HEAD")
    assert theirs["claims"] == ours["claims"]
