"""The rules that say whose fault a failure is, and what a branch asks of a person."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from atlas_receipts.careful.proof import Proof, State
from atlas_receipts.trust.rules import Tier
from atlas_verify.suite import Outcome, TestResult
from atlasd.recall.campaign import Recalled, Standing
from atlasd.recall.faults import Checked, Fault
from atlasd.recall.repairing import _mended, review_of

HUNK = Recalled("tests/test_a.py", 4, 6, "recorded", "codex", "m", None, "s", "tests/")


def ran(outcome, line, path=HUNK.path):
    return TestResult("test_it", outcome, path, line)


def test_test_code_is_in_doubt_unless_its_own_tests_ran_and_passed():
    def doubt(*tests):
        return Checked(tests=tests).doubt_of(HUNK)

    assert doubt(ran(Outcome.PASSED, 4), ran(Outcome.SKIPPED, 9)) is None
    assert "skipped" in doubt(ran(Outcome.SKIPPED, 4), ran(Outcome.PASSED, 9))
    assert "failed" in doubt(ran(Outcome.PASSED, 4), ran(Outcome.FAILED, 9))
    assert "no test in its file" in doubt(ran(Outcome.PASSED, 4, "tests/test_b.py"))
    helper = replace(HUNK, path="tests/conftest.py")
    assert "test_b" in Checked((Fault("test_b"),)).doubt_of(helper)


@pytest.mark.parametrize(
    ("tier", "other", "is_whole", "words"),
    [
        (Tier.T1, Standing.PASSED, True, "must review"),
        (Tier.T2, Standing.NOT_APPLICABLE, True, "a person merges"),
        (Tier.T3, Standing.PASSED, True, "without review"),
        (Tier.T3, Standing.PASSED, False, "a person merges"),
        (Tier.T3, Standing.FAILED, True, "must review"),
        (Tier.T2, Standing.ORACLE_WEAK, True, "must review"),
    ],
)
def test_a_tier_spares_review_only_for_what_is_proved(tier, other, is_whole, words):
    hunks = [replace(HUNK, status=status) for status in (Standing.REPAIRED, other)]
    assert words in review_of(tier, hunks, is_whole=is_whole)


def test_a_change_to_tests_alone_repairs_nothing_whatever_its_receipt_says():
    def standing(*files):
        record = SimpleNamespace(receipt=SimpleNamespace(files=files))
        return _mended(record, Proof(State.PROVED, "the tests pass"), "")[0]

    assert standing(HUNK.path) is Standing.UNCHECKED
    assert standing(HUNK.path, "a.py") is Standing.REPAIRED
