"""Scratch copies of the worktree, in which tests run and mutants are written."""

import os
import shutil
import stat
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from atlas_store import git
from atlas_store.config import Config
from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlas_verify.sandbox import Kind, has_overlays, probe
from atlas_verify.throwaway import remove, throwaway_folder

_MAX_COPIED_ENTRIES = 300
_MAX_COPIED_BYTES = 50_000_000
"""What git ignores is copied if it is within both limits, and is otherwise only shown."""
_LEFT_OUT = {".mypy_cache", ".ruff_cache", ".tox", ".nox"}
_BUILD_OUTPUT = {
    "__pycache__",
    "target",
    "build",
    ".gradle",
    ".next",
    ".cache",
    ".vite",
    ".vite-temp",
    ".tmp",
}
_SECOND = 1_000_000_000


@dataclass
class ScratchCopy:
    """A copy of a worktree, with what git ignores there in reach. Use it from one thread."""

    worktree: Path
    folder: Path
    overlaid: list[str] = field(default_factory=list)
    """Large ignored folders, which the sandbox lays over their empty places in the copy."""
    borrowed: list[str] = field(default_factory=list)
    """The same where there are no overlays. The copy links to them through `originals`."""
    _states: dict[str, tuple[int, ...]] = field(default_factory=dict)
    _sources: set[str] = field(default_factory=set)
    """The files that git does not ignore, and their folders, though called `build` or `target`."""
    _written: dict[str, int] = field(default_factory=dict)

    @property
    def root(self) -> Path:
        """The copy of the worktree's root."""
        return self.folder / "tree" / self.worktree.name

    @property
    def originals(self) -> Path:
        """A second name for the worktree, as the copy may be mounted over the first."""
        return self.folder / "originals"

    @property
    def layers(self) -> Path:
        """What has been written to the overlays."""
        return self.folder / "layers"

    @property
    def cache(self) -> Path:
        """For build caches that last as long as the copy."""
        return self.folder / "cache"

    def has_file(self, name: str) -> bool:
        """Whether any folder of the project's own has a file of this name."""
        return any(os.path.basename(path) == name for path in self._sources)

    def is_build_output(self, path: str) -> bool:
        """Whether a folder holds what a build makes, and could make again."""
        return os.path.basename(path) in _BUILD_OUTPUT and path not in self._sources

    def write(self, path: str, content: bytes) -> None:
        """Replace a file of the copy, so that every build tool sees it as new.

        No link is followed: the repository, or a test, can have put one in the way.
        """
        file = self.root / path
        if not Path(os.path.realpath(file.parent)).is_relative_to(self.root):
            raise AtlasError(
                f"{path} lies behind a link that leaves the repository.",
                "Name the file by its real path, in the repository that holds it.",
            )
        mode, changed = 0o644, self._written.get(path, 0)
        with suppress(FileNotFoundError):
            found = file.lstat()
            mode, changed = stat.S_IMODE(found.st_mode), max(changed, found.st_mtime_ns)
            remove(file)
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as opened:
            opened.write(content)
            opened.flush()
            os.fchmod(opened.fileno(), mode)
            # Python takes a `.pyc` for fresh if the size and the whole seconds are the same.
            self._written[path] = moment = max(time.time_ns(), changed + _SECOND)
            os.utime(opened.fileno(), ns=(moment, moment))

    def reset(self, contents: Mapping[str, bytes] | None = None) -> None:
        """Undo what was added, altered or removed since the copy was made. Build caches stay.

        The files in `contents` get that content instead, and are not touched if they have it.
        """
        contents, present = contents or {}, dict(self._walk())
        for path, state in present.items():
            is_wanted = path in contents and stat.S_ISREG(state[0])
            if self._states.get(path) != state and not is_wanted:
                remove(self.root / path)
        for path, state in self._states.items():
            if present.get(path) != state and path not in contents:
                self._restore(path, state)
        for path, content in contents.items():
            if not (self.root / path).is_file() or (self.root / path).read_bytes() != content:
                self.write(path, content)

    def fill(self, repo: Repo, *, is_mounted: bool) -> None:
        """Copy the files that git knows or would add, and bring in those that it ignores."""
        for folder in (self.root, self.cache):
            folder.mkdir(parents=True)
        self.originals.symlink_to(self.worktree)
        # Bytecode names the file that it came from, which is right only at the same path.
        left_out = _LEFT_OUT if is_mounted else {*_LEFT_OUT, "__pycache__"}
        level = set(files := repo.files())
        while level := level - self._sources:
            self._sources |= level
            level = set(map(os.path.dirname, level))
        for above, paths in groupby(_entries(repo, files), os.path.dirname):
            # A tracked folder that has become a link would lead the copying out of the copy.
            source = self.worktree / above
            if source.is_dir() and source.resolve() == source:
                (self.root / above).mkdir(parents=True, exist_ok=True)
                for path in paths:
                    if os.path.basename(path) not in left_out:
                        self._bring(path, can_overlay=is_mounted)
        if is_mounted:
            place = self.root / ".git"
            place.mkdir() if (self.worktree / ".git").is_dir() else place.touch()
        self._states = dict(self._walk())

    def _bring(self, path: str, *, can_overlay: bool) -> None:
        source, target = self.worktree / path, self.root / path
        if source.is_symlink() or not source.is_dir() or is_small(source):
            self._copy(source, target)
        elif can_overlay and has_overlays():
            target.mkdir()
            self.overlaid.append(path)
        elif not self.is_build_output(path):
            self.borrowed.append(path)
            self._borrow(path)

    def _copy(self, source: Path, target: Path) -> None:
        # The user goes on working, and a file that cannot be read is of no use to a test either.
        with suppress(FileNotFoundError, PermissionError):
            mode = source.lstat().st_mode
            if stat.S_ISREG(mode):
                shutil.copy2(source, target)
            elif stat.S_ISLNK(mode):
                target.symlink_to(self._link_text(source))
            elif stat.S_ISDIR(mode):
                target.mkdir(exist_ok=True)
                for name in set(os.listdir(source)) - {".git"}:
                    self._copy(source / name, target / name)

    def _link_text(self, link: Path) -> str:
        """A link into the worktree stays inside the copy; any other leads where it did."""
        aim = Path(os.path.normpath(link.parent / os.readlink(link)))
        return os.path.relpath(aim, link.parent) if aim.is_relative_to(self.worktree) else str(aim)

    def _borrow(self, path: str) -> None:
        """Link to a folder. `node_modules` is linked package by package.

        That way its links to the workspace's own packages lead into the copy, and the caches that
        tools keep in it are the copy's own.
        """
        source, target = self.worktree / path, self.root / path
        if source.is_symlink():
            self._copy(source, target)
        elif source.name in ("node_modules", ".bin") or source.name.startswith("@"):
            target.mkdir()
            for name in set(os.listdir(source)) - _BUILD_OUTPUT:
                self._borrow(f"{path}/{name}")
        else:
            target.symlink_to(self.originals / path)

    def _restore(self, path: str, state: tuple[int, ...]) -> None:
        source, target = self.worktree / path, self.root / path
        if stat.S_ISDIR(state[0]):
            target.mkdir()
        elif stat.S_ISREG(state[0]) and source.is_file():
            self.write(path, source.read_bytes())
            target.chmod(stat.S_IMODE(state[0]))
        elif stat.S_ISLNK(state[0]) and os.path.lexists(source):
            self._borrow(path)
        with suppress(FileNotFoundError):
            self._states[path] = _state(target.lstat())

    def _walk(self, above: str = "") -> Iterator[tuple[str, tuple[int, ...]]]:
        with suppress(PermissionError), os.scandir(self.root / above) as entries:
            for entry in entries:
                path = above + entry.name
                if not self.is_build_output(path):
                    yield path, _state(entry.stat(follow_symlinks=False))
                    if entry.is_dir(follow_symlinks=False):
                        yield from self._walk(f"{path}/")


@contextmanager
def scratch_copy(repo: Repo, config: Config) -> Iterator[ScratchCopy]:
    """A copy of the worktree as it is now, laid out for the sandbox that this config gives."""
    is_mounted = config["sandbox"]["enabled"] and probe().kind is Kind.BUBBLEWRAP
    with throwaway_folder() as folder:
        copy = ScratchCopy(repo.root, folder)
        copy.fill(repo, is_mounted=is_mounted)
        yield copy


def _entries(repo: Repo, files: Sequence[str]) -> Iterator[str]:
    """Each file of the worktree; an ignored folder or a submodule counts as one entry."""
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    listed = (*files, *git.fields(repo.git("ls-files", *options)))
    last = "/"
    for path in sorted({path.rstrip("/") + "/" for path in listed}):
        if not path.startswith(last):
            is_folder = (repo.root / path).is_dir()
            last = path if is_folder else last
            yield path[:-1]


def is_small(folder: Path) -> bool:
    """Whether an ignored folder is cheap enough to copy."""
    entries = size = 0
    for above, folders, files in os.walk(folder):
        entries += len(folders) + len(files)
        if entries > _MAX_COPIED_ENTRIES:
            return False
        with suppress(OSError):
            size += sum(os.lstat(os.path.join(above, name)).st_size for name in files)
    return size <= _MAX_COPIED_BYTES


def _state(found: os.stat_result) -> tuple[int, ...]:
    if stat.S_ISDIR(found.st_mode):
        return (stat.S_IFDIR,)
    return found.st_mode, found.st_size, found.st_mtime_ns, found.st_ctime_ns
