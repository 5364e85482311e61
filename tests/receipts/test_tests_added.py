from atlas_receipts.claim import Level, Status
from atlas_receipts.claims import lint_type_build, tests_added
from tests.receipts.examining import (
    CART,
    CART_TESTS,
    FIXED,
    SHOP,
    configure,
    inquire,
    said,
    standings,
)

AT_THE_LIMIT = "\n\ndef test_limit():\n    assert discount(100) == 10\n"
UNITTEST = """\
import unittest

from shop.cart import discount


class Discounts:
    def test_large(self):
        self.assertEqual(discount(self.large), 10)


class Plain(Discounts, unittest.TestCase):
    large = 500
"""


def test_a_test_proves_the_change_if_it_fails_on_the_base_and_else_characterises(repository):
    steps = []
    change = {
        "shop/cart.py": FIXED,
        "shop/tax.py": "def tax(net):\n    if net < 0:\n        raise ValueError\n    return 1\n",
        "tests/test_cart.py": f"{CART_TESTS}{AT_THE_LIMIT}\ndef test_one(): assert total([1])\n",
        "tests/test_tax.py": "from shop.tax import tax\ndef test_tax():\n    assert tax(5) == 1\n",
    }
    inquiry = inquire(repository, SHOP, change, steps)
    claim = tests_added.check(inquiry)
    assert claim.status is Status.PASS
    assert standings(claim) == {
        "test_limit": "proves",
        "test_one": "characterises",
        "test_tax": "proves",
    }
    assert claim.facts["unreached"] == {"shop/tax.py": [[3, 3]]}
    assert lint_type_build.check(inquiry).status is Status.PASS
    assert steps == ["Running python -m pytest", "Running python -m pytest on the base's code"]
    assert repository.read("shop/cart.py") == FIXED


def test_a_new_case_and_a_corrected_test_count_but_a_renamed_or_tidied_one_does_not(repository):
    wrong = AT_THE_LIMIT.replace("== 10", "== 0")
    tidy = "\n\ndef test_tidy():\n    assert total([4]) == 4\n"
    tests = CART_TESTS.replace("(5, 0)", "(5, 0), (6, 0)").replace("test_total", "test_sum")
    change = {
        "tests/test_cart.py": tests + AT_THE_LIMIT + tidy.replace("[4]", "(4,)"),
    }
    named = "from shop.cart import {0}\ndef test_name(): assert {0}\n"
    change |= {"shop/cart.py": f"{FIXED}fee = 1\n", "tests/test_name.py": named.format("fee")}
    base = {**SHOP, "tests/test_cart.py": CART_TESTS + wrong + tidy}
    base["tests/test_name.py"] = named.format("total")
    claim = tests_added.check(inquire(repository, base, change))
    assert standings(claim) == {"test_discount[6-0]": "characterises", "test_limit": "proves"}


def test_a_new_test_that_fails_or_cannot_be_imported_fails_the_claim(repository):
    change = {
        "tests/test_cart.py": CART_TESTS + AT_THE_LIMIT,
        "tests/test_typo.py": "import shop.crat\n\n\ndef test_typo():\n    assert shop\n",
    }
    claim = tests_added.check(inquire(repository, SHOP, change))
    assert (claim.status, standings(claim)) == (
        Status.FAIL,
        {"test_limit": "fails", "test_typo": "fails"},
    )
    assert "assert 0 == 10" in claim.findings[0].detail


def test_with_no_new_test_it_is_skipped_and_still_names_what_was_weakened(repository):
    tests = CART_TESTS.replace("    assert total([]) == 0\n", "").replace(
        "@pytest", "@pytest.mark.skip\n@pytest"
    )
    base = {**SHOP, "tests/test_old.py": "def test_old():\n    assert len('ab') > 1\n"}
    change = {"shop/cart.py": FIXED, "tests/test_cart.py": tests, "tests/test_old.py": None}
    claim = tests_added.check(inquire(repository, base, change))
    assert claim.status is Status.SKIPPED
    assert said(claim, Level.WARNING) == [
        "test_old was deleted",
        "test_total lost 1 of its 2 assertions",
        "test_discount is now skipped, or expected to fail",
        "no test reaches this line",
    ]


def test_a_new_test_that_never_runs_is_no_pass(repository):
    change = {
        "tests/test_cart.py": CART_TESTS + "\n\ndef test_later():\n    pytest.skip()\n",
        "tests/checks.py": "def test_unseen():\n    assert 1\n",
    }
    claim = tests_added.check(inquire(repository, SHOP, change))
    assert (claim.status, set(standings(claim).values())) == (Status.SKIPPED, {"not_run"})


def test_under_unittest_a_new_heir_of_a_test_class_brings_new_tests(repository):
    configure(repository, test="python -m unittest discover -s tests")
    heir = "\n\nclass Limit(Discounts, unittest.TestCase):\n    large = 100\n"
    base = {**SHOP, "tests/test_cart.py": UNITTEST}
    change = {"shop/cart.py": FIXED, "tests/test_cart.py": UNITTEST.replace("Plain", "Big") + heir}
    claim = tests_added.check(inquire(repository, base, change))
    assert standings(claim) == {"test_cart.Limit.test_large": "proves"}
    assert claim.facts["unreached"] == {}


def test_lines_are_reached_through_a_child_process_and_a_script(repository):
    tests = """\
import subprocess, sys

def test_script():
    subprocess.run([sys.executable, "tool.py"], check=True)
"""
    change = {
        "shop/cart.py": CART + "\n\ndef one():\n    return 1\n\n\ndef two():\n    return 2\n",
        "tool.py": "from shop.cart import one\nif one():\n    print(1)\nelse:\n    print(2)\n",
        "tests/test_tool.py": tests,
    }
    claim = tests_added.check(inquire(repository, SHOP, change))
    assert claim.facts["unreached"] == {"shop/cart.py": [[14, 14]], "tool.py": [[5, 5]]}
