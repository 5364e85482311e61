"""Asking every outside source about some commits."""

import os
from collections.abc import Iterable, Iterator

from atlas_miners.provenance.outside import agent_trace, entire, git_ai
from atlas_miners.provenance.outside.credit import Credit, Described, Grade
from atlas_miners.provenance.outside.trailers import declared_by
from atlas_store import git
from atlas_store.repo import Repo

TRAILER = "trailer"


def credits_in(repo: Repo, commits: Iterable[str]) -> dict[str, list[Credit]]:
    """The credits of those commits that have any, best evidence first."""
    return credits_of(repo, list(describe(repo, commits)))


def credits_of(repo: Repo, commits: list[Described]) -> dict[str, list[Credit]]:
    """`credits_in` for commits that have been read."""
    traces = agent_trace.read_traces(repo, commits)
    checkpoints = entire.read_checkpoints(repo, commits)
    found = {}
    for commit in commits:
        said = git_ai.read_note(commit.note) + traces[commit.id]
        # Where a source tells an agent's lines from the rest, a vaguer one may not claim the rest.
        if not any(credit.author for credit in said):
            said += checkpoints.get(commit.id) or [
                Credit(Grade.DECLARED, TRAILER, author)
                for author in declared_by(commit.author, commit.email, commit.message)
            ]
        if said:
            found[commit.id] = said
    return found


def describe(repo: Repo, commits: Iterable[str]) -> Iterator[Described]:
    """Read commits with their git-ai notes, for one start of git."""
    if not (listed := "".join(f"{commit}\n" for commit in commits)):
        return
    # A note may hold any byte, so only a word that nobody can foresee sets commits apart.
    end = os.urandom(12).hex()
    options = ("--no-walk=unsorted", "--stdin", "--no-notes", f"--notes={git_ai.NOTES_REF}")
    shape = f"--format=%H%x00%P%x00%an%x00%ae%x00%B%x00%N{end}"
    for entry in git.stream(
        repo.root,
        "log",
        *options,
        shape,
        "--",
        stdin=listed.encode(),
        separator=f"{end}\n".encode(),
    ):
        commit, parents, *rest = os.fsdecode(entry).split("\0", 5)
        yield Described(commit, parents.partition(" ")[0], *rest)
