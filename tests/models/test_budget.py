import pytest

from atlasd.models.budget import Budget, Caps, OverBudgetError
from atlasd.models.usage import Usage


def a_cent_a_hundred(output_tokens):
    return Usage(0, output_tokens, priced_usd=output_tokens / 10_000)


def test_the_steps_of_children_count_against_their_parent():
    parent = Budget(Caps(steps=3))
    one, other = parent.child(Caps(steps=1)), parent.child()
    one.step()
    with pytest.raises(OverBudgetError, match="1 step"):
        one.step()
    other.step()
    other.step()

    with pytest.raises(OverBudgetError, match="3 steps"):
        other.step()
    assert (parent.steps, one.steps, other.steps) == (3, 1, 2)


def test_a_child_has_no_more_time_than_its_parent():
    now = [0]
    parent = Budget(Caps(seconds=10), clock=lambda: now[0])
    now[0] = 8
    child = parent.child(Caps(seconds=60))

    assert child.seconds_left == 2
    now[0] = 10
    with pytest.raises(OverBudgetError) as raised:
        child.step()
    assert raised.value.cap == "seconds"


def test_the_answer_is_shortened_to_what_is_left():
    with Budget(Caps(usd=0.1)).reserve(a_cent_a_hundred, 8000) as reservation:
        assert 750 <= reservation.output_tokens <= 1000


def test_a_call_waits_for_what_another_holds_and_has_it_once_that_is_given_back():
    budget = Budget(Caps(usd=0.1))
    first = budget.reserve(a_cent_a_hundred, 1000)
    first.__enter__().used = a_cent_a_hundred(100)

    with budget.reserve(a_cent_a_hundred, 800, lambda: first.__exit__(None, None, None)) as second:
        assert (second.output_tokens, budget.used.usd) == (800, 0.01)


def test_a_sum_with_an_unknown_cost_is_unknown():
    known, unknown = Usage(1, 1, priced_usd=0.5), Usage(1, 1, unpriced_tokens=2)

    assert (known + unknown).usd is None
    assert (known + unknown).cost_text == "at least $0.50"
    assert unknown.cost_text == "cost unknown"
