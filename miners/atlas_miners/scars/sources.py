"""The functions of a commit, or of the working tree."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

from atlas_miners.index import Index
from atlas_miners.patches import FilePatch, Hunk
from atlas_miners.provenance.contents import read_blobs, read_file
from atlas_miners.provenance.marks import split_lines
from atlas_miners.roles import is_test
from atlas_miners.syntax.languages import language_of
from atlas_store import git
from atlas_store.change import Change
from atlas_store.repo import Repo

_FOREIGN = re.compile(
    r"(^|/)(_?vendor(ed)?|third[-_]?party|node_modules|Godeps|_?examples|benchmarks?|benches)/"
    r"|^(docs?|example|samples?)/|\.min\.js$"
)
_INLINE_TEST = re.compile(r"(^|\.)tests?\.")
_FUNCTION_KINDS = ("function", "method")
_FILES = """
SELECT path, blob_id, generated FROM files LEFT JOIN blobs ON blobs.id = blob_id
WHERE worktree_id = ?
"""
_FUNCTIONS = f"""
SELECT qualified, start_line, end_line FROM symbols
WHERE blob_id = ? AND kind IN {_FUNCTION_KINDS} ORDER BY id
"""


class Function(NamedTuple):
    """A function or a method, from the line of its name."""

    path: str
    symbol: str
    start_line: int
    end_line: int

    @property
    def lines(self) -> range:
        """The numbers of its lines."""
        return range(self.start_line, self.end_line + 1)


@dataclass(frozen=True)
class Source:
    """One file that can have scars."""

    path: str
    blob: str
    lines: list[bytes]
    functions: list[Function]


@cache
def is_source(path: str) -> bool:
    """Whether a file is the project's own code, and no test, example or copy of a library."""
    return bool(language_of(path)) and not is_test(path) and not _FOREIGN.search(path)


class Sources:
    """Reads source files. The index has the functions of those that are as in the working tree."""

    def __init__(self, index: Index, pending: Change) -> None:
        """`pending` is the change from HEAD to the working tree."""
        self._index = index
        self._pending = pending
        rows = index.db.rows(_FILES, (index.worktree,))
        self._indexed = {path: blob_id for path, blob_id, _ in rows if blob_id}
        self._left_out = {path for path, blob_id, generated in rows if generated or not blob_id}
        self._working = self._tree(pending.base) if pending.base else {}
        for file in pending.files:
            self._working.pop(file.old_path or "", None)
        self._working.update(
            (file.path, file.blob)
            for file in pending.files
            if not file.deleted and self._is_wanted(file.path)
        )
        self._read: dict[tuple[str, str], Source] = {}

    def at(self, commit: str) -> list[Source]:
        """The source files of a commit."""
        return self._sources(self._tree(commit), {})

    def working(self) -> list[Source]:
        """The source files of the working tree."""
        root = self._index.repo.root
        changed = [file for file in self._pending.files if file.path in self._working]
        return self._sources(self._working, {f.blob: read_file(root / f.path) for f in changed})

    def every_function(self) -> Iterator[Function]:
        """Those of the working tree, also in tests, examples and generated files."""
        for path in sorted(self._indexed):
            yield from self._indexed_functions(path)

    def _is_wanted(self, path: str) -> bool:
        return is_source(path) and path not in self._left_out and path.isprintable()

    def _tree(self, commit: str) -> dict[str, str]:
        listed = git.fields(self._index.repo.git("ls-tree", "-r", "-z", commit))
        entries = (entry.split("\t", 1) for entry in listed if entry.startswith("100"))
        return {path: about.split()[2] for about, path in entries if self._is_wanted(path)}

    def _sources(self, blobs: dict[str, str], contents: dict[str, bytes | None]) -> list[Source]:
        unread = [(path, blob) for path, blob in blobs.items() if (path, blob) not in self._read]
        contents = read_blobs(self._index.repo, (blob for _, blob in unread)) | contents
        for path, blob in unread:
            content = contents[blob] or b""
            is_indexed = self._working.get(path) == blob and path in self._indexed
            found = self._indexed_functions(path) if is_indexed else parse_functions(path, content)
            lines = split_lines(content)
            own = [each for each in found if _can_scar(each, len(lines))]
            self._read[path, blob] = Source(path, blob, lines, own)
        return [self._read[each] for each in sorted(blobs.items())]

    def _indexed_functions(self, path: str) -> list[Function]:
        rows = self._index.db.rows(_FUNCTIONS, (self._indexed[path],))
        return [Function(path, *row) for row in rows]


def patch_of(repo: Repo, change: Change) -> list[FilePatch]:
    """What a change does to source files, also where git does not hold their new contents."""
    files = [file for file in change.files if is_source(file.old_path or file.path)]
    blobs = read_blobs(repo, (blob for file in files for blob in (file.old_blob, file.blob)))
    patch = []
    for file in files:
        after = b"" if file.deleted else blobs[file.blob] or read_file(repo.root / file.path)
        hunks = _hunks(blobs[file.old_blob] or b"", after or b"")
        new_path = None if file.deleted else file.path
        patch.append(FilePatch(file.old_path, new_path, [*hunks], file.old_blob, file.blob))
    return patch


def _hunks(before: bytes, after: bytes) -> Iterable[Hunk]:
    # A working file may have other line ends than git stores.
    old, new = ([line.rstrip() for line in split_lines(each)] for each in (before, after))
    for verb, i, i_end, j, j_end in SequenceMatcher(None, old, new).get_opcodes():
        if verb != "equal":
            yield Hunk(i + (i < i_end), old[i:i_end], j + (j < j_end), new[j:j_end])


def _can_scar(function: Function, lines: int) -> bool:
    is_inline_test = function.path.endswith(".rs") and _INLINE_TEST.search(function.symbol)
    return function.end_line <= lines and not is_inline_test


def parse_functions(path: str, content: bytes) -> Sequence[Function]:
    """The functions of a source file that the index may not have."""
    from atlas_miners.syntax.extraction import extract

    language = language_of(path)
    assert language
    return [
        Function(path, symbol.qualified, symbol.start_line, symbol.end_line)
        for symbol in extract(content, language).symbols
        if symbol.kind in _FUNCTION_KINDS
    ]
