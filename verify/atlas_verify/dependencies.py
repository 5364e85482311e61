"""Installed packages that git was not told to ignore, and so takes for the user's new work."""

import re
from collections import Counter

from atlas_store import git
from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlas_store.words import a_few

MAX_FILES = 100
"""A folder with no more untracked files than this may be a fixture of the tests."""
_PACKAGES = re.compile(r"(?:^|.*?/)node_modules/")
_VENV_FILE = "pyvenv.cfg"


def refuse_unignored_dependencies(repo: Repo) -> None:
    """They would be linted, mutated and signed as a part of the change, which takes minutes."""
    paths = git.fields(repo.git("ls-files", "-z", "--others", "--exclude-standard"))
    venvs = [path.removesuffix(_VENV_FILE) for path in paths if path.endswith(f"/{_VENV_FILE}")]
    sizes = Counter(_holder(path, venvs) for path in paths)
    if folders := sorted(name for name, size in sizes.items() if name and size > MAX_FILES):
        raise AtlasError(
            f"Git does not ignore the installed packages in {a_few(folders)}, "
            "so they would count as your change.",
            f"Add {a_few(folders)} to .gitignore, or to .git/info/exclude.",
        )


def _holder(path: str, venvs: list[str]) -> str:
    """The folder of dependencies that a file lies in, or nothing."""
    packages = _PACKAGES.match(path)
    return next(filter(path.startswith, venvs), packages[0] if packages else "")
