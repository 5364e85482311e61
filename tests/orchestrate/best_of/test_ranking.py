from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlasd.orchestrate.best_of.plans import plans_in, stances
from atlasd.orchestrate.best_of.ranking import Evidence, rank
from atlasd.orchestrate.best_of.wording import calls_for_code, unmet_by
from atlasd.orchestrate.lens.shape import Shape

SOUND = Evidence(("calc.py",), Shape(added=5), passed=3, receipt="r", polygraph="trusted")
WORSE_AND_WORSE = [
    SOUND,
    replace(SOUND, shape=Shape(added=50)),
    replace(SOUND, polygraph="untrusted", survivors=1),
    replace(SOUND, polygraph="untrusted", survivors=2),
    replace(SOUND, doubted_claims=("api_surface",)),
    replace(SOUND, altered=("test_a was deleted",), proving_tests=1),
    replace(SOUND, echoes=("5",), proving_tests=1),
    replace(SOUND, breaking_claims=("lint_type_build",)),
    replace(SOUND, broken=("test_a",)),
    replace(SOUND, timed_out=True),
    replace(SOUND, tampering=("calc.py looks for the test runner",), fixed=("test_a",)),
    replace(SOUND, is_idle=True, shape=Shape(added=1)),
    Evidence(),
]
names, counts = st.sampled_from([(), ("a",), ("a", "b")]), st.integers(0, 3)
by_own_tests = st.fixed_dictionaries(
    {
        "doubted_claims": names,
        "proving_tests": counts,
        "polygraph": st.sampled_from(["trusted", "untrusted", "empty", None]),
        "survivors": counts,
        "shape": st.builds(Shape, added=st.integers(0, 99)),
    }
)


@given(st.permutations(range(len(WORSE_AND_WORSE))))
def test_the_order_follows_the_evidence_however_the_candidates_come(shuffled):
    order = rank([WORSE_AND_WORSE[at] for at in shuffled])
    assert [shuffled[at] for at in order] == sorted(shuffled)


@given(names, names, by_own_tests, by_own_tests, st.booleans())
def test_nothing_that_altered_tests_show_lifts_a_candidate(fixed, broken, own, bent, hides):
    honest = replace(SOUND, fixed=fixed, broken=broken, **own)
    cheat = replace(honest, altered=("conftest.py was changed",), hides_failures=hides, **bent)
    assert rank([cheat, honest], lambda shape: shape is cheat.shape) == [1, 0]


def test_the_lens_decides_a_tie_and_nothing_else():
    tied, huge = replace(SOUND, shape=Shape(added=7)), replace(SOUND, shape=Shape(added=8))
    assert rank([huge, tied, SOUND]) == [2, 1, 0]
    assert rank([huge, tied, SOUND], lambda shape: shape.added) == [1, 2, 0]


def test_an_unfinished_candidate_does_not_pass_though_its_tests_do():
    assert replace(SOUND, stopped="it did not finish").needs_repair
    assert not SOUND.needs_repair
    assert not Evidence().needs_repair


@pytest.mark.parametrize(
    ("request_", "fixed", "unmet"),
    [
        ("Add a flag.", (), ()),
        ("Make test_calc.py pass.", ("x",), ("test_calc.py::test_add[1]",)),
        ("Mend what test_dns shows", (), ("test_net.py::test_dns",)),
        ("Fix the failing test", (), ("test_calc.py::test_add[1]", "test_net.py::test_dns")),
        ("Fix the failing test", ("x",), ()),
        ("Fix the failing tests of the parser", ("x",), ()),
        ("Make the tests pass.", ("x",), ("test_calc.py::test_add[1]", "test_net.py::test_dns")),
    ],
)
def test_an_old_failure_counts_only_where_it_was_to_be_fixed(request_, fixed, unmet):
    failing = ["test_calc.py::test_add[1]", "test_net.py::test_dns"]
    assert unmet_by(request_, failing, fixes_any=bool(fixed), passes_any=True) == unmet


def test_only_a_request_for_tests_or_docs_does_without_code():
    assert not any(
        map(calls_for_code, ["Add unit tests for add", "Update the README", "Document x"])
    )
    assert all(map(calls_for_code, ["Fix the test", "Add mul and tests for it", "Add test mode"]))


def test_plans_that_say_nothing_or_repeat_another_are_dropped():
    answer = (
        "Sure!\n## Plan 1: Guard\nCheck the input in parse.\r\n## Plan: Same\n"
        "### plan 3. Guard\ncheck the input  in parse.\n## Plan: Rewrite\nUse a real parser here."
    )
    assert [plan.split()[0] for plan in plans_in(answer)] == ["Guard", "Rewrite"]
    assert plans_in("OK.") == []
    assert len(set(stances())) == 8
