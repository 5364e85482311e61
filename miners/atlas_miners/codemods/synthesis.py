"""From a cluster of edits to a codemod, which has yet to pass the gate."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from ast_grep_py import SgNode

from atlas_miners.codemods.clusters import Cluster
from atlas_miners.codemods.codemod import Codemod, Example, RejectedError, Rule
from atlas_miners.codemods.conditions import Condition, exactly, narrowed
from atlas_miners.codemods.edits import Edit
from atlas_miners.codemods.examples import example_of, replay
from atlas_miners.codemods.leanings import Leanings
from atlas_miners.codemods.narrowing import no_coincidences, separating, shared_conditions
from atlas_miners.codemods.needs import needed_imports
from atlas_miners.codemods.patterns import match_of, rule_of
from atlas_miners.codemods.rewriting import rewrite
from atlas_miners.codemods.sweep import Source, Sources
from atlas_miners.codemods.templates import spelled
from atlas_miners.codemods.trees import parse, span
from atlas_miners.lines import bare
from atlas_miners.syntax.languages import LANGUAGES

_MAX_SAMPLED_FILES = 80
_MAX_SAMPLED_MATCHES = 1_500


@dataclass(frozen=True)
class Synthesis:
    """A codemod with every exemplar as an example."""

    codemod: Codemod
    respaced: tuple[Edit, ...] = ()
    """Edits that follow the rule but also change layout, and so are no exemplars of it."""


def synthesise(name: str, cluster: Cluster, sources: Sources) -> Synthesis:
    """The most general rule that is no accident of the examples and leaves its own result alone."""
    first = cluster.edits[0]
    leanings = Leanings(cluster, sources)
    widest = rule_of(cluster, {}, leanings.name_kinds)
    if problem := widest.problem():
        raise RejectedError(f"ast-grep cannot read the rule: {problem}")
    shown = _matches_of(widest, cluster.edits)
    sample = _sample(widest, sources)
    others = [match for source in sample for match in widest.find(source.root)]
    others = others[:: len(others) // _MAX_SAMPLED_MATCHES + 1]
    shared = leanings.weighed(widest, shared_conditions(widest, shown), shown, others)
    conditions = no_coincidences(widest, shared, len(shown), others)
    conditions += _against_a_second_run(widest, conditions, cluster, shown, sample, others)
    rule = _written(cluster, leanings.kinds_among([*shown, *others]), conditions)
    rules = _in_each_language(rule, first.language.family, sources)
    examples, respaced = _examples(rules, cluster.edits)
    revisions = list(dict.fromkeys(edit.revision for edit in cluster.edits))
    imports = needed_imports(rules, revisions, first.language.family, sources)
    message = _message(cluster, rule, conditions)
    return Synthesis(Codemod(name, message, rules, examples, (), imports), respaced)


def _matches_of(rule: Rule, edits: Sequence[Edit]) -> list[SgNode]:
    found: dict[object, list[SgNode]] = {}
    matches = []
    for edit in edits:
        if edit.revision not in found:
            found[edit.revision] = rule.find(parse(edit.revision.before, rule.language))
        if match := match_of(edit, found[edit.revision]):
            matches.append(match)
        elif edit.language.name == rule.language:
            raise RejectedError(f"ast-grep does not find the edits' pattern at {edit.place}")
    return matches


def _sample(rule: Rule, sources: Sources) -> list[Source]:
    files = list(sources.candidates([rule]))
    return files[:: len(files) // _MAX_SAMPLED_FILES + 1]


def _against_a_second_run(
    rule: Rule,
    conditions: Sequence[Condition],
    cluster: Cluster,
    shown: Sequence[SgNode],
    sample: Sequence[Source],
    others: Sequence[SgNode],
) -> list[Condition]:
    """What the rule writes is a counter-example: first for the exemplars, then everywhere."""
    added: list[Condition] = []
    edits = [edit for edit in cluster.edits if edit.language.name == rule.language]
    examples = [example_of(edit, [rule]).before for edit in edits[:_MAX_SAMPLED_FILES]]
    for texts in (examples, [source.text for source in sample]):
        current = reduce(narrowed, [*conditions, *added], rule)
        if again := [match for text in texts for match in _matches_in_result(current, text)]:
            more = separating(rule, shown, again, others)
            if more is None:
                raise RejectedError("the rule would change its own result again")
            added += more
    return added


def _matches_in_result(rule: Rule, text: str) -> Iterator[SgNode]:
    result = rewrite([rule], text)
    for match in rule.find(result.root) if result.spans else ():
        start, end = span(match)
        if any(start < last and first < end for first, last in result.spans):
            yield match


def _written(cluster: Cluster, kinds: Sequence[str], conditions: Sequence[Condition]) -> Rule:
    """The rule with its conditions. A hole that may hold only one text is written as that text."""
    texts = {hole.name: hole.nodes[0].text for hole in cluster.template.holes if hole.is_constant}
    filled = {
        each.hole: texts[each.hole]
        for each in conditions
        if each.hole in texts and each.matcher == exactly(texts[each.hole])
    }
    rest = [each for each in conditions if each.hole not in filled]
    return reduce(narrowed, rest, rule_of(cluster, filled, kinds))


def _in_each_language(rule: Rule, family: str, sources: Sources) -> tuple[Rule, ...]:
    """JavaScript, TypeScript and TSX each need a rule of their own."""
    present = {language.name for language in sources.paths.values()} - {rule.language}
    names = [each.name for each in LANGUAGES if each.family == family and each.name in present]
    others = (replace(rule, language=name) for name in names)
    return (rule, *(each for each in others if not each.problem()))


def _examples(
    rules: Sequence[Rule], edits: Sequence[Edit]
) -> tuple[tuple[Example, ...], tuple[Edit, ...]]:
    examples, respaced = [], []
    for edit in edits:
        own = [rule for rule in rules if rule.language == edit.language.name]
        example = example_of(edit, own)
        result, wanted = replay(own, example), example.after or ""
        if result != wanted and bare(result.encode()) == bare(wanted.encode()):
            respaced.append(edit)
        else:
            examples.append(example)
    if not examples:
        raise RejectedError("the edits lay their code out in ways that no one rule replays")
    return tuple(examples), tuple(respaced)


def _message(cluster: Cluster, rule: Rule, conditions: Sequence[Condition]) -> str:
    if cluster.template.respelled:
        old, new = cluster.edits[0].before.text, cluster.edits[0].after.text
        return " ".join(f"Write `{new}` for `{old}`, and the like".split())
    old = rule.patterns[0] if rule.patterns else spelled(cluster.template.pattern)
    said = [c.words for c in conditions if not (c.hole and c.hole not in rule.holes)]
    where = ", where " + " and ".join(said) if said else ""
    change = f"Write `{rule.fix}` for `{old}`" if rule.fix else f"Remove `{old}`"
    return re.sub(r"\s+", " ", change + where)
