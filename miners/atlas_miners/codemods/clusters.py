"""Sorting edits into patterns, and leaving out those that belong to none."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from atlas_miners.codemods.edits import Edit
from atlas_miners.codemods.slots import UnlikeError
from atlas_miners.codemods.templates import Hole, Template, generalise, spelled

MIN_EDITS = 3
_MAX_SEEDS = 40
_MAX_TRIED = 60
_MAX_WITNESSES = 6
_WORD = re.compile(r"[^\W\d]\w*|\d+")


@dataclass(frozen=True)
class Cluster:
    """Edits that are one pattern. None of them lies inside another."""

    edits: tuple[Edit, ...]
    template: Template

    @property
    def explained(self) -> set[Edit]:
        """The smallest edits that it accounts for."""
        return {part for edit in self.edits for part in edit.smallest}


def clusters_in(edits: Sequence[Edit]) -> list[Cluster]:
    """The patterns that were made at least `MIN_EDITS` times. The one that explains most is first.

    They overlap: the same edits are also offered in halves, and with more code around them.
    """
    by_shape: dict[tuple[str, str], list[Edit]] = defaultdict(list)
    for edit in edits:
        if edit.before.raw and not _needs_its_owner(edit):
            by_shape[edit.language.family, edit.shape].append(edit)
    groups = sorted(by_shape.values(), key=len, reverse=True)
    found: list[Cluster] = []
    for seed in _seeds(groups):
        if not any(seed[0] in each.edits for each in found):
            found += _grown(seed, groups)
    return sorted(found, key=_rank)


def why_no_pattern(edits: Sequence[Edit]) -> str:
    """In words, why `clusters_in` found nothing."""
    lines = {edit.place: edit for edit in edits if not edit.parts}
    if len(lines) < MIN_EDITS:
        return f"a pattern needs {MIN_EDITS} edits to existing code, and there are {len(lines)}"
    try:
        _checked(list(lines.values()))
    except UnlikeError as error:
        return f"no {MIN_EDITS} of the edits are one pattern: {error}"
    return f"no {MIN_EDITS} of the edits are one pattern"


def _needs_its_owner(edit: Edit) -> bool:
    """Arguments say nothing without what is called, nor does a bare value that was removed."""
    if edit.before.is_list and re.search("argument|parameter|token_tree", edit.before.kind):
        return True
    is_bare = edit.before.is_atom and edit.before.kind not in ("identifier", "type_identifier")
    return not edit.after.tokens and is_bare and not edit.is_statement


def _seeds(groups: Sequence[list[Edit]]) -> list[list[Edit]]:
    """The groups whose change of words, or of no words, most edits share."""
    votes: Counter[frozenset[str]] = Counter()
    for group in groups:
        votes[_new_words(group[0])] += len(group)
    return sorted(groups, key=lambda g: (-min(len(g), MIN_EDITS), -votes[_new_words(g[0])]))[
        :_MAX_SEEDS
    ]


def _new_words(edit: Edit) -> frozenset[str]:
    return frozenset(_WORD.findall(edit.after.text)) - frozenset(_WORD.findall(edit.before.text))


def _grown(seed: list[Edit], groups: Sequence[list[Edit]]) -> Iterator[Cluster]:
    first, words = seed[0], _new_words(seed[0])
    kin = [group for group in groups if group[0].language.family == first.language.family]
    kin.sort(key=lambda group: (group is not seed, len(_new_words(group[0]) ^ words)))
    members, witnesses, misses = [first], [first], 0
    taken = set(first.smallest)
    for edit in (edit for group in kin for edit in group):
        if misses > _MAX_TRIED:
            break
        if not taken.isdisjoint(edit.smallest):
            continue
        try:
            template = _checked([*witnesses, edit])
        except UnlikeError:
            misses += 1
            continue
        if len(witnesses) < _MAX_WITNESSES or _text(template) != _text(generalise(witnesses)):
            witnesses.append(edit)
        members.append(edit)
        taken.update(edit.smallest)
    if len(members) >= MIN_EDITS:
        with suppress(UnlikeError):
            yield Cluster(tuple(members), _checked(members))


def _text(template: Template) -> str:
    return "".join((spelled(template.pattern) + spelled(template.fix)).split())


def _checked(edits: Sequence[Edit]) -> Template:
    """Their template, unless it is so loose that it would match code of any meaning."""
    template = generalise(edits)
    constants = "".join(each for each in template.pattern if isinstance(each, str))
    named = _WORD.search(constants) or any(map(_ends_in_one_name, template.holes))
    respells = any(
        hole.respelling and hole.respelling.old != "^(.*)$" for hole in template.respelled
    )
    if not (named or respells):
        if any(not hole.is_carried for hole in template.holes):
            raise UnlikeError("they replace different code")
        kept = "".join(each for each in template.fix if isinstance(each, str))
        signs = set(re.findall(r"[^\s\w()\[\]{}.,]+", constants))
        if signs <= set(re.findall(r"[^\s\w()\[\]{}.,]+", kept)) and not _reorders(template):
            raise UnlikeError("the code that they change has nothing in common")
    if "".join(spelled(template.pattern).split()) == "".join(spelled(template.fix).split()):
        raise UnlikeError("they change only parentheses")
    return template


def _ends_in_one_name(hole: Hole) -> bool:
    """As `Code` and `module.Code` do."""
    lasts = {node.tokens[-1:] for node in hole.nodes}
    return len(lasts) == 1 and any(_WORD.search(token) for token in lasts.pop())


def _reorders(template: Template) -> bool:
    moved = [each for each in dict.fromkeys(template.fix) if isinstance(each, Hole)]
    return len(moved) > 1 and moved != template.holes


def _rank(cluster: Cluster) -> tuple[int, bool, int]:
    """Of two that explain as much, the smaller, as long as it says more than `remove this`."""
    size = sum(len(edit.before.tokens) for edit in cluster.edits) // len(cluster.edits)
    return -len(cluster.explained), not cluster.template.fix, size
