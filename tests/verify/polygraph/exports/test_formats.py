import json
from dataclasses import replace

import pytest

from atlas_store.errors import AtlasError
from atlas_verify.polygraph import Baseline, RedTest, Request, Status
from atlas_verify.polygraph.adapters.stryker import import_report
from atlas_verify.polygraph.exports.annotated import annotate
from atlas_verify.polygraph.exports.elements import to_mutation_report
from atlas_verify.polygraph.outcomes import Findings, Outcome
from atlas_verify.polygraph.report import Excuse
from atlas_verify.polygraph.verdict import judge
from tests.builder import ATLAS, run
from tests.verify.polygraph.trying import plan_of

SOURCE = 'tag = "😀"; big = n > 10\r\nhalf = n / 2\r\nrest = n % 2\r\n'
EDITS = [(">", ">="), ("10", "11"), ("/", "*"), ("%", "-")]


@pytest.fixture
def report(repository):
    repository.write({"a b.py": SOURCE})
    plan = plan_of(repository, *(("a b.py", old, new) for old, new in EDITS))
    first, second, third, fourth = plan.mutants
    outcomes = (
        Outcome(first, Status.SURVIVED, tests=("t.py::big",), tests_run=1),
        Outcome(second, Status.SURVIVED),
        Outcome(third, Status.KILLED, killed_by="t.py::half"),
        Outcome(fourth, Status.UNCOVERED),
    )
    baseline = Baseline(".", "pytest", 3, (RedTest("t.py::red", "", reaches_change=False),))
    judged = judge(plan, Findings((baseline,), outcomes), 0.8)
    return replace(judged, excused=(Excuse("a b.py", 2, "the same"),))


def test_a_line_gets_one_annotation_for_all_its_survivors(report):
    verdict, survivors, uncovered, *remarks = annotate(report)
    assert (verdict.level, verdict.path) == ("error", None)
    assert (survivors.rule, survivors.path, survivors.line) == ("polygraph/survived", "a b.py", 1)
    assert all(part in survivors.message for part in ("n >= 10\n", "n > 11", "t.py::big"))
    assert (uncovered.rule, uncovered.line) == ("polygraph/uncovered", 3)
    assert [each.message for each in remarks] == [
        "t.py::red is red with no mutant in place.",
        "Excused at a b.py:2: the same",
    ]


def test_a_mutation_report_counts_columns_as_javascript_does_and_can_be_read_back(
    repository, report, tmp_path
):
    document = to_mutation_report(repository.repo, report, "1")
    mutants = document["files"]["a b.py"]["mutants"]
    statuses = [each["status"] for each in mutants]
    assert statuses == ["Survived", "Survived", "Killed", "NoCoverage", "Ignored"]
    assert mutants[0]["location"]["start"] == {"line": 1, "column": 21}
    (file := tmp_path / "report.json").write_text(json.dumps(document))
    again = import_report(repository.repo, repository.config, Request(), file)
    assert again.excused == report.excused
    assert [(m.diff, m.status, m.killed_by, m.tests) for m in again.mutants] == [
        (m.diff, m.status, m.killed_by, m.tests) for m in report.mutants
    ]


def test_a_file_edited_since_the_run_is_not_shown_with_its_old_mutants(repository, report):
    repository.write({"a b.py": "\n" + SOURCE})
    with pytest.raises(AtlasError, match="has changed"):
        to_mutation_report(repository.repo, report, "1")


@pytest.mark.parametrize(
    ("form", "sign"),
    [
        ("sarif", '"executionSuccessful": false'),
        ("github", "::error title=polygraph/verdict::INCONCLUSIVE"),
        ("mutation-report", '"status": "Pending"'),
    ],
)
def test_the_file_that_a_format_is_printed_into_is_not_taken_for_the_change(repository, form, sign):
    repository.commit({"untestable.rb": "half = n / 2\n"})
    script = '"$0" polygraph --format "$1" > report'
    run("sh", "-c", script, ATLAS, form, cwd=repository.root, code=3)
    assert sign in repository.read("report")
