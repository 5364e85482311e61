"""Polygraph through a project's own test command, against applying each diff and running that.

    python -m evals.polygraph_commands REPOSITORY PATH --command 'go test ./...'

The repository needs its dependencies installed. It is copied, and never written.
"""

import argparse
import json
import random
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from evals.measure import ATLAS, scratch, timed

_SEED = 0
_SECONDS = "60"


def suite_fails(copy: Path, command: str, diff: str) -> bool:
    """Whether the whole command fails or hangs with a diff applied, outside any sandbox."""
    timed("git", "apply", cwd=copy, stdin=diff)
    limited = f"ulimit -d 4000000; export CI=true; {command}"
    done = subprocess.run(
        ["timeout", "-s", "KILL", _SECONDS, "sh", "-c", limited], cwd=copy, capture_output=True
    )
    timed("git", "apply", "--reverse", cwd=copy, stdin=diff)
    return done.returncode != 0


def main() -> None:
    """Print the counts, the cost and the agreement of a sample."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("path")
    parser.add_argument("--command", required=True)
    parser.add_argument("--sample", type=int, default=10, help="of caught, and of missed mutants")
    parser.add_argument("--shard", default="1/1", help="the share of the mutants to try")
    given = parser.parse_args()
    with scratch() as folder:
        copy = Path(shutil.copytree(given.repository, folder / "copy", symlinks=True))
        (copy / ".git/atlas").mkdir(exist_ok=True)
        settings = {"projects": {".": {"commands": {"test": given.command}}}}
        (copy / ".git/atlas/config.yaml").write_text(json.dumps(settings))
        options = (
            "--json",
            "--no-cache",
            "--jobs",
            "1",
            "--budget",
            "3600",
            "--shard",
            given.shard,
        )
        run = timed(ATLAS, "polygraph", given.path, *options, cwd=copy, check=False)
        report = json.loads(run.out)
        counts = Counter(mutant["status"] for mutant in report["mutants"])
        print(f"{report['reason']}: {dict(counts)}, {report['unviable']} do not compile")
        print(f"{run.cpu:.0f} CPU seconds", flush=True)
        agreed = []
        for statuses, fails in ((("killed", "timeout"), True), (("survived", "uncovered"), False)):
            alike = [mutant for mutant in report["mutants"] if mutant["status"] in statuses]
            for mutant in random.Random(_SEED).sample(alike, min(given.sample, len(alike))):
                agreed.append(suite_fails(copy, given.command, mutant["diff"]) == fails)
                if not agreed[-1]:
                    print(f"Wrongly {mutant['status']}:\n{mutant['diff']}")
        print(f"{sum(agreed)} of {len(agreed)} sampled outcomes agree")


if __name__ == "__main__":
    main()
