"""What the vectors add to a search. They are used as they are: a query never waits for more."""

from typing import NamedTuple

from atlas_miners.index import Index
from atlas_miners.vectors.embedder import Embedder
from atlas_miners.vectors.filling import coverage
from atlas_store.errors import AtlasError, DamagedError

_NEAREST = 100
_ALIKE_IN_SPELLING = 0.3
"""Hashed trigrams of unrelated texts seldom reach this cosine."""
_SPELLING_GAIN = 24


class Similar(NamedTuple):
    """Passages by id with the strength of their likeness, and what the user should know."""

    passages: dict[int, float]
    notes: list[str]


def similar_to(index: Index, embedder: Embedder, text: str, doubt: float) -> Similar:
    """The passages nearest to a text. A model that fails leaves a note, and nothing else.

    `doubt` is the share of its words that may be misspelt. Spelling counts only by that much.
    """
    if not (embedder.knows_meaning or doubt):
        return Similar({}, [])
    embedded, files = coverage(index, embedder)
    notes = []
    # Spelling is only an aid, so a few edited files without vectors are not worth a warning.
    if embedded < (files if embedder.knows_meaning else files / 2):
        missed = "" if embedder.knows_meaning else ", so a misspelt name may be missed"
        notes.append(
            f"{embedded:,} of {files:,} source files have vectors so far{missed}. "
            "`atlas sync --vectors` makes the rest."
        )
    if not embedded:
        return Similar({}, notes)

    from atlas_miners.vectors.reading import nearest

    try:
        cosines = nearest(index, embedder, text[: embedder.reach], _NEAREST)
    except DamagedError:
        raise
    except AtlasError as error:
        return Similar({}, [f"Searched without vectors. {error.cause} {error.fix}"])
    if embedder.knows_meaning:
        # Each model has its own range of cosines, so only the spread among the nearest counts.
        floor = min(cosines.values())
        gain = 1 / (max(cosines.values()) - floor or 1)
    else:
        floor, gain = _ALIKE_IN_SPELLING, _SPELLING_GAIN * doubt
    return Similar(
        {id_: gain * (each - floor) for id_, each in cosines.items() if each > floor}, notes
    )
