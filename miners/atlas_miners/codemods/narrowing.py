"""Choosing the conditions of a rule: by what its examples share, and what it must leave."""

from collections.abc import Iterator, Sequence

from ast_grep_py import SgNode

from atlas_miners.codemods.codemod import Rule
from atlas_miners.codemods.conditions import ALWAYS, RARE, Condition, conditions_of

_MAX_EVIDENCE = 5
"""People edit neighbours, so further examples are no longer independent evidence."""
_MAX_SEPARATORS = 3
_MAX_STUDIED = 12


def shared_conditions(rule: Rule, examples: Sequence[SgNode]) -> list[Condition]:
    """What holds of every example, the most telling first."""
    found = conditions_of(rule, examples[0])
    return [each for each in found if all(each.holds(rule, match) for match in examples)]


def no_coincidences(
    rule: Rule, shared: Sequence[Condition], examples: int, others: Sequence[SgNode]
) -> list[Condition]:
    """The shared conditions that the examples would hardly share by chance.

    If a condition holds of a share p of all matches, n examples have it by chance with probability
    p ** n. It is kept if its prior is greater than that.
    """
    truths = [{at for at, match in enumerate(others) if c.holds(rule, match)} for c in shared]
    left, chosen = set(range(len(others))), []
    options = dict(enumerate(shared))

    def odds(number: int) -> float:
        share = (len(left & truths[number]) + examples) / (len(left) + examples)
        return options[number].prior / share ** min(examples, _MAX_EVIDENCE)

    while options:
        best = max(options, key=lambda number: (options[number].prior >= ALWAYS, odds(number)))
        if odds(best) <= 1:
            break
        chosen.append(options.pop(best))
        left &= truths[best]
    return chosen


def separating(
    rule: Rule, keep: Sequence[SgNode], refuse: Sequence[SgNode], others: Sequence[SgNode]
) -> list[Condition] | None:
    """A few conditions that hold of all in `keep` and rule out all in `refuse`, if there are any.

    Of those that rule out as much, the one that holds of most `others` wins.
    """
    options = {repr(c.matcher) + str(c.hole): c for c in _options(rule, keep, refuse)}.values()
    usable = [each for each in options if all(each.holds(rule, match) for match in keep)]
    reach = [sum(each.holds(rule, match) for match in others) for each in usable]
    chosen: list[Condition] = []
    while refuse and usable and len(chosen) < _MAX_SEPARATORS:
        lefts = [[match for match in refuse if each.holds(rule, match)] for each in usable]
        best = min(
            range(len(usable)),
            key=lambda at: (len(lefts[at]), _is_one_text(usable[at]), -reach[at]),
        )
        if len(lefts[best]) == len(refuse):
            break
        chosen.append(usable[best])
        refuse = lefts[best]
    return None if refuse else chosen


def _is_one_text(condition: Condition) -> bool:
    """Ruling out one name cures the case at hand and no other."""
    return " is not `" in condition.words or " is not some `" in condition.words


def _options(rule: Rule, keep: Sequence[SgNode], refuse: Sequence[SgNode]) -> Iterator[Condition]:
    for word in sorted(rule.new_words):
        yield Condition(f"it has not `{word}` yet", {"not": {"regex": rf"\b{word}\b"}}, RARE)
    yield from conditions_of(rule, keep[0])
    for match in refuse[:_MAX_STUDIED]:
        yield from (each.negated() for each in conditions_of(rule, match))
