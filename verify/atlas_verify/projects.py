"""The projects in a repository, each with its interpreter and commands."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from atlas_store import git
from atlas_store.config import Config
from atlas_store.errors import AtlasError, UsageError
from atlas_store.repo import Repo
from atlas_verify.manifests import find_commands, find_folders

_VIRTUAL_ENVIRONMENTS = (".venv", "venv")


@dataclass(frozen=True)
class Project:
    """A folder that is built and tested as one."""

    path: str
    """From the root of the repository, which is `.`."""
    language: str
    python: str | None
    """The interpreter as config names it. `interpreter` gives the one to run."""
    commands: Mapping[str, str]
    """Shell commands by purpose: `test`, `lint`, `type` and `build`, where there is one."""

    def holds(self, path: str) -> bool:
        """Whether a path of the repository lies in this project's folder."""
        return self.path == "." or PurePosixPath(path).is_relative_to(self.path)


def detect_projects(repo: Repo) -> list[Project]:
    """The projects that the repository's manifests describe. No code is run to find them."""
    return [
        Project(
            folder,
            language,
            _local_python(repo, folder) if language == "python" else None,
            find_commands(repo.root / folder, language),
        )
        for folder, language in find_folders(repo.files())
    ]


def load_projects(repo: Repo, config: Config) -> list[Project]:
    """The detected projects, with config laid over them and adding to them.

    Where one folder has manifests of two languages, its config is for the language that it names,
    else for the first.
    """
    configured = {str(PurePosixPath(path)): entry for path, entry in config["projects"].items()}
    projects = []
    for found in detect_projects(repo):
        entry = configured.get(found.path, {})
        applies = entry.get("language", found.language) == found.language
        projects.append(_overlay(found, configured.pop(found.path, {}) if applies else {}))
    for path, entry in configured.items():
        language = entry.get("language", "python")
        found = Project(path, language, None, find_commands(repo.root / path, language))
        projects.append(_overlay(found, entry))
    return sorted(projects, key=lambda project: project.path)


def project_of(projects: Sequence[Project], path: str, language: str) -> Project | None:
    """The innermost project of a language that holds a path."""
    holders = [p for p in projects if p.language == language and p.holds(path)]
    return max(holders, key=lambda project: len(PurePosixPath(project.path).parts), default=None)


def interpreter(repo: Repo, project: Project, chosen: str | None = None) -> Path:
    """The Python that runs a project's tests.

    It is `chosen` (`--python`), else config's, else `$VIRTUAL_ENV`'s, else the nearest `.venv`'s,
    else `python3` on PATH. Links are not resolved, as that would leave the virtual environment.
    """
    if chosen:
        if found := _find(chosen, Path.cwd()):
            return found
        raise UsageError(f"--python {chosen} is not a program.", "Name a Python interpreter.")
    if project.python:
        # A linked worktree seldom has an environment of its own, so the others' are tried too.
        for root in (repo.root, *repo.worktrees()):
            if found := _find(project.python, root / project.path):
                return found
        raise UsageError(
            f"The interpreter of project {project.path}, {project.python}, does not exist.",
            "Create that environment, pass --python, or change `python` in .atlas/config.yaml.",
        )
    active = os.environ.get("VIRTUAL_ENV")
    for name in (active and f"{active}/bin/python", _local_python(repo, project.path), "python3"):
        if name and (found := _find(name, repo.root / project.path)):
            return found
    raise AtlasError(
        f"Project {project.path} has no .venv, and python3 is not on PATH.",
        "Pass --python with the interpreter that runs its tests.",
    )


def _overlay(found: Project, entry: Mapping[str, Any]) -> Project:
    commands = {**found.commands, **entry.get("commands", {})}
    return Project(found.path, found.language, entry.get("python"), commands)


def _find(name: str, start: Path) -> Path | None:
    found = shutil.which(start / os.path.expanduser(name) if "/" in name else name)
    return Path(os.path.abspath(found)) if found else None


def _local_python(repo: Repo, folder: str) -> str | None:
    """The interpreter of the nearest virtual environment, as a path from the project's folder."""
    for level in (PurePosixPath(folder), *PurePosixPath(folder).parents):
        for name in _VIRTUAL_ENVIRONMENTS:
            python = repo.root / level / name / "bin" / "python"
            if python.exists() and not _came_with_the_clone(repo, str(level / name)):
                return os.path.relpath(python, repo.root / folder)
    return None


def _came_with_the_clone(repo: Repo, environment: str) -> bool:
    """A committed `.venv` is the repository's program, and runs only if the user names it."""
    tracked = git.fields(repo.git("ls-files", "-z", "--", environment))
    return any(not PurePosixPath(path).name.startswith(".git") for path in tracked)
