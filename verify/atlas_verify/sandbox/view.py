"""What confined code sees of the file system, whichever program enforces it."""

import glob
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from atlas_store.files import atlas_home
from atlas_store.repo import PROJECT_FOLDER, BorrowingRepo, Repo
from atlas_verify.sandbox.grants import Grants
from atlas_verify.sandbox.toolchains import (
    SYSTEM,
    find_downloads,
    find_toolchains,
)

_MAX_LINKS = 40
_DAEMON_SOCKETS = "/tmp/atlas-daemon-*"
_SYSTEM_SECRETS = ("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private")


class Access(Enum):
    """What may be done at a path, and beneath it."""

    READ = auto()
    WRITE = auto()
    LAYER = auto()
    """Read what is there; write to an overlay that the original never sees."""
    LASTING_LAYER = auto()
    """The same, kept from run to run. Ending one flushes the disk, so it is for builds alone."""
    EMPTY = auto()
    """A private folder in place of the real one."""
    HIDDEN = auto()


@dataclass(frozen=True)
class Mount:
    """The access to one path."""

    access: Access
    source: Path
    """What is shown there, which is the path itself unless a copy stands in for it."""


@dataclass
class View:
    """Mounts by real path, and the links that lead to them. The nearest one above a path rules."""

    mounts: dict[Path, Mount] = field(default_factory=dict)
    links: dict[Path, str] = field(default_factory=dict)

    def add(self, access: Access, paths: Iterable[Path]) -> None:
        """Give access to those of the paths that exist."""
        for path in paths:
            if os.path.exists(path):
                real = self._follow(path)
                self.mounts[real] = Mount(access, real)

    def reveal(self, paths: Iterable[Path]) -> None:
        """Make paths readable, leaving alone those that can be seen already."""
        for real in sorted({self._follow(path) for path in paths if os.path.exists(path)}):
            if not self.shows(real):
                self.mounts[real] = Mount(Access.READ, real)

    def withdraw(self, real: Path, spared: Iterable[Path]) -> None:
        """Take back all access at and beneath a path, but not to spared folders that lie in it."""
        inner = [folder for folder in spared if real in folder.parents]
        self.mounts = {
            path: mount
            for path, mount in self.mounts.items()
            if not path.is_relative_to(real) or any(map(path.is_relative_to, inner))
        }

    def shows(self, real: Path) -> bool:
        """Whether a path, with no link in it, can be read."""
        for level in (real, *real.parents):
            if mount := self.mounts.get(level):
                return mount.access not in (Access.EMPTY, Access.HIDDEN)
        return False

    def _follow(self, path: Path) -> Path:
        """Resolve a path, keeping each link on the way: programs go by the names they know."""
        real, pending, followed = "/", list(reversed(path.absolute().parts)), 0
        while pending:
            step = os.path.normpath(os.path.join(real, pending.pop()))
            if followed < _MAX_LINKS and os.path.islink(step):
                target = self.links[Path(step)] = os.readlink(step)
                pending += reversed(Path(target).parts)
                followed += 1
            else:
                real = step
        return Path(real)


def machine_view(
    repo: Repo, programs: Sequence[Path], environment: Mapping[str, str], *, layers: bool
) -> View:
    """The system, the toolchains and the worktree, none of which can be altered."""
    view = View()
    view.add(Access.EMPTY, (Path("/tmp"), Path("/var/tmp"), Path.home()))
    view.reveal((*SYSTEM, repo.root, repo.common_dir))
    view.add(Access.READ, [repo.root])
    view.reveal(find_toolchains(programs, environment))
    if isinstance(repo, BorrowingRepo):
        # The lender's own code stays out of sight, so that no test can import it by mistake.
        view.withdraw(repo.lender, spared=[repo.common_dir, repo.root])
        for path in repo.hidden:
            view.withdraw(path, spared=[repo.root])
            view.add(Access.EMPTY, [path] if view.shows(path) else [])
        view.reveal((repo.git_dir, *repo.borrowed))
    view.add(Access.LAYER if layers else Access.READ, find_downloads(environment))
    return view


def grant(view: View, grants: Grants) -> None:
    """Add the paths that config grants."""
    view.reveal(grants.read)
    view.add(Access.WRITE, grants.write)


def protect(view: View, repo: Repo, workplaces: Sequence[Path]) -> None:
    """Keep history and policy read-only, and Atlas's own state unseen, whatever was granted."""
    spared = [repo.root, *(path.resolve() for path in workplaces)]
    for path in (repo.common_dir, repo.root / ".git", repo.root / PROJECT_FOLDER):
        if path.exists() and not path.is_symlink():
            view.withdraw(path, spared)
            view.add(Access.READ, [path])
    state = [Path(os.path.realpath(folder)) for folder in (repo.state_dir, atlas_home())]
    for folder in filter(view.shows, state):
        # What is made after a worker has started could not be hidden from it.
        with suppress(OSError):
            folder.mkdir(mode=0o700, exist_ok=True)
    others = (*_SYSTEM_SECRETS, *glob.glob(_DAEMON_SOCKETS))
    for path in (*state, *(Path(os.path.realpath(name)) for name in others)):
        if os.path.exists(path):
            view.withdraw(path, spared)
            if view.shows(path):
                view.mounts[path] = Mount(Access.HIDDEN, path)
