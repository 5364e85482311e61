import re
from datetime import UTC, date, datetime

import pytest

from atlas_receipts.claim import Claim
from atlasd.cli.main import run
from atlasd.review_answers import Answer, keep_answer
from tests import team
from tests.builder import configure_user

OTHER = "Other <other@example.org>"


def merge(book, branch, message):
    when = {"GIT_COMMITTER_DATE": "2026-01-14T12:00:00"}
    book.repository.git("switch", "main")
    book.repository.git("merge", "--no-ff", branch, "-m", message, env=when)


def test_a_pull_request_is_one_entry_and_merging_a_teammates_is_none(book):
    book.repository.git("remote", "add", "origin", "https://github.com/acme/shop")
    book.did("Start the shop", author=OTHER)
    book.repository.git("switch", "-c", "own")
    book.did("wip")
    book.did("more")
    merge(book, "own", "Merge pull request #7 from a/own\n\nfeat(cart): add coupons")
    book.repository.git("switch", "-c", "theirs")
    book.did("Add the tax", author=OTHER)
    merge(book, "theirs", "Merge pull request #8 from b/theirs\n\nAdd the tax")
    assert book.keep().entries == 1
    link = "[#7](https://github.com/acme/shop/pull/7)"
    assert f"## Features\n\n- Added coupons (cart). (14 Jan, {link}" in book.text


def test_a_backport_is_no_second_entry(book):
    book.did("Fix the cart (#3)", {"shop.py": "a\n"})
    book.did("Fix the cart", {"shop.py": "a\nb\n"})
    assert book.keep().entries == 1


def test_an_old_address_counts_and_a_revert_is_not_hidden(book):
    book.did("Start", {".mailmap": "T <new@example.org> <test@example.org>\n"}, author=OTHER)
    undone = book.did("Add the cart")
    book.did(f'Revert "Add the cart"\n\nThis reverts commit {undone}.', author=OTHER)
    book.keep(since=date(2026, 1, 1))
    assert "Added the cart." in book.text and "[reverted in " in book.text
    assert "1 feature" not in book.text


def test_what_lacks_evidence_or_fails_the_lint_becomes_a_prompt(book):
    sentence = "Move the totals out of the cart module"
    book.did(f"{sentence}\n\nCo-authored-by: T <test@example.org>", on="2026-01-12", author=OTHER)
    for subject in (sentence, "wip", "Make the cart dramatically faster"):
        book.did(subject)
    book.repository.git("switch", "-c", "spike")
    book.did("Try a new till")
    report = book.keep()
    assert (report.entries, report.prompts) == (0, 5)
    for words in (
        "done in `shop.py`",
        "co-author",
        "someone else wrote",
        "too little",
        "no figure",
        "not on main",
    ):
        assert words in book.text.partition("## To add by hand")[2]
    assert "totals" not in book.text


def test_the_threads_of_a_pull_request_are_one_entry(book):
    commit, at = book.did("Start", author=OTHER), datetime(2026, 1, 14, 12).timestamp()
    for thread in ("a", "b", "a"):
        url = f"https://example.org/pull/7#{thread}"
        keep_answer(book.repository.repo, Answer(url, thread, 7, "shop.py", commit, "", at))
    book.keep()
    assert "2 review threads in `shop.py`. (14 Jan, [#7](https://example.org/pull/7#a)" in book.text
    book.keep(sources={"reviews": False})
    assert "thread" not in book.text


def test_a_subject_stays_text(book):
    book.did("Add <img src=x> ![a](b) [[c]] %%d #tag `<e>` \x1b")
    book.keep()
    assert r"\<img src=x\> !\[a\](b) \[\[c\]\] \%%d \#tag `<e>` \\x1b" in book.text


def test_a_subject_gives_obsidian_and_its_plugins_nothing_to_run(book):
    book.did("Add `<%* a %>` `$= b` (c:: d) #1st &lt; for #12")
    book.keep()
    assert r"\`\<\%\* a %\>\` \`\$= b\` (c:\: d) \#1st \&lt; for #12." in book.text


@pytest.mark.slow
def test_a_real_receipt_gives_its_checks_and_mutants_and_says_what_it_leaves_out(book, monkeypatch):
    repository = book.repository
    repository.commit({"pytest.ini": "", ".gitignore": "__pycache__\n"}, "Start", author=OTHER)
    monkeypatch.chdir(repository.root)
    assert run(["init", "--yes"]) == 0
    repository.commit({}, "Set up", author=OTHER)
    repository.git("switch", "-c", "own")
    test = "from shop import net\n\n\ndef test_net():\n    assert net(5, 2) == 3\n"
    book.did("Add net", {"shop.py": "def net(a, b):\n    return a - b\n", "test_shop.py": test})
    assert run(["receipts", "--commit", "HEAD"]) == 0
    book.did("Add the tax", {"tax.py": "RATE = 2\n"})
    repository.git("switch", "main")
    repository.git("merge", "--no-ff", "own", "-m", "Merge branch 'own'")
    book.keep()
    assert "which covers a part of the change." in book.text
    assert re.search(r"the suite caught (\d+) of \1 mutant", book.text)


@pytest.mark.slow
def test_receipts_mutants_and_promotions_each_have_a_switch(book, home, monkeypatch):
    configure_user(home, "trust: {min_changes: 1}\n", "policies.yaml")
    facts = {"mutants": {"killed": 4, "timeout": 1, "survived": 1}}
    monkeypatch.setattr(team, "Claim", lambda *given: Claim(*given, facts=facts))
    pair = team.Team(book.repository, datetime(2026, 1, 12, 12, tzinfo=UTC))
    pair.agent_adds("refund")
    book.repository.write({"tests/test_shop.py": "def test_refund(): ...\n"})
    pair.sign()
    pair.commit(1, message="Add refunds")
    told = {
        "changes": "Added refunds.",
        "receipts": "Passed 2 checks on the signed receipt",
        "mutants": "caught 5 of 6 mutants",
        "promotions": "Earned trust tier T2 for agents in `src/api/`",
    }
    for off in ("none", *told):
        book.keep(sources={"landmines": False, off: False})
        assert [source for source in told if told[source] not in book.text] == [off][: off in told]


@pytest.mark.slow
def test_a_fixed_landmine_stays_on_record_after_the_function_is_gone(book):
    def total(value):
        return {"shop.py": f"def total(xs):\n    start = {value}\n    return sum(xs, start)\n"}

    for number, subject in enumerate(("Add totals", "Fix the total", "Fix the total again")):
        book.did(subject, total(number), on=f"2026-01-0{number + 1}", author=OTHER)
    book.did("Fix the crash in totals", total(9))
    book.keep(sources={})
    book.did("Remove totals", {"shop.py": "\n"}, author=OTHER)
    book.keep()
    assert "had broken before: `total` in `shop.py` (2 earlier fixes)" in book.text
