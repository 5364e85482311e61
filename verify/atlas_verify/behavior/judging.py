"""Deciding which differences a change must answer for. It does no I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from atlas_verify.behavior.search import Comparison, Difference
from atlas_verify.behavior.subjects import Subject


class Result(StrEnum):
    """What is said of one function, the gravest first."""

    DIFFERS = "differs"
    DOUBTFUL = "doubtful"
    """It differs, but perhaps as intended, or only on calls that nobody makes."""
    NOT_COMPARED = "not_compared"
    INTENDED = "intended"
    SAME = "same"


@dataclass(frozen=True)
class Judgement:
    """A result with its ground."""

    comparison: Comparison
    result: Result
    ground: str = ""
    difference: Difference | None = None


def suspects(comparisons: Sequence[Comparison]) -> set[Subject]:
    """The functions of which it matters whether they were meant to change."""
    agreeing = {each.subject for each in comparisons if not (each.differences or each.obstacle)}
    causes = {cause for each in comparisons for d in each.differences for cause in d.through}
    return {each.subject for each in comparisons if each.differences} | (causes - agreeing)


def judge(comparisons: Sequence[Comparison], meant: Mapping[Subject, str]) -> list[Judgement]:
    """`meant` tells why a function's differences are intended.

    An unchanged caller is there only for its helper's sake, and is left out unless it differs.
    """
    return [
        _judge(each, comparisons, meant)
        for each in comparisons
        if each.differences or not each.subject.helpers
    ]


def unproven(judgement: Judgement) -> Judgement:
    """The judgement if the change has tests that might ask for it, and they could not be seen."""
    if judgement.result is not Result.DIFFERS:
        return judgement
    ground = "the change's tests did not run one by one, and one of them may ask for that"
    return replace(judgement, result=Result.DOUBTFUL, ground=ground)


def _judge(
    comparison: Comparison, all_: Sequence[Comparison], meant: Mapping[Subject, str]
) -> Judgement:
    if comparison.obstacle:
        return Judgement(comparison, Result.NOT_COMPARED, comparison.obstacle)
    judgements = [
        Judgement(comparison, *_weigh(comparison.subject, each, all_, meant), each)
        for each in comparison.differences
    ]
    same = Judgement(comparison, Result.SAME)
    return min(judgements, key=lambda each: list(Result).index(each.result), default=same)


def _weigh(
    subject: Subject,
    difference: Difference,
    comparisons: Sequence[Comparison],
    meant: Mapping[Subject, str],
) -> tuple[Result, str]:
    if subject in meant:
        return Result.INTENDED, meant[subject]
    if causes := sorted(each.name for each in difference.through if each in meant):
        return Result.INTENDED, f"the call runs the intended change to {causes[0]}"
    if subject.is_internal and subject.has_changed_callers:
        return Result.DOUBTFUL, "it is private, and its callers changed with it"
    if any(subject in each.subject.helpers and each.calls for each in comparisons):
        return Result.DOUBTFUL, "it is private, and its callers were compared in its place"
    return Result.DOUBTFUL if difference.doubt else Result.DIFFERS, difference.doubt
