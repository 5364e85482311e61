import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from atlas_miners.index import query, sync
from atlas_miners.search import matching, search
from atlas_miners.search.query import MAX_CHARACTERS
from atlas_miners.vectors.filling import fill
from atlas_miners.vectors.spelling import SPELLING
from atlas_store.errors import UsageError
from atlas_store.index import discard_index
from atlasd.searching import find

SHOP = {
    "shop/cart.py": (
        "class Cart:\n"
        "    @property\n"
        "    def total(self):\n"
        "        items = self.items\n"
        "        # Vouchers are taken off before the tax.\n"
        "        return sum(items)\n"
    ),
    "shop/invoice.py": "class Invoice:\n    def total(self):\n        return 0\n",
    "shop/report.py": "def report(cart):\n    return cart.total + cart.total  # total total\n",
    "net/client.ts": "export function retryBackoff(n: number) { return 2 ** n }\n",
    "NOTES.txt": "The café ships on Mondays.\n",
}


def results(repository, text, limit=10):
    return find(repository.repo, repository.config, text, limit).results


def paths(repository, text):
    return [hit.path for hit in results(repository, text)]


@pytest.fixture
def shop(repository):
    repository.write(SHOP)
    return repository


def test_definitions_of_the_very_name_come_before_any_number_of_uses(shop):
    *definitions, use = results(shop, "total")
    assert {(hit.symbol, *hit.why) for hit in definitions} == {
        ("Cart.total", "exact name"),
        ("Invoice.total", "exact name"),
    }
    assert (use.symbol, use.why) == ("report", ["text: total"])


def test_a_search_that_could_not_find_what_was_meant_says_why(shop):
    def notes(text):
        return " ".join(find(shop.repo, shop.config, text, 10).notes)

    assert "git grep" in notes("=>")
    assert "misspelt" in notes("Invioce")
    assert not notes("Invoice")
    fill(shop.repo, SPELLING)
    assert not notes("Invioce")


def test_a_name_can_be_qualified_in_the_manner_of_any_language(shop):
    for text in ("Invoice.total", "Invoice::total", "Invoice#total", "`shop.invoice.total()`"):
        exact = [hit.symbol for hit in results(shop, text) if hit.why == ["exact name"]]
        assert exact == ["Invoice.total"]


def test_a_much_used_name_is_followed_by_its_uses_and_not_by_its_parts(repository):
    uses = "".join(f"def use{n}():\n    return load_user()\n" for n in range(10))
    repository.write({"a.py": "def load_user(): ...\n", "user.py": "def load(): ...\n"})
    assert paths(repository, "load_user") == ["a.py", "user.py"]
    repository.write({"b.py": uses})
    first, *rest = results(repository, "load_user")
    assert first.why == ["exact name"]
    assert {hit.snippet[-1].text for hit in rest} == {"return load_user()"}


def test_a_file_is_found_by_the_end_of_its_path(shop):
    for text in ("cart.py", "shop/cart.py", "./shop/cart.py"):
        first = results(shop, text)[0]
        assert (first.path, first.why) == ("shop/cart.py", ["exact path"])
    assert ["exact path"] not in [hit.why for hit in results(shop, "op/cart.py")]


def test_words_find_the_parts_of_an_identifier_in_any_style_and_form(shop):
    for text in ("retry_backoff", "how are backoffs retried", "RETRY"):
        assert results(shop, text)[0].symbol == "retryBackoff"


def test_a_result_starts_at_its_definition_and_shows_the_line_that_matched(shop):
    [hit] = results(shop, "cart voucher", limit=1)
    assert (hit.start_line, hit.end_line, hit.kind) == (3, 6, "method")
    assert hit.why == ["name: cart", "path: cart", "text: voucher"]
    assert [(each.line, each.text) for each in hit.snippet] == [
        (3, "def total(self):"),
        (5, "# Vouchers are taken off before the tax."),
    ]


def test_a_snippet_shows_the_word_itself_and_cuts_a_long_line_around_it(repository):
    repository.write({"a.txt": "nothing notable\n" + "x " * 300 + "say no " + "y " * 300})
    [line] = results(repository, "say no")[0].snippet
    assert line.line == 2
    assert line.text[0] == line.text[-1] == "…"
    assert "say no" in line.text


def test_other_text_is_found_whatever_its_accents(shop):
    for text in ("café", "cafe", "cafe\u0301", "ships on mondays"):
        assert paths(shop, text) == ["NOTES.txt"]
    assert "whole phrase" in results(shop, "ships on mondays")[0].why


def test_source_leads_tests_and_examples_unless_tests_are_asked_for(repository):
    code = "def parse_header(line):\n    return line  # {}\n"
    places = ("examples/a.py", "tests/a.py", "zone/a.py")
    repository.write({path: code.format(n) for n, path in enumerate(places)})
    assert paths(repository, "parse_header")[0] == "zone/a.py"
    assert paths(repository, "header parsing")[0] == "zone/a.py"
    assert paths(repository, "tests of header parsing")[0] == "tests/a.py"


def test_code_in_a_language_that_is_not_parsed_still_leads_prose(repository):
    repository.write({"a.md": "parse the header\n", "z.c": "int parse_the_header(char *line);\n"})
    assert paths(repository, "header parsing") == ["z.c", "a.md"]


def test_a_rust_files_own_tests_come_after_its_code(repository):
    code = "fn split(line: &str) { /* a header */ }\nmod tests {\n    fn split_header() {}\n}\n"
    repository.write({"src/a.rs": code})
    assert results(repository, "splitting headers")[0].symbol == "split"


def test_a_lower_case_query_prefers_the_class_to_a_fixture_of_that_name(repository):
    repository.write({"a.py": "class Session: ...\n", "tests/b.py": "def session(): ...\n"})
    assert paths(repository, "session") == ["a.py", "tests/b.py"]


def test_a_misspelt_name_is_found_once_the_vectors_are_there(shop):
    assert not results(shop, "retyrBackof")
    fill(shop.repo, SPELLING)
    first = results(shop, "retryBackof")[0]
    assert (first.symbol, first.why[-1]) == ("retryBackoff", "similar spelling")
    assert results(shop, "Invoce")[0].path == "shop/invoice.py"
    assert not results(shop, "xylophone")


def test_a_common_word_is_still_found(shop, monkeypatch):
    expected = set(paths(shop, "return"))
    monkeypatch.setattr(matching, "_COMMON", 0)
    assert set(paths(shop, "return")) == expected
    assert len(expected) == 4


def test_old_versions_and_other_worktrees_change_no_answer(shop, tmp_path):
    shop.commit({"old.py": "def total_of_vouchers(): ...\n"})
    linked = shop.worktree(tmp_path / "linked")
    sync(shop.repo, shop.config)
    (shop.root / "old.py").unlink()
    shop.write({"shop/report.py": "def report(cart):\n    return cart.total\n"})
    sync(shop.repo, shop.config)
    linked.write({"new.py": "def voucher_total(): ...\n"})
    assert {"old.py", "new.py"} <= set(paths(linked, "total vouchers"))
    incremental = results(shop, "total vouchers")
    discard_index(shop.repo)
    assert incremental == results(shop, "total vouchers")
    assert {"old.py", "new.py"}.isdisjoint(hit.path for hit in incremental)


def test_a_byte_order_mark_and_crlf_change_nothing(shop):
    clean = results(shop, "cart voucher")
    shop.write({"shop/cart.py": "\ufeff" + SHOP["shop/cart.py"].replace("\n", "\r\n")})
    assert results(shop, "cart voucher") == clean


def test_operators_are_only_text(shop):
    for text in ('"voucher', "voucher NOT tax", "body: -voucher*", "NEAR(voucher)", "'; voucher--"):
        assert paths(shop, text)[0] == "shop/cart.py"
    assert not results(shop, '* " ^ ( \0')


def test_any_text_can_be_searched_for(shop):
    pieces = st.sampled_from(['"', "*", ":", " OR ", "total", "\0", "\udcff", "İ", "/", ".", "²"])

    def check(index):
        @settings(suppress_health_check=list(HealthCheck))
        @given(st.lists(pieces | st.text(max_size=4), max_size=6).map("".join).filter(str.strip))
        def answers(text):
            assert {hit.path for hit in search(index, text, 5, SPELLING).results} <= SHOP.keys()

        answers()

    sync(shop.repo, shop.config)
    fill(shop.repo, SPELLING)
    query(shop.repo, shop.config, check)


def test_an_empty_or_huge_query_is_refused_before_any_work(shop):
    for text, cause in ((" \n", "empty"), ("x" * (MAX_CHARACTERS + 1), "limit")):
        with pytest.raises(UsageError, match=cause):
            results(shop, text)
    assert not shop.repo.state_dir.exists()


def test_a_repository_with_nothing_in_it_has_no_results(repository):
    assert not results(repository, "anything")
    repository.write({"empty.py": ""})
    assert paths(repository, "empty") == ["empty.py"]


def test_a_word_is_found_inside_text_that_has_no_spaces(repository):
    repository.write({"a.txt": "先计算购物车的折扣\n", "b.txt": "其他内容\n"})
    assert [each.path for each in results(repository, "购物车")] == ["a.txt"]


def test_an_answer_made_while_git_looked_for_new_files_is_dropped_if_there_is_one(shop):
    time.sleep(0.1)  # So that the first search can trust every stamp.
    assert paths(shop, "warehouse") == []
    shop.write({"shop/stock.py": "def warehouse():\n    pass\n"})
    assert paths(shop, "warehouse") == ["shop/stock.py"]
