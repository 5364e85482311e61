import pytest

MODULE = "src/shop/cart.py"
PACKAGE = {"pyproject.toml": "", "src/shop/__init__.py": ""}
DATA = "from dataclasses import dataclass, field\n@dataclass\nclass A:\n"
ABSTRACT = "import abc\nclass A(abc.ABC):\n"
LAZY = "def __getattr__(name):\n if name == 'f': return 1\n raise AttributeError(name)"

BREAKS = [
    ("def f(): ...", "", "f was removed"),
    ("A, B = 1, 2", "A = 1", "B was removed"),
    ("def f(a, b): ...", "def f(a): ...", "f lost its parameter `b`"),
    ("def f(a): ...", "def f(a, b): ...", "f has a new required parameter `b`"),
    ("def f(a=1): ...", "def f(a): ...", "f now requires `a`"),
    ("def f(a): ...", "def f(*, a): ...", "f no longer takes `a` by position"),
    ("def f(a): ...", "def f(a, /): ...", "f no longer takes `a` by name"),
    ("def f(a=1): ...", "def f(b=1, a=1): ...", "f moved `a` from position 1 to 2"),
    ("def f(): ...", "async def f(): ...", "f is now async"),
    ("def f(): ...", "f = 3", "f was a function and is now a value"),
    ("def f(): ...", "import typing\nif typing.TYPE_CHECKING:\n from x import f", "f was removed"),
    ("class A:\n def __init__(s, a=1): ...", "class A: ...", "A.__init__ lost its parameter `a`"),
    ("class A:\n def __len__(s): ...", "class A: ...", "A.__len__ was removed"),
    (
        "class A:\n def f(s): ...",
        "class A:\n @property\n def f(s): ...",
        "A.f was a function and is now a property",
    ),
    (
        "class _B:\n def f(s): ...\nclass A(_B): ...",
        "class _B: ...\nclass A(_B): ...",
        "A.f was removed",
    ),
    (
        "class E(KeyError): ...",
        "class E(LookupError): ...",
        "E no longer extends or implements `KeyError`",
    ),
    (f"{DATA} a: int", f"{DATA} a: int\n b: int", "A.__init__ has a new required parameter `b`"),
    (
        f"{ABSTRACT} pass",
        f"{ABSTRACT} @abc.abstractmethod\n def f(s): ...",
        "A now makes its users supply or handle `f`",
    ),
    (
        "__all__ = ['a']\n__all__.append('_b')\na = _b = 1",
        "__all__ = ['a']\na = 1",
        "_b was removed",
    ),
    ("__all__ = ['f']\ndef f(): ...", "__all__ = ['f']", "f was removed"),
    ("from os import getcwd as getcwd", "", "getcwd was removed"),
    (LAZY, "", "f was removed"),
    (f"{LAZY}\ndef g(): ...", LAZY, "g was removed"),
]
DOUBTS = [
    ("LIMIT = 1", "LIMIT = 2", "LIMIT changed its value from `1` to `2`"),
    ("def f(a=1): ...", "def f(a=2): ...", "f changed the default of `a` from `1` to `2`"),
    ("def f(a=1): ...", "def f(**options): ...", "f lost its parameter `a`"),
    ("def f(): ...", "def __getattr__(name): return load(name)", "f was removed"),
    ("class A:\n def __init__(self): self.a = 1", "class A: ...", "A.a was removed"),
    ("import x\nclass A(x.B):\n def f(s): ...", "import x\nclass A(x.B): ...", "A.f was removed"),
    ("class A(dict):\n def get(s): ...", "class A(dict): ...", "A.get was removed"),
    (
        "@app.command()\ndef f(): ...",
        "@app.command()\ndef f(a): ...",
        "f has a new required parameter `a`",
    ),
    ("__all__ = ['a', 'b']\na = b = 1", "__all__ = ['a']\na = b = 1", "b is no longer public"),
]
COMPATIBLE = [
    ("def f(a): ...", "def f(a, b=1, *, c=2): ..."),
    ("def f(a, /): ...", "def f(b: int): ..."),
    ("__version__ = '1'", "__version__ = '2'"),
    ("import os\nfrom x import y\ndef _f(): ...", ""),
    ("import logging, typing\nlog = logging.getLogger()\nT = typing.TypeVar('T')", ""),
    ("__all__ = ['a']\na = b = 1", "__all__ = ['a']\na = 1"),
    ("if __name__ == '__main__':\n PARSER = 1", ""),
    ("def f(a): ...", "def g(a): ...\nf = g"),
    ("def f(a): ...", "if NEW:\n def f(a): ...\nelse:\n def f(a, b): ..."),
    ("def f(): ...", LAZY),
    ("class A:\n def f(s): ...", "class B:\n def f(self): ...\nclass A(B): ..."),
    ("class A:\n def __repr__(s): ...\n def __lt__(s, a): ...", "class A:\n def __lt__(s, b): ..."),
    (
        "class A:\n def __init__(s, a): s.a = a",
        f"{DATA} a: int\n b: list = field(default_factory=list)",
    ),
    ("from x import A\nclass A(A): ...", "from x import A\nclass A(A):\n b = 1"),
]


@pytest.mark.parametrize(("old", "new", "said"), BREAKS)
def test_a_break_is_named(told, old, new, said):
    assert told(PACKAGE | {MODULE: old}, {MODULE: new}) == [f"shop.cart.{said}"]


@pytest.mark.parametrize(("old", "new", "said"), DOUBTS)
def test_what_may_break_nobody_is_doubtful(told, old, new, said):
    assert told(PACKAGE | {MODULE: old}, {MODULE: new}) == [f"?shop.cart.{said}"]


@pytest.mark.parametrize(("old", "new"), COMPATIBLE)
def test_a_compatible_change_is_no_difference(told, old, new):
    assert told(PACKAGE | {MODULE: old}, {MODULE: new}) == []


def test_each_layout_gives_a_module_its_name(told):
    paths = [
        *("one/single.py", "two/src/space/inner/__init__.py", "two/src/space/plain.py"),
        *("three/flat/__init__.py", "three/flat/testing.py", "three/flat/fast.pyi"),
    ]
    projects = {f"{name}/pyproject.toml": "" for name in ("one", "two", "three")}
    said = told(projects | dict.fromkeys(paths, "def f(): ..."), dict.fromkeys(paths, ""))
    modules = ["flat", "flat.fast", "flat.testing", "single", "space.inner", "space.plain"]
    assert said == [f"{name}.f was removed" for name in modules]


def test_tests_scripts_and_private_modules_are_no_api(told):
    paths = [
        *("setup.py", "docs/conf.py", "examples/app/__init__.py", "scripts/go.py", "tests/a.py"),
        *("shop/_impl.py", "shop/tests/a.py", "shop/__main__.py", "shop/_vendor/six.py"),
    ]
    files = dict.fromkeys([*paths, "shop/__init__.py"], "def f(): ...")
    assert told(files, dict.fromkeys(paths)) == []


def test_a_private_definition_is_followed_to_its_public_names(compare):
    files = PACKAGE | {
        "src/shop/__init__.py": "from .api import *",
        "src/shop/api.py": "from ._middle import Middle as Cart\n__all__ = ['Cart']",
        "src/shop/_middle.py": "from shop import _base\nclass Middle(_base.Base): ...",
        "src/shop/_base.py": "class Base:\n def total(self): ...",
    }
    [found] = compare(files, {"src/shop/_base.py": "class Base: ..."}).differences
    assert found.names == ("shop.Cart.total", "shop.api.Cart.total")
    assert (found.old, found.doubt) == (("src/shop/_base.py", 2), "")


def test_a_move_is_a_break_only_without_a_re_export(told):
    files = PACKAGE | {MODULE: "def f(a): ...\ndef g(): ..."}
    edits = {MODULE: "from ._new import f", "src/shop/_new.py": "def f(a): ...\ndef g(): ..."}
    assert told(files, edits) == ["shop.cart.g was removed"]


def test_a_module_may_become_a_package_and_a_project_may_move_to_src(told):
    files = {"shop/__init__.py": "", "shop/cart.py": "def f(): ..."}
    moved = {"src/shop/__init__.py": "", "src/shop/cart/__init__.py": "def f(): ..."}
    assert told(files, dict.fromkeys(files) | moved) == []


def test_a_removed_module_names_what_it_held(compare):
    [found] = compare(PACKAGE | {MODULE: "def f(): ...\n_g = 1"}, {MODULE: None}).differences
    assert (found.name, found.held) == ("shop.cart", ("f",))


def test_a_stub_describes_what_is_compiled(told):
    stub = "src/shop/cart.pyi"
    files = PACKAGE | {MODULE: "from _c import f", stub: "def f(a, b): ..."}
    assert told(files, {stub: "def f(a): ..."}) == ["shop.cart.f lost its parameter `b`"]


def test_the_settings_overrule_the_conventions(told):
    paths = ["shop/__init__.py", "shop/_a.py", "shop/_b.py"]
    files, edits = dict.fromkeys(paths, "def f(): ..."), dict.fromkeys(paths, "")
    said = told(files, edits, public=["shop/_?.py"], private=["*/_b.py"])
    assert said == ["shop._a.f was removed"]


def test_modules_that_import_each_other_come_to_an_end(told):
    files = {
        "p/__init__.py": "from .a import *",
        "p/a.py": "from .b import *\nfrom .b import x\nY = 1",
    }
    files["p/b.py"] = "from .a import *\nfrom .a import x"
    assert told(files, {"p/a.py": "from .b import *"}) == ["p.Y was removed"]


def test_encodings_and_line_ends_make_no_difference(told):
    files = {"a.py": "def é(): ...\n", "b.py": "def é(): ...\n"}
    edits = {
        "a.py": "\ufeffdef é(): ...\r\n",
        "b.py": "# coding: latin-1\ndef é(): ...".encode("latin-1"),
    }
    assert told(files, edits) == []
