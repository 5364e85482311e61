import numpy as np
import pytest

from atlasd.canary.drift import as_nights, find_drift, find_recovery
from evals import canary_drift as simulation


def night(passes="111111", tasks="abcdef", **behaviours):
    """A task whose mark is `-` could not be judged."""
    marks = zip(tasks, passes, strict=True)
    return {task: {"pass_rate": int(mark), **behaviours} for task, mark in marks if mark != "-"}


USUAL = [night(passes) for passes in ("111101", "111111", "101111")] * 10
BAD = night("000100")


def drift_in(*nights):
    return find_drift(as_nights(nights))


def test_a_fall_that_holds_for_three_nights_is_found_with_its_onset_and_size():
    found = drift_in(*USUAL, BAD, BAD, BAD)

    (shift,) = found.shifts
    assert (found.onset, shift.measure, shift.attempts) == (30, "pass_rate", 18)
    assert (shift.before, shift.after) == pytest.approx((16 / 18, 1 / 6))


@pytest.mark.parametrize(
    "last",
    [
        [night("000000")],
        [night("111101"), night("101111"), night("000000")],
        [night("000000"), night("111101"), night("101111")],
        [night(), BAD, BAD],
        [BAD, BAD, night()],
    ],
)
def test_one_night_never_alerts_nor_do_two_beside_a_good_one(last):
    assert drift_in(*USUAL, *last) is None


def test_a_change_to_harder_tasks_with_other_habits_never_alerts():
    easy = [night(reads_before_edit=2, rewrites=0)] * 30
    hard = {**night("0000", "wxyz", reads_before_edit=9, rewrites=1), "a": easy[0]["a"]}

    assert not any(drift_in(*easy, *[hard] * count) for count in range(1, 35))


def test_a_fall_is_still_seen_on_the_tasks_that_outlast_a_change_of_slice():
    assert drift_in(*USUAL, *[night("000000", "cdefgh")] * 3).shifts[0].attempts == 12


def test_an_outage_that_leaves_only_the_hardest_task_never_alerts():
    assert drift_in(*[night("111110")] * 30, *[night("-----0")] * 9, {}, {}, {}) is None


def test_a_rise_and_too_short_a_past_never_alert():
    assert drift_in(*[BAD] * 30, *[night()] * 5) is None
    assert drift_in(*[night()] * 4, BAD, BAD, BAD) is None
    assert drift_in() is None


@pytest.mark.parametrize(
    ("moved", "alerts"),
    [
        ({"rewrites": 1, "reads_before_edit": 0}, True),
        ({"rewrites": 1}, False),
        ({"looking": 0.1, "shell": 0.7}, False),
        ({"reads_before_edit": 4.2, "looking": 0.52}, False),
        ({"rewrites": 1, "refusals": 0}, False),
    ],
    ids=["two", "one", "the tool mix is one", "certain but tiny", "fewer refusals is no sign"],
)
def test_it_takes_two_behaviours(moved, alerts):
    habits = {"rewrites": 0, "reads_before_edit": 4, "looking": 0.5, "shell": 0.3, "refusals": 1}

    found = drift_in(*[night(**habits)] * 30, *[night(**habits | moved)] * 3)

    assert bool(found) == alerts


def test_recovery_takes_three_nights_at_the_baseline():
    drifted = [*USUAL, *[BAD] * 4]
    found = drift_in(*drifted)

    def recovery(*later):
        return find_recovery(as_nights([*drifted, *later]), found)

    assert recovery(night(), night()) is None
    assert recovery(*[night("110100")] * 25) is None
    assert recovery(night(), night(), night()) == 34


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Mean of empty slice")
def test_the_paired_test_raises_far_fewer_false_alerts_than_fixed_thresholds():
    world = simulation.WORLDS[1]

    assert simulation.alerts_raised(world, years=2) <= 1
    assert simulation.false_alerts(simulation.fixed_thresholds, world, years=1) > 1
    assert np.median(simulation.nights_until_seen(find_drift, 0.5, trials=9)) <= 4
