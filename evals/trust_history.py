"""Reverts and rework in real histories: `python -m evals.trust_history REPO... [--replay N]`.

For each repository: how many first-parent commits call themselves reverts, and for how many of
those the reverted commit is found. With `--replay`, the last N first-parent commits are also
recorded as an agent's work in a clone, and `atlas trust` is timed on them.
"""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from atlas_miners.mainline.effects import effects_of
from atlas_miners.mainline.landings import Landing, landings
from atlas_miners.mainline.reverts import find_reverts
from atlas_miners.provenance.contents import read_blobs
from atlas_miners.provenance.edits import Author, Call
from atlas_miners.provenance.recording import FileEdit, PastEdit, record_past_edits
from atlas_store.progress import silent
from atlas_store.repo import Repo
from evals.measure import ATLAS, scratch, timed


def count_reverts(repo: Repo, row: Sequence[Landing]) -> str:
    """One line on the reverts of a branch."""
    reverts = find_reverts(repo, row, silent)
    said = {each.commit.id for each in row if each.commit.is_revert}
    found = said & {each.commit for each in reverts}
    kinds = dict(Counter(each.evidence.value for each in reverts))
    return f"{len(row)} commits, {len(said)} say revert, {len(found)} of those resolved; {kinds}"


def replay(repo: Repo, row: Sequence[Landing]) -> str:
    """Record these commits as an agent's, and time the ladder. Nothing has a receipt."""
    commits = [each.commit for each in row if each.commit.parents]
    effects = effects_of(repo, commits, silent)
    for commit in commits:
        call, paths = Call(Author("replay", commit.id), "Edit", commit.id), effects[commit.id].paths
        sides = [(path, f"{commit.id}^:{path}", f"{commit.id}:{path}") for path in paths]
        blobs = read_blobs(repo, (name for _, *names in sides for name in names))
        edits = (FileEdit(path, blobs[old] or b"", blobs[new] or b"") for path, old, new in sides)
        record_past_edits(repo, [PastEdit(call, commit.at, edit) for edit in edits])
    timed(ATLAS, "scars", cwd=repo.root)
    first, again = (timed(ATLAS, "trust", "--json", cwd=repo.root) for _ in range(2))
    scopes = json.loads(first.out)["scopes"]
    assert scopes == json.loads(again.out)["scopes"], "two evaluations disagree"
    totals = {key: sum(each[key] for each in scopes) for key in ("changes", "edited", "reverts")}
    capped = sum(any(cap["kind"] == "landmine" for cap in each["caps"]) for each in scopes)
    times = f"{first.cpu:.1f} CPU s, then {again.cpu:.1f}"
    return f"{totals} in {len(scopes)} scopes, {capped} capped by landmines; {times}"


def main() -> None:
    """Print a line for each repository, and one for each replay."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--replay", type=int, default=0, metavar="N")
    options = parser.parse_args()
    for source in options.repositories:
        with scratch() as folder:
            checkout = [] if options.replay else ["--no-checkout"]
            timed("git", "clone", "--shared", *checkout, source.resolve(), "clone", cwd=folder)
            repo = Repo.discover(folder / "clone")
            row = landings(repo, repo.commit("HEAD"))
            print(f"{source}: {count_reverts(repo, row)}", flush=True)
            if options.replay:
                print(f"  replayed: {replay(repo, row[-options.replay :])}", flush=True)


if __name__ == "__main__":
    main()
