"""Does the agent's context hold the files that a real change went on to touch?

    python -m evals.context_recall REPOSITORY...

The requests are the subjects of the commits that follow an old checkout. The yardstick is a map of
the whole repository that costs as many tokens as the context did.
"""

import argparse
import time
from functools import partial
from pathlib import Path
from statistics import mean, median

from atlas_miners.index import query
from atlas_miners.repo_map import draw_map
from atlas_store.config import load_config
from atlas_store.repo import Repo
from atlasd.agent.context import build_context
from evals.measure import scratch
from evals.search_cases import check_out_past


def measure(source: Path, target: Path, count: int) -> str:
    """One row of the table."""
    cases = check_out_past(source, target, count)
    repo = Repo.discover(target)
    config = load_config(repo)
    shown, named, mapped, tokens, seconds = [], [], [], [], []
    for case in cases:
        started = time.process_time()
        context = build_context(repo, config, case.query)
        seconds.append(time.process_time() - started)
        tokens.append(context.tokens)
        excerpts = {each.path for each in context.manifest.entries if each.kind == "excerpt"}
        plain = query(repo, config, partial(draw_map, budget=context.tokens)).text
        shown.append(mean(path in excerpts for path in case.answers))
        named.append(mean(path in context.text for path in case.answers))
        mapped.append(mean(path in plain for path in case.answers))
    shares = " | ".join(f"{mean(each):.0%}" for each in (shown, named, mapped))
    return f"{len(cases)} | {shares} | {median(tokens):,.0f} | {median(seconds):.2f}"


def main() -> None:
    """Print a row for each repository."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--cases", type=int, default=40)
    given = parser.parse_args()
    print("repository | requests | code shown | named | named by a map | tokens | CPU s")
    with scratch() as folder:
        for number, source in enumerate(given.repositories):
            row = measure(source.resolve(), folder / str(number), given.cases)
            print(f"{source} | {row}", flush=True)


if __name__ == "__main__":
    main()
