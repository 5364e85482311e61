"""Checks of a repository's history, config and projects."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from atlas_store.config import Layer, config_path, load_config
from atlas_store.config.layers import find_mistakes
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlas_verify.projects import Project, interpreter, load_projects
from atlasd.health.finding import Finding, Status, attempt

_PROGRAM = re.compile(r"([\w-]+)(?: [\w ./:=-]*)?$")
"""The start of a command with no shell syntax in it."""
_PROBE_SECONDS = 20
_PROBE = (
    "import importlib.util, sys;"
    "print('%d.%d' % sys.version_info[:2], importlib.util.find_spec('pytest') is not None)"
)


def check_history(repo: Repo) -> Iterator[Finding]:
    """Whether there is a history to learn from."""
    if repo.head() is None:
        detail = "there is no commit yet, so every file counts as changed"
        yield Finding("repository", Status.WARN, detail, "Make a first commit.")
    elif repo.is_shallow:
        detail = (
            "the clone is shallow, so `why`, `trust` and `related` see only part of its history"
        )
        yield Finding("repository", Status.WARN, detail, "Run `git fetch --unshallow`.")
    else:
        yield Finding("repository", Status.OK, str(repo.root))


def check_config(repo: Repo) -> Iterator[Finding]:
    """Whether every config file is valid and approved."""
    if mistakes := find_mistakes(repo):
        yield from (Finding("config", Status.FAIL, each.cause, each.fix) for each in mistakes)
    elif waiting := load_config(repo).withheld:
        detail = f"{counted(len(waiting), 'setting')} in .atlas/ not approved, and so ignored"
        yield Finding("config", Status.WARN, detail, "Review with `atlas approve`.")
    elif config_path(repo, Layer.REPO, "config").exists():
        yield Finding("config", Status.OK, "valid and approved")
    else:
        yield Finding("config", Status.OK, "none in .atlas/; `atlas init` writes one")


def check_projects(repo: Repo) -> Iterator[Finding]:
    """Whether each project's tests can be run."""
    if find_mistakes(repo):
        return
    for project in load_projects(repo, load_config(repo)):
        yield from check_project(repo, project)


def check_project(repo: Repo, project: Project) -> list[Finding]:
    """Whether one project's tests can be run."""
    return attempt(f"project {project.path}", partial(_check_project, repo, project))


def _check_project(repo: Repo, project: Project) -> Iterator[Finding]:
    name, test = f"project {project.path}", project.commands.get("test")
    if not (repo.root / project.path).is_dir():
        fix = "Rename or remove it under `projects` in .atlas/config.yaml."
        yield Finding(name, Status.WARN, "config names it, but there is no such folder", fix)
    elif test is None:
        yield Finding(name, Status.OK, f"{project.language}, with no test command")
    elif project.language == "python":
        yield _check_python(name, interpreter(repo, project), test)
    elif (program := _PROGRAM.match(test)) and not shutil.which(program[1]):
        fix = "Install it, or set `commands.test` in .atlas/config.yaml."
        yield Finding(name, Status.WARN, f"`{test}` cannot run: {program[1]} is not on PATH", fix)
    else:
        yield Finding(name, Status.OK, f"{project.language}, tested by `{test}`")


def _check_python(name: str, python: Path, test: str) -> Finding:
    fix = (
        "Install the test dependencies there or in a .venv, or set `python` in .atlas/config.yaml."
    )
    try:
        answer = subprocess.run(
            [python, "-c", _PROBE], cwd="/", capture_output=True, timeout=_PROBE_SECONDS, check=True
        )
        version, has_pytest = answer.stdout.decode().split()[-2:]
    except (subprocess.SubprocessError, ValueError):
        return Finding(name, Status.FAIL, f"{python} does not run as Python 3", fix)
    if "pytest" in test and has_pytest != "True":
        return Finding(name, Status.WARN, f"{python} has no pytest", fix)
    return Finding(name, Status.OK, f"Python {version} at {python}, tested by `{test}`")
