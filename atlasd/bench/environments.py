"""The dependencies of an old commit: installed once by its set-up command, then lent to copies."""

import hashlib
import json
import os
import re
import shlex
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Event

from atlas_store import git
from atlas_store.config import Config
from atlas_store.config.approvals import approvals_of, approve, fingerprint
from atlas_store.errors import AtlasError
from atlas_store.files import write_atomically
from atlas_store.locks import holding
from atlas_store.repo import BorrowingRepo, Repo
from atlas_verify.commit_checkout import holds_dependencies, ignored_in_both, lend
from atlas_verify.polygraph.command_runner.transcript import Transcript
from atlas_verify.projects import Project, interpreter
from atlas_verify.sandbox import Sandbox
from atlas_verify.throwaway import remove, throwaway_folder
from atlasd.bench.copies import isolate
from atlasd.bench.tasks import Task

_KEY = ("bench", "setup")
_SETUP_SECONDS = 1800
_KEPT_SECONDS = 60 * 86400
_MANIFEST = re.compile(
    r"""(^|/)(pyproject\.toml|setup\.(py|cfg)|package\.json|go\.(mod|sum)|Cargo\.toml|Gemfile
      | pom\.xml|build\.gradle(\.kts)?|[^/]*(requirements|constraints)([^/]*|/[^/]*)\.txt
      | [^/]*[.-]lock(\.json|\.yaml)?)$""",
    re.VERBOSE,
)
_VERSION_FILE = re.compile(r"(^|/)_*version_*\.py$")
_BUILT_CODE = {"build", "dist", "__pycache__"}
_WAYS_TO_REGISTRIES = """
    HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy PIP_INDEX_URL PIP_CERT
    PIP_EXTRA_INDEX_URL UV_DEFAULT_INDEX UV_INDEX_URL npm_config_registry GOPROXY
    """.split()  # noqa: SIM905


class SetupError(AtlasError):
    """A set-up command failed."""


@dataclass(frozen=True)
class Stage:
    """An isolated copy of a task's base, and the config under which its code runs there."""

    repo: Repo
    config: Config
    project: Project


def is_approved(repo: Repo, config: Config, setup: str) -> bool:
    """Whether the user gave or approved a command. An imported ledger can hold any."""
    return setup in ("", config["bench"].get("setup")) or (
        fingerprint(_KEY, setup) in approvals_of(repo)
    )


def approve_setup(repo: Repo, setup: str) -> None:
    """Let a set-up command run for this clone."""
    approve(repo, [(_KEY, setup)])


def overlaid(config: Config, **sections: Mapping[str, object]) -> Config:
    """A config with some keys of some sections replaced."""
    changed = {name: {**config[name], **keys} for name, keys in sections.items()}
    return replace(config, values={**config.values, **changed})


@contextmanager
def staged(
    repo: Repo, config: Config, task: Task, cancel: Event, depth: int = 1
) -> Iterator[Stage]:
    """The task's base. The sandbox shows its code the dependencies, and no more of `repo`."""
    python = _python(repo, task)
    with throwaway_folder() as folder:
        copy = isolate(repo.root, task.base, folder / repo.root.name, depth)
        if task.setup:
            lender, paths = _installed(repo, config, task, python, cancel)
            python = python and lender.with_name("venv") / "bin" / "python"
        else:
            lender = repo.root
            paths = [
                path
                for path in ignored_in_both(repo, copy)
                if holds_dependencies(lender / path) or _VERSION_FILE.search(path)
            ]
        linked = [lender / path for path in paths if _lend(lender, copy, path)]
        if python and holds_dependencies(python.parent.parent):
            linked.append(python.parent.parent)
        ignored = [f"/{path.rstrip('/')}" for path in paths] + ["__pycache__", ".pytest_cache"]
        write_atomically(copy.git_dir / "info" / "exclude", os.fsencode("\n".join(ignored)))
        later = (*repo.worktrees(), repo.common_dir)
        own = BorrowingRepo(copy.root, copy.git_dir, copy.common_dir, lender, (*linked,), later)
        project = Project(task.project, task.language, str(python) if python else None, {})
        yield Stage(own, _config_in(own, config, task, project), project)


def _lend(lender: Path, copy: Repo, path: str) -> bool:
    place = copy.root / path
    is_free = not os.path.lexists(place) and place.parent.resolve() == place.parent
    return is_free and place.parent.is_dir() and lend(lender / path, place)


def _python(repo: Repo, task: Task) -> Path | None:
    if task.language != "python":
        return None
    if task.python and (repo.root / task.python).exists():
        return repo.root / task.python
    return interpreter(repo, Project(task.project, task.language, None, {}))


def _config_in(copy: Repo, config: Config, task: Task, project: Project) -> Config:
    entry: dict[str, object] = {"language": task.language}
    entry |= {"commands": {"test": task.test_command}} if task.test_command else {}
    variables = list(config["sandbox"]["variables"])
    if project.python:
        entry["python"] = project.python
        # The copy's code must come before any installed version of the project.
        folder = copy.root / task.project
        roots = [folder] if (folder / "src/__init__.py").exists() else [folder / "src", folder]
        variables.append(f"PYTHONPATH={':'.join(map(str, roots))}")
    config = overlaid(config, sandbox={"variables": variables})
    return replace(config, values={**config.values, "projects": {task.project: entry}})


def _installed(
    repo: Repo, config: Config, task: Task, python: Path | None, cancel: Event
) -> tuple[Path, list[str]]:
    """The tree in which the set-up ran, and what it left. Equal manifests share one."""
    rows = git.fields(repo.git("ls-tree", "-r", "-z", task.commit))
    manifests = [row for row in rows if _MANIFEST.search(row.partition("\t")[2])]
    written = datetime.fromtimestamp(task.written_at, UTC)
    month_end = (written.replace(day=1) + timedelta(days=32)).strftime("%Y-%m-01")
    date = month_end if "ATLAS_TASK_DATE" in task.setup else ""
    recipe = json.dumps([str(repo.common_dir), task.project, task.setup, str(python), date])
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "atlas/bench-v1")
    cache.mkdir(parents=True, exist_ok=True)
    key = hashlib.sha256(os.fsencode("\0".join([recipe, *manifests]))).hexdigest()[:20]
    folder = cache.resolve() / key
    with holding(folder.with_suffix(".lock"), "an environment", 2 * _SETUP_SECONDS):
        if not (listing := folder.with_suffix(".json")).exists() or not folder.exists():
            _prune(cache)
            remove(listing)
            remove(folder)
            left = _set_up(repo, config, task, python, folder, date, cancel)
            write_atomically(listing, json.dumps(left).encode())
        listing.touch()
        return folder / "tree", json.loads(listing.read_bytes())


def _set_up(
    repo: Repo,
    config: Config,
    task: Task,
    python: Path | None,
    folder: Path,
    date: str,
    cancel: Event,
) -> list[str]:
    tree = isolate(repo.root, task.commit, folder / "tree", depth=1)
    variables = [*config["sandbox"]["variables"], *_WAYS_TO_REGISTRIES]
    online = overlaid(config, sandbox={"network": True, "variables": variables})
    programs = [python] if python else []
    box = Sandbox.create(tree, online, programs=programs, writable=[folder, tree.root])
    script, venv = task.setup, shlex.quote(str(folder / "venv"))
    if python:
        script = f"{shlex.quote(str(python))} -m venv {venv}\n. {venv}/bin/activate\n{script}"
    argv, env = ["/bin/sh", "-ec", script], {"ATLAS_TASK_DATE": date}
    done = box.run(
        argv, cwd=tree.root / task.project, seconds=_SETUP_SECONDS, env=env, cancelled=cancel
    )
    if done.code or done.timed_out:
        remove(folder)
        raise SetupError(f"`{task.setup}` failed:\n{Transcript.of(done).ending}", "Mend it.")
    left = git.fields(tree.git("ls-files", "-z", "--others", "--directory"))
    # Other tasks share this tree, and its code may be their solution.
    for path in (*git.fields(tree.git("ls-files", "-z")), ".git"):
        if (tree.root / path).parent.resolve().is_relative_to(tree.root):
            remove(tree.root / path)
    return [path for path in left if Path(path).name not in _BUILT_CODE]


def _prune(cache: Path) -> None:
    for listing in cache.glob("*.json"):
        with suppress(FileNotFoundError):
            if time.time() - listing.stat().st_mtime > _KEPT_SECONDS:
                remove(listing)
                remove(listing.with_suffix(""))
