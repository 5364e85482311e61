"""Finding code by its name or by its words."""

import re
from dataclasses import dataclass

from atlas_miners.index import Index
from atlas_miners.index.passages import split_words

_MAX_WORDS = 64
_BY_NAME = """
SELECT path, start_line, end_line, qualified FROM symbols CROSS JOIN files USING (blob_id)
WHERE name = :name COLLATE NOCASE AND worktree_id = :worktree
ORDER BY qualified != :text, name != :name, is_test, path, start_line LIMIT :limit
"""
_BY_WORDS = """
WITH paths AS MATERIALIZED (SELECT rowid AS id, rank FROM path_words (:words))
SELECT path, coalesce(symbols.start_line, passages.start_line),
    coalesce(symbols.end_line, passages.end_line), qualified
FROM passage_words (:words)
CROSS JOIN passages ON passages.id = passage_words.rowid
CROSS JOIN files ON files.blob_id = passages.blob_id AND worktree_id = :worktree
LEFT JOIN symbols ON symbols.id = symbol_id
LEFT JOIN paths ON paths.id = files.id
ORDER BY (bm25(passage_words, 3, 1) + coalesce(paths.rank, 0)) / (1 + is_test), path LIMIT :limit
"""


@dataclass(frozen=True)
class Hit:
    """A place that matches a query."""

    path: str
    start_line: int
    end_line: int
    symbol: str | None


def search(index: Index, text: str, limit: int) -> list[Hit]:
    """Definitions with that very name first, then passages by BM25."""
    text = text.encode(errors="replace").decode().strip()
    words = " OR ".join(f'"{w}"' for w in re.findall(r"[^\W_]+", split_words(text))[:_MAX_WORDS])
    name = re.split(r"\.|::", text)[-1]
    given = {"text": text, "name": name, "words": words, "worktree": index.worktree, "limit": limit}
    rows = index.db.rows(_BY_NAME, given) + (index.db.rows(_BY_WORDS, given) if words else [])
    return [Hit(*row) for row in dict.fromkeys(rows)][:limit]
