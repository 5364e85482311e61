"""A proposed fix. It lives in memory and among git's objects until it is accepted."""

import os
import tempfile
from dataclasses import dataclass, replace

from atlas_store import git
from atlas_store.repo import Repo
from atlasd.edits import Cause, Edit
from atlasd.edits.disk import Swap, Version
from atlasd.edits.lines import differences, lines_of, patch_of
from atlasd.palette.draft import commit_tree


@dataclass(frozen=True)
class Patch:
    """Edits to the files of one commit."""

    edits: tuple[Edit, ...]
    cause: Cause
    summary: str = ""
    """A model's sentence on it, which `Limits.sentence` has let through."""

    @property
    def paths(self) -> list[str]:
        return [edit.path for edit in self.edits]

    @property
    def swaps(self) -> list[Swap]:
        return [Swap(e.path, _version(e.before), _version(e.after)) for e in self.edits]

    @property
    def diff(self) -> bytes:
        return patch_of(self.swaps)

    def lines_beyond(self, earlier: "Patch | None" = None) -> bytes:
        """The lines that it adds, and that an earlier patch did not."""
        drafts = {edit.path: edit.after for edit in earlier.edits} if earlier else {}
        found: list[bytes] = []
        for edit in self.edits:
            old = lines_of(drafts.get(edit.path, edit.before) or b"")
            new = lines_of(edit.after or b"")
            found += [line for each in differences(old, new) for line in new[each.new]]
        return b"".join(line.removesuffix(b"\n") + b"\n" for line in found)

    def commit_on(self, repo: Repo, tip: str, subject: str = "Draft") -> str:
        """A commit of it that no branch holds, so git will prune it."""
        return commit_tree(repo, _tree_with(repo, tip, self.diff), tip, subject)

    def rewritten_as(self, repo: Repo, tip: str, diff: bytes) -> "Patch | None":
        """What a person made of it, if that changes a line. Raises `GitError` unless it applies."""
        tree = _tree_with(repo, tip, diff) if diff.strip() else tip
        paths = git.fields(repo.git("diff-tree", "-r", "-z", "--name-only", tip, tree))
        edits = (Edit(p, file_at(repo, tip, p), file_at(repo, tree, p)) for p in paths)
        made = Patch(tuple(each for each in edits if each.before != each.after), self.cause)
        typed = made.lines_beyond(self)
        cause = replace(self.cause, tool="editor", quoted=self.cause.quoted + typed)
        return replace(made, cause=cause) if made.edits else None


def file_at(repo: Repo, commit: str, path: str) -> bytes | None:
    """A regular file as a commit has it. A link, a folder and a submodule are none."""
    mode, _, rest = repo.git("ls-tree", "-z", commit, "--", path).partition(b" blob ")
    blob, _, name = rest.partition(b"\t")
    is_file = mode in (b"100644", b"100755") and name == os.fsencode(path) + b"\0"
    return repo.git("cat-file", "blob", blob.decode()) if is_file else None


def _tree_with(repo: Repo, tip: str, diff: bytes) -> str:
    with tempfile.TemporaryDirectory(prefix="atlas-review-") as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        repo.git("read-tree", tip, env=env)
        repo.git("apply", "--cached", "--recount", "--whitespace=nowarn", stdin=diff, env=env)
        return repo.git("write-tree", env=env).decode().strip()


def _version(content: bytes | None) -> Version | None:
    return None if content is None else Version(content, None)
