import sys

import pytest

from atlas_receipts.claims.api_surface import check
from atlas_receipts.inquiry import Inquiry
from atlas_store.change import working_change
from atlas_store.progress import silent
from tests.builder import run

CART = "class Cart:\n    def __init__(self, size): ...\n\n\ndef total(items): ...\n"
SHOP = {
    "shop/__init__.py": "from .cart import Cart, total\n",
    "shop/cart.py": CART,
    "shop/till.py": "from shop import cart\n\n\ndef pay():\n    # total\n    cart.total([])\n",
}


@pytest.fixture
def shop(repository):
    repository.commit(SHOP)
    return repository


def claim(shop, files, *accepted):
    shop.write(files)
    change = working_change(shop.repo)
    return check(Inquiry(shop.repo, shop.config, change, None, silent, accepted))


def test_the_command_fails_on_a_break_and_names_its_callers(shop):
    shop.write({"shop/cart.py": "open('ran', 'w')\n" + CART.replace("items", "items, tax")})
    done = shop.atlas("receipts", "--only", "api_surface", "--json", code=1)
    [found] = done.json["claims"][0]["evidence"]["breaks"]
    assert (found["name"], found["problem"]) == ("shop.total", "has a new required parameter `tax`")
    assert {"path": "shop/till.py", "line": 6, "exact": True} in found["callers"]
    assert not (shop.root / "ran").exists()


def test_what_is_gone_is_shown_with_its_remaining_uses(shop):
    [finding] = claim(shop, {"shop/cart.py": CART.replace("total", "amount")}).findings
    assert finding.detail == "perhaps used at shop/__init__.py:1\nperhaps used at shop/till.py:6"


def test_an_accepted_break_passes_and_is_recorded(shop):
    edits = {"shop/cart.py": "class Cart: ...\n"}
    assert claim(shop, edits, "Cart").status == "fail"
    found = claim(shop, edits, "Cart", "shop.cart.total")
    assert found.status == "pass"
    assert [each["name"] for each in found.facts["accepted"]] == [
        "shop.total",
        "shop.Cart.__init__",
    ]


def test_an_accepted_name_that_matches_no_break_is_warned_of(shop):
    shop.write({"shop/cart.py": CART.replace("items", "items, tax")})
    accept = ("--accept", "cart.tot*", "--accept", "totl")
    done = shop.atlas("receipts", "--only", "api_surface", *accept)
    assert "--accept totl matches no" in done.err and "cart.tot" not in done.err


def test_what_could_not_be_read_is_skipped_with_the_reason(shop):
    assert "no API in fast.c" in claim(shop, {"fast.c": "int f();"}).reason
    found = claim(shop, {"shop/cart.py": "def total(:\n"})
    assert found.status == "skipped"
    assert found.reason.startswith("could not check: shop/cart.py does not parse")
    assert {each.level for each in found.findings} == {"warning"}


def test_a_renamed_module_is_a_removed_one(shop):
    shop.git("mv", "shop/till.py", "shop/desk.py")
    assert [each["name"] for each in claim(shop, {}).facts["breaks"]] == ["shop.till"]


def test_no_parser_is_loaded_when_no_source_changed(shop):
    shop.write({"README.md": "Shop"})
    argv = ("-X", "importtime", "-m", "atlasd", "receipts", "--only", "api_surface", "--json")
    done = run(sys.executable, *argv, cwd=shop.root)
    assert done.json["claims"][0]["status"] == "pass"
    assert "griffe" not in done.err
    assert "tree_sitter" not in done.err
