import time

import pytest

from atlas_miners.codemods import shapes
from atlas_miners.codemods.rule_file import digest_of
from atlas_miners.codemods.states import Status, record_state, states
from atlas_miners.scars import known
from atlas_miners.scars.landmine import Landmine
from atlas_store.ledger import open_ledger
from atlasd.codemods import nightly
from atlasd.models.asking import ModelError
from tests.muscle_memory.story import EDITS, FILE, NAME, REST, module, night, record, work
from tests.scripted_model import ModelServer, say

# The new argument differs each time, so no template holds it.
TIMEOUTS = {
    f"{word}.py": (f"fetch({word}, wait={n})\n", f"fetch({word}, timeout={n // 1000})\n")
    for word, n in (("a", 1500), ("b", 2750), ("c", 31024))
}
RULE = "```yaml\nlanguage: python\nrule: {pattern: 'fetch($A, wait=$N)'}\n%s\n```"
PLAUSIBLE = RULE % "fix: fetch($A, timeout=$N)"
RIGHT = RULE % (
    "transform: {S: {substring: {source: $N, endChar: -3}}}\nfix: fetch($A, timeout=$S)"
)


def verdicts(repository):
    return {each.name: (each.status, each.reason) for each in states(repository.repo)}


def test_three_sessions_become_a_codemod_that_runs_without_a_model_until_it_is_reverted(
    repository, atlas
):
    work(repository)
    assert "1 waiting" in atlas("jobs", "perform", "codemods").out
    assert f"atlas compile review {NAME}" in atlas("compile").out
    atlas("compile", "review", NAME, "--yes")
    repository.commit(message="Keep the codemod")

    atlas("do", NAME, "--yes")
    assert repository.read("src/d.py") == module("d", "log.warning")
    assert atlas("stats", "--json").json["usage"]["input_tokens"] == 0
    repository.commit(message="Run it")
    assert "ACTIVE" in atlas("compile").out

    repository.git("revert", "--no-edit", "HEAD")
    assert "reverted its change to lib/e.py" in atlas("do", NAME, "--yes", code=1).err
    assert "SUSPENDED" in atlas("compile").out
    assert repository.read("src/d.py") == REST["src/d.py"]

    atlas("compile", "review", NAME, "--yes")
    repository.commit(message="Move on")
    atlas("do", NAME, "src", "--yes")
    assert list(verdicts(repository)) == [NAME]


@pytest.mark.slow
def test_the_scheduled_job_learns_and_never_borrows_the_editor(repository, home):
    work(repository)
    with ModelServer() as server:
        server.bind(home / ".atlas")
        repository.atlas("jobs", "run", "codemods")
        assert not server.received
    assert verdicts(repository)[NAME] == ("waiting", "nobody has reviewed its other matches")


def test_a_silent_revert_of_one_file_suspends_and_other_work_on_its_lines_does_not(learned, atlas):
    atlas("do", NAME, "--yes")
    learned.commit(message="Run it")
    learned.commit({"lib/e.py": module("e", "log.error")}, "Be louder")
    assert "CLEAN" in atlas("do", NAME, "--check").out
    learned.commit({"src/d.py": REST["src/d.py"], "new.py": "x = 1\n"}, "Tidy")
    assert "is suspended" in atlas("do", NAME, "--yes", code=1).err


def test_a_plausible_wrong_rule_is_rejected_and_the_planner_is_not_asked_again(repository):
    work(repository, TIMEOUTS, {})
    done, models = night(repository, planner=[say(PLAUSIBLE)])
    [state] = done.decided
    assert state.status == "rejected" and "not `fetch(" in state.reason
    assert len(models.asked) == 1 and not list(repository.root.glob(".atlas/codemods/*"))

    assert night(repository, planner=[say(RIGHT)])[0].decided == ()
    more = {f"z{path}": (f"z = {old}", f"z = {new}") for path, (old, new) in TIMEOUTS.items()}
    work(repository, more, {})
    done, models = night(repository, planner=[say(RIGHT)])
    assert [each.name for each in done.decided] == [state.name] and not models.asked


@pytest.mark.slow
def test_a_rule_of_the_planner_that_passes_the_gate_is_active(repository, atlas):
    work(repository, TIMEOUTS, {"d.py": "fetch(d, wait=7001)\n"})
    [state] = night(repository, planner=[say(RIGHT)], judge=[say("Accept.")])[0].decided
    atlas("do", state.name, "--yes")
    assert repository.read("d.py") == "fetch(d, timeout=7)\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "max_cost", "status", "said"),
    [
        (say("REFUSE"), 1, "rejected", "the review refused"),
        (say("I would not accept it"), 1, "waiting", "neither accepted nor refused"),
        (ModelError("The server is down.", "Retry."), 1, "waiting", "The server is down"),
        (say("ACCEPT"), 0.001, "waiting", "cap of"),
    ],
)
def test_only_a_clear_yes_within_the_cap_activates(repository, answer, max_cost, status, said):
    work(repository)
    [state] = night(repository, max_cost, judge=[answer])[0].decided
    assert state.status == status and said in state.reason


@pytest.mark.slow
def test_one_session_is_no_habit_nor_is_one_edit_that_was_recorded_thrice(repository):
    work(repository, sessions="111")
    repository.commit({"x.py": "a = old(1)\n"})
    for session in "234":
        repository.write({"x.py": "a = old(1)\n"})
        record(repository, session, "x.py", "a = new(1)\n")
    repository.commit()
    done, _ = night(repository)
    assert (done.read, done.decided) == (6, ())


@pytest.mark.slow
def test_edits_count_once_they_are_committed_and_not_when_reverted(repository):
    work(repository, commit=False)
    assert "3 not committed yet" in night(repository)[0].unripe[0].reason
    repository.commit(message="Modernise")
    repository.commit({"c.py": module("c")}, "Put it back")
    done, _ = night(repository)
    assert done.unripe[0].reason == "3 like edits: 2 kept, 1 taken back" and not done.decided

    record(repository, "4", "src/d.py", module("d", "log.warning"))
    repository.commit()
    done, models = night(repository, judge=[say("ACCEPT")])
    assert verdicts(repository)[NAME][0] == "waiting" and "c.py:2" in done.decided[0].reason
    assert not models.asked


@pytest.mark.slow
@pytest.mark.parametrize(("level", "status"), [(1, "waiting"), (2, "rejected")])
def test_a_landmine_of_level_two_vetoes_its_edits(repository, level, status):
    work(repository)
    blobs = {"a.py": repository.git("rev-parse", "HEAD:a.py")}
    known.remember(repository.repo, [Landmine("a.py", "a", 1, 2, 1.0, level, (), ())], blobs)
    [state] = night(repository)[0].decided
    assert state.status == status and ("a.py:2" in state.reason) == (level == 2)


@pytest.mark.slow
def test_an_addition_that_was_left_out_as_often_as_made_is_no_habit(repository):
    def code(word, result=""):
        return f"def {word}(x){result}:\n    print(x)\ndef get_{word}(y):\n    return y\n"

    work(repository, {f"{word}.py": (code(word), code(word, " -> None")) for word in "abc"}, {})
    done, models = night(repository, judge=[say("ACCEPT")])
    assert "no habit" in done.decided[0].reason and not models.asked


@pytest.mark.slow
def test_rules_that_wait_hold_up_learning_for_a_week_only(repository, monkeypatch):
    work(repository)
    monkeypatch.setattr(nightly, "MAX_WAITING", 1)
    repository.write({".atlas/codemods/junk.yaml": ""})
    record_state(repository.repo, "junk", digest_of(b""), Status.WAITING, "nobody has reviewed it")
    assert "1 pattern left until some are reviewed" in night(repository)[0].summary

    later = time.time() + 8 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert [each.name for each in night(repository)[0].decided] == [NAME]


@pytest.mark.slow
def test_what_a_codemod_makes_already_is_not_learned_again(learned):
    more = {f"z{path}": sides for path, sides in EDITS.items()}
    work(learned, more, {})
    assert night(learned)[0].decided == ()
    assert [path.name for path in (learned.root / FILE).parent.iterdir()] == [f"{NAME}.yaml"]


def test_shapes_hold_no_code_and_a_backlog_is_read_over_several_runs(repository, monkeypatch):
    work(repository)
    monkeypatch.setattr(shapes, "MAX_READ", 2)
    assert [shapes.read_shapes(repository.repo) for _ in range(3)] == [(2, 1), (1, 0), (0, 0)]
    assert len({each.shape for each in shapes.shapes(repository.repo)}) == 1
    with open_ledger(repository.repo) as ledger:
        assert "warn" not in repr(ledger.rows("SELECT * FROM exemplar_shapes"))


@pytest.mark.slow
def test_a_forgotten_session_teaches_nothing(repository, atlas):
    work(repository, sessions=["first", "second", "third"])
    shapes.read_shapes(repository.repo)
    atlas("forget", "first", "--yes")
    assert night(repository)[0].decided == ()
