"""How alike files are: the cosine of their TF-IDF vectors."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from atlas_miners.coupling.vocabulary import COUNT_BITS, STORED_AS, TERM_BITS

_COUNT_WEIGHTS = 1 + np.log(np.arange(1 << COUNT_BITS, dtype=np.float32).clip(1))


class Similarity:
    """The vectors of some texts, each given as its packed vocabulary."""

    def __init__(self, vocabularies: Sequence[bytes]) -> None:
        packed = np.frombuffer(b"".join(vocabularies), STORED_AS)
        sizes = np.array([len(each) // STORED_AS.itemsize for each in vocabularies], np.intp)
        self._ends = sizes.cumsum()
        self._starts = self._ends - sizes
        self._worded = sizes > 0
        self._terms = packed >> COUNT_BITS
        texts_with = np.bincount(self._terms).astype(np.float32)
        rarity = np.log((len(vocabularies) + 1) / texts_with.clip(1))
        self._weights = _COUNT_WEIGHTS[packed & (1 << COUNT_BITS) - 1] * rarity[self._terms]
        self._norms = np.sqrt(self._by_text(self._weights**2)).clip(1e-9)

    def to(self, text: int) -> NDArray[np.float64]:
        """The similarity of every text to the one at this place, from 0 to 1."""
        own = slice(self._starts[text], self._ends[text])
        vector = np.zeros(1 << TERM_BITS, np.float32)
        vector[self._terms[own]] = self._weights[own] / self._norms[text]
        cosines = self._by_text(self._weights * vector[self._terms])
        cosines /= self._norms
        return cosines.clip(0, 1)

    def _by_text(self, values: NDArray[np.float32]) -> NDArray[np.float64]:
        sums = np.zeros(len(self._starts))
        sums[self._worded] = np.add.reduceat(values, self._starts[self._worded])
        return sums
