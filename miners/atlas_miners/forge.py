"""What a clone knows of its forge without asking it: pull requests, and addresses of pages."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from atlas_store import git
from atlas_store.repo import Repo

_IN_MESSAGE = re.compile(
    r"\A.*\(#(\d+)\)\s*$"
    r"|\AMerge pull request #(\d+)"
    r"|\AMerged in .*\(pull request #(\d+)\)"
    r"|\AMerged PR (\d+):"
    r"|^See merge request \S*!(\d+)\s*$",
    re.MULTILINE,
)
# A user name or a token in the address stays out of every link.
_REMOTE = re.compile(r"(?:\w+://)?(?:[^/]*@)?([\w.-]+)(?::\d+)?[:/]([\w./-]+?)(?:\.git)?/?")
_PAGES = {
    "github": ("commit", "pull"),
    "gitlab": ("-/commit", "-/merge_requests"),
    "bitbucket.org": ("commits", "pull-requests"),
    "codeberg.org": ("commit", "pulls"),
}
"""The folders of commits and of pull requests, by a part of the host's name."""


def pull_request_in(message: str) -> int | None:
    """The number that a forge writes into the message of its merge or squash."""
    found = _IN_MESSAGE.search(message)
    return int(found[found.lastindex or 0][:12]) if found else None


def pull_request_of(repo: Repo, commit: str, tip: str) -> int | None:
    """The pull request that brought a commit into the history of `tip`."""
    return pull_requests_of(repo, [commit], tip).get(commit)


def pull_requests_of(repo: Repo, commits: Collection[str], tip: str) -> dict[str, int]:
    """`pull_request_of` for any number of commits, in one walk. Those with none are left out."""
    found = _numbers_in_messages(repo, commits)
    if rest := [commit for commit in commits if commit not in found]:
        merges = list(_merges_bringing(repo, rest, tip))
        numbers = _numbers_in_messages(repo, [merge for merge, _ in merges])
        for merge, brought in merges:
            if merge in numbers:
                found = dict.fromkeys(brought, numbers[merge]) | found
    return found


def _numbers_in_messages(repo: Repo, commits: Collection[str]) -> dict[str, int]:
    if not commits:
        return {}
    options = ("--no-walk", "--stdin", "-z", "--format=%H%n%B", "--")
    listed = git.fields(repo.git("log", *options, stdin="\n".join([*commits, ""]).encode()))
    entries = (entry.partition("\n") for entry in listed)
    return {commit: n for commit, _, message in entries if (n := pull_request_in(message))}


def _merges_bringing(repo: Repo, commits: list[str], tip: str) -> Iterator[tuple[str, list[str]]]:
    """Each merge that brought some of the commits into a branch, with those, earliest first."""
    shared = repo.git("merge-base", "--octopus", *commits, ok=(0, 1)).decode().split()
    walk = ("--parents", "--topo-order", "--reverse", tip, "--not", *(f"{c}^@" for c in shared))
    bits = {commit: 1 << rank for rank, commit in enumerate(commits)}
    reaches: dict[str, int] = {}
    for row in repo.git("rev-list", *walk, "--").decode().splitlines():
        commit, *parents = row.split()
        kept, merged = reaches.get(parents[0], 0) if parents else 0, 0
        for parent in parents[1:]:
            merged |= reaches.get(parent, 0)
        reaches[commit] = kept | merged | bits.get(commit, 0)
        if brought := merged & ~kept:
            yield commit, [each for each, bit in bits.items() if bit & brought]


def remotes(
    repo: Repo, names: Collection[str] = ("upstream", "origin")
) -> Iterator[tuple[str, str]]:
    """The host and the path of each of these remotes that is on a server."""
    for remote in names:
        address = repo.git("config", f"remote.{remote}.url", ok=(0, 1))
        if found := _REMOTE.fullmatch(os.fsdecode(address).strip()):
            yield found[1], found[2]


@dataclass(frozen=True)
class Forge:
    """The web pages of a repository."""

    home: str
    commits: str
    pull_requests: str

    @classmethod
    def of(cls, repo: Repo) -> "Forge | None":
        """Those of `upstream`, else of `origin`, if its host is of a known kind."""
        for host, path in remotes(repo):
            for kind, pages in _PAGES.items():
                if kind in host:
                    return cls(f"https://{host}/{path}", *pages)
        return None

    def link(self, commit: str, pull_request: int | None = None) -> str:
        """The page of the pull request if there is one, else of the commit."""
        if pull_request:
            return f"{self.home}/{self.pull_requests}/{pull_request}"
        return f"{self.home}/{self.commits}/{commit}"
