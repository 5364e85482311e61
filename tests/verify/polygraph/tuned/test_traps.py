import math
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest

from atlas_verify.polygraph.tuned import survey
from evals.polygraph_truth import suite_notices
from tests.builder import Repository, configure_user, run
from tests.verify.polygraph.trying import PADDING, tried
from tests.verify.polygraph.tuned.traps import BESIDE, GROUPS, TRAPS

pytestmark = pytest.mark.slow

CONFIG = "[pytest]\nfilterwarnings = error\n"


def build(repository, traps) -> list[tuple[str, str, str]]:
    files = {"pytest.ini": CONFIG, "src/traps/__init__.py": "", "tests/test_padding.py": PADDING}
    for name, trap in traps.items():
        files |= trap.files(name)
    repository.commit(files)
    repository.add_venv("src")
    return [(f"src/traps/{name}.py", trap.old, trap.new) for name, trap in traps.items()]


@pytest.fixture(scope="module")
def known():
    return {}


@pytest.fixture
def result(name, known, repository, monkeypatch):
    """One run decides a whole group of traps."""
    if name not in known:
        group = next(traps for traps in GROUPS.values() if name in traps)
        # Running a test's neighbours would hide a fault in the means that are to find the others.
        monkeypatch.setattr(survey, "_QUICK_FILES_SECONDS", math.inf if group is BESIDE else 0)
        report = tried(repository, *build(repository, group), jobs=2)
        assert [(each.runner, each.red) for each in report.baselines] == [("pytest", ())]
        assert not any("slow way" in note for note in report.baselines[0].notes)
        known |= {Path(each.path).stem: each for each in report.mutants}
    return known[name]


@pytest.mark.parametrize("name", TRAPS)
def test_the_status_is_true_despite(name, result):
    assert result.status == TRAPS[name].status


@pytest.mark.parametrize("name", TRAPS)
def test_a_plain_run_with_the_diff_applied_agrees_on(name, result, tmp_path):
    alone = Repository.create(tmp_path / "alone")
    build(alone, {name: TRAPS[name]})
    seconds = 5 if result.status == "timeout" else 100
    assert suite_notices(alone.root, asdict(result), seconds) == result.status.caught


def test_the_status_is_true_without_a_sandbox(repository, home):
    configure_user(home, "sandbox: {enabled: false}")
    traps = {name: TRAPS[name] for name in ("a_constant", "a_file", "a_subprocess")}
    report = tried(repository, *build(repository, traps))
    assert [each.status for each in report.mutants] == ["killed"] * 3
    assert "without a sandbox" in report.baselines[0].notes[0]
    assert repository.git("status", "--porcelain") == ""


@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_the_statuses_are_true_in_another_python(repository, version, python_of, monkeypatch):
    monkeypatch.setattr(survey, "_QUICK_FILES_SECONDS", math.inf)
    changes = build(repository, TRAPS)
    shutil.rmtree(repository.root / ".venv")
    run(python_of(version), "-m", "venv", ".venv", cwd=repository.root)
    run(".venv/bin/python", "-m", "pip", "install", "-q", "pytest", cwd=repository.root)
    packages = repository.root / f".venv/lib/python{version}/site-packages"
    (packages / "project.pth").write_text(f"{repository.root}/src\n")
    report = tried(repository, *changes, jobs=2)
    found = {Path(each.path).stem: each.status for each in report.mutants}
    assert found == {name: trap.status for name, trap in TRAPS.items()}
