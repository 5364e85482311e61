import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_miners.codemods.codemod import Rule
from atlas_miners.codemods.rewriting import rewrite
from tests.codemods import finished, taught


def rewritten(pattern, fix, text, language="python"):
    return rewrite([Rule(language, {"rule": {"pattern": pattern}}, fix)], text)


def test_a_byte_order_mark_line_ends_and_wide_characters_stay():
    text = "\ufeffs = 'é🙂'; raises(A, f)\r\nif s:\r\n\traises(B, g)\r\n"
    assert rewritten("raises($A, $B)", "check($B, $A)", text).text == (
        "\ufeffs = 'é🙂'; check(f, A)\r\nif s:\r\n\tcheck(g, B)\r\n"
    )


def test_new_lines_take_the_line_end_and_indentation_of_the_match_and_strings_keep_theirs():
    text = 'if s:\r\n  lock(f(\r\n    """a\r\n  b""",\r\n  ))\r\n'
    assert rewritten("lock($A)", "with lock:\n  $A", text).text == (
        'if s:\r\n  with lock:\r\n    f(\r\n      """a\r\n  b""",\r\n    )\r\n'
    )


def test_comments_and_one_last_comma_stay_between_arguments():
    text = "f(\n    self,\n    a,  # first\n    b,  # second\n)\n"
    assert rewritten("f(self, $$$A)", "g($$$A)", text).text == (
        "g(\n    a,  # first\n    b,  # second\n)\n"
    )


def test_a_match_that_would_not_parse_is_left_and_the_others_are_made():
    result = rewritten("check($A)", "assert $A", "check(a)\nx = [check(b)]\ncheck(c)\n")
    assert result.text == "assert a\nx = [check(b)]\nassert c\n"
    assert [site.problem for site in result.sites] == [None, "the result would not parse", None]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("python", "f(debug, info.path, info + 1, (a, info), {info})\n"),
        ("javascript", "if (a) info\nf(b, info[0])\n"),
    ],
)
def test_only_a_whole_item_or_statement_is_removed(language, text):
    result = rewritten("info", "", text, language)
    assert result.text == text and {site.problem for site in result.sites} == {
        "the code around it would change its meaning"
    }


def test_a_semicolon_stays_where_the_next_line_would_join_the_statement():
    rule = Rule("javascript", {"rule": {"pattern": "f($A)"}}, "g($A)", drops_semicolon=True)
    assert rewrite([rule], "f(1);\nf(2);\n[a] = b\n").text == "g(1)\ng(2);\n[a] = b\n"


@pytest.mark.parametrize("language", ["javascript", "typescript"])
@pytest.mark.parametrize(
    ("pattern", "fix", "before", "after"),
    [
        ("wrap($A)", "$A", "wrap(a?.b).c", "(a?.b).c"),
        ("wrap($A)", "$A", "wrap(a?.().b)[0]", "(a?.().b)[0]"),
        ("wrap($A)", "$A", "wrap(a?.[0])()", "(a?.[0])()"),
        ("wrap($A)", "$A", "wrap(wrap(a?.b)).c", "(a?.b).c"),
        ("wrap($A)", "$A", "x[wrap(a?.b)] = wrap(a?.b)?.c", "x[a?.b] = a?.b?.c"),
        ("wrap($A)", "$A", "wrap(f(a?.b)).c", "f(a?.b).c"),
        ("size($A)", "$A.length", "size(a?.b)", "(a?.b).length"),
        ("size($A)", "$A.length", "size(new A) + size(new A())", "(new A).length + new A().length"),
        ("make($A)", "new $A()", "make(f()); make(a.b)", "new (f())(); new a.b()"),
        ("$A.old", "$A.fresh", "a?.b.old.c", "a?.b.fresh.c"),
        ("$A.b", "$A?.b", "a.b.c", "a?.b.c"),
        ("$A.length", "size($A)", "a?.b.length + c.length", "a?.b.length + size(c)"),
    ],
)
def test_a_chain_ends_where_it_did(language, pattern, fix, before, after):
    assert rewritten(pattern, fix, f"{before}\n", language).text == f"{after}\n"


OPERATORS = ("{} + {}", "{} * {}", "{} or {}", "{} < {}", "-{}", "not {}", "{} if c else {}")
EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "1", "b.c"]),
    lambda inner: st.builds(str.format, st.sampled_from([*OPERATORS, "sub({}, {})"]), inner, inner),
    max_leaves=6,
)


class _Subtracting(ast.NodeTransformer):
    def visit_Call(self, node):
        left, right = self.generic_visit(node).args
        return ast.BinOp(left, ast.Sub(), right)


@given(EXPRESSIONS, EXPRESSIONS, st.sampled_from(["{}", "2 * {}", "2 - {}", "{}.real", "-{}"]))
def test_the_result_has_the_tree_of_the_fix_whatever_the_operators(left, right, around):
    text = f"x = {around.format(f'sub({left}, {right})')}\n"
    try:
        wanted = _Subtracting().visit(ast.parse(text))
    except SyntaxError:
        return
    result = rewritten("sub($A, $B)", "$A - $B", text).text
    assert ast.dump(ast.parse(result)) == ast.dump(wanted)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('"""Doc."""\n\nexit(4)\n', '"""Doc."""\n\nimport sys\n\nsys.exit(4)\n'),
        (
            "import os\r\nimport time\r\nexit(4)\r\n",
            "import os\r\nimport sys\r\nimport time\r\nsys.exit(4)\r\n",
        ),
        ("#!/bin/python\nexit(4)\n", "#!/bin/python\nimport sys\n\nsys.exit(4)\n"),
        ("import os, sys\nexit(4)\n", "import os, sys\nsys.exit(4)\n"),
    ],
)
def test_an_import_is_added_once_and_in_its_place(repository, before, after):
    edits = [(f"exit({n})", f"sys.exit({n})") for n in "123"]
    assert finished(repository, edits, before) == after


def test_a_relative_import_is_written_for_the_folder_of_each_file(repository):
    edits = [
        ("old(1)", "from .lib.text import new\nnew(1)"),
        ("old(a)", "new(a)"),
        ("old()", "new()"),
    ]
    [plan] = taught(repository, edits, {"app/views.py": "import os\nold(2)\n"}).passed.plans
    assert plan.after == "import os\nfrom ..lib.text import new\nnew(2)\n"


def test_go_gains_the_import_that_other_files_use_and_loses_the_unused_one(repository):
    edits = [(f"ioutil.ReadAll({n})", f"io.ReadAll({n})") for n in "abc"]
    repository.write({"other.go": 'package a\n\nimport "io"\n\nvar r io.Reader\n'})
    text = 'package a\n\nimport (\n\t"fmt"\n\t"io/ioutil"\n)\n\nvar x = ioutil.ReadAll(fmt.X)\n'
    assert finished(repository, edits, text, suffix="go") == (
        'package a\n\nimport (\n\t"fmt"\n\t"io"\n)\n\nvar x = io.ReadAll(fmt.X)\n'
    )
