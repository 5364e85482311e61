"""Turning a scratch copy of a change back into the change's base."""

import os
import re
import shutil
from collections.abc import Callable

from atlas_miners.roles import is_test
from atlas_miners.syntax.languages import language_of
from atlas_store import git
from atlas_store.change import Change
from atlas_store.repo import Repo
from atlas_verify.definitions import split_inline_tests
from atlas_verify.scratch import ScratchCopy

_SUBMODULE, _LINK = "160000", "120000"
_SNAPSHOT = re.compile(r"(^|/)__snapshots__/|\.snap$")


def revert_to_base(
    copy: ScratchCopy, repo: Repo, change: Change, keep: Callable[[str], bool] = lambda path: False
) -> None:
    """Undo the change in a copy, but for the files to `keep`, such as its new tests.

    Submodules stay as the change has them.
    """
    files = [f for f in change.files if not keep(f.path) and f.mode != _SUBMODULE]
    for file in files:
        if file.path != file.old_path:
            _remove(copy, file.path)
    modes = _modes(repo, change.base) if change.base and files else {}
    for path in (file.old_path for file in files if file.old_path):
        if change.base and modes[path] != _SUBMODULE:
            _restore(copy, path, repo.read_at(change.base, path), modes[path])


def revert_code_to_base(copy: ScratchCopy, repo: Repo, change: Change) -> None:
    """Put the base's code under the change's tests, also those that Rust keeps beside the code."""
    revert_to_base(copy, repo, change, lambda path: is_test(path) or bool(_SNAPSHOT.search(path)))
    for file in change.files:
        language = language_of(file.path)
        is_inline = language and language.name == "rust" and not is_test(file.path)
        if language and is_inline and change.base and file.old_path and file.mode[:3] == "100":
            code, _ = split_inline_tests(repo.read_at(change.base, file.old_path), language)
            _, tests = split_inline_tests((repo.root / file.path).read_bytes(), language)
            copy.write(file.old_path, code + b"\n" + tests)


def _modes(repo: Repo, commit: str) -> dict[str, str]:
    entries = git.fields(repo.git("ls-tree", "-r", "-z", commit))
    return {entry.partition("\t")[2]: entry.partition(" ")[0] for entry in entries}


def _restore(copy: ScratchCopy, path: str, content: bytes, mode: str) -> None:
    copy.write(path, content)
    file = copy.root / path
    if mode == _LINK:
        file.unlink()
        file.symlink_to(os.fsdecode(content))
    else:
        file.chmod(int(mode, 8) & 0o777)


def _remove(copy: ScratchCopy, path: str) -> None:
    """An emptied folder goes too, or Python would still import it as a namespace package."""
    copy.write(path, b"")  # It refuses a path that leads out of the copy.
    (file := copy.root / path).unlink()
    for folder in file.parents:
        if folder == copy.root or any(each.name != "__pycache__" for each in folder.iterdir()):
            break
        shutil.rmtree(folder)
