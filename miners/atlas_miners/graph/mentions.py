"""Which names are mentioned at all, in any way and in any kind of file."""

from collections import Counter, defaultdict

from atlas_miners.index import Index
from atlas_miners.sources import source_of

_WORDS_ONLY = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) in "_$" else 32 for byte in range(256)
)
_FILES = "SELECT path, blob_id FROM files WHERE worktree_id = ? AND blob_id IS NOT NULL"
_SYMBOLS = "SELECT name, first_line, start_line FROM symbols WHERE blob_id = ?"


def mentioned_names(index: Index) -> set[str]:
    """The names of symbols that occur outside their definitions and the comments above those.

    Strings, templates and docs count, as code can be reached through them. So a name that is absent
    is spelled out nowhere else, and one that is present may still be unused.
    """
    words: Counter[bytes] = Counter()
    own: dict[str, int] = defaultdict(int)
    for path, blob in index.db.rows(_FILES, (index.worktree,)):
        lines = source_of(index, path).split(b"\n")
        words.update(_words(lines))
        for name, first, start in index.db.rows(_SYMBOLS, (blob,)):
            own[name] += 1 + _words(lines[first - 1 : start - 1]).count(_first_word(name))
    return {name for name, count in own.items() if words[_first_word(name)] > count}


def _words(lines: list[bytes]) -> list[bytes]:
    return b" ".join(lines).translate(_WORDS_ONLY).split()


def _first_word(name: str) -> bytes:
    """A name such as Ruby's `empty?` is counted by its first word, which errs towards use."""
    return next(iter(_words([name.encode()])), b"")
