"""What `atlas scars` costs on real repositories, how well it predicts, and how rarely it alarms.

python -m evals.scars_truth REPO...
"""

import argparse
import json
from pathlib import Path
from statistics import fmean

from atlas_miners.scars.landmine import ALARMING
from atlas_miners.scars.sources import is_source
from evals.measure import ATLAS, scratch, timed


def costs(clone: Path) -> str:
    """CPU seconds, with the index of files built beforehand."""
    head = timed("git", "rev-parse", "HEAD", cwd=clone).out.strip()
    timed("git", "checkout", "-q", "--detach", "HEAD~1", cwd=clone)
    timed(ATLAS, "sync", cwd=clone)
    first = timed(ATLAS, "scars", cwd=clone).cpu
    timed("git", "checkout", "-q", head, cwd=clone)
    return f"first {first:.1f} s, one more commit {timed(ATLAS, 'scars', cwd=clone).cpu:.1f} s"


def alarming_share(clone: Path) -> float:
    """Of the source lines."""
    paths = filter(is_source, timed("git", "ls-files", "-z", cwd=clone).out.split("\0"))
    total = sum(len((clone / path).read_bytes().splitlines()) for path in paths)
    found = json.loads(timed(ATLAS, "scars", "--json", cwd=clone).out)["landmines"]
    lines: int = sum(e["end_line"] - e["start_line"] + 1 for e in found if e["level"] >= ALARMING)
    return lines / total


def main() -> None:
    """Print two lines for each repository, and the means."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="+")
    rows = []
    with scratch() as folder:
        for number, source in enumerate(parser.parse_args().repositories):
            clone = folder / str(number)
            timed("git", "clone", "-q", "--shared", source.resolve(), clone, cwd=folder)
            print(f"{source}: {costs(clone)}, alarming on {alarming_share(clone):.1%} of lines")
            replayed = timed(ATLAS, "scars", "backtest", "--json", cwd=clone, check=False)
            if (result := json.loads(replayed.out))["caught"]:
                shares = {"map": result["caught"]}
                shares |= {each["name"]: each["caught"] for each in result["baselines"]}
                rows.append({name: share["value"] for name, share in shares.items()})
                interval = "{low:.0%} to {high:.0%}".format(**result["caught"])
                print(f"  {_listed(rows[-1])} of {result['fixes']} fixes; the map {interval}")
            else:
                print(f"  only {result['fixes']} fixes")
    if rows:
        print(f"Mean: {_listed({name: fmean(row[name] for row in rows) for name in rows[0]})}")


def _listed(shares: dict[str, float]) -> str:
    return ", ".join(f"{name} {share:.1%}" for name, share in shares.items())


if __name__ == "__main__":
    main()
