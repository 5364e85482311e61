"""How long do `atlas g` and the pre-commit hook take when the change touches a landmine?

In a clone of each repository, a line is added to the riskiest function and staged. The history is
mined before the clock starts.

Usage: python -m evals.palette_speed REPOSITORY...
"""

import json
import sys
from functools import partial
from pathlib import Path

from evals.measure import ATLAS, in_starts, scratch, timed

COMMANDS = ("g status", "g diff", "g log", "g branches", "g commit --dry-run", "hook pre-commit")


def measure(source: Path, folder: Path) -> None:
    """Print the time of each command."""
    root = folder / "clone"
    timed("git", "clone", "-q", source, root, cwd=folder)
    riskiest = json.loads(timed(ATLAS, "scars", "--json", cwd=root).out)["landmines"][0]
    file = root / riskiest["path"]
    lines = file.read_bytes().splitlines(keepends=True)
    lines.insert(riskiest["end_line"] - 1, b"    changed(1)\n")
    file.write_bytes(b"".join(lines))
    timed("git", "add", "-A", cwd=root)
    if not json.loads(timed(ATLAS, "g", "--json", cwd=root).out)["careful"]:
        sys.exit(f"{source} has no landmine that calls for care, so the times would mean little.")
    for command in COMMANDS:
        action = partial(timed, ATLAS, *command.split(), cwd=root, check=False)
        seconds, starts = in_starts(action, folder, rounds=5)
        print(f"  {command}: {seconds * 1000:.0f} ms, {starts:.1f} starts")


def main() -> None:
    """Measure each repository."""
    for name in sys.argv[1:] or sys.exit(__doc__):
        print(name)
        with scratch() as folder:
            measure(Path(name).resolve(), folder)


if __name__ == "__main__":
    main()
