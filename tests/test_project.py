"""The project as a whole: its demo and its packaging."""

import re
import sys
import tomllib
from pathlib import Path

from tests.builder import run

ROOT = Path(__file__).parent.parent


def test_the_demo_runs_the_main_job_from_a_weak_test_to_earned_trust(tmp_path):
    out = run(sys.executable, ROOT / "examples/demo.py", cwd=tmp_path).out
    verdicts = [word for word in out.split() if word in ("UNTRUSTED", "PASSED", "VALID")]
    assert verdicts == ["UNTRUSTED", "PASSED", "VALID"]
    after_commit = out.partition("$ atlas why")[2]
    assert "claude-code" in after_commit
    assert "no agent provenance" in after_commit
    assert "src/shop" in after_commit.partition("$ atlas trust")[2]


def test_the_wheel_would_hold_every_package():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    on_disk = {
        ".".join((name, *path.parent.relative_to(ROOT / folder).parts))
        for name, folder in settings["package-dir"].items()
        for path in (ROOT / folder).rglob("*.py")
    }
    assert on_disk == set(settings["packages"])


def test_every_link_between_the_docs_leads_somewhere_and_every_page_is_linked():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
    linked = {
        (page.parent / target).resolve()
        for page in pages
        for target in re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text())
    }
    assert [path for path in linked if not path.exists()] == []
    assert [page for page in ROOT.glob("docs/**/*.md") if page.resolve() not in linked] == []
