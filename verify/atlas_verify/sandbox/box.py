"""The sandbox of one worktree: made once, then started as often as needed."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING

from atlas_store.config import Config
from atlas_store.repo import BorrowingRepo, Repo
from atlas_verify.sandbox.bubblewrap import bubblewrap_options
from atlas_verify.sandbox.denials import find_denials
from atlas_verify.sandbox.grants import Grants
from atlas_verify.sandbox.ports import LAUNCHER_PYTHON, Relay
from atlas_verify.sandbox.processes import Finished, Worker
from atlas_verify.sandbox.seatbelt import seatbelt_options
from atlas_verify.sandbox.support import Kind, Support, has_overlays, probe
from atlas_verify.sandbox.toolchains import find_go_cache, import_roots
from atlas_verify.sandbox.view import Access, Mount, View, grant, machine_view, protect

if TYPE_CHECKING:
    from atlas_verify.scratch import ScratchCopy

Stream = int | IO[bytes] | None

# `preexec_fn` is not safe with threads. The limit is on data: Node, Go and Java reserve far more
# address space than they use. A lower limit that is already in force stays.
_LIMITS = 'ulimit -c 0; ulimit -d "$1" 2>/dev/null; shift; '
_BECOME = _LIMITS + 'exec "$@"'
# The shell stays as the namespace's first process, which reaps orphans and is deaf to signals.
_SUPERVISE = _LIMITS + '(exec "$@"); exit $?'
_TURNED_OFF = Support(None, "`sandbox.enabled` is false", "Remove that setting to confine them.")


@dataclass(frozen=True)
class Sandbox:
    """Runs programs with limits and a cleaned environment, confined where the machine allows."""

    support: Support
    grants: Grants
    environment: Mapping[str, str]
    view: View | None = None
    launcher: tuple[str, ...] = ()
    stand_in: tuple[Path, Path] | None = None
    """A scratch copy, and the worktree at whose path it is mounted."""

    @classmethod
    def create(
        cls,
        repo: Repo,
        config: Config,
        *,
        programs: Sequence[Path] = (),
        readable: Sequence[Path] = (),
        writable: Sequence[Path] = (),
        frozen: Sequence[Path] = (),
        copy: "ScratchCopy | None" = None,
    ) -> "Sandbox":
        """A sandbox that shows the worktree, or `copy` in its place, and what `programs` need.

        `frozen` paths are read-only, also inside a writable folder.
        """
        grants = Grants.of(config, repo.root)
        support = probe() if grants.enabled else _TURNED_OFF
        can_mount = support.kind is Kind.BUBBLEWRAP
        environment = grants.environment(offline=bool(support.kind) and not grants.network)
        _activate(environment, programs)
        if isinstance(repo, BorrowingRepo):
            _point_python_at(environment, repo.root, repo.lender, programs)
        if copy and not can_mount:
            _point_python_at(environment, copy.root, repo.root, programs)
        if support.kind is None:
            return cls(support, grants, environment)

        layers = can_mount and bool(copy) and has_overlays()
        needed = [*programs, *([LAUNCHER_PYTHON] if grants.ports else [])]
        view = machine_view(repo, needed, environment, layers=layers)
        if copy:
            _show_copy(view, repo, copy, can_mount=can_mount)
            _give_go_a_cache(view, environment, copy, layers=layers)
        grant(view, grants)
        view.add(Access.WRITE, writable)
        view.add(Access.READ, frozen)
        protect(view, repo, [*writable, *([copy.folder] if copy else [])])
        view.reveal(readable)
        if not can_mount:
            launcher = (support.program, *seatbelt_options(view, grants))
            return cls(support, grants, environment, view, launcher)
        environment["TMPDIR"] = "/tmp"
        kept = copy.layers if copy else None
        launcher = (support.program, *bubblewrap_options(view, network=grants.network, layers=kept))
        stand_in = (copy.root, repo.root) if copy else None
        return cls(support, grants, environment, view, launcher, stand_in)

    @property
    def confined(self) -> bool:
        """Whether files and network are guarded, and not only time, memory and environment."""
        return self.support.kind is not None

    @property
    def caveat(self) -> str | None:
        """What to tell the user when they are not."""
        if self.confined:
            return None
        return f"The tests ran without a sandbox, as {self.support.reason}. {self.support.fix}"

    def run(
        self,
        argv: Sequence[str | Path],
        *,
        cwd: Path,
        seconds: float,
        env: Mapping[str, str] | None = None,
        stdin: bytes = b"",
        cancelled: threading.Event | None = None,
    ) -> Finished:
        """Run a program to its end, or for `seconds`. A cancelled run counts as timed out."""
        with tempfile.TemporaryFile() as given:
            given.write(stdin)
            given.seek(0)
            with self.start(
                argv, cwd=cwd, env=env, stdin=given, stderr=subprocess.STDOUT
            ) as worker:
                return worker.finish(seconds, cancelled)

    def start(
        self,
        argv: Sequence[str | Path],
        *,
        cwd: Path,
        env: Mapping[str, str] | None = None,
        pass_fds: Sequence[int] = (),
        stdin: Stream = subprocess.PIPE,
        stdout: Stream = subprocess.PIPE,
        stderr: Stream = subprocess.DEVNULL,
    ) -> Worker:
        """Start a program that runs until it ends or is stopped."""
        has_namespace = self.support.kind is Kind.BUBBLEWRAP
        needs_relay = has_namespace and self.grants.ports and not self.grants.network
        relay = Relay(self.grants.ports) if needs_relay else None
        command = [*self.launcher]
        command += ["--chdir", str(self.inside(cwd)), "--"] if has_namespace else []
        command += relay.launcher() if relay else []
        script = _SUPERVISE if has_namespace else _BECOME
        command += ["/bin/sh", "-c", script, "sh", str(self.grants.memory_mb * 1024)]
        process = subprocess.Popen(
            [*command, *argv],
            cwd="/" if has_namespace else cwd,
            env={**self.environment, **(env or {})},
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            pass_fds=[*pass_fds, *([relay.inner.fileno()] if relay else [])],
            start_new_session=True,
        )
        worker = Worker(process, has_namespace=has_namespace)
        if relay:
            relay.start()
            worker.on_stop(relay.close)
        return worker

    def explain(self, output: str) -> str | None:
        """Why a run that failed with this output may fail only here, and what would let it pass."""
        denials = list(find_denials(output, self.grants, self.environment, self.view))
        return f"This may fail only in the sandbox: {'; '.join(denials)}." if denials else None

    def inside(self, folder: Path) -> Path:
        """The path by which programs in the sandbox know a folder of the copy."""
        if self.stand_in and folder.is_relative_to(self.stand_in[0]):
            return self.stand_in[1] / folder.relative_to(self.stand_in[0])
        return folder.absolute()


def _activate(environment: dict[str, str], programs: Sequence[Path]) -> None:
    """Put a virtual environment first, so that `python` in a subprocess is the project's."""
    for program in programs:
        if (program.parent.parent / "pyvenv.cfg").exists():
            environment["VIRTUAL_ENV"] = str(program.parent.parent)
            environment["PATH"] = f"{program.parent}:{environment.get('PATH', os.defpath)}"


def _show_copy(view: View, repo: Repo, copy: "ScratchCopy", *, can_mount: bool) -> None:
    """Mount the copy at the worktree's path, where editable installs and build caches point."""
    view.add(Access.WRITE, (copy.root, copy.cache))
    if not can_mount:
        return
    view.mounts[repo.root] = Mount(Access.WRITE, copy.root)
    for name in copy.overlaid:
        access = Access.LASTING_LAYER if copy.is_build_output(name) else Access.LAYER
        view.mounts[repo.root / name] = Mount(access, repo.root / name)
    for name in copy.borrowed:
        view.mounts[copy.originals / name] = Mount(Access.READ, repo.root / name)


def _give_go_a_cache(
    view: View, environment: dict[str, str], copy: "ScratchCopy", *, layers: bool
) -> None:
    if layers and copy.has_file("go.mod") and (cache := find_go_cache(environment)):
        view.add(Access.LASTING_LAYER, [cache])
    else:
        environment["GOCACHE"] = str(copy.cache / "go-build")


def _point_python_at(
    environment: dict[str, str], copy: Path, worktree: Path, programs: Sequence[Path]
) -> None:
    """Where a copy cannot take the worktree's place, put it ahead of every editable install."""
    given = [Path(entry) for entry in environment.get("PYTHONPATH", "").split(":") if entry]
    installed = [root.resolve() for program in programs for root in import_roots(program)]
    roots = [
        copy / root.relative_to(worktree) if root.is_relative_to(worktree) else root
        for root in (*given, *(root for root in installed if root.is_relative_to(worktree)))
    ]
    if roots:
        environment["PYTHONPATH"] = ":".join(map(str, roots))
