import json

import pytest

from atlas_store.config import Layer
from atlas_store.config.editing import set_setting
from atlas_store.errors import UsageError
from atlas_verify.projects import detect_projects, interpreter, load_projects, project_of

MONOREPO = {
    "api/pyproject.toml": "[tool.ruff]\n[tool.mypy]\n",
    "api/shop/__init__.py": "",
    "api/shop/setup.py": "",
    "api/tests/fixtures/sample/pyproject.toml": "",
    "site/manage.py": "",
    "web/package.json": "\ufeff" + json.dumps({"scripts": {"test": "vitest", "typecheck": "tsc"}}),
    "pnpm-lock.yaml": "",
    "broken/package.json": "{",
    "go.mod": "",
}


def program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("#!/bin/sh\n")
    path.chmod(0o755)
    return path


def test_a_monorepo_has_a_project_for_each_manifest_with_its_own_commands(repository):
    repository.write(MONOREPO)
    found = {project.path: project for project in detect_projects(repository.repo)}
    assert list(found) == [".", "api", "broken", "site", "web"]
    assert list(found["api"].commands) == ["test", "lint", "type"]
    assert found["site"].commands == {"test": "python manage.py test"}
    assert found["web"].commands == {"test": "pnpm run test", "type": "pnpm run typecheck"}
    assert found["broken"].commands == {}


def test_scripts_named_check_are_found_and_yield_to_the_usual_names(repository):
    scripts = '{"scripts": {"check:type": "tsc", "check:lint": "eslint .", "lint": "eslint ."}}'
    repository.write({"package.json": scripts})
    [project] = detect_projects(repository.repo)
    assert project.commands == {"lint": "npm run lint", "type": "npm run check:type"}


def test_python_files_with_no_manifest_make_the_root_a_project(repository):
    repository.write({"tool.py": ""})
    assert [(p.path, p.language) for p in detect_projects(repository.repo)] == [(".", "python")]


def test_a_file_belongs_to_the_innermost_project_of_its_language(repository):
    repository.write({**MONOREPO, "pyproject.toml": ""})
    projects = load_projects(repository.repo, repository.config)
    assert project_of(projects, "api/shop/cart.py", "python").path == "api"
    assert project_of(projects, "apiary/bee.py", "python").path == "."
    assert project_of(projects, "api/tool.go", "go").path == "."
    assert project_of(projects, "api/lib.rs", "rust") is None


def test_config_is_laid_over_what_was_found_and_can_add_a_project(repository):
    repository.write(MONOREPO)
    set_setting(repository.repo, Layer.REPO, ("projects", "api/", "commands", "test"), "tox")
    set_setting(repository.repo, Layer.REPO, ("projects", "jobs", "python"), "python3.12")
    found = {p.path: p for p in load_projects(repository.repo, repository.config)}
    assert (found["api"].commands["test"], "lint" in found["api"].commands) == ("tox", True)
    assert found["jobs"].python == "python3.12"


def test_the_interpreter_is_the_flag_then_config_then_the_active_then_the_local_one(
    repository, tmp_path, monkeypatch
):
    repository.write({"api/pyproject.toml": ""})

    def chosen(flag=None):
        (project,) = load_projects(repository.repo, repository.config)
        return interpreter(repository.repo, project, flag)

    assert chosen().name == "python3"
    assert program(repository.root / ".venv/bin/python") == chosen()
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "active"))
    assert program(tmp_path / "active/bin/python") == chosen()
    set_setting(repository.repo, Layer.REPO, ("projects", "api", "python"), "env/python")
    with pytest.raises(UsageError, match="env/python, does not exist"):
        chosen()
    assert program(repository.root / "api/env/python") == chosen()
    assert program(tmp_path / "flag") == chosen(str(tmp_path / "flag"))


def test_an_environment_that_came_with_the_clone_is_never_chosen(repository):
    program(repository.root / "theirs/bin/python")
    (repository.root / "venv").symlink_to("theirs")
    repository.commit({"pyproject.toml": ""})
    (project,) = detect_projects(repository.repo)
    assert project.python is None
    assert not interpreter(repository.repo, project).is_relative_to(repository.root)
