"""The git ref that carries bundles, as `v1/KEY/HASH.json`, apart from the history of the code.

A bundle is named by its content, and never changed. So to merge two pushes is to take the files of
both, which cannot conflict.
"""

import os
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from atlas_store import git
from atlas_store.errors import AtlasError, GitError, UsageError
from atlas_store.repo import Repo

REF = "refs/atlas/records"
MAX_BUNDLES = 100_000

_NAME = re.compile(r"v1/([0-9a-f]{64})/[0-9a-f]{64}\.json")
_LOST_RACE = re.compile(
    r"\[rejected\]|cannot lock ref|failed to (lock|update ref)|incorrect old value|already exists"
)
# Unlike the rest of Atlas, this reaches a server, and so needs the user's ways of logging in.
_LOGIN_VARIABLES = ("GIT_SSH", "GIT_ASKPASS", "GIT_SSL_", "GIT_PROXY_", "GIT_ALLOW_PROTOCOL")
_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Atlas"), ("EMAIL", "atlas@localhost"))
}


class Entry(NamedTuple):
    """A bundle on the ref. That it stands under a key's id proves nothing."""

    name: str
    key_id: str
    blob: str
    size: int


@dataclass(frozen=True)
class Channel:
    """The ref on one remote."""

    repo: Repo
    remote: str

    @classmethod
    def to(cls, repo: Repo, remote: str | None) -> "Channel":
        """A named remote; by default `origin`, or the only one."""
        names = os.fsdecode(repo.git("remote")).split()
        wanted = remote or (names[0] if len(names) == 1 else "origin")
        if wanted not in names:
            fix = f"Name one of: {', '.join(names)}." if names else "Add one with `git remote add`."
            raise UsageError(f"This clone has no remote called {wanted!r}.", fix)
        return cls(repo, wanted)

    def fetch(self) -> str | None:
        """The remote's commit, if it has one. No branch, tag or FETCH_HEAD is touched."""
        listed = self._remotely("ls-remote", "--", self.remote, REF).decode(errors="replace")
        if not any(line.endswith(f"\t{REF}") for line in listed.splitlines()):
            return None
        copy = f"refs/atlas/remotes/{self.remote}/records"
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        self._remotely("fetch", *options, "--refmap=", "--", self.remote, f"+{REF}:{copy}")
        return self.repo.commit(copy)

    def entries(self, commit: str | None) -> list[Entry]:
        """The bundles of a commit. Any other file is passed over."""
        rows = git.stream(self.repo.root, "ls-tree", "-r", "-z", "--long", commit) if commit else ()
        found = []
        for count, row in enumerate(rows):
            if count == MAX_BUNDLES:
                raise AtlasError(
                    f"{REF} on {self.remote} has over {MAX_BUNDLES:,} files, the limit.",
                    f"Delete it with `git push {self.remote} :{REF}`, and have all push again.",
                )
            about, _, name = os.fsdecode(row).partition("\t")
            _, kind, blob, size = about.split()
            if kind == "blob" and (fit := _NAME.fullmatch(name)):
                found.append(Entry(name, fit[1], blob, int(size)))
        return found

    def read(self, entry: Entry) -> bytes:
        """A bundle's content."""
        return self.repo.git("cat-file", "blob", entry.blob)

    def store(self, content: bytes) -> str:
        """Make a blob for `publish`."""
        return self.repo.git("hash-object", "-w", "--stdin", stdin=content).decode().strip()

    def publish(self, parent: str | None, blobs: Mapping[str, str]) -> bool:
        """Add files to the remote's commit. False if somebody else has pushed since."""
        listed = "".join(f"100644 {blob}\t{name}\n" for name, blob in blobs.items())
        with tempfile.TemporaryDirectory(prefix="atlas-share-") as folder:
            index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
            self.repo.git("read-tree", "--no-sparse-checkout", parent or "--empty", env=index)
            self.repo.git("update-index", "--add", "--index-info", stdin=listed.encode(), env=index)
            tree = self.repo.git("write-tree", env=index).decode().strip()
        options = (
            "--no-gpg-sign",
            "-m",
            "Share Atlas records",
            *(["-p", parent] if parent else []),
        )
        commit = self.repo.git("commit-tree", *options, tree, env=_IDENTITY).decode().strip()
        try:
            options = ("--no-follow-tags", "--recurse-submodules=no")
            self._remotely("push", *options, "--", self.remote, f"{commit}:{REF}")
        except GitError as error:
            if _LOST_RACE.search(error.cause):
                return False
            raise
        return True

    def _remotely(self, *args: str) -> bytes:
        login = {k: v for k, v in os.environ.items() if k.startswith(_LOGIN_VARIABLES)}
        return self.repo.git(*args, env=login)
