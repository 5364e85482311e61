from atlas_miners.provenance.shares import summarise, surviving_hunks
from atlas_miners.provenance.survey import survey
from atlas_store.ledger import open_ledger
from tests.outside_agent import Agent, explained, function


def summary(repository, under=".", trusted=()):
    return summarise(survey(repository.repo, under, trusted), under, trusted)


def test_shares_count_each_grade_through_renames_and_after_history_changes(repository, agent):
    message = "Add\n\nCo-authored-by: Codex <noreply@openai.com>"
    repository.commit({"old.py": "a = 1\n\nb = 2\n"}, message, date="2020-01-01T00:00Z")
    repository.git("mv", "old.py", "new.py")
    agent.write("src/a/b/c.py", function("new"))
    repository.commit({"logo.png": b"\0"})
    found = summary(repository)
    assert summary(repository) == found
    assert (found.total.lines, found.total.recorded, found.total.declared) == (18, 4, 2)
    assert [(s.name, s.agent_lines) for s in found.agents] == [("claude-code", 4), ("codex", 2)]
    assert [s.name for s in found.models] == ["model-1", None]
    assert [(s.name, s.share) for s in found.folders] == [("src/a/", 1), ("./", round(2 / 14, 4))]
    assert summary(repository, "src").total.lines == 4

    repository.git("reset", "--soft", "HEAD~2")
    repository.commit(message="Squashed, without the trailer")
    assert [s.name for s in summary(repository).agents] == ["claude-code"]


def test_a_models_hunks_are_what_is_left_of_its_lines(repository, agent):
    agent.edit("shop.py", "def second", function("new") + "def second")
    Agent(repository, "session-2", "model-2").edit("shop.py", "price_of_new", "theirs")
    hunks = surviving_hunks(survey(repository.repo), "MODEL-1", ())
    assert [(hunk.start_line, hunk.end_line) for hunk in hunks] == [(6, 6), (8, 9)]


def test_a_record_under_an_unknown_key_is_in_no_share_and_displaces_none(repository, agent):
    agent.write("a.py", function("new"))
    with open_ledger(repository.repo) as ledger:
        ledger.execute(
            "CREATE TEMP TABLE copy AS SELECT * FROM edits;"
            "UPDATE copy SET signer = 'key', model = 'theirs', recorded_at = recorded_at + 1;"
            "INSERT INTO edits SELECT * FROM copy"
        )
        assert explained(repository, "a.py")[0].author.model == "model-1"
        ledger.execute("DELETE FROM edits WHERE signer = ''")
    assert explained(repository, "a.py")[0].edit.signer == "key"
    assert (summary(repository).total.recorded, summary(repository).untrusted_lines) == (0, 4)
    assert summary(repository, trusted={"key"}).total.recorded == 4


def test_a_record_under_an_unknown_key_does_not_silence_a_trailer(repository, agent):
    agent.write("a.py", function("new"))
    repository.commit({"b.py": "b = 1\n"}, "Add\n\nCo-authored-by: Codex <noreply@openai.com>")
    with open_ledger(repository.repo) as ledger:
        ledger.execute(
            "CREATE TEMP TABLE copy AS SELECT * FROM edits; UPDATE copy SET signer = 'key';"
            "DELETE FROM edits; INSERT INTO edits SELECT * FROM copy"
        )
    assert (summary(repository).total.declared, summary(repository).untrusted_lines) == (5, 0)
    assert summary(repository, trusted={"key"}).total.declared == 0
