import pytest

from atlasd.models.asking import ModelError
from atlasd.orchestrate.team.debate import Debated, agreement_of, backed
from tests.scripted_model import call, say

SHOWN = dict.fromkeys("ABC", "")


@pytest.mark.parametrize(
    ("answer", "letters"),
    [
        ("Yes.\nBACKS: A, B", "AB"),
        ("Yes.\n\n**Backs:** `a` and c.\n", "AC"),
        ("BACKS: none", ""),
        ("BACKS: A but not B", None),
        ("BACKS: A\nOr rather not.", None),
        ("BACKS: E", None),
        ("I agree with everyone.", None),
    ],
)
def test_only_a_plain_last_line_counts_as_backing(answer, letters):
    assert backed(answer, SHOWN) == (None if letters is None else frozenset(letters))


@pytest.mark.parametrize(
    ("backs", "agreement"),
    [
        (["AB", "B", "BC"], "agreed"),
        (["B", "A"], "disagreed"),
        (["A", ""], "disagreed"),
        (["A", "B", None], "disagreed"),
        (["A", "A", None], "unknown"),
        (["", ""], "unknown"),
        ([None, None], "unknown"),
    ],
)
def test_agreement_is_one_answer_that_all_back(backs, agreement):
    assert agreement_of([None if each is None else frozenset(each) for each in backs]) == agreement


def debating(crew, review, security, **options):
    """Each of the two plays its list of answers."""
    answers = {"You review": iter(review), "You audit": iter(security)}

    def speak(request):
        step = next(next(each) for words, each in answers.items() if words in request.system)
        return say(step) if isinstance(step, str) else step

    start = call("debate", question="heron", agents=["review", "security"], **options)
    crew.run(start, heron=[speak] * 8)
    return next(each for each in crew.events if isinstance(each, Debated))


def test_the_first_round_is_blind_and_agreement_ends_the_debate(crew):
    end = debating(crew, ["Grey.", "Blue.\nBACKS: B"], ["Blue.", "Blue.\nBACKS: B"], rounds=4)
    assert (end.agreement, end.rounds, end.judge) == ("agreed", 2, None)
    blind, informed = crew.scripts.heard["heron"][:2], crew.scripts.heard["heron"][2:]
    assert [[message.text for message in each.messages] for each in blind] == [["heron"]] * 2
    assert any('<answer by="B">\nBlue.' in each.messages[-1].text for each in informed)


def test_a_judge_rules_and_the_disagreement_is_still_reported(crew):
    end = debating(crew, ["Grey.", "Grey.\nBACKS: A"], ["Blue.", "Blue.\nBACKS: B"], judge=True)
    assert (end.agreement, end.judge) == ("disagreed", crew.children[-1].session)
    assert crew.models.asked[-2][0] == "judge"
    assert "Disagreement remains after 2 rounds." in crew.told("lead")


def test_one_that_drops_out_has_not_agreed(crew):
    end = debating(crew, ["Grey.", "Grey.\nBACKS: A"], ["Blue.", ModelError("Down.", "Wait.")])
    assert end.agreement == "unknown"
    assert "and dropped out." in crew.told("lead")
    assert "Its last words: Blue." in crew.told("lead")
