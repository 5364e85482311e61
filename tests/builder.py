"""The one repository builder that all tests share."""

import io
import json
import os
import signal
import subprocess
import sys
import sysconfig
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from atlas_store.config import load_config
from atlas_store.repo import Repo

ATLAS = str(Path(sys.executable).with_name("atlas"))


@dataclass(frozen=True)
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run(*argv, cwd, stdin="", env=None, code=0, timeout=120) -> Result:
    """Run a program, and fail unless it exits with `code`. None accepts any."""
    done = subprocess.run(
        [str(word) for word in argv],
        cwd=cwd,
        input=stdin,
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
    )
    assert code in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return Result(done.returncode, done.stdout, done.stderr)


def configure_user(home: Path, text: str, name="config.yaml") -> None:
    """Write a file of the user's own settings, which need no approval."""
    (home / ".atlas").mkdir(exist_ok=True)
    (home / ".atlas" / name).write_text(text)


class Terminal(io.StringIO):
    """Standard input, with what a user types."""

    def isatty(self):
        return True


def eventually(condition, seconds=60):
    """Wait for something that another process does, and return it."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


@dataclass(frozen=True)
class Repository:
    root: Path

    @classmethod
    def create(cls, root: Path, *options) -> "Repository":
        root.mkdir(parents=True)
        run("git", "init", "-q", "-b", "main", *options, cwd=root)
        (root / ".git/info").mkdir(exist_ok=True)
        (root / ".git/info/exclude").write_text(".venv\n__pycache__\n.pytest_cache\n")
        return cls(root.resolve())

    @property
    def repo(self) -> Repo:
        return Repo.discover(self.root)

    @property
    def config(self):
        return load_config(self.repo)

    def write(self, files: dict[str, str | bytes]) -> None:
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name: str) -> str:
        return (self.root / name).read_bytes().decode()

    def git(self, *args, **options) -> str:
        return run("git", *args, cwd=self.root, **options).out.strip()

    def commit(self, files=None, message="Change", *, date=None, author=None) -> str:
        """Write `files`, commit everything, and return the commit's id."""
        self.write(files or {})
        env = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date} if date else {}
        by = [f"--author={author}"] if author else []
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, *by, env=env)
        return self.git("rev-parse", "HEAD")

    def clone(self, root: Path, *options) -> "Repository":
        self.git("clone", "-q", *options, self.root.as_uri(), root)
        return Repository(root.resolve())

    def worktree(self, root: Path) -> "Repository":
        self.git("worktree", "add", "-q", root)
        return Repository(root.resolve())

    def add_venv(self, source=".") -> Path:
        """A `.venv` that has pytest, and `source` installed as editable. Returns its Python."""
        home = self.root / ".venv"
        run(sys.executable, "-m", "venv", "--without-pip", home, cwd=self.root)
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(home)}))
        # Links to pytest alone: the rest of Atlas's environment has plugins that load slowly.
        ours = Path(pytest.__file__).parent.parent
        for name in ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py.py"):
            (packages / name).symlink_to(ours / name)
        for metadata in ours.glob("pluggy-*.dist-info"):  # pytest's header reads its version.
            (packages / metadata.name).symlink_to(metadata)
        (packages / "project.pth").write_text(f"{(self.root / source).resolve()}\n")
        return home / "bin" / "python"

    @contextmanager
    def running(self, *args):
        """An `atlas` that a test signals. It is killed when the block ends, so no test hangs."""
        # A shell starts a background job with Ctrl-C ignored. Children inherit that, not a handler.
        earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        with subprocess.Popen([ATLAS, *args], cwd=self.root, **pipes) as process:
            signal.signal(signal.SIGINT, earlier)
            try:
                yield process
            finally:
                process.kill()

    def atlas(self, *args, cwd=".", **options) -> Result:
        """Run the installed `atlas` command. No command may ever show a traceback."""
        result = run(ATLAS, *args, cwd=self.root / cwd, **options)
        assert "Traceback" not in result.err, result.err
        assert "a bug of its own" not in result.err, result.err
        return result
