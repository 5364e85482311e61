"""Does `atlas map` keep its budget when a real tokenizer does the counting?

It prints the real size of each map as a share of its budget, and exits 1 if one is over. It needs
the `tokenizers` package and a model's `tokenizer.json`.

Usage: python -m evals.map_tokens TOKENIZER_JSON REPOSITORY...
"""

import sys
from pathlib import Path

from tokenizers import Tokenizer

from atlas_store import git
from evals.coupling_cases import name_of
from evals.measure import ATLAS, scratch, timed

BUDGETS = (200, 2000, 16000)


def main() -> None:
    """Print a row for each repository."""
    tokenizer, most = Tokenizer.from_file(sys.argv[1]).compile(), 0.0
    print(" " * 24, *(f"{budget:>7,}" for budget in BUDGETS))
    with scratch() as folder:
        for number, origin in enumerate(map(Path, sys.argv[2:])):
            git.run(folder, "clone", "-q", "--shared", str(origin.resolve()), str(number))
            shares = []
            for budget in BUDGETS:
                text = timed(ATLAS, "map", "--tokens", str(budget), cwd=folder / str(number)).out
                shares.append(len(tokenizer.encode(text).ids) / budget)
            print(f"{name_of(origin):24}", *(f"{share:7.0%}" for share in shares))
            most = max(most, *shares)
    sys.exit(most > 1)


if __name__ == "__main__":
    main()
