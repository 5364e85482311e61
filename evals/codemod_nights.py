"""The nightly job on a ledger that is filled from a repository's history.

    python -m evals.codemod_nights REPOSITORY [--commits N] [--nights N] [--keep FOLDER]

Each commit stands for one session, and each source file that it changed for one recorded edit.
No model is bound.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from atlas_miners.provenance.contents import read_blobs
from atlas_miners.provenance.edits import Author, Call
from atlas_miners.provenance.recording import FileEdit, PastEdit, record_past_edits
from atlas_miners.syntax.languages import language_of
from atlas_store.repo import Repo

_EDITS_AT_ONCE = 200


def fill_ledger(repo: Repo, commits: int) -> int:
    """Record the latest commits as sessions, and count the edits."""
    log = ("log", f"-{commits}", "--no-merges", "--format=%x00%H %ct", "--name-only")
    changed = []
    for entry in repo.git(*log, "--diff-filter=M").decode().split("\0")[1:]:
        header, *paths = entry.splitlines()
        changed += [(*header.split(), path) for path in paths if language_of(path)]
    count = 0
    for start in range(0, len(changed), _EDITS_AT_ONCE):
        batch = changed[start : start + _EDITS_AT_ONCE]
        blobs = read_blobs(repo, (f"{c}{up}:{path}" for c, _, path in batch for up in ("^", "")))
        edits = []
        for commit, at, path in batch:
            before, after = (blobs[f"{commit}{up}:{path}"] or b"" for up in ("^", ""))
            call = Call(Author("history", commit), "Edit", path)
            edits.append(PastEdit(call, float(at), FileEdit(path, before, after)))
        count += record_past_edits(repo, edits)
    return count


def night(root: Path) -> None:
    """Run `atlas compile`, and print what it cost and what it decided."""
    argv = [sys.executable, "-m", "atlasd", "compile", "--json"]
    with subprocess.Popen(argv, cwd=root, stdout=subprocess.PIPE) as child:
        assert child.stdout
        printed = child.stdout.read()
        _, _, used = os.wait4(child.pid, 0)
    run = json.loads(printed)["run"]
    print(
        f"read {run['read']}, left {run['unread']} edits and {run['untried']} patterns: "
        f"{used.ru_utime + used.ru_stime:.1f} s of CPU, {used.ru_maxrss // 1024} MB"
    )
    for each in run["decided"]:
        print(f"  {each['status']:9}{each['name']}: {each['reason']}")


def main() -> None:
    """Fill a clone's ledger, and run the job some nights in a row."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--commits", type=int, default=2_000)
    parser.add_argument("--nights", type=int, default=4)
    parser.add_argument("--keep", type=Path, help="where to leave the clone, to read its rules")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ATLAS_HOME"] = str(Path(scratch, "home"))
        root = given.keep or Path(scratch, "clone")
        subprocess.run(["git", "clone", "-q", given.repository, root], check=True)
        print(f"{fill_ledger(Repo.discover(root), given.commits)} recorded edits", flush=True)
        for _ in range(given.nights):
            night(root)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
