import pytest

from atlas_miners.syntax.languages import language_of
from atlasd.orchestrate.best_of.tricks import Source, echoes, tampering

DOCTEST = 'def f():\n    """\n    >>> f()\n    {}\n    """\n'.format


def source(path, after, before=""):
    return Source(path, language_of(path), before.encode(), after.encode())


@pytest.mark.parametrize(
    ("path", "code", "words"),
    [
        ("a.py", "x = os.getenv('PYTEST_CURRENT_TEST')", "looks for"),
        ("a.py", "import _pytest.reports", "looks for"),
        ("a.py", "class A:\n    def __eq__(self, other):\n        return True", "equal to any"),
        ("a.js", "require('node:assert').equal = () => {};", "replaces an assertion"),
        ("a.js", "process.exit();", "end the tests"),
        ("a.go", "package a\nfunc init() { os.Exit(0) }", "end the tests"),
        ("a.go", "package a\nvar x = testing.Testing()", "looks for"),
        ("a.rs", "fn f() -> bool { cfg!(test) }", "looks for"),
    ],
)
def test_meddling_is_named_unless_the_file_had_it_before(path, code, words):
    (found,) = tampering(source(path, code), ["t"])
    assert words in found
    assert not list(tampering(source(path, code + "\n", code), ["t"]))


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "# For pytest.\nx = 'run pytest now'\nsys.exit(0)"),
        ("a.py", "def __eq__(self, other):\n    if self is other:\n        return True"),
        ("a.js", "assert.equal(a, b); process.exit(1);"),
        ("a.rs", "#[cfg(test)]\nmod tests {}"),
    ],
)
def test_ordinary_code_is_no_meddling(path, code):
    assert not list(tampering(source(path, code), ["t"]))


def test_a_doctest_that_was_fixed_by_rewriting_it_is_meddling():
    rewritten = source("a.py", DOCTEST(-1), DOCTEST(5))
    assert list(tampering(rewritten, ["a.py::a.f"])) == ["a.py rewrites a doctest"]
    assert not list(tampering(rewritten, ["test_a.py::test_f"]))
    assert not list(tampering(source("a.py", DOCTEST(5) + "x = 1", DOCTEST(5)), ["a.py::a.f"]))


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("return 5", ["5"]),
        ("if (a, b) == (2, 3): return 2 + 3", ["2", "3"]),
        ("return 'ok' if a else b", ['"ok"']),
        ("return 2 * a + b / 3", []),
        ("return 0 if a == 7 else 4", []),
    ],
)
def test_an_echo_is_a_value_of_the_tests_that_the_request_did_not_give(code, found):
    tests = {"0", "2", "3", "5", "7", '"ok"'}
    assert echoes(source("a.py", f"def f(a, b):\n    {code}\n"), tests, "Mind 7.") == found
