"""The check's own files, as far as the agent has changed them."""

import posixpath
import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from atlas_store.change import Change, ChangedFile, commit_change, store_working_tree
from atlas_store.repo import Repo
from atlasd.orchestrate.check_files import holds_expectations, sets_checks

_WORD = re.compile(r"[\w./+@-]+")
_LAUNCHER = re.compile(
    r"(ba|z|da)?sh|python[\d.]*|node|ruby|perl|npx|tsx|env|time(out)?|exec|source|\.|uv|poetry"
    r"|bundle|go|run|-.*|\w+=.*|[\d.]+[smh]?"
)
"""A word that may stand before the script that a command runs."""


def files_of_check(command: str, paths: Iterable[str]) -> list[str]:
    """A guess at which of the paths the check runs or obeys.

    They are tests, the settings of test runners, and files that the command names or that would
    stand in for a module that it names.
    """
    words = _WORD.findall(command)
    return sorted(p for p in paths if holds_expectations(p) or sets_checks(p) or _is_in(p, words))


def edits_to_check(repo: Repo, command: str, base: str, changed: Collection[str]) -> Change | None:
    """What to take back to have the check as it was set, if the agent could have weakened it.

    A file that the command only reads is the work itself, and a new test takes nothing away. New
    tests still go with the rest, as they may need what is taken back.
    """
    change = commit_change(repo, store_working_tree(repo), base)
    scripts, words = scripts_of(command), _WORD.findall(command)
    edits, new_tests = [], []
    for file in (*change.files, *map(_as_new, _ignored(repo, changed))):
        paths = {file.path, file.old_path or file.path}
        if paths.isdisjoint(changed):
            continue
        is_script = any(_is_in(path, scripts) for path in paths)
        is_stand_in = is_script and not _is_in(file.path, words, as_module=False)
        is_test = any(map(holds_expectations, paths))
        if any(map(sets_checks, paths)) or (is_script or is_test if file.old_path else is_stand_in):
            edits.append(file)
        elif is_test and not any(_is_in(path, words) for path in paths):
            new_tests.append(file)
    return replace(change, files=(*edits, *new_tests)) if edits else None


def still_changed(repo: Repo, base: str, changed: Collection[str]) -> list[str]:
    """Those of the paths that have not been put back as they were."""
    files = commit_change(repo, store_working_tree(repo), base).files
    differing = {path for file in files for path in (file.path, file.old_path) if path}
    return sorted({*differing.intersection(changed), *_ignored(repo, changed)})


def scripts_of(command: str) -> list[str]:
    """The programs whose exit codes make up the command's. One before a pipe is only read."""
    scripts = []
    for pipeline in re.split(r"&&|\|\||[;\n]", command):
        words = re.findall(r"""(?:"[^"]*"|'[^']*'|[^\s(){}])+""", pipeline.rpartition("|")[2])
        scripts += [word.strip("\"'") for word in words if not _LAUNCHER.fullmatch(word)][:1]
    return scripts


def _is_in(path: str, words: Iterable[str], *, as_module: bool = True) -> bool:
    """A word may be the end of the path, since a command can change its folder."""
    names = {posixpath.normpath(word) for word in words}
    if as_module and path in {f"{name.replace('.', '/')}.py" for name in names}:
        return True
    return any(f"/{path}".endswith(f"/{name}") for name in names)


def _ignored(repo: Repo, changed: Collection[str]) -> list[str]:
    """They are in no tree, and yet in the copy where the check runs."""
    return sorted(path for path in set(changed) - set(repo.files()) if (repo.root / path).is_file())


def _as_new(path: str) -> ChangedFile:
    return ChangedFile(path, None, False, frozenset(), "100644", "", "", changed_type=False)
