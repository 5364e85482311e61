"""Recent commits, with what the ledger knows of each."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from atlas_miners.forge import pull_request_in
from atlas_receipts import records
from atlas_receipts.careful.notes import noted_commits
from atlas_store.errors import UsageError
from atlas_store.repo import Repo

_FORMAT = "--format=%H%n%P%n%aN%n%aI%n%s%n%b"


@dataclass(frozen=True)
class Entry:
    """One commit."""

    commit: str
    author: str
    date: str
    subject: str
    merge: bool
    pull_request: int | None
    pushed: bool | None
    """Whether a remote's branch had it at the last fetch or push. None without such branches."""
    receipt: str | None
    """`passed`, `failed`, `unchecked`, or `untrusted` if no trusted key signed it."""
    oracle_weak: bool
    """Whether it went past careful mode unproved."""


def read_log(repo: Repo, words: Sequence[str], limit: int, filters: Sequence[str]) -> list[Entry]:
    """The commits that revisions and paths select. `filters` are options of `git log`."""
    revisions, paths = _sorted_out(repo, words)
    if not revisions and repo.head() is None:
        return []
    follow = ["--follow"] if len(paths) == 1 and not (repo.root / paths[0]).is_dir() else []
    options = ("-z", _FORMAT, f"--max-count={limit}", "--use-mailmap", *follow, *filters)
    listed = repo.git("log", *options, "--end-of-options", *revisions, "--", *paths)
    rows = [row.split("\n", 5) for row in listed.decode(errors="replace").split("\0")[:-1]]
    commits = [row[0] for row in rows]
    unpushed, noted = _unpushed(repo, commits), noted_commits(repo)
    receipts = _verdicts(repo, records.attached_commits(repo).intersection(commits))
    return [
        Entry(
            commit,
            author,
            date,
            subject,
            merge=" " in parents,
            pull_request=pull_request_in(f"{subject}\n{body}"),
            pushed=None if unpushed is None else commit not in unpushed,
            receipt=receipts.get(commit),
            oracle_weak=commit in noted,
        )
        for commit, parents, author, date, subject, body in rows
    ]


def _sorted_out(repo: Repo, words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The revisions and the paths. A word that could be either is a revision."""
    revisions, paths = [], []
    for word in words:
        ends = word.replace("...", "..").split("..")
        if any(ends) and all(repo.find_commit(end or "HEAD") for end in ends):
            revisions.append(word)
        elif _is_known(repo, path := repo.relative(word)):
            paths.append(path)
        else:
            raise UsageError(
                f"{word!r} is no revision, and no path in the history.",
                "Name a branch, a commit, a range such as main..HEAD, or a file.",
            )
    return revisions, paths


def _is_known(repo: Repo, path: str) -> bool:
    return os.path.lexists(repo.root / path) or bool(
        repo.git("rev-list", "-1", "--all", "--", path)
    )


def _unpushed(repo: Repo, commits: Sequence[str]) -> set[str] | None:
    if not repo.git("for-each-ref", "--count=1", "refs/remotes"):
        return None
    asked = "".join(f"{commit}\n" for commit in commits).encode()
    return set(repo.git("rev-list", "--stdin", "--not", "--remotes", stdin=asked).decode().split())


def _verdicts(repo: Repo, commits: Collection[str]) -> dict[str, str]:
    if not commits:
        return {}
    from atlas_receipts.verification import usual_demands, verify_record

    demands = usual_demands(repo)
    attached = {commit: records.attached_to(repo, commit)[0] for commit in commits}
    return {
        commit: record.receipt.verdict if verify_record(record, demands).valid else "untrusted"
        for commit, record in attached.items()
    }
