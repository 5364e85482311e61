"""The default embedder: hashed letter trigrams. It needs no key, no download and no numpy.

It knows nothing of meaning. It finds a name that was misspelt, cut short or run together.
"""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache

from atlas_miners.index.passages import split_words
from atlas_miners.vectors.embedder import Embedder

_DIMENSIONS = 256
_REACH = 200
_TITLE_WEIGHT = 4
_LETTERS = re.compile(r"[^\W\d_]{2,40}")

# A vector is summed as one integer with a byte for each dimension, which is many times faster than
# a list. The bias keeps a negative byte from borrowing from its neighbour.
_BIAS = int.from_bytes(b"\x80" * _DIMENSIONS)
_MASK = (1 << 8 * _DIMENSIONS) - 1


def _embed(texts: Sequence[str]) -> list[bytes]:
    vectors = []
    for text in texts:
        title, _, body = split_words(text[:_REACH]).lower().partition("\n")
        total = _TITLE_WEIGHT * _of_words(title) + _of_words(body)
        vectors.append((((total + _BIAS) ^ _BIAS) & _MASK).to_bytes(_DIMENSIONS))
    return vectors


def _of_words(text: str) -> int:
    return sum(map(_of_word, set(_LETTERS.findall(text))))


@lru_cache(maxsize=10_000)
def _of_word(word: str) -> int:
    marked, total = f"<{word}>".encode(), 0
    for start in range(len(marked) - 2):
        negative, dimension = divmod(zlib.crc32(marked[start : start + 3]), _DIMENSIONS)
        total += (-1 if negative % 2 else 1) << 8 * dimension
    return total


SPELLING = Embedder("builtin/trigrams-1", _embed, _REACH, knows_meaning=False)
