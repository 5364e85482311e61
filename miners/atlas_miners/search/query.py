"""A query taken apart. Only its letters and digits ever reach FTS5, so any text is only text."""

import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

from atlas_miners.index.passages import split_words
from atlas_store.database import Database
from atlas_store.errors import UsageError

MAX_CHARACTERS = 10_000
MAX_WORDS = 48

_WORD = re.compile(r"[^\W_]+")
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """a an and are as at be been by can do does for from has have how i if in into is it its
        like of on or should such that the their then there these this to via was we were what when
        where which who why will with without would""",
    )
)
_TEST_WORDS = frozenset({"test", "tests", "tested", "spec", "specs"})
_STEMMER = """
CREATE VIRTUAL TABLE words USING fts5 (word, tokenize = 'porter unicode61');
CREATE VIRTUAL TABLE stems USING fts5vocab (words, instance);
"""


@dataclass(frozen=True)
class Query:
    """What was asked."""

    text: str
    words: tuple[str, ...]
    """The first `MAX_WORDS`, in order and in lower case, with identifiers split."""
    terms: dict[str, str]
    """The words that carry meaning, by the stem under which the index holds them."""

    @classmethod
    def parse(cls, text: str) -> "Query":
        text = checked(text)
        words = words_of(unicodedata.normalize("NFC", text))[:MAX_WORDS]
        return cls(text, tuple(words), _by_stem(meaningful(words)))

    @property
    def pairs(self) -> list[tuple[str, ...]]:
        """Neighbouring words, which may be the parts of one identifier."""
        pairs = dict.fromkeys(zip(self.words, self.words[1:], strict=False))
        return [pair for pair in pairs if len(self.words) == len(pair) or _FILLER.isdisjoint(pair)]

    def as_a_whole(self) -> "Query":
        """The query with one term, which is all its words in their order."""
        return replace(self, terms={self.text: " ".join(self.words)})

    @property
    def is_about_tests(self) -> bool:
        return not _TEST_WORDS.isdisjoint(self.words)


def checked(text: str) -> str:
    """The text of a query without the space around it, if it can be searched for."""
    if len(text) > MAX_CHARACTERS:
        raise UsageError(
            f"The query is longer than {MAX_CHARACTERS:,} characters, which is the limit.",
            "Search for its most telling line.",
        )
    if not (text := text.encode(errors="replace").decode().strip()):
        raise UsageError("The query is empty.", "Give a name or a few words to search for.")
    return text


def words_of(text: str) -> list[str]:
    """The words of a text, split as the index splits them."""
    return _WORD.findall(split_words(text).lower())


def meaningful(words: list[str]) -> list[str]:
    """The words without English filler, unless there is nothing else."""
    return [word for word in words if word not in _FILLER] or words


def _by_stem(words: list[str]) -> dict[str, str]:
    """SQLite does the stemming, so that it cannot differ from that of the index."""
    with Database(Path(":memory:"), if_damaged="Search again.") as db:
        db.execute(_STEMMER)
        db.execute_many("INSERT INTO words (rowid, word) VALUES (?, ?)", enumerate(words))
        stems = db.rows("SELECT term, min(doc) FROM stems GROUP BY term ORDER BY 2")
    return {stem: words[place] for stem, place in stems}
