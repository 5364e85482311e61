import pytest

from atlas_verify.polygraph import Request, run_polygraph
from atlas_verify.polygraph.measurements import measurements
from tests.report.shop import measure

CODE = "def is_big(n):\n    return n > 9\n"
TEST = "from a import is_big\n\n\ndef test_big():\n    assert is_big(99)\n"


def measured(repository):
    return measurements(repository.repo, ["a.py", "b.py"])["a.py"]


def test_a_measurement_is_out_of_date_while_its_code_or_the_tests_differ(repository):
    repository.write({"a.py": CODE, "test_a.py": TEST})
    measure(repository, "a.py", caught=[2])
    assert measured(repository).changed is None
    repository.write({"test_b.py": TEST})
    assert measured(repository).changed == "tests"
    repository.write({"a.py": CODE + "B = 1\n"})
    assert measured(repository).changed == "code"


def test_runs_on_one_content_add_up_and_another_content_does_not_displace_them(repository):
    repository.write({"a.py": CODE})
    measure(repository, "a.py", caught=[1], whole=False)
    measure(repository, "a.py", caught=[], missed=[2], whole=False)
    repository.write({"a.py": "B = 1\n"})
    measure(repository, "a.py", caught=[1])
    repository.write({"a.py": CODE})
    found = measured(repository)
    assert (found.changed, found.is_whole) == (None, False)
    assert sorted(map(tuple, found.mutants.values())) == [(1, True), (2, False)]


@pytest.mark.slow
def test_a_run_leaves_its_measurement(repository):
    repository.commit({"a.py": CODE, "test_a.py": TEST})
    repository.add_venv()
    report = run_polygraph(repository.repo, repository.config, Request(paths=("a.py",)))
    found = measured(repository)
    assert found.is_whole
    assert sum(not caught for _, caught in found.mutants.values()) == len(report.survivors) > 0
