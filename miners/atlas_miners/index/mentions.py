"""Which names are referred to at all, in any way and from any kind of file."""

from collections import Counter
from contextlib import suppress

from atlas_miners.index.freshness import Index

_WORDS_ONLY = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) in "_$" else 32 for byte in range(256)
)


def referenced_names(index: Index) -> set[str]:
    """The names of symbols that occur in the worktree more often than they are defined.

    Strings, comments, templates and docs count, as code can be reached through them. So a name
    that is absent is surely unused here, and one that is present may still be.
    """
    here = (index.worktree,)
    words: Counter[bytes] = Counter()
    for (path,) in index.db.rows("SELECT path FROM files WHERE worktree_id = ? AND blob_id", here):
        with suppress(FileNotFoundError):
            words.update((index.repo.root / path).read_bytes().translate(_WORDS_ONLY).split())
    defined = index.db.rows(
        "SELECT name, count(*) FROM files JOIN symbols USING (blob_id)"
        " WHERE worktree_id = ? GROUP BY name",
        here,
    )
    # A name such as Ruby's `empty?` is counted by its first word, which errs towards use.
    return {name for name, count in defined if words[_first_word(name)] > count}


def _first_word(name: str) -> bytes:
    return next(iter(name.encode().translate(_WORDS_ONLY).split()), b"")
