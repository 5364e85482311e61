"""How well attribution follows real edits.

Usage: python -m evals.why_truth [--formatter COMMAND] REPOSITORY...

The last 300 first-parent commits are played again. Every second one is recorded as an agent's
writes, and the others are a person's. At the end, `why` is compared with `git blame -w` on
every line that is not blank, in the files that the agent wrote to.

With a formatter, which is run on the last commit, it is then asked how much of the agent's text is
still the agent's, counted in words, as lines no longer correspond.
"""

import argparse
import re
import shlex
from collections import Counter
from pathlib import Path

from atlas_miners.provenance.contents import read_blobs, read_file
from atlas_miners.provenance.edits import Author, Call
from atlas_miners.provenance.file_tools import Replacement, after_file_tool, before_file_tool
from atlas_miners.provenance.why import explain
from atlas_store import git
from atlas_store.repo import Repo
from evals.measure import scratch, timed

COMMITS = 300
MODEL = "replayed"


def replay(repo: Repo, commits: list[str]) -> set[str]:
    """Move through the commits, and return the paths that the agent wrote to."""
    written = set()
    repo.git("checkout", "-q", "--detach", commits[0])
    for number, commit in enumerate(commits[1:], 1):
        listing = ("diff-tree", "-r", "-z", "-M", "--name-only", "--diff-filter=AM", "HEAD", commit)
        paths = git.fields(repo.git(*listing)) if number % 2 else []
        blobs = read_blobs(repo, [f"{commit}:{path}" for path in paths])
        for path, content in zip(paths, blobs.values(), strict=True):
            if content and not (file := repo.root / path).is_symlink():
                call = Call(Author("replay", commit, MODEL), "Write", path)
                before_file_tool(repo, call, path, [Replacement(b"", content)])
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
                after_file_tool(repo, call)
                written.add(path)
        repo.git("checkout", "-q", "--force", "--detach", commit)
    return written


def compare(repo: Repo, path: str, by_agent: set[str]) -> Counter[tuple[bool, bool]]:
    """Count lines by whether blame, and whether Atlas, gives them to the agent."""
    rows = repo.git("blame", "-w", "-l", "-s", "--first-parent", "--", path).split(b"\n")
    return Counter(
        (row.split()[0].decode() in by_agent, line.edit is not None)
        for row, line in zip(rows, explain(repo, str(repo.root / path)).lines, strict=False)
        if line.text.strip()
    )


def agents_words(repo: Repo, paths: list[str]) -> Counter[tuple[str, str]]:
    """The words on the agent's lines, by path."""
    return Counter(
        (path, word)
        for path in paths
        for line in explain(repo, str(repo.root / path)).lines
        if line.edit
        for word in re.findall(r"\w+", line.text)
    )


def reformat(repo: Repo, paths: set[str], formatter: str) -> str:
    """What a formatter does to the agent's words, in the files that it changes."""
    timed(*shlex.split(formatter), cwd=repo.root, check=False)
    changed = sorted(paths.intersection(git.fields(repo.git("diff", "--name-only", "-z"))))
    after = agents_words(repo, changed)
    repo.git("checkout", "--", ".")
    before = agents_words(repo, changed)
    kept, gained = (before & after).total() / before.total(), (after - before).total()
    return f"after formatting, {kept:.1%} of its {before.total():,} words kept and {gained} gained"


def main() -> None:
    """Print a line for each repository."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formatter", metavar="COMMAND")
    parser.add_argument("repositories", nargs="+")
    asked = parser.parse_args()
    for source in asked.repositories:
        with scratch() as folder:
            timed("git", "clone", "-q", Path(source).resolve(), "repo", cwd=folder)
            repo = Repo.discover(folder / "repo")
            listed = repo.git("rev-list", "--first-parent", "--reverse", f"-{COMMITS + 1}", "HEAD")
            commits = listed.decode().split()
            counts: Counter[tuple[bool, bool]] = Counter()
            for path in (paths := replay(repo, commits)):
                if read_file(repo.root / path):
                    counts += compare(repo, path, set(commits[1::2]))
            if asked.formatter:
                print(f"{source}: {reformat(repo, paths, asked.formatter)}")
        agents, persons = (counts[side, True] + counts[side, False] for side in (True, False))
        print(
            f"{source}: {counts[True, True] / agents:.1%} of {agents:,} agent lines found; "
            f"{counts[False, True]} of {persons:,} other lines given to the agent"
        )


if __name__ == "__main__":
    main()
