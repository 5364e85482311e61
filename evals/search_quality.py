"""How well search ranks, and what each kind of vector adds: NDCG@10 over files.

python -m evals.search_quality [--cases N] [--models models.yaml] REPOSITORY...
"""

import argparse
import re
import shutil
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean

from atlas_miners.index import Index, query, sync
from atlas_miners.search import search
from atlas_miners.syntax.languages import language_of
from atlas_miners.vectors.embedder import Embedder
from atlas_miners.vectors.filling import fill
from atlas_miners.vectors.spelling import SPELLING
from atlas_store.config import load_config
from atlas_store.files import home_folder
from atlas_store.repo import Repo
from atlasd.models.embedding import bind_embedder
from evals.measure import scratch
from evals.search_cases import Case, check_out_past, misspelt_names, ndcg

_RESULTS = 50
Scores = dict[tuple[str, str], float]
"""By the kind of case, and by the way of searching."""


def plain_bm25(repo: Repo) -> Callable[[str], list[str]]:
    """FTS5's own ranking of whole source files."""
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE files USING fts5 (path, body)")
    paths = [path for path in repo.files() if language_of(path) and (repo.root / path).is_file()]
    texts = [(path, (repo.root / path).read_text(errors="replace")) for path in paths]
    db.executemany("INSERT INTO files VALUES (?, ?)", texts)

    def rank(text: str) -> list[str]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"[^\W_]+", text))
        rows = db.execute("SELECT path FROM files (?) ORDER BY rank, path LIMIT 10", (words,))
        return [path for (path,) in rows]

    return rank


def score(index: Index, subjects: list[Case], embedders: dict[str, Embedder | None]) -> Scores:
    """Put every case to every way of searching."""

    def rank(embedder: Embedder | None, text: str) -> list[str]:
        return [hit.path for hit in search(index, text, _RESULTS, embedder).results]

    ways = {"plain BM25": plain_bm25(index.repo)}
    ways |= {name: partial(rank, embedder) for name, embedder in embedders.items()}
    kinds = {"commit subjects": subjects, "misspelt names": misspelt_names(index, len(subjects))}
    return {
        (kind, name): mean(ndcg(way(case.query), case.answers) for case in cases)
        for kind, cases in kinds.items()
        for name, way in ways.items()
        if cases
    }


def measure(source: Path, target: Path, count: int, with_model: bool) -> Scores:
    """Check a repository's past out, index it, and score it."""
    subjects = check_out_past(source, target, count)
    repo = Repo.discover(target)
    config = load_config(repo)
    sync(repo, config)
    embedders = {"builtin": SPELLING}
    if with_model:
        embedders["model"] = bind_embedder(config, patient=True)
    for name, embedder in embedders.items():
        start = time.process_time()
        fill(repo, embedder)
        print(f"  {name}: embedded in {time.process_time() - start:.1f} s of CPU")
    return query(repo, config, lambda i: score(i, subjects, {"no vectors": None, **embedders}))


def show(scores: Scores) -> None:
    """A line for each kind of case."""
    for kind in dict.fromkeys(kind for kind, _ in scores):
        row = [f"{name} {value:.3f}" for (of, name), value in scores.items() if of == kind]
        print(f"  {kind}: {', '.join(row)}", flush=True)


def main() -> None:
    """Measure each repository, and print the means last."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--cases", type=int, default=50, help="of each kind, for each repository")
    parser.add_argument("--models", type=Path, help="a models.yaml that binds an embedder")
    given = parser.parse_args()
    every = defaultdict(list)
    with scratch() as folder:
        if given.models:
            shutil.copy(given.models, home_folder() / "models.yaml")
        for number, source in enumerate(given.repositories):
            print(source)
            scores = measure(
                source.resolve(), folder / str(number), given.cases, bool(given.models)
            )
            show(scores)
            for key, value in scores.items():
                every[key].append(value)
    print("Mean")
    show({key: mean(values) for key, values in every.items()})


if __name__ == "__main__":
    main()
