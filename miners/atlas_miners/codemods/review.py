"""The matches outside the examples, sorted into kinds, and narrowing a rule by those refused."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from ast_grep_py import SgNode

from atlas_miners.codemods.codemod import Codemod, Example, RejectedError, Rule
from atlas_miners.codemods.conditions import RARE, Condition, narrowed, place_of
from atlas_miners.codemods.examples import edited_matches, surroundings
from atlas_miners.codemods.narrowing import separating, shared_conditions
from atlas_miners.codemods.rewriting import Rewritten, Site, rewrite
from atlas_miners.codemods.sweep import Source, Sources
from atlas_miners.codemods.trees import parse, span

MAX_KINDS = 12
LIKE_THE_EXAMPLES = "like the examples"
_ELSEWHERE = "in other places"
_SAMPLES = 3
_COUNTER_EXAMPLES = 2


@dataclass(frozen=True)
class Kind:
    """Matches that differ from the examples in the same way."""

    words: str
    count: int
    samples: tuple[tuple[str, Site], ...]
    """A few of them, each with its path, from as many files as possible."""


Reviewer = Callable[[Codemod, Kind], bool]
"""Says whether the edit is right for a kind of match. It may raise `UndecidedError`."""


class UndecidedError(Exception):
    """A reviewer cannot answer now, so the codemod must wait. The argument is the reason."""


@dataclass(frozen=True)
class _Match:
    rule: Rule
    source: Source
    node: SgNode


@dataclass
class _Group:
    matches: list[_Match] = field(default_factory=list)
    lacks: Condition | None = None
    """What the examples have and these do not."""


def reviewed(
    codemod: Codemod, sources: Sources, reviewer: Reviewer
) -> tuple[Codemod, list[tuple[Kind, bool]]]:
    """The codemod without the kinds that the reviewer refuses, and each kind with its answer."""
    shown = _shown(codemod)
    groups = _groups(codemod, sources, shown)
    answers = []
    for words, group in groups.items():
        kind = Kind(words, len(group.matches), _samples(group.matches))
        answers.append((kind, is_right := reviewer(codemod, kind)))
        if not is_right and words == LIKE_THE_EXAMPLES:
            raise RejectedError("the review refused the matches that are like the examples")
    accepted = [match.node for kind, ok in answers if ok for match in groups[kind.words].matches]
    narrower = codemod
    for kind, is_right in answers:
        if not is_right:
            narrower = _without(narrower, codemod, kind, groups[kind.words], shown, accepted)
    return narrower, answers


def _shown(codemod: Codemod) -> dict[int, list[SgNode]]:
    """The matches in the examples, by the number of their rule."""
    return {
        number: [
            each.node
            for example in codemod.examples
            for each in edited_matches([rule], example, parse(example.before, rule.language))
        ]
        for number, rule in enumerate(codemod.rules)
    }


def _groups(
    codemod: Codemod, sources: Sources, shown: dict[int, list[SgNode]]
) -> dict[str, _Group]:
    groups: dict[str, _Group] = defaultdict(_Group)
    files = list(sources.candidates(codemod.rules))
    for number, rule in enumerate(codemod.rules):
        own = shown[number]
        shared = [c for c in shared_conditions(rule, own) if c.prior > RARE] if own else []
        places = {place_of(node).words for node in own}
        for source in (each for each in files if each.language.name == rule.language):
            for node in rule.find(source.root):
                lacks = next((each for each in shared if not each.holds(rule, node)), None)
                if lacks is None and (place := place_of(node)).words not in places:
                    lacks = place.negated()
                group = groups[f"where {lacks.negated().words}" if lacks else LIKE_THE_EXAMPLES]
                group.matches.append(_Match(rule, source, node))
                group.lacks = lacks
    order = sorted(
        groups, key=lambda words: (words != LIKE_THE_EXAMPLES, -len(groups[words].matches))
    )
    if len(order) <= MAX_KINDS:
        return {words: groups[words] for words in order}
    rest = _Group([match for words in order[MAX_KINDS - 1 :] for match in groups[words].matches])
    return {**{words: groups[words] for words in order[: MAX_KINDS - 1]}, _ELSEWHERE: rest}


def _samples(matches: Sequence[_Match]) -> tuple[tuple[str, Site], ...]:
    samples = []
    for match in matches[:: max(len(matches) // _SAMPLES, 1)][:_SAMPLES]:
        sites = _alone(match).sites
        samples += [(match.source.path, site) for site in sites[:1]]
    return tuple(samples)


def _alone(match: _Match) -> Rewritten:
    source, where = match.source, span(match.node)
    return rewrite([match.rule], source.text, lambda each: span(each.node) == where, source.root)


def _without(
    current: Codemod,
    original: Codemod,
    kind: Kind,
    group: _Group,
    shown: dict[int, list[SgNode]],
    accepted: Sequence[SgNode],
) -> Codemod:
    rules, counter_examples = list(current.rules), list(current.counter_examples)
    for number, rule in enumerate(original.rules):
        refused = [match for match in group.matches if match.rule is rule]
        if not refused:
            continue
        conditions = _ruling_out(rule, group, refused, shown[number], accepted)
        if conditions is None:
            raise RejectedError(f"no rule tells the examples from the refused matches {kind.words}")
        rules[number] = reduce(narrowed, conditions, rules[number])
        for match in refused[:_COUNTER_EXAMPLES]:
            code, _ = surroundings(match.node, match.source.text, rule.language, [rule])
            if code != match.source.text and not rules[number].find(parse(code, rule.language)):
                place = f"{match.source.path}:{match.node.range().start.line + 1}"
                counter_examples.append(
                    Example(rule.language, code.replace("\r\n", "\n"), None, place)
                )
    return replace(current, rules=tuple(rules), counter_examples=tuple(counter_examples))


def _ruling_out(
    rule: Rule,
    group: _Group,
    refused: Sequence[_Match],
    shown: Sequence[SgNode],
    accepted: Sequence[SgNode],
) -> list[Condition] | None:
    nodes = [match.node for match in refused]
    lacks = [group.lacks] if group.lacks else [place_of(node).negated() for node in nodes]
    lacks = list({each.words: each for each in lacks}.values())
    fits = all(each.holds(rule, node) for each in lacks for node in shown)
    if fits and not any(all(each.holds(rule, node) for each in lacks) for node in nodes):
        return lacks
    return separating(rule, shown, nodes, accepted) if shown else None
