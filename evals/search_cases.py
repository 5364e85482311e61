"""Search cases worked out from a repository's history, and how a ranking of them is scored."""

import math
import random
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from atlas_miners.index import Index
from atlas_miners.syntax.languages import language_of
from evals.measure import timed

_COMMITS_BACK = 400
_MAX_ANSWERS = 3
_DEPTH = 10
_LONG_NAMES = """
SELECT name, min(path) FROM files JOIN symbols USING (blob_id)
WHERE NOT is_test AND kind IN ('function', 'method', 'class') AND length(name) >= 8
GROUP BY name HAVING count(DISTINCT path) = 1 ORDER BY name
"""


@dataclass(frozen=True)
class Case:
    """A query, and the files that answer it."""

    query: str
    answers: frozenset[str]


def check_out_past(source: Path, target: Path, count: int) -> list[Case]:
    """Check out an old commit, and make cases of the commits that followed it.

    A subject is the query, and the one to three source files that it modified are the answers.
    """
    timed("git", "clone", "-q", "--shared", "--no-checkout", source, target, cwd=Path.cwd())
    line = timed("git", "rev-list", "--first-parent", "HEAD", cwd=target).out.split()
    base = line[min(_COMMITS_BACK, len(line) // 2)]
    timed("git", "checkout", "-q", "--detach", base, cwd=target)
    existing = set(filter(language_of, timed("git", "ls-files", "-z", cwd=target).out.split("\0")))
    shown = ("--no-merges", "--no-renames", "--diff-filter=M", "--name-only", "--format=%x00%s")
    log = timed("git", "log", "--reverse", *shown, f"{base}..{line[0]}", cwd=target).out
    cases = []
    for entry in log.split("\0")[1:]:
        subject, *paths = entry.split("\n")
        query, answers = re.sub(r"\(?#\d+\)?", "", subject).strip(" -"), existing & set(paths)
        if 1 <= len(answers) <= _MAX_ANSWERS and re.search("[A-Za-z]", query):
            cases.append(Case(query, frozenset(answers)))
    return cases[:count]


def misspelt_names(index: Index, count: int) -> list[Case]:
    """Names that one file defines, each with a letter left out. That file is the answer."""
    chance, names = random.Random(0), index.db.rows(_LONG_NAMES)
    cases = []
    for name, path in chance.sample(names, min(count, len(names))):
        gap = chance.choice([place for place, letter in enumerate(name) if letter.isalpha()])
        cases.append(Case(name[:gap] + name[gap + 1 :], frozenset({path})))
    return cases


def ndcg(paths: Iterable[str], answers: frozenset[str]) -> float:
    """NDCG@10 over the distinct source files of a ranking."""
    top = list(filter(language_of, dict.fromkeys(paths)))[:_DEPTH]
    gain = sum(1 / math.log2(rank + 2) for rank, path in enumerate(top) if path in answers)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(len(answers)))
