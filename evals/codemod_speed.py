"""How long does `atlas do` take, against the ast-grep command with the same file?

Each rule is learned by `atlas compile` from its first three places in a clone of Django. Then both
programs rewrite the rest, in turn, and the best of the rounds counts. Atlas also checks that each
result parses, takes a checkpoint and records provenance.

Usage: python -m evals.codemod_speed DJANGO_REPOSITORY [ROUNDS]
"""

import json
import re
import sys
from pathlib import Path

from evals.measure import ATLAS, Timed, scratch, timed

AST_GREP = Path(ATLAS).with_name("ast-grep")
EDITS = {
    "rename": (r"\bmark_safe\(", "mark_trusted("),
    "restructure": (r"self\.assertIsNotNone\(([\w.]+)\)$", r"assert \1 is not None"),
    "everywhere": (r"self\.assertEqual\(([\w.]+), (\w+)\)$", r"assert \1 == \2"),
}


def _show_three(repo: Path, old: str, new: str) -> None:
    shown = 0
    for path in sorted(repo.rglob("*.py")):
        text, count = re.subn(rf"(?m)(?<!def ){old}", new, path.read_text(), count=1)
        if count and shown < 3:
            path.write_text(text)
            shown += 1


def _best(runs: list[Timed]) -> tuple[float, float]:
    return min(run.wall for run in runs), min(run.cpu for run in runs)


def main(source: str, rounds: str = "3") -> None:
    """Print both programs' times for each edit."""
    with scratch() as root:
        repo = root / "django"
        timed("git", "clone", "-q", "--shared", Path(source).resolve(), repo, cwd=root)
        for name, (old, new) in EDITS.items():
            _show_three(repo, old, new)
            learn = ("compile", "--from-worktree", "--name", name, "--yes", "--json")
            matches = json.loads(timed(ATLAS, *learn, cwd=repo).out)["matches"]
            scan = (AST_GREP, "scan", "--rule", f".atlas/codemods/{name}.yaml", "--update-all")
            ours, theirs = [], []
            for _ in range(int(rounds)):
                for runs, command in ((ours, (ATLAS, "do", name, "--yes")), (theirs, scan)):
                    runs.append(timed(*command, cwd=repo))
                    timed("git", "reset", "-q", "--hard", cwd=repo)
            (wall, cpu), (their_wall, their_cpu) = _best(ours), _best(theirs)
            print(
                f"{name}, {matches:,} matches: atlas {wall:.2f} s ({cpu:.2f} s of CPU), ast-grep "
                f"{their_wall:.2f} s ({their_cpu:.2f}); {wall / their_wall:.2f} times "
                f"({cpu / their_cpu:.2f} by CPU)",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
