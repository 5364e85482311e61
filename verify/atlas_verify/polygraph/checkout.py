"""What a checkout holds, apart from the reports and logs that runs leave in it."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import replace

from atlas_miners.roles import is_test
from atlas_miners.syntax.languages import language_of
from atlas_store import git
from atlas_store.change import Change, commit_change, working_change
from atlas_store.repo import Repo


def may_be_output(path: str) -> bool:
    """Whether an untracked file may be a report or a log, being neither code nor among tests."""
    return language_of(path) is None and not is_test(path)


def default_change(repo: Repo, is_output: Callable[[str], bool]) -> Change:
    """The change when no base is named.

    The shell creates the file of `> report.sarif` before Atlas starts. Were that an edit, a clean
    checkout's last commit would go untested, and pass as `empty`.
    """
    change, head = working_change(repo), repo.head()
    only_output = all(file.old_path is None and is_output(file.path) for file in change.files)
    if head and change.base == head and only_output:
        return replace(commit_change(repo, head), tree=change.tree)
    return change


def fingerprint(repo: Repo) -> str:
    """A digest of the name, mode and content of every file, committed or not, but for output."""
    head, entries = repo.head(), {}
    for row in git.fields(repo.git("ls-tree", "-r", "-z", head)) if head else ():
        facts, path = row.split("\t", 1)
        mode, _, blob = facts.split()
        entries[path] = f"{mode} {blob}"
    tracked = set(git.fields(repo.git("ls-files", "-z")))
    for file in working_change(repo, head).files:
        if file.old_path and file.old_path != file.path:
            del entries[file.old_path]
        if file.deleted:
            del entries[file.path]
        elif file.path in tracked or not may_be_output(file.path):
            entries[file.path] = f"{file.mode} {file.blob}"
    listing = "".join(f"{path}\0{entry}\0" for path, entry in sorted(entries.items()))
    return hashlib.sha256(os.fsencode(listing)).hexdigest()
