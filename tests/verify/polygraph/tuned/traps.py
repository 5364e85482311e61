"""Mutants on which a quick engine is easily wrong. A slow test proves each expected status."""

from textwrap import dedent
from typing import NamedTuple


class Trap(NamedTuple):
    """A module, which its tests know as `m`, and what becomes of one mutant in it."""

    status: str
    old: str
    new: str
    code: str
    tests: str

    def files(self, name: str) -> dict[str, str]:
        head = f"import os, subprocess, sys, pytest\nfrom traps import {name} as m\n"
        return {
            f"src/traps/{name}.py": dedent(self.code) + "\n",
            f"tests/test_{name}.py": head + dedent(self.tests) + "\n",
        }


def killed(old, new, code, tests):
    return Trap("killed", old, new, code, tests)


def survived(old, new, code, tests):
    return Trap("survived", old, new, code, tests)


SEVEN = "def f():\n    return 7"
CHECKED = "def test(): assert m.f() == 7"


def in_child(command, code=SEVEN):
    script = "S = f'import {m.__name__} as m; print(m.f())'\n"
    return killed("7", "8", code, f"{script}def test(): assert int({command}) == 7")


ON_IMPORT = {
    "a_constant": killed("7", "8", "N = 7", "N = m.N\ndef test(): assert N == 7"),
    "an_unread_constant": survived("7", "8", "N = 7", "def test(): pass"),
    "a_default": killed("7", "8", "def f(n=7):\n    return n", CHECKED),
    "a_decorator_argument": killed(
        "7", "8", "def by(n):\n    return lambda _: lambda: n\n@by(7)\ndef f(): ...", CHECKED
    ),
    "a_dataclass_field": killed(
        "7",
        "8",
        "import dataclasses\n@dataclasses.dataclass\nclass Box:\n    size: int = 7",
        "def test(): assert m.Box().size == 7",
    ),
    "a_function_called_on_import": killed(
        "7", "8", f"{SEVEN}\nTABLE = [f()]", "def test(): assert m.TABLE == [7]"
    ),
    "a_function_called_for_parameters": killed(
        "7", "8", SEVEN, "@pytest.mark.parametrize('n', [m.f()])\ndef test(n): assert n == 7"
    ),
    "a_crash_on_import": killed("1", "0", "N = 7 / 1", "def test(): pass"),
    "a_reloaded_module": killed(
        "7", "8", SEVEN, "import importlib\ndef test(): assert importlib.reload(m).f() == 7"
    ),
}

SWAPPED = {
    "a_dropped_free_variable": killed(
        "n + 1",
        "1",
        "def make(n):\n    def f():\n        return n + 1\n    return f\nf = make(6)",
        CHECKED,
    ),
    "a_dropped_super": killed(
        "super().__len__()",
        "0",
        "class Row(list):\n    def __len__(self):\n        return super().__len__()",
        "def test(): assert len(m.Row([1])) == 1",
    ),
    "a_private_name": survived(
        "+ 0",
        "- 0",
        "class A:\n    __n = 7\n    def f(self):\n        return self.__n + 0\nf = A().f",
        CHECKED,
    ),
    "a_suspended_generator": killed(
        "7",
        "8",
        "def make():\n    yield\n    yield 7\nG = make()\nnext(G)",
        "def test(): assert next(m.G) == 7",
    ),
    "a_dropped_yield": killed(
        "yield 1", "pass", "def f():\n    return\n    yield 1", "def test(): assert not [*m.f()]"
    ),
    "a_coroutine": killed(
        "7", "8", f"async {SEVEN}", "import asyncio\ndef test(): assert asyncio.run(m.f()) == 7"
    ),
    "a_thread": killed(
        "7",
        "8",
        SEVEN,
        """
        from concurrent.futures import ThreadPoolExecutor
        def test():
            with ThreadPoolExecutor() as pool:
                assert pool.submit(m.f).result() == 7
        """,
    ),
    "an_unreached_line": Trap("uncovered", "9", "8", f"{SEVEN}\ndef g():\n    return 9", CHECKED),
}

CACHED = f"import functools\n@functools.cache\n{SEVEN}"


def left_in(old, new, code, check):
    """One test calls `f`, and only the next looks at what that has left."""
    return killed(old, new, code, f"def test_a(): m.f()\ndef test_b(): assert {check}")


LEFT_BEHIND = {
    "an_lru_cache": left_in("7", "8", CACHED, "m.f() == 7"),
    "a_cache_that_a_teardown_clears": killed(
        "7",
        "8",
        CACHED,
        f"def teardown_module(): m.f.cache_clear()\ndef test_a(): m.f()\n{CHECKED}",
    ),
    "a_cache_that_drops_the_entry": killed(
        "7",
        "8",
        "import functools\n@functools.lru_cache(1)\ndef f(n=1):\n    return n * 7",
        f"def test_a(): m.f()\n{CHECKED}\ndef test_c(): m.f(0)",
    ),
    "a_registered_class": left_in(
        "(A)", "(B)", "class A: ...\nclass B: ...\nV = []\ndef f(): V.append(A)", "m.V == [m.A]"
    ),
    "a_derived_number": left_in(
        "7", "8", "class Id(int): ...\nV = []\ndef f(): V.append(Id(7))", "m.V == [7]"
    ),
    "a_context_variable": left_in(
        "7",
        "8",
        "from contextvars import ContextVar\nV = ContextVar('v')\ndef f(): V.set(7)",
        "m.V.get() == 7",
    ),
    "a_buffer": left_in(
        "7", "8", "import io\nV = io.StringIO()\ndef f(): V.write('7')", "m.V.getvalue() == '7'"
    ),
    "an_iterator": left_in(
        "7", "8", "V = []\ndef f(): V.append(iter(range(7)))", "len([*m.V[0]]) == 7"
    ),
    "a_singleton": killed(
        "7",
        "8",
        "N = None\ndef f():\n    global N\n    if N is None:\n        N = 7\n    return N",
        f"def test_a(): m.f()\n{CHECKED}",
    ),
    "a_setup_of_another_package_that_runs_once": killed(
        "7",
        "8",
        """
        import logging
        DONE = []
        def f():
            if not DONE:
                DONE.append(logging.getLogger("once").setLevel(7))
            return logging.getLogger("once").level
        """,
        f"def test_a(): m.f()\n{CHECKED}",
    ),
    "a_module_fixture": killed(
        "7",
        "8",
        SEVEN,
        """
        @pytest.fixture(scope="module")
        def n(): return m.f()
        def test_builds(n): pass
        def test_reads(n): assert n == 7
        """,
    ),
    "a_session_fixture_that_a_test_fills": killed(
        "7",
        "8",
        SEVEN,
        """
        @pytest.fixture(scope="session")
        def rows(): return []
        def test_fills(rows): rows.append(m.f())
        def test_reads(rows): assert rows == [7]
        """,
    ),
    "a_class_setup": killed(
        "7",
        "8",
        SEVEN,
        """
        import unittest
        class Case(unittest.TestCase):
            @classmethod
            def setUpClass(cls): cls.n = m.f()
            def test_a(self): pass
            def test_b(self): assert self.n == 7
        """,
    ),
    "a_file": killed(
        "7",
        "8",
        SEVEN,
        """
        from pathlib import Path
        def test_writes(): Path("left").write_text(str(m.f()))
        def test_reads(): assert Path("left").read_text() == "7"
        """,
    ),
    "a_seed": survived(
        "7",
        "8",
        SEVEN,
        """
        import random
        random.seed(1)
        def test():
            m.f()
            assert random.random() == random.Random(1).random()
        """,
    ),
}

BESIDE = {
    "a_mode_that_an_earlier_test_sets": killed(
        "7",
        "8",
        "MODE = 0\ndef f():\n    return MODE * 7",
        "def test_a(): m.MODE = 1\ndef test_b(): assert m.f() == 7 * m.MODE",
    ),
    "a_folder": left_in("7", "8", "import os\ndef f(): os.mkdir('n7')", "os.path.isdir('n7')"),
}
"""Only the other tests of the same file show these."""

FALSE_KILLS = {
    "a_number_too_long_to_print": survived(
        "7", "8", f"V = []\n{SEVEN}", "def test(): m.V.append(10 ** 5000 * m.f())"
    ),
    "a_test_that_needs_another": survived(
        "7",
        "8",
        SEVEN,
        "STEPS = []\ndef test_a(): STEPS.append(1)\ndef test_b(): assert m.f() and STEPS",
    ),
    "a_test_that_passes_only_once": survived(
        "7",
        "8",
        SEVEN,
        "RUNS = []\ndef test():\n    RUNS.append(m.f())\n    assert len(RUNS) == 1",
    ),
    "a_slow_mutant": survived(
        "0.001",
        "0.4",
        "import time\ndef f():\n    time.sleep(0.001)\n    return 7",
        CHECKED,
    ),
    "a_busy_mutant": survived(
        "10",
        "2_000_000",
        "def f():\n    n = 0\n    while n < 10:\n        n += 1\n    return 7",
        CHECKED,
    ),
    "an_assert_that_needs_rewriting": survived(
        "7", "8", SEVEN, "def test(): assert m.f() and id(object()) != id(object())"
    ),
    "a_skip": survived("7", "8", SEVEN, "def test():\n    if m.f() != 7: pytest.skip()"),
    "an_expected_failure": survived(
        "7", "8", SEVEN, "@pytest.mark.xfail\ndef test(): assert m.f() == 0"
    ),
}

ODD_KILLS = {
    "a_warning": killed(
        "False",
        "True",
        "import warnings\ndef f():\n    if False:\n        warnings.warn('x')\n    return 7",
        CHECKED,
    ),
    "a_strict_expected_failure": killed(
        "7", "8", SEVEN, "@pytest.mark.xfail(strict=True)\ndef test(): assert m.f() == 8"
    ),
    "a_subtest": killed(
        "7",
        "8",
        SEVEN,
        """
        import unittest
        class Case(unittest.TestCase):
            def test(self):
                with self.subTest(): self.assertEqual(m.f(), 7)
        """,
    ),
    "a_teardown": killed(
        "7",
        "8",
        SEVEN,
        """
        @pytest.fixture(scope="module")
        def seen():
            yield (rows := [])
            assert rows == [7]
        def test_a(seen): seen.append(m.f())
        def test_b(seen): pass
        """,
    ),
    "an_exit": killed("7", "__import__('os')._exit(1)", SEVEN, CHECKED),
    "a_hunger_for_memory": killed("7", "bytearray(1 << 36)", SEVEN, CHECKED),
    "an_endless_loop": Trap(
        "timeout",
        "n += 1",
        "pass",
        "def f(n=0):\n    while n < 7:\n        n += 1\n    return n",
        CHECKED,
    ),
}

IN_OTHER_PROCESSES = {
    "a_subprocess": in_child("subprocess.check_output([sys.executable, '-c', S])"),
    "an_isolated_subprocess": in_child(
        "subprocess.check_output([sys.executable, '-IB', '-c', S], env={})"
    ),
    "a_script": in_child(
        "subprocess.check_output([sys.executable, m.__file__])",
        f"{SEVEN}\nif __name__ == '__main__':\n    print(f())",
    ),
    "a_constant_in_a_subprocess": in_child(
        "subprocess.check_output([sys.executable, '-c', S])", "N = 7\ndef f():\n    return N"
    ),
    "a_subprocess_that_watches_imports": in_child(
        "subprocess.check_output([sys.executable, '-c', 'import builtins as b; i = b.__import__\\n'"
        "'b.__import__ = lambda n, g, *a, **k: i(n, g, *a, **k)\\n' + S])"
    ),
    "a_spawned_pool": killed(
        "7",
        "8",
        SEVEN,
        """
        from multiprocessing import get_context
        def test():
            with get_context("spawn").Pool(1) as pool:
                assert pool.apply(m.f) == 7
        """,
    ),
    "source_that_is_run": killed(
        "7", "8", SEVEN, "import runpy\ndef test(): assert runpy.run_path(m.__file__)['f']() == 7"
    ),
}

GROUPS = {
    "in_one_process": ON_IMPORT | SWAPPED | LEFT_BEHIND | FALSE_KILLS | ODD_KILLS,
    "beside": BESIDE,
    "in_others": IN_OTHER_PROCESSES,
}
TRAPS = {name: trap for group in GROUPS.values() for name, trap in group.items()}
