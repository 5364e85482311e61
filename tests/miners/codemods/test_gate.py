from dataclasses import replace

import pytest

from atlas_miners.codemods.codemod import Codemod, Example, RejectedError, Rule
from atlas_miners.codemods.gate import pass_gate
from atlas_miners.codemods.review import LIKE_THE_EXAMPLES
from atlas_miners.codemods.sweep import Sources
from tests.codemods import accept_all, taught

STATUS = [(f"reply({n}, 200)", f"reply({n}, OK)") for n in "abc"]
REST = {"rest.py": "reply(d, 200)\nreply(e, 200)\nsleep(200)\n"}
UNWRAP = Codemod(
    "it",
    "",
    (Rule("python", {"rule": {"pattern": "self.$X"}}, "$X"),),
    (Example("python", "self.limit\n", "limit\n"),),
)


def gated(repository, codemod, files=None):
    repository.write(files or {})
    return pass_gate(codemod, Sources(repository.repo, repository.config), accept_all, lambda _: ())


def test_a_refused_kind_narrows_the_rule_and_becomes_a_counter_example(repository):
    passed = taught(repository, STATUS, REST, reviewer=lambda _, k: "not" not in k.words).passed
    assert [(kind.words, kind.count, ok) for kind, ok in passed.kinds] == [
        (LIKE_THE_EXAMPLES, 2, True),
        ("where it is not passed to `reply`", 1, False),
    ]
    assert passed.plans[0].after == "reply(d, OK)\nreply(e, OK)\nsleep(200)\n"
    assert [each.before for each in passed.codemod.counter_examples] == ["sleep(200)\n"]


def test_refusing_what_is_like_the_examples_rejects(repository):
    with pytest.raises(RejectedError, match="like the examples"):
        taught(repository, STATUS, REST, reviewer=lambda *_: False)


def test_one_example_that_differs_by_a_space_rejects(repository):
    examples = (*UNWRAP.examples, Example("python", "f(self.a)\n", "f(a )\n", "a.py:3"))
    with pytest.raises(RejectedError, match=r"a.py:3: it writes `f\(a\)`, not `f\(a \)`"):
        gated(repository, replace(UNWRAP, examples=examples))


def test_a_rule_that_replays_and_yet_matches_a_counter_example_is_rejected(repository):
    codemod = replace(UNWRAP, counter_examples=(Example("python", "self.name = 1\n"),))
    with pytest.raises(RejectedError, match=r"matches `self\.name` in counter-example 1"):
        gated(repository, codemod)


def test_a_rule_that_would_change_its_own_result_is_rejected(repository):
    with pytest.raises(RejectedError, match=r"second run would change a\.py"):
        gated(repository, UNWRAP, {"a.py": "self.self.x\n"})


@pytest.mark.slow
def test_much_text_is_rewritten_by_several_processes_as_by_one(repository):
    files = {f"{name}.py": f"self.{name}\n# {'x' * 400_000}\n" for name in "abc"}
    plans = gated(repository, UNWRAP, files).plans
    assert {plan.path: "self." + plan.after for plan in plans} == files


def test_a_rule_that_ast_grep_cannot_read_is_rejected(repository):
    rule = Rule("python", {"rule": {"kind": "no_such_kind"}}, "x")
    with pytest.raises(RejectedError, match="ast-grep cannot read"):
        gated(repository, replace(UNWRAP, rules=(rule,)))


@pytest.mark.parametrize("case", ["upperCase", "capitalize"])
def test_where_synthesis_fails_a_proposal_is_asked_for_once_and_passes_the_same_gate(
    repository, case
):
    edits = [(f"get({name})", f"get({name.upper()})") for name in ("red", "blue", "pink")]
    config = {
        "rule": {"pattern": "get($A)"},
        "constraints": {"A": {"regex": "^[a-z]+$"}},
        "transform": {"B": {"convert": {"source": "$A", "toCase": case}}},
    }
    asked = []

    def proposer(name, examples, why):
        asked.append(len(examples))
        return Codemod(name, "", (Rule("python", config, "get($B)"),), ())

    if case == "upperCase":
        learned = taught(repository, edits, {"a.py": "get(tan)\n"}, proposer=proposer)
        assert learned.passed.plans[0].after == "get(TAN)\n"
    else:
        with pytest.raises(RejectedError, match="does not replay"):
            taught(repository, edits, proposer=proposer)
    assert asked == [3]
