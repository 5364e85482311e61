"""Finding the tests that show a function's new behaviour to be meant: red before, green now."""

from collections.abc import Collection, Sequence

from atlas_verify.behavior.subjects import Subject
from atlas_verify.projects import Project
from atlas_verify.suite import Outcome, Suites, TestResult
from atlas_verify.suite.written import WrittenTest


def proving_tests(
    suites: Suites, project: Project, subjects: Collection[Subject], written: Sequence[WrittenTest]
) -> dict[Subject, str]:
    """For each function that has one, how a test that reaches it goes from red to green.

    The tests that the change wrote are tried first, which spares a run of all the others. Only
    they count when their file cannot be imported on the base, as its old tests are red then too.
    """
    passed = [t for t in suites.baseline(project).tests.values() if t.outcome is Outcome.PASSED]
    reaching = [test for test in passed if any(_reaches(test, each) for each in subjects)]
    own = [test for test in reaching if any(each.covers(test) for each in written)]
    found: dict[Subject, str] = {}
    for tests, red in ((own, (Outcome.FAILED, Outcome.UNLOADED)), (reaching, (Outcome.FAILED,))):
        open_ = [each for each in subjects if each not in found]
        tests = [test for test in tests if any(_reaches(test, each) for each in open_)]
        before = suites.on_base(project, [test.name for test in tests])
        for test in (test for test in tests if before[test.name].outcome in red):
            ground = f"{test.name} goes from red to green"
            if before[test.name].outcome is Outcome.UNLOADED:
                ground += ", though on the base it cannot even be imported"
            found = {each: ground for each in open_ if _reaches(test, each)} | found
    return found


def _reaches(test: TestResult, subject: Subject) -> bool:
    return not subject.body.isdisjoint(test.reached.get(subject.path, ()))
