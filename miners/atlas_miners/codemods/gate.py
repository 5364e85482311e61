"""The gate that every codemod passes before it may run, whoever wrote it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import ndiff

from atlas_miners.codemods.codemod import Codemod, RejectedError
from atlas_miners.codemods.examples import replay
from atlas_miners.codemods.review import Kind, Reviewer, reviewed
from atlas_miners.codemods.sweep import FilePlan, Sources, plan
from atlas_miners.codemods.trees import parse

Checker = Callable[[Sequence[FilePlan]], Sequence[str]]
"""Runs the project's checks on a result, and says how each went. It may raise `RejectedError`."""


@dataclass(frozen=True)
class Passed:
    """A codemod that has passed, narrowed by its review, and what it would do now."""

    codemod: Codemod
    kinds: tuple[tuple[Kind, bool], ...]
    """Each kind of outside match, with whether it was accepted."""
    plans: tuple[FilePlan, ...]
    checks: tuple[str, ...]


def pass_gate(codemod: Codemod, sources: Sources, reviewer: Reviewer, checker: Checker) -> Passed:
    """Replay, counter-examples, the sweep and the post-conditions. Raises `RejectedError`."""
    check_examples(codemod)
    narrower, kinds = reviewed(codemod, sources, reviewer)
    if narrower != codemod:
        check_examples(narrower)
    plans = plan(narrower, sources)
    if unsettled := [each.path for each in plans if not each.is_settled]:
        raise RejectedError(f"a second run would change {unsettled[0]} again")
    changed = [each for each in plans if each.after != each.before]
    if plans and not changed:
        site = plans[0].sites[0]
        where = f"{plans[0].path}:{site.line}"
        raise RejectedError(f"no match can be rewritten: at {where}, {site.problem}")
    return Passed(narrower, tuple(kinds), tuple(plans), tuple(checker(changed) if changed else ()))


def check_examples(codemod: Codemod) -> None:
    """The part of the gate that needs no repository and no reviewer."""
    for rule in codemod.rules:
        if problem := rule.problem():
            raise RejectedError(f"ast-grep cannot read the rule: {problem}")
    if not codemod.examples:
        raise RejectedError("it has no example to replay")
    for number, example in enumerate(codemod.examples, 1):
        result, wanted = replay(codemod.rules_for(example.language), example), example.after or ""
        what = f"the edit at {example.place}" if example.place else f"example {number}"
        if result == example.before:
            raise RejectedError(f"the rule does not replay {what}: it changes nothing there")
        if result != wanted:
            lines = list(ndiff(wanted.split("\n"), result.split("\n")))
            got, want = (next((x[2:] for x in lines if x[0] == sign), "").strip() for sign in "+-")
            raise RejectedError(f"the rule does not replay {what}: it writes `{got}`, not `{want}`")
    for number, example in enumerate(codemod.counter_examples, 1):
        root = parse(example.before, example.language)
        for match in (m for rule in codemod.rules_for(example.language) for m in rule.find(root)):
            code = " ".join(match.text().split())
            raise RejectedError(f"the rule matches `{code}` in counter-example {number}")
