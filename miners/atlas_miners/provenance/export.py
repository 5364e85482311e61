"""Handing what Atlas recorded to other tools, commit by commit. No prompt goes with it."""

import os
from collections.abc import Collection, Container, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from atlas_miners.patches import FilePatch, patch_between
from atlas_miners.provenance.aside import sessions_aside
from atlas_miners.provenance.attribution import attribute_text, edits_of_file, moved_in
from atlas_miners.provenance.contents import read_blobs
from atlas_miners.provenance.edits import Author, count_edits, first_head
from atlas_miners.provenance.marks import marks_of
from atlas_miners.provenance.outside import git_ai
from atlas_store.database import Database
from atlas_store.ledger import open_ledger
from atlas_store.progress import Progress
from atlas_store.repo import Repo


class Attested(NamedTuple):
    """The recorded lines that a commit added, by path and author, numbered as in that commit."""

    commit: str
    committed_at: int
    files: dict[str, dict[Author, list[int]]]


@dataclass(frozen=True)
class Noted:
    """The commits that were given a git-ai note, and those that had one, which was left alone."""

    written: list[str]
    kept: list[str]


def attested_commits(
    repo: Repo, base: str | None, trusted: Collection[str], progress: Progress
) -> Iterator[Attested]:
    """The commits of HEAD, after `base` if given, that hold recorded lines, oldest first."""
    excluded = [repo.commit(base)] if base else []
    with open_ledger(repo) as ledger:
        if not count_edits(ledger, float("inf")):
            return
        excluded += filter(None, [first_head(ledger, ["", *trusted])])
        options = ("--no-merges", "--reverse", "--topo-order", "--timestamp", "--parents")
        walk = ("--ignore-missing", "HEAD", "--not", *excluded, "--")
        rows = repo.git("rev-list", *options, *walk).decode().splitlines()
        names: dict[str, set[str]] = {}
        for done, (seconds, commit, *parents) in enumerate(map(str.split, rows)):
            progress("Reading commits", done, len(rows))
            # What the first commit of a shallow clone changed is unknown.
            if parents or not repo.is_shallow:
                patch = patch_between(repo, parents[0] if parents else repo.empty_tree(), commit)
                for file in patch:
                    old = file.old_path or file.path
                    names[file.path] = {file.path, old, *names.get(old, ())}
                if files := dict(_written(repo, ledger, commit, patch, names, trusted)):
                    yield Attested(commit, int(seconds), files)


def write_notes(repo: Repo, commits: Iterator[Attested], *, dry_run: bool) -> Noted:
    """Give a git-ai note to each commit that has none."""
    notes = ("notes", f"--ref={git_ai.NOTES_REF}")
    have = set(repo.git(*notes, "list").decode().split()[1::2])
    noted = Noted([], [])
    for commit, _, files in commits:
        (noted.kept if commit in have else noted.written).append(commit)
        if commit not in have and not dry_run:
            note = os.fsencode(git_ai.format_note(commit, files))
            identity = ("-c", "user.name=Atlas", "-c", "user.email=atlas@localhost")
            repo.git(*identity, *notes, "add", "-F", "-", commit, stdin=note)
    return noted


def _written(
    repo: Repo,
    ledger: Database,
    commit: str,
    patch: list[FilePatch],
    names: dict[str, set[str]],
    trusted: Container[str],
) -> Iterator[tuple[str, dict[Author, list[int]]]]:
    grown = [file for file in patch if any(hunk.added for hunk in file.hunks)]
    blobs = read_blobs(repo, (f"{commit}:{file.path}" for file in grown))
    aside = sessions_aside(repo, ledger, but_here=True)
    for file in grown:
        content = blobs[f"{commit}:{file.path}"] or b""
        marks = marks_of(content)
        edits = edits_of_file(
            ledger, names[file.path], marks, lambda p: bool(repo.git("ls-tree", commit, "--", p))
        )
        # An edit that was made on top of this commit cannot be in it.
        edits = [edit for edit in edits if edit.is_vouched(trusted) and edit.head != commit]
        edits = [edit for edit in edits if edit.author.session not in aside]
        writers = attribute_text(edits, content, moved_in(ledger, edits, marks))
        lines: dict[Author, list[int]] = {}
        for hunk in file.hunks:
            for number in range(hunk.new_start, hunk.new_start + len(hunk.added)):
                if edit := writers.get(number - 1):
                    lines.setdefault(edit.author, []).append(number)
        if lines:
            yield file.path, lines
