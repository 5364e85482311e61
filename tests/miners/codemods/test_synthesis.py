"""In `kinds.txt`, `==>` marks an edit that is shown and `-->` one to be made. The rest stays."""

import json
from pathlib import Path

import pytest

from atlas_miners.codemods.codemod import RejectedError
from atlas_miners.codemods.edits import Revision, edits_in
from atlas_miners.codemods.learning import whole_edits
from atlas_miners.codemods.rule_file import dumped, loaded
from tests.builder import ATLAS, run
from tests.codemods import PLAIN_ASSERTS, finished, framed, taught

KINDS = [
    pytest.param(kind, marks=[] if kind.startswith("py:") else [pytest.mark.slow])
    for kind in Path(__file__).with_name("kinds.txt").read_text("utf-8").strip().split("\n\n")
]


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.partition("\n")[0])
def test_three_edits_teach_the_rest_and_ast_grep_finds_the_same_matches(repository, kind):
    title, *lines = (line.replace("⏎", "\n") for line in kind.split("\n"))
    suffix = title.partition(":")[0]
    shown = [line.split(" ==> ") for line in lines if " ==> " in line]
    rest = [line.split(" --> ") for line in lines if " ==> " not in line]
    files = {f"rest.{suffix}": framed(suffix, *(pair[0] for pair in rest))}

    passed = taught(repository, shown, files, suffix=suffix).passed

    [plan] = passed.plans
    assert plan.after == framed(suffix, *(pair[-1] for pair in rest))
    repository.write({"rule.yaml": dumped(passed.codemod)})
    assert loaded("it", dumped(passed.codemod), "rule.yaml", is_known=True) == passed.codemod
    scan = run(
        Path(ATLAS).with_name("ast-grep"), "scan", "-r", "rule.yaml", "--json", cwd=repository.root
    )
    found = sorted(
        (each["file"], each["range"]["start"]["line"] + 1) for each in json.loads(scan.out)
    )
    assert found == [(plan.path, site.line) for site in plan.sites]


def test_edits_of_one_pattern_have_one_shape():
    old, new = (framed("py", *side) for side in zip(*PLAIN_ASSERTS, strict=True))
    shapes = [edit.shape for edit in whole_edits(edits_in(Revision("a.py", old, new)))]
    assert shapes == ["self . assertEqual ( _ ) => assert _ == _"] * 3


def test_unrelated_edits_beside_the_pattern_are_named_and_ignored(repository):
    others = [("limit = 1", "limit = 2"), ("go()", "go()  # now\nstop()")]
    learned = taught(repository, [*PLAIN_ASSERTS, *others])
    assert [edit.line for edit in learned.exemplars] == [1, 2, 3]
    assert "shown.py:4" in learned.unrelated


def test_an_edit_to_a_head_is_apart_from_its_body_which_the_example_cuts_short(repository):
    body = "".join(f"\n    field_{number} = 0" for number in range(20))
    edits = [(f"class {n}(object):{body}", f"class {n}:{body}") for n in "ABC"]
    edits[0] = (edits[0][0], edits[0][1].replace("field_7 = 0", "field_7 = 1"))
    learned = taught(repository, edits)
    assert learned.unrelated == ("shown.py:9",)
    assert learned.passed.codemod.examples[0].after == "class A:\n    field_0 = 0\n"


def test_an_edit_to_a_statement_too_deep_to_walk_is_no_obstacle(repository):
    deep = tuple("x = " + sign.join("1" * 1500) for sign in "+-")
    assert len(taught(repository, [*PLAIN_ASSERTS, deep]).exemplars) == 3


def test_an_edit_with_other_spacing_counts_but_is_no_example(repository):
    learned = taught(repository, [*PLAIN_ASSERTS[:2], ("self.assertEqual(y, 2)", "assert y==2")])
    assert [edit.line for edit in learned.respaced] == [3]
    assert len(learned.passed.codemod.examples) == 2


@pytest.mark.parametrize(
    ("edits", "reason"),
    [
        (PLAIN_ASSERTS[:2], "needs 3 edits"),
        ([("a = 1", "a = 2"), ("b.c()", "b.d(1)"), ("x = y", "x = y + z")], "different code"),
        ([("f(a)", "a"), ("g(b)", "b"), ("h(c)", "c")], "one pattern"),
        ([("x = a", "x = None"), ("y = b", "y = None"), ("z = 1", "z = None")], "one pattern"),
        ([("a(1)", "a.new(1)"), ("b(2)", "b.new(2)"), ("c(3)", "c.new(3)")], "one pattern"),
        ([("f(1)", "g(7)"), ("f(a)", "g(b.c)"), ("f([])", "g(h())")], "half an edit"),
    ],
)
def test_edits_that_are_not_one_pattern_are_rejected_with_a_reason(repository, edits, reason):
    with pytest.raises(RejectedError, match=reason):
        taught(repository, edits)


def test_a_fix_that_ast_grep_would_misread_is_rejected(repository):
    with pytest.raises(RejectedError, match="for a metavariable"):
        taught(repository, [(f"Zod.{n}", f"$Zod.{n}") for n in "abc"], suffix="js")


def test_a_new_name_renames_the_definition_and_an_existing_one_leaves_it(repository):
    calls = [(f"old_way({n})", f"new_way({n})") for n in "abc"]
    text = "def old_way(x): pass\nold_way(1)\n"
    assert finished(repository, calls, text) == text.replace("old", "new")
    text += "def new_way(x): pass\n"
    assert finished(repository, calls, text) == text.replace("old_way(1)", "new_way(1)")


def test_a_rename_that_was_begun_in_a_function_is_finished_there(repository):
    old = "def f(rv):\n    g(rv)\n    h(rv)\n    rv = k(rv)\n"
    [plan] = taught(repository, [(old, old.replace("rv", "result", 3))]).passed.plans
    assert plan.after == old.replace("rv", "result") + "\n"


def test_an_edit_to_javascript_is_also_made_in_typescript(repository):
    edits = [(f"{n}.should.equal(1)", f"eq({n}, 1)") for n in "abc"]
    files = {"a.ts": "(x as T).should.equal(2)\n", "b.tsx": "f(<b />).should.equal(3)\n"}
    plans = taught(repository, edits, files, suffix="js").passed.plans
    assert [plan.after for plan in plans] == ["eq((x as T), 2)\n", "eq(f(<b />), 3)\n"]
