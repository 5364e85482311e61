import time

import pytest

from atlas_miners.provenance.shares import summarise
from atlas_miners.provenance.survey import survey as attribution
from atlas_miners.scars.survey import survey
from atlasd.report.gathering import gather_report
from atlasd.report.privacy import public
from atlasd.report.rendering import render_report
from tests.report.shop import CART, MARKUP, OLD, PAY, PRIVATE, build_shop
from tests.team import SHOP


def test_the_report_agrees_with_the_commands_and_holds_nothing_private(repository, home):
    build_shop(repository, home)
    repo, config = repository.repo, repository.config
    report = gather_report(repo, config)

    files = {file.path: file for file in report.files}
    assert (files[PAY].tier, files[CART].tier) == ("T0", "T1")
    shares = summarise(attribution(repo), ".", ()).total
    assert sum(file.lines for file in report.files) == shares.lines
    assert files[SHOP].agent_lines == {"recorded": shares.recorded}
    total, tax = files[CART].functions
    assert (total.level, total.scars, tax.level) == (1, 4, 0)
    assert [(f.strength.caught, f.strength.mutants) for f in (total, tax)] == [(3, 3), (0, 1)]
    assert files[OLD].strength.changed == "code"
    assert [function.strength for function in files[OLD].functions] == [None]

    assert set(report.graph.uses[SHOP]) == {CART, PAY}
    assert [pair.paths for pair in report.graph.coupling] == [(CART, "tests/test_cart.py")]
    assert report.graph.reading_order[0].path == CART
    assert {stop.path for stop in report.graph.reading_order} == {CART, PAY, SHOP}
    assert (total.score, tax.score) == (
        pytest.approx(survey(repo, config).landmines[0].score),
        None,
    )

    five_weeks_ago = survey(repo, config, time.time() - 35 * 86400).landmines
    assert not any(each.level for each in five_weeks_ago)
    assert (report.weeks[-7].landmines, report.weeks[-1].landmines) == ({}, {"1": 1})
    assert (report.weeks[-4].tiers, sum(report.weeks[-1].tiers.values())) == ({}, 1)
    assert sum(sum(week.caught.values()) for week in report.weeks) == 2
    assert report.receipts.verdicts == {"passed": 1, "failed": 1}

    page = render_report(report)
    assert "Fix the total" in page
    assert [text for text in (*PRIVATE, str(home), MARKUP) if text in page] == []
    assert [text for text in (*PRIVATE, str(repository.root)) if text in repr(report)] == []


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("no pytest in /usr/bin/python3: install it", "no pytest in [path]: install it"),
        ("cc -I/usr/include ~/notes.txt", "cc -I[path] [path]"),
        ("Thank ada@example.org for zod@4.1.2", "Thank [address] for zod@4.1.2"),
        ("Fix /checkout/cart in src/usr/a.py", "Fix /checkout/cart in src/usr/a.py"),
        ("\u202egnp.exe", "\\u202egnp.exe"),
    ],
)
def test_free_text_loses_what_is_private_and_no_more(text, shown):
    assert public(text) == shown


@pytest.mark.slow
def test_the_command_replaces_its_own_page_but_asks_about_another_file(repository):
    repository.commit({"a.py": "def a():\n    return 1\n", "caf\udce9.py": "B = 2\n"})
    assert "report.html" in repository.atlas("report").out
    assert (repository.root / ".git/atlas/report.html").exists()
    repository.atlas("report", "--out", "new/page.html")
    data = repository.atlas("report", "--out", "new/page.html", "--json").json
    assert (data["version"], data["files"][0]["functions"][0]["symbol"]) == (1, "a")
    assert "--yes" in repository.atlas("report", "--out", "a.py", code=2).err
    assert repository.read("a.py").startswith("def a")
