"""Turning a scratch copy of a change back into the change's base."""

import shutil
from collections.abc import Callable

from atlas_store.change import Change
from atlas_store.repo import Repo
from atlas_verify.scratch import ScratchCopy

_SUBMODULE, _LINK = "160000", "120000"


def revert_to_base(
    copy: ScratchCopy, repo: Repo, change: Change, keep: Callable[[str], bool] = lambda path: False
) -> None:
    """Undo the change in a copy, but for the files to `keep`, such as its new tests.

    Submodules and links stay as the change has them.
    """
    files = [f for f in change.files if not keep(f.path) and f.mode not in (_SUBMODULE, _LINK)]
    for file in files:
        if file.path != file.old_path:
            _remove(copy, file.path)
    for file in files:
        if change.base and file.old_path:
            copy.write(file.old_path, repo.read_at(change.base, file.old_path))


def _remove(copy: ScratchCopy, path: str) -> None:
    """An emptied folder goes too, or Python would still import it as a namespace package."""
    copy.write(path, b"")  # It refuses a path that leads out of the copy.
    (file := copy.root / path).unlink()
    for folder in file.parents:
        if folder == copy.root or any(each.name != "__pycache__" for each in folder.iterdir()):
            break
        shutil.rmtree(folder)
