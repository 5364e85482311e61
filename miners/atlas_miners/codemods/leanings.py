"""What the repository says of the names in a rule: which are modules, and which are brand new."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ast_grep_py import SgNode

from atlas_miners.codemods.clusters import Cluster
from atlas_miners.codemods.codemod import Rule
from atlas_miners.codemods.conditions import (
    ALWAYS,
    IS_MEMBER,
    RARE,
    Condition,
    is_distinctive,
    place_of,
)
from atlas_miners.codemods.imports import imports_of
from atlas_miners.codemods.scopes import scope_conditions
from atlas_miners.codemods.sweep import Sources
from atlas_miners.codemods.trees import SHORTHANDS, parse

_NAME_KINDS = (
    *("identifier", "property_identifier", "field_identifier", "type_identifier"),
    *("package_identifier", "constant"),
)
_NAMES_SOMETHING_ELSE = re.compile(
    "it is the (name of a (keyword argument|(class|function|method|field).*)|key of a .*)"
)


@dataclass(frozen=True)
class Leanings:
    """Adjusts the priors of a cluster's conditions."""

    cluster: Cluster
    sources: Sources

    @cached_property
    def name_kinds(self) -> list[str]:
        """Where the old code is one name, each kind of node that a name can be."""
        first = self.cluster.edits[0]
        if first.before.kind not in _NAME_KINDS or self.cluster.template.respelled:
            return []
        kinds = (*_NAME_KINDS, *SHORTHANDS)
        rules = {kind: Rule(first.language.name, {"rule": {"kind": kind}}, "") for kind in kinds}
        return [kind for kind, rule in rules.items() if not rule.problem()]

    def kinds_among(self, matches: Sequence[SgNode]) -> list[str]:
        """Those of `name_kinds` that occur."""
        return [kind for kind in self.name_kinds if any(each.kind() == kind for each in matches)]

    def weighed(
        self,
        rule: Rule,
        shared: Sequence[Condition],
        shown: Sequence[SgNode],
        others: Sequence[SgNode],
    ) -> list[Condition]:
        """The shared conditions with priors that fit, and any that spare a name's definition."""
        weighed = [replace(each, prior=self._prior(rule, each, others)) for each in shared]
        if self.name_kinds and not self._is_rename:
            weighed += self._sparing_definitions(rule, shown, others)
        if self.name_kinds:
            # A name of one meaning has it in every scope.
            rivals = () if self._is_rename else others
            scoped = scope_conditions(rule.language, rule.fix, shown, rivals)
            weighed += [each for each in scoped if all(each.holds(rule, m) for m in shown)]
        return weighed

    def _prior(self, rule: Rule, condition: Condition, others: Sequence[SgNode]) -> float:
        if condition.matcher in (IS_MEMBER, {"not": IS_MEMBER}):
            return condition.prior if self.name_kinds and not self._is_rename else RARE
        if condition.words.startswith("it is followed by"):
            # `ioutil.ReadAll` has moved to `io`, which says nothing of `ioutil.ReadFile`.
            return (
                ALWAYS
                if self.cluster.edits[0].before.tokens[0] in self._imported
                else condition.prior
            )
        named = re.search(r"^(the receiver|\$\w+) is `(\w+)", condition.words)
        if named and condition.prior > RARE * 10:
            is_free = all(condition.holds(rule, match) for match in others)
            return ALWAYS if is_free or named[2] in self._imported else condition.prior
        return condition.prior

    @cached_property
    def _imported(self) -> set[str]:
        first = self.cluster.edits[0]
        root = parse(first.revision.before, first.language.name)
        return set(imports_of(root, first.language.family, first.revision.path))

    @cached_property
    def _is_rename(self) -> bool:
        """Whether a name of one meaning gives way to one that the repository did not have."""
        first = self.cluster.edits[0]
        new = first.after.text
        if not (is_distinctive(first.before.text) and new.isidentifier()):
            return False
        befores = {edit.revision.path: edit.revision.before for edit in self.cluster.edits}
        files = self.sources.holding([first.language.name], [new.encode()])
        texts = (befores.get(source.path, source.text) for source in files)
        return not any(re.search(rf"\b{new}\b", text) for text in texts)

    def _sparing_definitions(
        self, rule: Rule, shown: Sequence[SgNode], others: Sequence[SgNode]
    ) -> Iterator[Condition]:
        """Code that moves from one name to another that exists leaves the old one defined."""
        places = {(place := place_of(match)).words: place for match in others}
        for words, place in places.items():
            is_use = "invocation" in words or "access" in words or "expression" in words
            is_shown = any(place.holds(rule, match) for match in shown)
            if _NAMES_SOMETHING_ELSE.fullmatch(words) and not is_use and not is_shown:
                yield replace(place.negated(), prior=ALWAYS)
