"""What a clone knows of its forge without asking it: pull requests, and addresses of pages."""

import os
import re
from dataclasses import dataclass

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
    own = repo.git("rev-list", "-1", "--format=%B", commit, "--").partition(b"\n")[2]
    if number := pull_request_in(own.decode(errors="replace")):
        return number
    later = ("--ancestry-path", "--topo-order", "--reverse", f"{commit}..{tip}", "--")
    reaching = {commit}
    for entry in repo.git("log", "-z", "--format=%H %P%n%B", *later).split(b"\0")[:-1]:
        ids, _, message = entry.decode(errors="replace").partition("\n")
        merge, first_parent, *_ = ids.split()
        if first_parent not in reaching and (number := pull_request_in(message)):
            return number
        reaching.add(merge)
    return None


@dataclass(frozen=True)
class Forge:
    """The web pages of a repository."""

    home: str
    commits: str
    pull_requests: str

    @classmethod
    def of(cls, repo: Repo) -> "Forge | None":
        """Those of `upstream`, else of `origin`, if its host is of a known kind."""
        for remote in ("upstream", "origin"):
            address = repo.git("config", f"remote.{remote}.url", ok=(0, 1))
            if found := _REMOTE.fullmatch(os.fsdecode(address).strip()):
                for kind, pages in _PAGES.items():
                    if kind in found[1]:
                        return cls(f"https://{found[1]}/{found[2]}", *pages)
        return None

    def link(self, commit: str, pull_request: int | None = None) -> str:
        """The page of the pull request if there is one, else of the commit."""
        if pull_request:
            return f"{self.home}/{self.pull_requests}/{pull_request}"
        return f"{self.home}/{self.commits}/{commit}"
