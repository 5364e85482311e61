import pytest
from markdown_it import MarkdownIt

from atlas_receipts.claim import MAX_FINDINGS, Claim, Finding, Level, Status
from tests.receipts.scenario import signed

HOSTILE = "<img src=x> | [a](https://example.org) @all **b**\n::error::x \x1b[2J"
CLAIMS = (
    Claim("perf_smoke", Status.SKIPPED, HOSTILE),
    Claim("tests_added", Status.ORACLE_WEAK, "weak"),
    Claim(
        "mutation_touched",
        Status.FAIL,
        "survivors",
        (Finding(Level.ERROR, HOSTILE, "pkg/__init__.py", 7, f"```\n{HOSTILE}"),),
    ),
)


@pytest.fixture
def shown(repository):
    repository.write({"a.py": "a = 1\n"})
    signed(repository, CLAIMS)
    return lambda *options: repository.atlas("receipts", "show", *options)


def test_in_markdown_the_evidence_stays_text(shown):
    html = MarkdownIt("commonmark").enable("table").render(shown("--format", "markdown").out)
    assert html.count("<td>") == 9
    assert "pkg/__init__.py:7" in html
    assert [tag for tag in ("<img", "<a ", "<strong>b", "\x1b") if tag in html] == []
    assert "@all" not in html.partition("<pre>")[0]


def test_each_github_annotation_is_one_line_and_skips_are_shown(shown):
    lines = shown("--format", "github").out.splitlines()
    assert [line.split()[0] for line in lines] == ["::error", "::error", "::notice"]
    assert "file=pkg/__init__.py,line=7" in lines[1]


def test_sarif_places_a_finding_on_its_line(shown):
    (result,) = shown("--format", "sarif").json["runs"][0]["results"]
    assert result["ruleId"] == "mutation_touched"
    assert result["locations"][0]["physicalLocation"]["region"] == {"startLine": 7}


def test_evidence_is_bounded_and_keeps_the_gravest_findings():
    findings = (*[Finding(Level.NOTE, "n")] * MAX_FINDINGS, Finding(Level.ERROR, "e"))
    kept = Claim.from_json(Claim("c", Status.FAIL, "r", findings).to_json())
    assert (len(kept.findings), kept.findings[0].message) == (MAX_FINDINGS, "e")
    assert kept.facts == {"findings_left_out": 1}
