"""The definitions and files that a query names outright."""

from typing import NamedTuple

from atlas_miners.names import TypedName, unquoted
from atlas_miners.search.corpus import Corpus, File
from atlas_miners.search.ranking import Passage, is_beside_the_product
from atlas_miners.syntax.facts import Kind
from atlas_store.database import Database

_DEFINITIONS = """
SELECT blob_id, qualified, kind, start_line, end_line, name FROM symbols
WHERE name = ? COLLATE NOCASE
"""
_NO_PASSAGE = 0


class Named(NamedTuple):
    """A definition or a file with the very name that was asked for."""

    tier: tuple[bool, ...]
    """Lower is better, whatever the scores."""
    file: File
    passage: Passage


def named(db: Database, corpus: Corpus, text: str) -> list[Named]:
    """Whatever is called `text`: `total`, `Cart.total`, `shop::Cart`, `cart.py`, `total()`."""
    files = _files(corpus, unquoted(text).removeprefix("./"))
    return _definitions(db, corpus, TypedName.parse(text)) + files


def file_head(file: File) -> Passage:
    """What stands for a file that matches by its path alone."""
    return Passage(_NO_PASSAGE, file.blob, 0, 1, 1, None, None, 1, 1)


def _definitions(db: Database, corpus: Corpus, typed: TypedName) -> list[Named]:
    wanted, found = typed.name, []
    for blob, qualified, kind, start, end, name in db.rows(_DEFINITIONS, (wanted,)):
        for file in corpus.by_blob.get(blob, ()):
            if typed.may_lie_in(file.path, qualified):
                passage = Passage(_NO_PASSAGE, blob, 0, start, end, qualified, kind, start, end)
                is_beside = is_beside_the_product(file) or passage.is_inline_test
                # A query in lower case says little about the case of the name.
                tier = (name != wanted and not wanted.islower(), is_beside, name != wanted)
                found.append(Named((*tier, kind == Kind.FIELD), file, passage))
    return found


def _files(corpus: Corpus, text: str) -> list[Named]:
    return [
        Named((False, is_beside_the_product(file), False, file.path != text), file, file_head(file))
        for file in corpus.by_name.get(text.rpartition("/")[2], ())
        if f"/{file.path}".endswith(f"/{text}")
    ]
