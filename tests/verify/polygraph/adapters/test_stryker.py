import json
import os
import time

import pytest

from atlas_store.errors import UsageError
from atlas_verify.polygraph import Request
from atlas_verify.polygraph.adapters.stryker import import_report

SOURCE = 'const tag = "😀"; const isBig = (n) => n > 10;\nconst twice = (n) => n * 2;\n'
TEST = "test('doubles', () => {});\n"


def mutant(line, column, replacement, status, **more):
    start, end = ({"line": line, "column": column + width} for width in (0, 1))
    given = {"mutatorName": "Operator", "replacement": replacement, "status": status, **more}
    return {"id": f"{line}{replacement}", "location": {"start": start, "end": end}, **given}


SURVIVOR = mutant(1, 42, ">=", "Survived", coveredBy=["0"])
KILL = mutant(2, 24, "/", "Killed", killedBy=["0"])


def document(*mutants, folder="", **more):
    tests = {"source": TEST, "tests": [{"id": "0", "name": "doubles"}]}
    return {
        "schemaVersion": "1.0",
        "projectRoot": "/builds/shop/web",
        "files": {f"{folder}src/a.js": {"source": SOURCE, "mutants": mutants}},
        "testFiles": {f"{folder}test/a.test.js": tests},
        **more,
    }


@pytest.fixture
def judge(repository, tmp_path):
    repository.commit({"web/src/a.js": SOURCE, "web/test/a.test.js": TEST})

    def judged(given, encoding="utf-8", **options):
        (file := tmp_path / "mutation.json").write_text(json.dumps(given), encoding)
        return import_report(repository.repo, repository.config, Request(**options), file)

    return judged


def test_the_command_shows_a_survivor_as_a_diff_with_its_tests(repository, judge):
    repository.write({"web/mutation.json": json.dumps(document(SURVIVOR, KILL))})
    report = repository.atlas("polygraph", "--import=mutation.json", "--json", cwd="web", code=1)
    survivor, kill = report.json["mutants"]
    assert [kill["killed_by"]] == survivor["tests"] == ["web/test/a.test.js::doubles"]
    repository.git("apply", stdin=survivor["diff"])
    assert repository.read("web/src/a.js") == SOURCE.replace("> 10", ">= 10")


def test_line_ends_marks_and_another_machines_paths_make_no_difference(repository, judge):
    repository.write({"web/src/a.js": "\ufeff" + SOURCE.replace("\n", "\r\n")})
    for folder in ("", "/builds/shop/web/", "C:\\builds\\web\\"):
        survivor, kill = judge(document(SURVIVOR, KILL, folder=folder), "utf-8-sig").mutants
        assert "n >= 10;\r\n" in survivor.diff
        assert "n / 2;\r\n" in kill.diff


def test_only_a_kill_or_a_timeout_counts_as_caught(judge):
    names = ["Killed", "Timeout", "NoCoverage", "RuntimeError", "Pending", "CompileError"]
    mutants = [mutant(2, 24, str(n), name) for n, name in enumerate(names)]
    report = judge(document(*mutants, mutant(2, 24, "-", "Ignored", statusReason="the same")))
    statuses = [each.status for each in report.mutants]
    assert statuses == ["killed", "timeout", "uncovered", "not_run", "not_run"]
    assert (report.verdict, report.unviable) == ("inconclusive", 1)
    assert [each.reason for each in report.excused] == ["the same"]
    assert judge(document(KILL, files={})).verdict == "inconclusive"


def test_a_base_keeps_to_the_change_and_misses_no_file_of_it(repository, judge):
    repository.commit({"web/src/a.js": SOURCE.replace("* 2", "* 3")})
    repository.write({"web/src/a.js": SOURCE})
    assert judge(document(SURVIVOR, KILL), base="HEAD").verdict == "trusted"
    assert judge(document(SURVIVOR), base="HEAD").verdict == "inconclusive"
    repository.write({"web/src/b.js": "const half = (n) => n / 2;\n"})
    report = judge(document(SURVIVOR, KILL), base="HEAD")
    assert (report.verdict, report.skipped[0].path) == ("inconclusive", "web/src/b.js")


@pytest.mark.parametrize("path", ["web/src/a.js", "web/test/a.test.js", "web/test/b.test.js"])
def test_a_report_on_other_code_or_tests_is_no_pass(repository, judge, path):
    repository.write({path: "// edited\n"})
    os.utime(repository.root / path, (time.time() + 3600,) * 2)
    report = judge(document(KILL))
    assert report.verdict == "inconclusive"
    assert f"out of date: {path}" in report.reason


def test_what_is_no_report_of_this_repository_is_refused_with_the_cause(judge):
    for given, complaint in (
        ([], "no schemaVersion"),
        (document(schemaVersion="3"), "reads 1 and 2"),
        (document(files=None), "/files is missing"),
        (document({**KILL, "status": "Dead"}), "mutants/0/status is not one of"),
        (document({**KILL, "location": {"start": {"line": "2"}}}), "line is not a whole number"),
        (document(mutant(9, 1, "", "Killed")), "there is no line 9"),
        (document(KILL, folder="../../../other/"), "this repository does not have"),
    ):
        with pytest.raises(UsageError, match=complaint):
            judge(given)
