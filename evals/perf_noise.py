"""How often `perf_smoke` fails a change that alters nothing, and how often it sees a slowdown.

Usage: python -m evals.perf_noise [RUNS]
"""

import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from atlas_store.change import working_change
from atlas_store.config import load_config
from atlas_store.progress import silent
from atlas_store.repo import Repo
from atlas_verify.speed import Benchmark, race

WORK = "i=0; while [ $i -lt {} ]; do i=$((i + 1)); done\n"
STEPS = 5000


def paces(root: Path, steps: int, runs: int) -> Counter[str]:
    """The verdicts on a loop of this many steps, whose base has `STEPS`."""
    (root / "work.sh").write_text(f"# A comment.\n{WORK.format(steps)}")
    repo = Repo.discover(root)
    config, change = load_config(repo), working_change(repo)
    benchmarks = [Benchmark("work", "sh work.sh")]
    races = (
        ran for _ in range(runs) for ran in race(repo, config, change, benchmarks, None, silent)
    )
    return Counter(str(ran.comparison.pace) if ran.comparison else ran.problem for ran in races)


def main() -> None:
    """Print the verdicts for an unchanged loop and for a longer one."""
    runs = int(sys.argv[1]) if sys.argv[1:] else 100
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        (root / "work.sh").write_text(WORK.format(STEPS))
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
        for step in (("init", "-q"), ("add", "."), ("commit", "-qm", "Start")):
            subprocess.run(["git", *identity, *step], cwd=root, check=True)
        print("unchanged:", dict(paces(root, STEPS, runs)))
        print("50% more work:", dict(paces(root, STEPS * 3 // 2, runs // 5)))


if __name__ == "__main__":
    main()
