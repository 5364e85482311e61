"""The commented `.atlas/config.yaml` that `atlas init` writes."""

import io
from collections.abc import Sequence
from typing import Any

from atlas_store.config import Layer, config_path, keys
from atlas_store.config.approvals import approve
from atlas_store.config.validation import yaml
from atlas_store.files import write_atomically
from atlas_store.repo import Repo
from atlas_verify.projects import Project
from atlasd.templates import render


def write_project_config(repo: Repo, projects: Sequence[Project]) -> bool:
    """Write the config unless there is one. Returns whether it was written.

    What Atlas found by itself is approved, and nothing else that an existing file may hold.
    """
    entries: dict[str, Any] = {}
    for project in projects:
        entries.setdefault(project.path, _entry(project))
    approve(repo, keys.leaves({"projects": entries}))
    path = config_path(repo, Layer.REPO, "config")
    if path.exists():
        return False
    dumped = io.StringIO()
    yaml().dump({"projects": entries}, dumped)
    # The file is for the team, whose environments lie elsewhere, so the interpreter is only noted.
    noted = dumped.getvalue().replace("\n    python: ", "\n    # python: ").rstrip()
    write_atomically(path, render("config.yaml.template", projects=noted).encode())
    return True


def _entry(project: Project) -> dict[str, Any]:
    entry = {
        "language": project.language,
        "python": project.python,
        "commands": dict(project.commands),
    }
    return {key: value for key, value in entry.items() if value}
