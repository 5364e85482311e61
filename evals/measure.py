"""What the benchmarks share: timing a command, and the unit of one interpreter start."""

import os
import resource
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

ATLAS = str(Path(sys.executable).with_name("atlas"))


@dataclass(frozen=True)
class Timed:
    """One run of a command. `cpu` covers every descendant that it waited for."""

    out: str
    wall: float
    cpu: float


def timed(*argv: str | Path, cwd: Path, stdin: str = "", check: bool = True) -> Timed:
    """Run a command and time it."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(argv, cwd=cwd, input=stdin, capture_output=True, text=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if check and done.returncode:
        sys.exit(f"{' '.join(map(str, argv))} exited {done.returncode}: {done.stderr}")
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Timed(done.stdout, wall, cpu)


def cpu_of(pid: int) -> float:
    """The CPU seconds of a process, and of the children that it has waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder, with an `ATLAS_HOME` and a git identity of its own."""
    with tempfile.TemporaryDirectory(prefix="atlas-eval-") as name:
        folder = Path(name).resolve()
        (folder / "gitconfig").write_text("[user]\nname = Eval\nemail = eval@example.org\n")
        os.environ["ATLAS_HOME"] = str(folder / "atlas-home")
        os.environ["GIT_CONFIG_GLOBAL"] = str(folder / "gitconfig")
        for variable in ("VIRTUAL_ENV", "PYTHONDONTWRITEBYTECODE"):
            os.environ.pop(variable, None)
        yield folder


def in_starts(action: Callable[[], Timed], folder: Path, rounds: int = 10) -> tuple[float, float]:
    """The action's best wall time in seconds, and in starts of an interpreter with no packages.

    The two are timed in turn, so that a busy machine slows both alike.
    """
    if not (bare := folder / "bare-python").exists():
        venv.create(bare, symlinks=True)
    ours, starts = [], []
    for _ in range(rounds):
        ours.append(action().wall)
        reference = [timed(bare / "bin/python", "-c", "pass", cwd=folder) for _ in range(8)]
        starts.append(mean(run.wall for run in reference))
    return min(ours), min(ours) / min(starts)
