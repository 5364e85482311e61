"""An exact edge is never a guess, in any language."""

from collections import defaultdict
from pathlib import PurePath

import pytest

from atlas_miners.impact.graph import Graph
from atlas_miners.syntax.facts import Link
from tests.miners.index.samples import NAMES, ask, project


def exact_callees(index):
    graph, found = Graph(index), defaultdict(set)
    for file in graph.files.values():
        for symbol in graph.symbols(file):
            for site in graph.resolved(symbol):
                if site.exact and site.link == Link.CALLS:
                    callee = f"{PurePath(file.path).stem}.{symbol.qualified}"
                    found[f"{site.file.path}:{site.line}"].add(callee)
    return found


def imports(index):
    return index.db.rows(
        "SELECT a.path, b.path, deferred FROM imports JOIN files a ON a.id = file_id"
        " JOIN files b ON b.id = target_id ORDER BY 1, 2"
    )


@pytest.mark.parametrize("language", NAMES)
def test_calls_resolve_to_what_they_mean_and_to_nothing_else(repository, language):
    files = project(language)
    repository.write(files)
    wanted = {
        f"{path}:{number}": set(line.rpartition(" => ")[2].split()) - {"nothing"}
        for path, text in files.items()
        for number, line in enumerate(text.splitlines(), 1)
        if "# => " in line or "// => " in line
    }
    found = ask(repository, exact_callees)
    assert {place: found[place] for place in wanted} == wanted


def test_a_member_that_a_wrapper_has_too_is_no_exact_edge(repository):
    job = "class Job {\n  catch() {}\n  run() {}\n}\nfunction make(): Promise<Job> {}\n"
    repository.write({"a.ts": job + "make().catch();\n(await make()).run();\n"})
    cart = "struct Cart;\nimpl Clone for Cart { fn clone(&self) {} }\n"
    repository.write({"lib.rs": cart + "fn share(cart: Arc<Cart>) { cart.clone(); }\n"})
    assert ask(repository, exact_callees) == {"a.ts:6": {"a.make"}, "a.ts:7": {"a.Job.run"}}


def test_an_import_inside_a_function_or_for_types_only_is_deferred(repository):
    source = "import a\nif TYPE_CHECKING:\n    import b\ndef f():\n    import c\n    import a\n"
    repository.write({"main.py": source, "a.py": "", "b.py": "", "c.py": ""})
    assert ask(repository, imports) == [
        ("main.py", "a.py", 0),
        ("main.py", "b.py", 1),
        ("main.py", "c.py", 1),
    ]


def test_a_chain_of_reexports_too_long_to_follow_is_no_exact_edge(repository):
    repository.write({f"m{n}.py": f"from m{n + 1} import f\nf()\n" for n in range(80)})
    repository.write({"m80.py": "def f(): pass\n"})
    found = ask(repository, exact_callees)
    assert (found["m75.py:2"], found["m0.py:2"]) == ({"m80.f"}, set())


@pytest.mark.parametrize("text", ["", "[]", "{", '{"compilerOptions": 1, "extends": "./tsconfig"}'])
def test_a_broken_manifest_costs_only_the_imports_that_need_it(repository, text):
    repository.write(dict.fromkeys(["tsconfig.json", "package.json"], text))
    repository.write({"a.js": 'import "x";\nimport "./b";\n', "b.js": ""})
    assert ask(repository, imports) == [("a.js", "b.js", 0)]
