"""Symbols whose names occur nowhere else. That is a lead, and no proof of dead code."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from atlas_miners.graph.mentions import mentioned_names
from atlas_miners.graph.scope import Scope
from atlas_miners.index import Index
from atlas_miners.sources import source_of
from atlas_miners.standing import family_of, is_aside, is_public
from atlas_miners.syntax.facts import Kind

_SYMBOLS = """
SELECT files.id, path, own.name, own.qualified, own.kind, own.first_line, own.start_line,
    own.signature, parent.kind, coalesce(parent.signature, ''),
    EXISTS (SELECT 1 FROM imports WHERE target_id = files.id)
FROM files JOIN blobs ON blobs.id = files.blob_id JOIN symbols AS own ON own.blob_id = blobs.id
LEFT JOIN symbols AS parent ON parent.id = own.parent_id
WHERE worktree_id = ? AND NOT is_test AND NOT generated AND own.kind NOT IN ('module', 'field')
ORDER BY path, own.id
"""
_ENTRY_NAME = re.compile(
    r"__\w+__|main|init|initialize|constructor|default|_|[^\w$#].*|pytest_\w+"
    r"|(read|write)(Object|Resolve|Replace)|method_missing|respond_to_missing\?"
    r"|included|extended|inherited|prepended"
)
_ANNOTATION = re.compile(r"^\s*(?:@|#\[)([\w:.]+)", re.MULTILINE)
_ENTRY_ANNOTATION = re.compile(r"(.*::)?(test|bench|main)|proc_macro\w*|no_mangle|Override|Test")
_INERT = re.compile(
    r"(\w+\.)?(staticmethod|classmethod|(cached_)?property|dataclass|(lru_)?cache|contextmanager)"
    r"|derive|inline|allow|doc|cfg|cfg_attr|must_use|track_caller|deprecated"
    r"|Deprecated|SuppressWarnings|CanIgnoreReturnValue"
)
_HAS_BASES = re.compile(r"^class \w+\(.+\)|\b(extends|implements)\b|^class \S+ <")
_GO_INTERFACES = re.compile(
    r"(Unm|M)arshal\w+|ServeHTTP|(Go)?String|Error|Unwrap|Is|As|Len|Less|Swap|Push|Pop|Scan|Value"
    r"|Read(From|At)?|Write(To|At)?|Close|Seek|Flush|Format|RoundTrip"
)
_RUST_IMPL = re.compile(rb"\s*(unsafe )?impl\b")


class Caveat(StrEnum):
    """Why a symbol that nothing names may be in use all the same."""

    PUBLIC = "public"
    """Other projects may use it."""
    DECORATED = "decorated"
    """A framework may call it."""
    CALLBACK = "callback"
    """A base class, a trait, an interface or whatever is given its object may call it."""
    UNIMPORTED = "unimported"
    """No file imports its module, so a tool may load that and read it, as with settings."""


@dataclass(frozen=True)
class Unreferenced:
    """A definition whose name is in no other place in the worktree."""

    path: str
    line: int
    symbol: str
    kind: str
    caveat: Caveat | None


class _Symbol(NamedTuple):
    file: int
    path: str
    name: str
    qualified: str
    kind: str
    first_line: int
    line: int
    signature: str
    owner_kind: str | None
    owner_signature: str
    is_imported: bool


def find_unreferenced(index: Index, scope: Scope) -> list[Unreferenced]:
    """Those in scope, the likeliest to be dead first. Mentions count wherever they are.

    Tests are not judged, nor are examples, scripts and the like, unless the scope names them.
    """
    paths, mentioned = scope.sources(index), mentioned_names(index)
    with_asides = any(is_aside(f"{part}/") for part in scope.paths)
    lines_of = lru_cache(1)(lambda path: source_of(index, path).split(b"\n"))
    found: dict[tuple[str, str], Unreferenced] = {}
    for each in map(_Symbol._make, index.db.each(_SYMBOLS, (index.worktree,))):
        if each.name in mentioned or each.file not in paths:
            continue
        if is_aside(each.path, each.qualified) and not with_asides:
            continue
        above = lines_of(each.path)[: each.line]
        if not _is_meant_so(each, above):
            lead = Unreferenced(
                each.path, each.line, each.qualified, each.kind, _caveat(each, above)
            )
            found.setdefault((each.path, each.qualified), lead)
    return sorted(found.values(), key=lambda each: [None, *Caveat].index(each.caveat))


def _is_meant_so(each: _Symbol, above: list[bytes]) -> bool:
    """Whether it is a known kind of entry point, or is marked as unused on purpose."""
    head = _head(each, above)
    if each.path.endswith(".rs") and (each.name.startswith("_") or "dead_code" in head):
        return True
    annotations = _ANNOTATION.findall(head)
    return bool(_ENTRY_NAME.fullmatch(each.name)) or any(
        map(_ENTRY_ANNOTATION.fullmatch, annotations)
    )


def _caveat(each: _Symbol, above: list[bytes]) -> Caveat | None:
    family = family_of(each.path)
    if not all(map(_INERT.fullmatch, _ANNOTATION.findall(_head(each, above)))):
        return Caveat.DECORATED
    if each.kind == Kind.METHOD and _may_be_called_back(each, family, above):
        return Caveat.CALLBACK
    if not is_public(family, each.name, each.signature, each.owner_kind):
        return None
    loaded_whole = family in ("python", "javascript") and not each.is_imported
    return Caveat.UNIMPORTED if loaded_whole else Caveat.PUBLIC


def _may_be_called_back(method: _Symbol, family: str, above: list[bytes]) -> bool:
    if family == "rust":
        block = next(filter(_RUST_IMPL.match, reversed(above)), b"")
        return method.owner_kind != Kind.INTERFACE and b" for " in block
    if family == "go":
        return bool(_GO_INTERFACES.fullmatch(method.name))
    if family == "javascript" and method.owner_kind not in (Kind.CLASS, Kind.INTERFACE):
        return True
    return bool(_HAS_BASES.search(method.owner_signature)) and "private " not in method.signature


def _head(each: _Symbol, above: list[bytes]) -> str:
    return b"\n".join(above[each.first_line - 1 :]).decode(errors="replace")
