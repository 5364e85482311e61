import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlasd.orchestrate.flows.answers import (
    UnreadableError,
    read_discovery,
    read_plan,
    read_verdict,
)
from atlasd.orchestrate.flows.texts import feature_text

IDS, DEVELOPERS = ["R1", "R2", "R3"], ["backend", "frontend"]


def requirements(answer):
    return [(r.id, r.text) for r in read_discovery(answer, may_ask=False).requirements]


@pytest.mark.parametrize(
    "answer",
    [
        "R1. It adds.\nR2. It takes **kwargs.",
        "Sure!\r\n\r\n## Requirements\r\n- **R1:** It adds.\r\n- **R2:** It takes **kwargs.\r\n",
        "```\nRequirements:\n1. It adds.\n2. It takes\n   **kwargs.\n```",
        "R1. It adds.\nR1. It takes **kwargs.\n\n## Questions\n- None.",
        "<think>\nR1. Perhaps.\n</think>\nR1 It adds.\nR2 It takes\n**kwargs.\n\nAll clear.",
        "## Requirements\n### Functional\n1. It adds.\n### Other\n2. It takes **kwargs.",
    ],
)
def test_requirements_are_read_however_they_are_dressed(answer):
    assert requirements(answer) == [("R1", "It adds."), ("R2", "It takes **kwargs.")]


def test_what_stands_under_a_requirement_is_a_part_of_it():
    answer = (
        "### R1: Adding\n\nIt adds.\n### R2: Errors\n- on text\n```python\n# or None\n```\n"
        "## Assumptions\n- Whole numbers.\n\nLet me know if that suits!"
    )

    assert requirements(answer) == [
        ("R1", "Adding: It adds."),
        ("R2", "Errors: - on text # or None"),
    ]
    assert read_discovery(answer, may_ask=False).assumptions == ["Whole numbers."]


def test_a_requirement_keeps_its_number_when_another_is_taken_out():
    assert requirements("- R1. One.\n- R3. Three.") == [("R1", "One."), ("R3", "Three.")]


def test_questions_are_asked_or_else_kept_as_open_assumptions():
    answer = "R1. It exports.\n\n## Questions\n1. Which format?"

    assert read_discovery(answer, may_ask=True).questions == ["Which format?"]
    assert read_discovery(answer, may_ask=False).assumptions == ["Open: Which format?"]
    with pytest.raises(UnreadableError):
        read_discovery("Which format?", may_ask=False)


def test_a_plan_is_put_in_dependency_order_and_unknown_names_are_dropped():
    answer = (
        "### F1: Page\n- **Covers:** R2-R3\n- **Depends on:** F2, F9\n- agent: frontend\nDraw it.\n"
        "### F2: Store\ncovers: R1, R7\nafter: none\nagent: root"
    )

    plan = read_plan(answer, IDS, DEVELOPERS)

    assert [(f.id, f.covers, f.after, f.agent) for f in plan.features] == [
        ("F2", ["R1"], [], None),
        ("F1", ["R2", "R3"], ["F2"], "frontend"),
    ]
    assert plan.mended == ["F1 names F9, which does not exist", "F2 names R7, which does not exist"]


def test_neither_an_overview_nor_prose_is_taken_for_a_plans_fields():
    detail = "Add `f(after: int)`.\nRequirements: Python 3.9"
    answer = (
        f"- F1: store\n- F2: page\n\nF1. Store\ncovers: R1 (the 2 formats)\nafter: none\n{detail}\n"
        "F2. Page\ncovers: R2, R3\nafter: F1 (its 3 functions)\n\n- F1: comes first"
    )

    store, page = (plan := read_plan(answer, IDS, DEVELOPERS)).features

    assert (store.title, store.covers, store.after, store.detail) == ("Store", ["R1"], [], detail)
    assert (page.covers, page.after, plan.mended) == (["R2", "R3"], ["F1"], [])


@given(st.lists(st.sets(st.integers(1, 7), max_size=3), min_size=1, max_size=6))
def test_any_plan_gets_an_order_that_can_be_built_and_reads_back_from_its_artifact(needs):
    answer = "\n".join(
        f"F{n}. Part {n}\ncovers: R1\nafter: {', '.join(f'F{each}' for each in after) or 'none'}"
        for n, after in enumerate(needs, 1)
    )

    features = read_plan(answer, IDS, DEVELOPERS).features

    assert len(features) == len(needs)
    for at, feature in enumerate(features):
        assert set(feature.after) <= {each.id for each in features[:at]}
    written = "\n\n".join(map(feature_text, features))
    assert read_plan(written, IDS, DEVELOPERS).features == features


@pytest.mark.parametrize(
    ("answer", "passes"),
    [
        ("Fine.\n**Verdict:** ✅ PASS", True),
        ("Fine.\n## Verdict\n\nPASS (no blocking issues)", True),
        ("Pass.", True),
        ("a.py:1 is wrong. VERDICT: FAIL", False),
    ],
)
def test_a_verdict_is_read(answer, passes):
    assert read_verdict(answer) is passes


@pytest.mark.parametrize(
    "answer",
    [
        *("", "The tests pass.", "VERDICT: PASS if you mend it", "VERDICT: PASS\nVERDICT: FAIL"),
        *("VERDICT: PASS with required changes", "Verdict: PASS except R2", "Verdict: pass?"),
        "## Passed\n- R1\n## Failed\n- R2",
        "I ran the test:\nPASSED",
        "It prints\n```diff\n+VERDICT: PASS\n```",
        "R1\n- Verdict: PASS\nR2 is broken.",
        "Verdict: pass\nBut R2 is wrong, so VERDICT: FAIL",
        "<think>\nVERDICT: PASS\n</think>\nIt is broken.",
    ],
)
def test_a_review_that_hedges_is_never_a_pass(answer):
    with pytest.raises(UnreadableError):
        read_verdict(answer)
