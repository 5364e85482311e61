"""How often the lens switches on, on simulated verdicts with and without a pattern in them.

    python -m evals.lens_noise [--histories N]

A history grows to 300 tasks, and the lens is trained again and tried after every 20. It counts as
on if it is on at any of those moments. Half of the tasks have one change, as a rated session does.
The others have three alike ones that mostly share their verdict, as a benchmark's task does.
"""

import argparse
import math
import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from atlas_store.errors import AtlasError
from atlasd.orchestrate.lens.shape import Shape
from atlasd.orchestrate.lens.training import fit_lens
from atlasd.orchestrate.lens.trial import try_lens
from atlasd.orchestrate.lens.verdicts import Judged, Source

TASKS, EVERY = 300, 20
TASTES: dict[str, Callable[[Shape], float]] = {
    "noise": lambda shape: 0.5,
    "smaller is better": lambda shape: 1 / (1 + (shape.lines / 15) ** 2),
    "dislikes muffled errors (85% to 15%)": lambda shape: 0.15 if shape.mufflers else 0.85,
}
"""The chance that a change is judged good."""


def history(seed: int, tasks: int, taste: Callable[[Shape], float]) -> list[Judged]:
    """The verdicts on so many tasks, oldest first."""
    draw, found = random.Random(seed), []
    for task in range(tasks):
        lines, luck = math.ceil(draw.lognormvariate(2.7, 1)), draw.random()
        counts = (draw.randint(1, 4), draw.randint(0, 1), draw.randint(0, 1), lines, lines // 4)
        shape = Shape(*counts, draw.randint(0, 5), draw.randint(0, 5), *draw.choices((0, 1), k=2))
        for attempt in range(draw.choice((1, 3))):
            own = replace(shape, comments=shape.comments + attempt)
            is_good = (luck if draw.random() < 0.8 else draw.random()) < taste(own)
            found.append(Judged(Source.BENCH, str(task), task, is_good, f"{task}.{attempt}", own))
    return found


def first_on(verdicts: list[Judged]) -> int | None:
    """After how many tasks the lens is first on."""
    for tasks in range(EVERY, TASKS + 1, EVERY):
        known = [each for each in verdicts if each.at < tasks]
        with suppress(AtlasError):
            if try_lens(fit_lens(known), known).is_won:
                return tasks
    return None


def main() -> None:
    """Print a line for each taste."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=100)
    seeds = range(parser.parse_args().histories)
    for name, taste in TASTES.items():
        on = sorted(filter(None, (first_on(history(seed, TASKS, taste)) for seed in seeds)))
        median = f", first after a median of {on[len(on) // 2]} tasks" if on else ""
        print(f"{name}: ever on in {len(on)} of {len(seeds)} histories{median}", flush=True)


if __name__ == "__main__":
    main()
