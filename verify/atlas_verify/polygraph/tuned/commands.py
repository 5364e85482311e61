"""Recognising the test commands that the worker can run in its own process."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

_SHELL_SYNTAX = re.compile(r"[|&;<>`$*?~\n]")
_PYTHON = re.compile(r"python3?")
_STARTS = {
    ("python", "-m", "pytest"): "pytest",
    ("pytest",): "pytest",
    ("python", "-m", "unittest"): "unittest",
    ("python", "manage.py", "test"): "django",
    ("./manage.py", "test"): "django",
}
_TEST_FOLDERS = ("tests", "test")


@dataclass(frozen=True)
class TestCommand:
    """A test runner and its arguments."""

    runner: str
    args: tuple[str, ...] = ()


def recognise(command: str) -> TestCommand | None:
    """None for a command that needs a shell, or starts any other program."""
    try:
        words = shlex.split(command)
    except ValueError:
        return None
    if not words or _SHELL_SYNTAX.search(command):
        return None
    if _PYTHON.fullmatch(words[0]):
        words[0] = "python"
    for start, runner in _STARTS.items():
        if tuple(words[: len(start)]) == start:
            return TestCommand(runner, tuple(words[len(start) :]))
    return None


def unittest_discovery(folder: Path) -> TestCommand:
    """How unittest finds a project's tests. It enters no folder that is not a package."""
    for name in _TEST_FOLDERS:
        if (folder / name).is_dir() and not (folder / name / "__init__.py").exists():
            return TestCommand("unittest", ("discover", "-s", name))
    return TestCommand("unittest", ("discover",))
