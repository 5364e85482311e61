"""The slow tests run the real mutmut, from the wheels that `make test-slow` downloads."""

import os
import sys
from pathlib import Path

import pytest

from atlas_verify.polygraph.adapters.mutmut_driver import locate

WHEELS = Path(sys.prefix, "wheels")
OLD = """\
def tax(price):
    return price // 5
"""
NEW = f"""\
{OLD}

def cost(weight):
    if weight > 10:
        return weight * 3
    return 5
"""
TESTS = """\
from shop.cart import cost

def test_cost():
    assert cost(20) == 60
"""


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_an_edit_is_placed_in_the_one_of_two_equal_functions_that_holds_its_line(newline):
    function = b"f(a):\n    return a >= 1"
    source = (b"def " + function + b"\n").replace(b"\n", newline) * 2
    for line in (2, 4):
        start, end, text = locate(source, line, function, function.replace(b">=", b">"))
        assert (source[start:end], text) == (b">=", b">")
        assert source.count(b"\n", 0, start) + 1 == line
    assert locate(source, 2, b"g(): pass", b"g(): 1") is None


@pytest.fixture
def shop(repository, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", WHEELS.as_uri())
    repository.commit({"src/shop/__init__.py": "", "src/shop/cart.py": OLD, "pytest.ini": ""})
    repository.write({"src/shop/cart.py": NEW, "tests/test_cart.py": TESTS})
    repository.add_venv("src")
    return repository


def mutmut(repository, *options, code):
    words = ("polygraph", "--engine=mutmut", "--json", "--jobs=1", *options)
    return repository.atlas(*words, code=code, timeout=600)


def test_nothing_is_downloaded_without_consent(shop, home):
    assert "Pass --yes" in mutmut(shop, code=2).err
    assert list(home.glob(".atlas/tools/*")) == []


@pytest.mark.slow
def test_a_download_that_fails_says_why_and_leaves_nothing(shop, home, monkeypatch):
    monkeypatch.setenv("PIP_FIND_LINKS", home.as_uri())
    assert "No matching distribution" in mutmut(shop, "--yes", code=3).err
    assert list(home.glob(".atlas/tools/*")) == []


@pytest.mark.slow
@pytest.mark.skipif(not (WHEELS.exists() or os.environ.get("CI")), reason="run make test-slow")
def test_the_real_mutmut_judges_the_change_and_alters_nothing(shop):
    def files():
        return {path for path in shop.root.rglob("*") if ".git" not in path.parts}

    before = files()
    report = mutmut(shop, "--yes", code=1).json
    assert files() == before
    assert {(m["line"], m["replacement"], m["status"]) for m in report["mutants"]} == {
        (6, ">=", "survived"),
        (6, "11", "survived"),
        (7, "/", "killed"),
        (7, "4", "killed"),
        (8, "6", "survived"),
    }
    assert report["mutants"][0]["tests"] == ["tests/test_cart.py::test_cost"]
    shop.git("apply", "--check", stdin=report["mutants"][0]["diff"])

    shop.write({"tests/test_cart.py": TESTS.replace("60", "61")})
    assert "the tests fail under it" in mutmut(shop, code=3).json["reason"]
    shop.write({"src/shop/cart.py": f"{OLD}RATE = 5 * 2\n"})
    assert "made no mutant of src/shop/cart.py:3" in mutmut(shop, code=3).json["reason"]
