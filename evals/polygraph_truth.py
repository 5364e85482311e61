"""How often Polygraph agrees with applying a mutant's diff and running the whole suite.

    python -m evals.polygraph_truth ../cachetools --sample 60

Half of the sample is drawn from the reported survivors, where a quick engine most easily errs.
"""

import os
import random
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from evals.measure import scratch, timed
from evals.polygraph_cases import busiest_module, installed_clone, parser, plain_run, polygraph

_CAUGHT = ("killed", "timeout")
_MISSED = ("survived", "uncovered")
_PATIENCE = 10
_SUITE = "ulimit -d 4000000; exec .venv/bin/python -B -m pytest -xq --tb=no"


def suite_notices(clone: Path, mutant: dict[str, Any], seconds: float, suite: str = _SUITE) -> bool:
    """Whether the suite fails or hangs in a new process, with the mutant on the disk."""
    file = clone / mutant["path"]
    original = file.read_bytes()
    timed("git", "apply", cwd=clone, stdin=mutant["diff"])
    for bytecode in file.parent.glob(f"__pycache__/{file.stem}.*"):
        bytecode.unlink()
    quiet: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    process = subprocess.Popen(suite, shell=True, cwd=clone, start_new_session=True, **quiet)
    try:
        with suppress(subprocess.TimeoutExpired):
            process.wait(seconds)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        file.write_bytes(original)
    return process.wait() != 0


def _sample(mutants: list[dict[str, Any]], size: int) -> list[dict[str, Any]]:
    shuffled = random.Random(0).sample(mutants, len(mutants))
    missed = [each for each in shuffled if each["status"] in _MISSED][: size // 2]
    return [*missed, *(each for each in shuffled if each["status"] not in _MISSED)][:size]


def main() -> None:
    """Print each disagreement, then the count."""
    arguments = parser(__doc__)
    arguments.add_argument("--sample", type=int, default=60)
    given = arguments.parse_args()
    with scratch() as folder:
        clone = installed_clone(given.repository, folder / "clone", *given.needs)
        path, seconds = given.path or busiest_module(clone), _PATIENCE * plain_run(clone).wall
        mutants = polygraph(clone, path, "--exhaustive", "--budget", "3600")[1]
        sample, agreed = _sample(mutants, given.sample), 0
        for mutant in sample:
            if mutant["status"] in (_CAUGHT if suite_notices(clone, mutant, seconds) else _MISSED):
                agreed += 1
            else:
                print(f"Wrongly {mutant['status']}:\n{mutant['diff']}")
    print(f"{path}: {agreed} of {len(sample)} agree, drawn from {len(mutants)} mutants")


if __name__ == "__main__":
    main()
