"""Joining a copy's work with what the user has done meanwhile.

Git merges the trees aside. The user's files are then written through `atlasd.edits`, all or none.
"""

import stat
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

from atlas_store import git
from atlas_store.change import store_working_tree
from atlas_store.errors import AtlasError, Exit
from atlas_store.repo import Repo
from atlas_store.words import a_few
from atlas_verify.throwaway import throwaway_folder
from atlasd.edits import Cause, Consent, Workspace, Written
from atlasd.edits.disk import Swap, Version, is_folder, version_at
from atlasd.orchestrate.copies.making import snapshot_of
from atlasd.orchestrate.copies.registry import Copy, Work, diff_between

_COPYS, _USERS = "the task", "your worktree"
_SUBMODULE = 0o160000


class Obstacle(Enum):
    """What keeps a copy from landing, as the advice to the user."""

    BOTH_EDITED = "`atlas task update {0.id}` brings your side into the copy, to be resolved."
    MARKERS = "Conflict markers are left in {0.root}: edit the files there, or steer the task to."
    IN_THE_WAY = (
        "A file that git ignores is in the way, or it is a submodule. "
        "Move yours away, or take the change back in {0.root}."
    )


class ConflictError(AtlasError):
    """The copy and the worktree cannot be joined. Both are as they were."""

    exit_code = Exit.FAILED

    def __init__(self, landing: "Landing") -> None:
        cause = f"The work conflicts with yours in {a_few(landing.conflicts)}. Nothing was changed."
        super().__init__(cause, landing.way_out)


@dataclass(frozen=True)
class Landing:
    """What landing a copy would do to a worktree."""

    copy: Copy
    work: Work
    tree: str | None = None
    """The id of the worktree's tree afterwards. None if there are conflicts."""
    swaps: tuple[Swap, ...] = ()
    diff: str = ""
    conflicts: tuple[str, ...] = ()
    obstacle: Obstacle | None = None

    @property
    def way_out(self) -> str:
        """What the user can do about the conflicts."""
        return self.obstacle.value.format(self.copy) if self.obstacle else ""

    @property
    def has_moved(self) -> bool:
        """Whether the result differs from the copy's files, which are what was verified."""
        return self.tree != self.work.after


def plan_landing(copy: Copy, repo: Repo) -> Landing:
    """Work out the merge into a worktree. Nothing is written but git's objects."""
    work, present = copy.work(), store_working_tree(repo)

    def stuck(paths: Sequence[str], obstacle: Obstacle) -> Landing:
        return Landing(copy, work, None, (), work.diff, tuple(paths), obstacle)

    if marked := _unresolved(repo, work.before, work.after):
        return stuck(marked, Obstacle.MARKERS)
    tree, conflicts = _merged(repo, work, present, with_conflicts=False)
    if conflicts:
        return stuck(conflicts, Obstacle.BOTH_EDITED)
    swaps = []
    entries = iter(git.fields(repo.git("diff-tree", "-r", "-z", "--no-renames", present, tree)))
    for entry, path in zip(entries, entries, strict=True):
        if swap := _swap(repo, path, entry):
            swaps.append(swap)
        else:
            conflicts.append(path)
    if conflicts:
        return stuck(conflicts, Obstacle.IN_THE_WAY)
    return Landing(copy, work, tree, tuple(swaps), diff_between(repo, present, tree))


def land(
    landing: Landing, workspace: Workspace, cause: Cause, consent: Consent = Consent.BY_MODE
) -> Written:
    """Write it all as one turn that `atlas undo` takes back, or raise and write nothing.

    The lines stay with the calls that wrote them in the copy.
    """
    if landing.conflicts:
        raise ConflictError(landing)
    # Careful mode had its plan when the edits were made.
    planned = replace(cause, plan=cause.plan or "bring over what was done in an isolated copy")
    # Beforehand, so that no kill leaves landed lines with a copy that would disown them.
    (flag := landing.copy.taken_flag).touch()
    try:
        return workspace.bring(landing.swaps, planned, consent)
    except AtlasError:
        if not workspace.proposals:
            flag.unlink()
        raise


def update(copy: Copy, repo: Repo) -> list[str]:
    """Bring a worktree's present state into a copy. Returns the paths that conflict.

    Text has conflict markers there. Of anything else the copy keeps its own version.
    """
    own, work, head = copy.repo, copy.work(), repo.commit("HEAD")
    base = snapshot_of(repo, head, present := store_working_tree(repo))
    tree, conflicts = _merged(repo, work, present, with_conflicts=True)
    # In this order, a kill at any point leaves a copy that still holds all of its work.
    copy.reset(work.after, tree)
    own.git(*git.NO_HOOKS, "update-ref", copy.reference, base)
    own.git(*git.NO_HOOKS, "update-ref", "--no-deref", "HEAD", head)
    return sorted({*conflicts, *_unresolved(repo, present, tree)})


def _merged(repo: Repo, work: Work, present: str, *, with_conflicts: bool) -> tuple[str, list[str]]:
    """Git's own merge, which follows renames. `merge-tree` could do it only from git 2.38."""
    if present == work.before:
        return work.after, []
    if work.after in (work.before, present):
        return present, []
    with throwaway_folder() as folder:
        (files := folder / "tree").mkdir()
        env = {
            "GIT_DIR": str(repo.git_dir),
            "GIT_WORK_TREE": str(files),
            "GIT_INDEX_FILE": str(folder / "index"),
            f"GITHEAD_{work.after}": _COPYS,
            f"GITHEAD_{present}": _USERS,
        }

        def run(*args: str, ok: Sequence[int] = (0,)) -> bytes:
            whole = ("-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=")
            return git.run(files, *git.NO_HOOKS, *whole, *args, ok=ok, env=env)

        run("read-tree", *(["--reset", "-u"] if with_conflicts else []), work.after)
        run("merge-recursive", work.before, "--", work.after, present, ok=(0, 1))
        unmerged = git.fields(run("ls-files", "-z", "--unmerged"))
        if conflicts := sorted({row.partition("\t")[2] for row in unmerged}):
            if not with_conflicts:
                return "", conflicts
            run("add", "--all", "--force")
        return run("write-tree").decode().strip(), conflicts


def _unresolved(repo: Repo, before: str, after: str) -> list[str]:
    """The files that still have the markers which `update` left."""
    marked = ("-r", "-z", "--name-only", f"-G^(<{{7}} {_COPYS}|>{{7}} {_USERS})")
    return git.fields(repo.git("diff-tree", *marked, before, after))


def _swap(repo: Repo, path: str, entry: str) -> Swap | None:
    """None if the disk has what git does not see, such as an ignored file, or for a submodule."""
    old_mode, new_mode, old_blob, new_blob, _ = entry.removeprefix(":").split()
    was, mode = int(old_mode, 8), int(new_mode, 8)
    if _SUBMODULE in (was, mode):
        return None
    before = None if is_folder(repo.root, path) else version_at(repo.root, path)
    if (before is None) != (was == 0) or (before and not _holds(repo, path, before, old_blob)):
        return None
    if not mode:
        return Swap(path, before, None)
    if stat.S_ISLNK(mode):
        return Swap(path, before, Version(repo.git("cat-file", "blob", new_blob), stat.S_IFLNK))
    content = repo.git("cat-file", "--filters", f"--path={path}", new_blob)
    return Swap(path, before, Version(content, _mode(before, was, mode)))


def _holds(repo: Repo, path: str, version: Version, blob: str) -> bool:
    ways = ("--no-filters", f"--path={path}")
    ids = (repo.git("hash-object", "--stdin", way, stdin=version.content) for way in ways)
    return blob in (each.decode().strip() for each in ids)


def _mode(before: Version | None, was: int, mode: int) -> int | None:
    """Git knows only whether a file is executable, so the rest of its mode stays."""
    if before is None or before.mode is None or before.is_link:
        return mode if mode & stat.S_IXUSR else None
    if was == mode:
        return before.mode
    return before.mode | (before.mode & 0o444) >> 2 if mode & stat.S_IXUSR else before.mode & ~0o111
