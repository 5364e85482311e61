import json
import time

import pytest

from atlas_miners.provenance.edits import Author, Call
from atlas_miners.provenance.recording import FileEdit, record_edits
from atlas_miners.provenance.sessions import Turn, note_turns
from atlasd.cli.commands.coach import tip_after
from atlasd.cli.main import run
from atlasd.coach.coaching import new_tips, reflect
from atlasd.coach.memory import read_memory
from tests.agent.stage import Stage
from tests.scripted_model import FakeModels, call, say

HOUR, DAY = 3600, 86400
ONE = ("x = 1\n", "x = 2\n")
THRICE = tuple(
    "".join(f"def f{n}():\n    {logger}('{n}')\n" for n in range(3)) for logger in ("print", "log")
)


def session(repository, name, *requests, edit=ONE, model="sonnet", at=None):
    repo, at = repository.repo, at or time.time()
    turns = [Turn("other", name, str(n), at + n, text) for n, text in enumerate(requests)]
    note_turns(repo, turns)
    made = Call(Author("other", name, model, None), "Edit", name)
    record_edits(repo, made, [FileEdit("a.py", *(text.encode() for text in edit))])


def kinds(repository, after=HOUR):
    return [tip.kind for tip in new_tips(repository.repo, time.time() + after)]


@pytest.mark.parametrize(
    ("requests", "given", "expected"),
    [
        (["Make it better"], {}, ["no-definition-of-done"]),
        (["Make it better, until test_cart passes"], {}, []),
        (["Make it better", "No", "Still wrong", "Try again"], {}, ["going-in-circles"]),
        (["Use the logger"], {"edit": THRICE}, ["repeated-edit"]),
        (["Fix the typo"], {"model": "claude-opus-4"}, ["strong-model-for-trivia"]),
        (["Find the deadlock"], {"model": "claude-opus-4"}, []),
        (["Fix the typo"], {}, []),
    ],
)
def test_a_session_gets_at_most_one_tip(repository, requests, given, expected):
    session(repository, "s", *requests, **given)
    assert kinds(repository) == expected
    assert kinds(repository) == []


def test_a_tip_waits_for_the_end_and_its_kind_then_rests_for_seven_days(repository):
    session(repository, "first", "Make it better")
    assert kinds(repository, after=60) == []
    assert kinds(repository) == ["no-definition-of-done"]
    session(repository, "second", "Make it nicer", at=time.time() + 5 * DAY)
    assert kinds(repository, after=6 * DAY) == []
    assert kinds(repository, after=8 * DAY) == ["no-definition-of-done"]


def test_a_dismissed_kind_is_never_given(repository, capsys):
    session(repository, "s", "Make it better")
    assert run(["coach", "dismiss", "no-definition-of-done"]) == 0
    assert kinds(repository) == []
    capsys.readouterr()
    run(["coach", "tips", "--json"])
    states = [tip["state"] for tip in json.loads(capsys.readouterr().out)["tips"]]
    assert sorted(states) == [*["active"] * 4, "dismissed"]
    run(["coach", "dismiss", "--undo", "no-definition-of-done"])
    assert kinds(repository) == ["no-definition-of-done"]


@pytest.mark.parametrize(
    ("answer", "focus"),
    [
        ("`no-definition-of-done`.", "no-definition-of-done"),
        ("repeated-edit", None),
        ("Rest!", None),
    ],
)
def test_the_weekly_reflection_can_only_choose_a_tip_that_was_found(repository, answer, focus):
    session(repository, "s", "Make it better")
    models, now = FakeModels(weak=[say(answer)]), time.time() + HOUR
    reflect(repository.repo, models, now)
    reflect(repository.repo, models, now)
    assert [role for role, _ in models.asked] == ["weak"]
    assert "better" not in models.requests[0].messages[0].text
    assert getattr(read_memory().focus, "kind", None) == focus


@pytest.mark.slow
def test_a_run_of_atlas_gets_its_tip_as_soon_as_it_ends(repository, capsys):
    repository.commit({"notes.txt": "first\n"})
    result = Stage(repository).run(call("write", path="a.py", content="x = 1\n"), say("Done."))
    tip_after(repository.repo, result.session)
    assert "The last run changed 1 file, and verification was off." in capsys.readouterr().err
