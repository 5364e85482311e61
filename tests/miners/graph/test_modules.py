import html
import re

from hypothesis import given
from hypothesis import strategies as st

from atlas_miners import graph
from atlas_miners.escaping import on_one_line
from atlas_miners.graph import Edge, EdgeKind, ModuleGraph
from atlas_miners.index import query

LOOPS = {
    "py/a.py": "from py import b\n",
    "py/b.py": "\nimport py.a\n",
    "py/late.py": "def run():\n    import py.early\n",
    "py/early.py": "import py.late\nimport py.typed\n",
    "py/typed.py": "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import py.early\n",
    "ts/shape.ts": "import { draw } from './draw';\nexport interface Shape {}\ndraw({});\n",
    "ts/draw.ts": "import { Shape } from './shape';\nexport function draw(shape: Shape) {}\n",
    "rs/Cargo.toml": "[package]\nname = 'rs'\n",
    "rs/src/lib.rs": "mod part;\npub use part::Part;\npub struct Whole;\n",
    "rs/src/part.rs": "use crate::Whole;\npub struct Part(Whole);\n",
    "java/a/A.java": "package a;\nimport b.B;\npublic class A { B b = new B(); }\n",
    "java/b/B.java": "package b;\nimport a.A;\n/** See {@link A}. */\npublic class B {}\n",
}


def test_only_imports_that_run_on_loading_make_a_cycle(repository):
    repository.write(LOOPS)
    found = query(
        repository.repo, repository.config, lambda index: graph.module_graph(index, graph.Scope())
    )
    [cycle] = graph.find_cycles(found)
    assert [(edge.source, edge.line) for edge in cycle.loop] == [("py/a.py", 1), ("py/b.py", 2)]
    assert {edge.source for edge in found.edges if edge.kind == EdgeKind.DEFERRED} == {
        "py/late.py",
        "py/typed.py",
        "ts/draw.ts",
        "java/b/B.java",
    }


def test_the_command_narrows_folds_and_exports(repository):
    repository.write(
        {
            "app/a.py": "import lib.x\n",
            "app/b.py": "import lib.x\n",
            "lib/x.py": "",
            "lib/y.py": "import app.a\n",
            "tests/test_a.py": "import app.a\n",
        }
    )
    narrowed = repository.atlas("graph", "--json", "app", "lib/x.py").json
    assert narrowed["modules"] == ["app/a.py", "app/b.py", "lib/x.py"]
    assert narrowed["cycles"] == []
    assert repository.atlas("graph", "--format=mermaid", "--depth=1", "--no-tests").out == (
        'flowchart LR\n  m1["app/"]\n  m2["lib/"]\n  m1 -->|2| m2\n  m2 --> m1\n'
    )
    assert "app/  imports lib/" in repository.atlas("graph", "--cycles", "--depth=1").out
    assert "no indexed source" in repository.atlas("graph", "nope", code=2).err
    assert "different things" in repository.atlas("graph", "--format=dot", "--json", code=2).err


@given(st.sets(st.permutations("abcdef").map(lambda names: tuple(names[:2])), max_size=10))
def test_a_cycle_holds_the_modules_that_reach_each_other(pairs):
    reach = set(pairs)
    for via in "abcdef":
        reach |= {(a, d) for a, b in reach for c, d in reach if b == via == c}
    edges = tuple(Edge(*pair, EdgeKind.IMPORT, 1) for pair in sorted(pairs))
    cycles = graph.find_cycles(ModuleGraph(tuple("abcdef"), edges))
    together = {(a, b) for cycle in cycles for a in cycle.modules for b in cycle.modules}
    assert together == {(a, b) for a, b in reach if (b, a) in reach}
    for cycle in cycles:
        sources = [edge.source for edge in cycle.loop]
        assert [edge.target for edge in cycle.loop] == [*sources[1:], sources[0]]


def test_a_very_long_chain_of_imports_is_no_trouble():
    names = tuple(map(str, range(1500)))
    edges = (Edge(names[place - 1], name, EdgeKind.IMPORT, 1) for place, name in enumerate(names))
    [cycle] = graph.find_cycles(ModuleGraph(names, tuple(edges)))
    assert len(cycle.loop) == len(names)


@given(st.text('a_"\\\n<>&#;[]`%{}é ', min_size=1))
def test_any_path_is_only_a_label(path):
    one = ModuleGraph((path,), ())
    dot = re.fullmatch(r'  m1 \[label="((?:[^"\\\n]|\\["\\])*)"\];', graph.to_dot(one)[3])
    assert html.unescape(re.sub(r"\\(.)", r"\1", dot[1])) == on_one_line(path)
    mermaid = re.fullmatch(r'  m1\["((?:[\w ]|#\d+;)*)"\]', graph.to_mermaid(one)[1])
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), mermaid[1]) == on_one_line(path)
