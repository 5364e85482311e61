"""Reading one model's vectors. They are streamed, so memory does not grow with the repository."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from atlas_miners.index import Index
from atlas_miners.vectors.embedder import PROBE, Embedder, is_same_model
from atlas_store.errors import AtlasError

Matrix = NDArray[np.float32]

_CHUNK = 1024
_SAMPLED_FILES = 1000
_SAMPLED_PASSAGES = 100
_OF_THE_MODEL = """
FROM files CROSS JOIN texts USING (blob_id)
CROSS JOIN vectors ON passage_id >= first_id AND passage_id < next_id
WHERE worktree_id = ? AND NOT is_test AND embedder_id = (SELECT id FROM embedders WHERE name = ?)
"""
_VECTORS = f"SELECT files.id, passage_id, packed {_OF_THE_MODEL} ORDER BY path"
_EMBEDDED_FILES = f"SELECT DISTINCT files.id, path {_OF_THE_MODEL} ORDER BY path"


def nearest(index: Index, embedder: Embedder, text: str, count: int) -> dict[int, float]:
    """The ids of the passages most like `text`, with their cosines, nearest first."""
    asked, probe = embedder.embed([text, PROBE])
    stored = index.db.value("SELECT probe FROM embedders WHERE name = ?", (embedder.name,))
    if stored is None or not is_same_model(stored, probe):
        raise AtlasError(
            f"The stored vectors are not those of the model that now answers as {embedder.name}.",
            "Run `atlas jobs run sync` to make them anew.",
        )
    [direction] = _unit_rows([asked])
    best: list[tuple[float, int]] = []
    for _, passages, matrix in _chunks(index, embedder):
        cosines = np.einsum("ij,j->i", matrix, direction)
        best += [(-float(cosines[row]), passages[row]) for row in np.argsort(-cosines)[:count]]
    return {passage: -negated for negated, passage in sorted(set(best))[:count]}


def sample_vectors(index: Index, embedder: Embedder) -> dict[str, Matrix]:
    """By path, the first passages of the embedded files. A large worktree is thinned out evenly."""
    paths: dict[int, str] = dict(index.db.rows(_EMBEDDED_FILES, (index.worktree, embedder.name)))
    wanted = set(list(paths)[:: 1 + len(paths) // _SAMPLED_FILES])
    rows: dict[int, list[Matrix]] = {file: [] for file in paths if file in wanted}
    for files, _, matrix in _chunks(index, embedder):
        for file, row in zip(files, matrix, strict=True):
            if file in rows and len(rows[file]) < _SAMPLED_PASSAGES:
                rows[file].append(row.copy())
    return {paths[file]: np.array(some) for file, some in rows.items()}


def unit(vectors: Matrix) -> Matrix:
    """Each vector at length one. One of length zero stays as it is."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    scaled: Matrix = vectors / np.maximum(lengths, 1e-9)
    return scaled


def _chunks(
    index: Index, embedder: Embedder
) -> Iterator[tuple[Sequence[int], Sequence[int], Matrix]]:
    rows = index.db.each(_VECTORS, (index.worktree, embedder.name))
    while chunk := list(islice(rows, _CHUNK)):
        files, passages, packed = zip(*chunk, strict=True)
        yield files, passages, _unit_rows(packed)


def _unit_rows(packed: Sequence[bytes]) -> Matrix:
    flat = np.frombuffer(b"".join(packed), np.int8)
    return unit(flat.reshape(len(packed), -1).astype(np.float32))
