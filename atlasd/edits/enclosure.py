"""The sandbox of an agent's shell: the worktree is writable, but for what only a person changes."""

import os
import re
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from atlas_miners.likely_secrets import find_secrets
from atlas_store import git
from atlas_store.config import Config
from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlas_verify.projects import interpreter, load_projects
from atlas_verify.sandbox import Sandbox
from atlasd.edits.places import is_environment
from atlasd.edits.snapshot import Listing

AGENT_SHELL = "ATLAS_AGENT_SHELL"
"""Set for the commands of an agent, so that Atlas does not take them for the user's."""
_MAX_MOUNTS = 500
_KEY_NAME = re.compile(r"API_?KEY$|^AWS_(SECRET_ACCESS_KEY|SESSION_TOKEN|BEARER_TOKEN)")
_ANY_FILE = "\0"


def find_bash() -> str:
    """The shell that runs commands."""
    return shutil.which("bash") or "/bin/sh"


def programs_of(repo: Repo, config: Config) -> list[Path]:
    """The shell and the projects' interpreters. The last, the outermost one's, leads PATH."""
    programs = [Path(find_bash())]
    for project in reversed(load_projects(repo, config)):
        if project.language == "python":
            with suppress(AtlasError):  # The shell is of use without it.
                programs.append(interpreter(repo, project))
    return programs


def frozen_paths(root: Path, listing: Listing, is_restrained: Callable[[str], bool]) -> list[str]:
    """The fewest files and folders that cover what is restrained, or can run code unseen."""
    paths = listing.files | listing.ignored
    restrained = set(filter(is_restrained, paths))
    free = {path.rpartition("/")[0] for path in paths - restrained}
    free |= {str(above) for folder in free for above in PurePosixPath(folder).parents}

    def widest(path: str) -> str:
        folders = map(str, PurePosixPath(path).parents[-2::-1])
        whole = (f for f in folders if f not in free and is_restrained(f"{f}/{_ANY_FILE}"))
        return next(whole, path.rstrip("/"))

    found = {*map(widest, restrained), *_unseen_programs(root, listing)}
    # A mount follows links, and would show what lies behind one.
    real = (p for p in found if os.path.realpath(root / p) == str(root / p) and (root / p).exists())
    return sorted(real, key=lambda path: (path.count("/"), path))[:_MAX_MOUNTS]


def _unseen_programs(root: Path, listing: Listing) -> Iterator[str]:
    """What git or the tests will run, and no diff shows."""
    yield from (f"{path.rstrip('/')}/.git" for path in listing.repositories)
    folders = {path[:-1] for path in listing.ignored if path.endswith("/")}
    folders |= {p.rpartition("/")[0] for p in listing.ignored if p.endswith("/pyvenv.cfg")}
    yield from (folder for folder in folders if is_environment(root / folder))
    asked = git.run(root, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
    hooks = Path(os.fsdecode(asked.removesuffix(b"\n")))
    if root in hooks.parents and not hooks.is_relative_to(root / ".git"):
        yield hooks.relative_to(root).as_posix()


def enclose(
    repo: Repo,
    config: Config,
    programs: Sequence[Path],
    scratch: Path,
    frozen: Sequence[str] | None,
    hidden_variables: Collection[str],
) -> Sandbox:
    """With no `frozen`, all of the worktree is. `scratch` is `$TMPDIR`."""
    sandbox = Sandbox.create(
        repo,
        config,
        programs=programs,
        writable=[scratch] if frozen is None else [scratch, repo.root],
        frozen=[repo.root / path for path in frozen or ()],
    )
    # `sandbox.variables` may grant the tests a key. A model's shell gets none.
    environment = {
        name: value
        for name, value in sandbox.environment.items()
        if name not in hidden_variables and not _KEY_NAME.search(name)
        if all(secret.is_guess for secret in find_secrets(value))
    }
    fixed = {"TMPDIR": str(scratch), "TERM": "dumb", "PAGER": "cat", "GIT_OPTIONAL_LOCKS": "0"}
    fixed[AGENT_SHELL] = "1"
    # Bytecode would be left in the worktree, and would hide a same-size edit within its second.
    return replace(sandbox, environment={**environment, **fixed, "PYTHONDONTWRITEBYTECODE": "1"})
