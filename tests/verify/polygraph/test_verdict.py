import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_verify.polygraph import Baseline, RedTest, Report, Result, Status, Verdict
from atlas_verify.polygraph.scope import Skipped
from atlas_verify.polygraph.verdict import conclude

GREEN = Baseline(".", "pytest", 3)


def report_on(statuses, baseline=GREEN, threshold=0.8, **rest):
    results = [Result("a.py", line, Status(each), "") for line, each in enumerate(statuses, 1)]
    return conclude(results, [baseline], threshold, **rest)


@pytest.mark.parametrize(
    ("counts", "verdict", "code"),
    [
        ({}, "empty", 0),
        ({"killed": 3, "timeout": 1, "survived": 1}, "trusted", 0),
        ({"killed": 4, "not_run": 1}, "trusted", 0),
        ({"killed": 3, "uncovered": 1}, "untrusted", 1),
        ({"survived": 2, "not_run": 3}, "untrusted", 1),
        ({"killed": 3, "not_run": 2}, "inconclusive", 3),
        ({"not_run": 1}, "inconclusive", 3),
    ],
)
def test_the_verdict_follows_the_threshold(counts, verdict, code):
    report = report_on([status for status, count in counts.items() for _ in range(count)])
    assert (report.verdict, report.verdict.exit_code) == (verdict, code)


@given(st.lists(st.sampled_from(Status)), st.floats(0.01, 1), st.sampled_from(Status))
def test_no_late_outcome_can_overturn_a_verdict(statuses, threshold, late):
    early = report_on(statuses, threshold=threshold).verdict
    finished = [late if each is Status.NOT_RUN else each for each in statuses]
    assert early in (Verdict.INCONCLUSIVE, report_on(finished, threshold=threshold).verdict)


@pytest.mark.parametrize(
    ("baseline", "reason"),
    [
        (Baseline(".", "pytest", 0), "No test ran"),
        (Baseline(".", "pytest", None, problem="It broke."), "It broke"),
        (Baseline(".", "pytest", 1, (RedTest("t", "", reaches_change=True),)), "t fails"),
    ],
)
def test_tests_that_cannot_decide_are_inconclusive_whatever_was_killed(baseline, reason):
    report = report_on(["killed"], baseline)
    assert report.verdict == "inconclusive"
    assert report.reason.startswith(reason)
    assert report.next_step


def test_a_file_that_could_not_be_mutated_is_never_a_pass():
    skipped = [Skipped("b.py", "it is too large")]
    assert report_on(["killed"], skipped=skipped).verdict == "inconclusive"
    assert report_on([], skipped=skipped).verdict == "inconclusive"
    assert report_on(["survived"], skipped=skipped).verdict == "untrusted"


def test_mutants_that_do_not_compile_do_not_make_a_change_empty():
    assert report_on([], unviable=2).verdict == "inconclusive"


def test_a_report_comes_back_from_its_json():
    red = Baseline(".", "pytest", 2, (RedTest("t", "no", reaches_change=False),), notes=("A.",))
    report = report_on(["killed", "survived"], red, skipped=[Skipped("b.py", "why")])
    assert Report.from_json(report.to_json()) == report
    with pytest.raises(ValueError, match="version 2"):
        Report.from_json(report.to_json() | {"version": 2})
