"""Symbols whose names occur nowhere else. That is a lead, and no proof of dead code."""

import re
from dataclasses import dataclass
from functools import cache

from atlas_miners.graph.scope import Scope
from atlas_miners.index import Index
from atlas_miners.index.mentions import referenced_names
from atlas_miners.syntax.facts import Kind

_SYMBOLS = """
SELECT files.id, language, own.name, own.qualified, own.kind, own.first_line, own.start_line,
    own.signature, parent.signature
FROM files JOIN blobs ON blobs.id = files.blob_id JOIN symbols AS own ON own.blob_id = blobs.id
LEFT JOIN symbols AS parent ON parent.id = own.parent_id
WHERE worktree_id = ? AND NOT is_test AND NOT generated AND own.kind NOT IN ('module', 'field')
ORDER BY path, own.id
"""
_CALLED_BY_THE_LANGUAGE = re.compile(r"__\w+__|main|init|initialize|constructor|default|_|\W.*")
_ANNOTATION = re.compile(r"^\s*(?:@|#\[)([\w:.]+)", re.MULTILINE)
_CALLED_BY_OTHERS = re.compile(r"(.*::)?(test|bench)|Override|Test")
_INERT = re.compile(
    r"(\w+\.)?(staticmethod|classmethod|(cached_)?property|dataclass|(lru_)?cache|contextmanager)"
    r"|derive|inline|allow|doc|cfg|cfg_attr|must_use|track_caller|Deprecated|SuppressWarnings"
)
_HAS_BASES = re.compile(r"^class \w+\(.+\)|\b(extends|implements)\b|^class \S+ <|^impl\b.* for ")
_VISIBLE = {
    "go": r"[A-Z]",
    "rust": r".*\n\s*pub ",
    "java": r".*\n.*\b(public|protected)\b",
}
"""How a public name, followed by its line, begins. Elsewhere any name may be used from outside."""
_VISIBLE_ELSEWHERE = r"[^_#]"


@dataclass(frozen=True)
class Unreferenced:
    """A definition whose name is in no other place in the worktree."""

    path: str
    line: int
    symbol: str
    kind: str
    caveat: str | None
    """A particular reason for which it may be in use all the same."""


def find_unreferenced(index: Index, scope: Scope) -> list[Unreferenced]:
    """Those in scope and outside the tests, the ones with no caveat first.

    References count wherever they are: out of scope, in tests, in strings and in docs.
    """
    paths, referenced = scope.sources(index), referenced_names(index)

    @cache
    def lines_of(path: str) -> list[str]:
        return (index.repo.root / path).read_bytes().decode("utf-8-sig", "replace").split("\n")

    found = []
    for row in index.db.each(_SYMBOLS, (index.worktree,)):
        file_id, language, name, qualified, kind, first, line, signature, owner = row
        if name in referenced or file_id not in paths or _CALLED_BY_THE_LANGUAGE.fullmatch(name):
            continue
        annotations = _ANNOTATION.findall("\n".join(lines_of(paths[file_id])[first - 1 : line]))
        if any(map(_CALLED_BY_OTHERS.fullmatch, annotations)):
            continue
        caveat = None
        if not all(map(_INERT.fullmatch, annotations)):
            caveat = "decorated, so a framework may call it"
        elif kind == Kind.METHOD and _HAS_BASES.search(owner or ""):
            caveat = "a base class may call it"
        elif re.match(_VISIBLE.get(language, _VISIBLE_ELSEWHERE), f"{name}\n{signature}"):
            caveat = "public, so other projects may use it"
        found.append(Unreferenced(paths[file_id], line, qualified, kind, caveat))
    return sorted(found, key=lambda each: each.caveat is not None)
