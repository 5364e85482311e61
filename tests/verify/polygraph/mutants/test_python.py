import ast
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_verify.polygraph.mutants import find_mutants
from atlas_verify.polygraph.mutants.finding import MAX_FILE_BYTES, MAX_LINE_BYTES


def find(code, lines=None, *, exhaustive=False, per_line=9):
    return find_mutants("a.py", code.encode(), lines, exhaustive=exhaustive, per_line=per_line)


def mutated(code, lines=None, **options):
    mutants = find(code, lines, **options).mutants
    return [m.apply(code.encode()).decode().split("\n")[m.line - 1].strip() for m in mutants]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("if a > b: ...", ["if a >= b: ...", "if a <= b: ..."]),
        ("if a not in b: ...", ["if a in b: ..."]),
        ("if not a: ...", ["if a: ..."]),
        ("if a and b: ...", ["if a or b: ...", "if not (a and b): ..."]),
        ("while(a): ...", ["while(not a): ..."]),
        ("x = a * 3", ["x = a / 3", "x = a * 4"]),
        ("x -= y", ["x += y", "pass"]),
        ("x = 0xFF, 1_000, .5, 1e3", ["x = 0x100, 1_000, .5, 1e3", "x = 0xFF, 1001, .5, 1e3",
                                      "x = 0xFF, 1_000, 1.5, 1e3", "x = 0xFF, 1_000, .5, 2e3"]),
        ("self.x = None", ["pass"]),
        ("x = rb'k'", ["x = rb'XXk'"]),
        ("x = min(a)", ["x = max(a)"]),
        ("x = f(a)", ["x = None", "x = f(None)"]),
        ("def f(): return[a]", ["def f(): return None"]),
        ("def f(): return True", ["def f(): return False"]),
        ("raise Refused('Too many')", ["pass"]),
        ("for a in b: continue", ["for a in []: continue", "for a in b: break"]),
    ],
)  # fmt: skip
def test_a_line_gets_its_telling_mutants_in_order(code, expected):
    assert mutated(code) == expected


def test_the_hint_names_the_missing_test():
    assert find("if total > limit: ...").mutants[0].hint == "Add a test where total == limit"


def test_only_the_lines_asked_for_are_mutated_and_each_up_to_the_cap():
    code = "a = 1\nb = f(\n    c + 2 + 3 + 4,\n    d,\n)\n"
    assert mutated(code, {3, 4}, per_line=2) == ["c - 2 + 3 + 4,", "c + 3 + 3 + 4,", "None,"]
    assert len(mutated(code, {3}, per_line=2, exhaustive=True)) > 6
    assert mutated(code, set()) == []


@pytest.mark.parametrize(
    "code",
    [
        '"""The 1 docstring."""',
        "def f(a: Literal[1] | None) -> 'A': ...",
        "if TYPE_CHECKING:\n    A = B | C",
        "T = TypeVar('T', covariant=True)",
        "@overload\ndef f(a=1): ...",
    ],
)
def test_types_and_documentation_are_never_mutated(code):
    assert mutated(code, exhaustive=True) == []


@pytest.mark.parametrize(
    "code",
    [
        "self.logger.info('took %s', end - start)",
        "if n > 3:\n    log.debug('many')\n    print(n)",
        "if n > 3:\n    self._warn_old(n, 3)\n    log_step(n + 1)",
        "message = f'{n + 1} left'",
        "__all__ = ['a']",
        "if __name__ == '__main__':\n    main(1)",
        "time.sleep(0.1)",
        "Key = tuple[str, ...]",
    ],
)
def test_logging_messages_and_tuning_are_mutated_only_when_exhaustive(code):
    assert mutated(code) == []
    assert mutated(code, exhaustive=True)


def test_a_logarithm_is_not_logging():
    assert mutated("x = math.log(a + b)") == ["x = math.log(a - b)"]
    assert mutated("x = log_loss(a + b)") == ["x = log_loss(a - b)"]


def test_logging_in_is_not_logging():
    assert mutated("session.log_in()") == ["pass"]


@pytest.mark.parametrize(
    "body",
    [
        "if best is None or a > best:\n        best = a",
        "return a if a > b else b",
        "if a < low:\n        return low\n    if a > high:\n        return high\n    return a",
        "if a < 0:\n        return -a\n    return a",
        "if a < 0:\n        a = 0",
    ],
)
def test_a_tie_that_changes_nothing_gets_no_boundary_mutant(body):
    def operators(**options):
        return {m.operator for m in find(f"def f():\n    {body}\n", **options).mutants}

    assert "comparison" in operators()
    assert "boundary" not in operators()
    assert "boundary" in operators(exhaustive=True)


def test_an_operation_that_changes_nothing_keeps_its_operator():
    assert mutated("x = a * 1") == ["x = a * 2"]


def test_a_comment_with_a_reason_excuses_its_line():
    found = find(
        "a = 1  # Polygraph: Excuse any size will do\r\n"
        "b = 2  # polygraph: excuse\r\n"
        "c = '# polygraph: excuse text'.x\r\n"
    )
    assert [(e.mutant.line, e.reason) for e in found.excused] == [(1, "any size will do")]
    assert {mutant.line for mutant in found.mutants} == {2, 3}


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("x = 1\n" * MAX_FILE_BYTES, "larger than"),
        ("x = " + "1+" * MAX_LINE_BYTES + "1", "line 1 is longer than"),
        ("x = ) 1 + 2 (", "line 1 could not be parsed"),
    ],
    ids=["large", "minified", "broken"],
)
def test_what_cannot_be_mutated_is_said(code, reason):
    assert reason in find(code).skipped


def test_deep_nesting_is_no_trouble():
    assert len(find("x = " + "(" * 2000 + "1" + ")" * 2000).mutants) == 1


def test_other_files_have_no_mutants():
    for path in ("a.pyi", "a.d.ts", "a.txt"):
        assert not find_mutants(path, b"x = 1", None, exhaustive=True, per_line=1).mutants


ATOMS = ["a", "b", "0", "00", "1.5", "2j", "None", "True", "''", "'é'", "f'{a<b}'", "(c:=1)"]
SHAPES = [
    "(%s+%s)", "(%s<\n%s)", "(not(%s)and(%s))", "f(%s,%s)", "f(%s, # why\n k=%s)", "[-%s,*[%s]]",
    "((%s)if(%s)else b)", "((%s)is not(%s))", "{%s:\n%s}", "(lambda:(%s,%s))", "(%s**-%s)",
]  # fmt: skip
STATEMENTS = ["x=%s", "return(%s)", "if(%s):return", "g(%s);h()", "x+=%s", "yield(%s)"]
EXPRESSIONS = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.builds(lambda s, *both: s % both, st.sampled_from(SHAPES), inner, inner),
    max_leaves=5,
)


@given(st.sampled_from(STATEMENTS), EXPRESSIONS, st.sampled_from(["\n", "\r\n"]))
def test_every_mutant_compiles_is_distinct_and_moves_no_line(statement, expression, newline):
    source = f"def f():\n    {statement % expression}\nend\n".replace("\n", newline).encode()
    seen = set()
    mutants = find_mutants("a.py", source, None, exhaustive=True, per_line=1).mutants
    with warnings.catch_warnings(action="ignore"):
        for code in (source, *(mutant.apply(source) for mutant in mutants)):
            compile(code, "a.py", "exec")
            seen.add(ast.dump(ast.parse(code)))
            assert code.count(newline.encode()) == source.count(b"\n")
    assert len(seen) == len(mutants) + 1
    for mutant in mutants:
        rows = zip(source.split(b"\n"), mutant.apply(source).split(b"\n"), strict=True)
        assert mutant.line == next(n for n, (old, new) in enumerate(rows, 1) if old != new)
