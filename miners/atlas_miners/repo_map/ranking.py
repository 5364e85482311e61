"""Which definitions a newcomer most needs to know of."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from atlas_miners.index import Index
from atlas_miners.search import Hit
from atlas_miners.standing import family_of, is_aside, is_public
from atlas_miners.syntax.facts import TYPES, VALUES, Kind

_DEFINITIONS = """
SELECT files.id, symbols.id, parent_id, qualified, is_test OR generated,
    path, name, kind, start_line, end_line, signature
FROM files JOIN blobs ON blobs.id = files.blob_id JOIN symbols ON symbols.blob_id = blobs.id
WHERE worktree_id = ? ORDER BY path, symbols.id
"""
_REFERENCES = """
SELECT DISTINCT file_id, source_id, target_file_id, target_symbol_id FROM symbol_edges
WHERE worktree_id = ?
"""
_ASIDE_USE, _OWN_FILE_USE = 0.25, 0.3
"""What a use counts for in a test or an example, and in the file of the definition."""
_MEMBER_SHARE = 0.5
_ASIDE_FACTOR, _PRIVATE_FACTOR, _VALUE_FACTOR = 0.05, 0.3, 0.5
_DECLARATION_FACTOR = 0.4
"""Files of types alone use each other densely, and would crowd out the code that they describe."""
_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts", ".pyi")
_NEIGHBOUR_SHARE = 0.3
_BACKGROUND = 0.02
"""The score of the most important definition that has nothing to do with the query."""

Key = tuple[int, int]
"""The ids of a file and of a symbol. Files with the same content share their symbols."""


class Definition(NamedTuple):
    """A symbol in a file."""

    path: str
    name: str
    kind: str
    start_line: int
    end_line: int
    signature: str
    parent: Key | None
    is_aside: bool
    """Whether it is in a test, an example, or code that is generated or vendored."""


class Ranking:
    """The definitions of a worktree, and the resolved references among them."""

    def __init__(self, index: Index) -> None:
        self.definitions: dict[Key, Definition] = {}
        types: dict[tuple[int, str], Key] = {}
        here = (index.worktree,)
        for file, symbol, parent, qualified, marked, *own in index.db.each(_DEFINITIONS, here):
            # In Go and Rust a method lies outside the lines of its type.
            owner = (file, parent) if parent else types.get((file, qualified.rpartition(".")[0]))
            each = Definition._make((*own, owner, bool(marked) or is_aside(own[0], qualified)))
            self.definitions[file, symbol] = each
            if each.kind in TYPES:
                types[file, qualified] = (file, symbol)
        self._central_files = {
            key[0] for key, each in self.definitions.items() if not each.is_aside
        }
        self._references = index.db.rows(_REFERENCES, here)

    def importance(self) -> dict[Key, float]:
        """A definition matters by how many files use it or its members, and by how much it holds.

        PageRank is not used: it drains into small utilities, which say little about a project.
        """
        users: dict[Key, dict[int, float]] = defaultdict(dict)
        for file, _, target_file, target in self._references:
            weight = 1 if file in self._central_files else _ASIDE_USE
            weight *= _OWN_FILE_USE if file == target_file else 1
            users[target_file, target][file] = weight
            if parent := self.definitions[target_file, target].parent:
                users[parent][file] = max(users[parent].get(file, 0), weight * _MEMBER_SHARE)
        scores: dict[Key, float] = {}
        for key, each in self.definitions.items():
            use = math.fsum(users[key].values()) if key in users else 0
            is_shared = any(file != key[0] for file in users.get(key, ()))
            scores[key] = math.log2(1.5 + use) * self._substance(each, is_shared=is_shared)
            # Calls on objects often cannot be resolved, so a method borrows from its class.
            if each.parent in scores and self.definitions[each.parent].kind in TYPES:
                scores[key] = math.sqrt(scores[key] * max(scores[key], scores[each.parent] / 2))
        return scores

    def relevance(self, hits: Sequence[Hit]) -> dict[Key, float]:
        """What a search found comes first, then what that uses or is used by, then the rest."""
        importance = self.importance()
        most = max(importance.values(), default=1)
        places = {(each.path, each.start_line): key for key, each in self.definitions.items()}
        found: dict[Key, float] = {}
        for rank, hit in enumerate(hits):
            if key := places.get((hit.path, hit.start_line)):
                found.setdefault(key, 1 / (1 + rank / 5))
        near = self._neighbours(found)
        scores = {}
        for key, value in importance.items():
            share = value / most
            scores[key] = found.get(key, 0) + near.get(key, 0) * share**0.5 + _BACKGROUND * share
        return scores

    def _neighbours(self, found: Mapping[Key, float]) -> dict[Key, float]:
        linked: dict[Key, set[Key]] = defaultdict(set)
        for file, source, target_file, target in self._references:
            if source and (file, source) in found:
                linked[file, source].add((target_file, target))
            if source and (target_file, target) in found:
                linked[target_file, target].add((file, source))
        for key, each in self.definitions.items():
            if each.parent and each.parent in found:
                linked[each.parent].add(key)
        near: dict[Key, float] = defaultdict(float)
        for key, score in found.items():
            for other in linked[key]:
                share = _NEIGHBOUR_SHARE * score / math.log10(10 + len(linked[key]))
                near[other] = max(near[other], share)
        return near

    def _substance(self, each: Definition, *, is_shared: bool) -> float:
        owner = self.definitions[each.parent].kind if each.parent else None
        if owner in (Kind.FUNCTION, Kind.METHOD):
            return 0
        family = family_of(each.path)
        # CommonJS and `export { name }` export a definition far from its head.
        is_exported = is_shared and family == "javascript" and owner is None
        public = is_exported or is_public(family, each.name, each.signature, owner)
        size = math.log2(4 + min(each.end_line - each.start_line, 1000))
        return (
            (math.log2(4) * _VALUE_FACTOR if each.kind in {*VALUES, Kind.MODULE} else size)
            * (_ASIDE_FACTOR if each.is_aside else 1)
            * (_DECLARATION_FACTOR if each.path.endswith(_DECLARATIONS) else 1)
            * (1 if public else _PRIVATE_FACTOR)
        )
