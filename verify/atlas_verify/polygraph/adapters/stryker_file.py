"""Reading a Stryker report, and finding the folder of this repository that it is about."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlas_verify.polygraph.documents import read_document
from atlas_verify.polygraph.exports.elements import STATUS_NAMES

_FIX = "Name the file of Stryker's `json` reporter, such as reports/mutation/mutation.json."
_VERSIONS = ("1", "2")
_STATUSES = (*STATUS_NAMES.values(), "CompileError", "RuntimeError", "Ignored")
_KINDS = {str: "text", int: "a whole number", list: "a list", dict: "an object"}

# What is read of the format. `?` marks what may be absent or null, and `*` stands for any key.
# jsonschema would take a minute over the mutants of a large report.
_POSITION = {"line": int, "column": int}
_MUTANT = {
    "id": object,
    "mutatorName": str,
    "status": _STATUSES,
    "location": {"start": _POSITION, "end": _POSITION},
    "replacement?": str,
    "statusReason?": str,
    "killedBy?": [str],
    "coveredBy?": [str],
}
_REPORT = {
    "files": {"*": {"source": str, "mutants": [_MUTANT]}},
    "testFiles?": {"*": {"source?": str, "tests": [{"id": str, "name": str}]}},
    "projectRoot?": str,
    "framework?": {"name": str},
}


@dataclass(frozen=True)
class Entry:
    """A mutated file, as the report has it."""

    source: str
    mutants: Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class StrykerReport:
    """A report whose paths are from the root of the repository."""

    tool: str
    folder: str
    files: Mapping[str, Entry]
    test_sources: dict[str, str]
    test_names: Mapping[str, str]
    """By the ids that mutants use."""


def read_report(repo: Repo, file: Path) -> StrykerReport:
    """Raises `UsageError` for a file that is no report, or is about another repository."""
    document = read_document(file, _FIX)
    if not isinstance(document, dict) or "schemaVersion" not in document:
        raise UsageError(f"{file} is no mutation report: it has no schemaVersion.", _FIX)
    if (version := str(document["schemaVersion"])).partition(".")[0] not in _VERSIONS:
        cause = f"{file} has schemaVersion {version[:20]}, and Atlas reads 1 and 2."
        raise UsageError(cause, "Upgrade Atlas.")
    try:
        document = _checked(document, _REPORT, "")
    except ValueError as error:
        raise UsageError(f"{file} is no valid mutation report: {error}.", _FIX) from None
    tests = document.get("testFiles", {})
    folder, paths = _place(repo, file, document)
    return StrykerReport(
        document.get("framework", {}).get("name", "Stryker"),
        folder,
        {paths[key]: Entry(**entry) for key, entry in document["files"].items()},
        {paths[key]: entry["source"] for key, entry in tests.items() if key and "source" in entry},
        {
            test["id"]: f"{paths[key]}::{test['name']}"
            if key not in ("", test["name"])
            else test["name"]
            for key, entry in tests.items()
            for test in entry["tests"]
        },
    )


def _checked(value: Any, shape: Any, where: str) -> Any:
    """The parts of a value that a shape names. Raises `ValueError` where it does not fit."""
    kind = type(shape) if isinstance(shape, dict | list) else shape
    if isinstance(shape, tuple):
        if value not in shape:
            raise ValueError(f"{where} is not one of {', '.join(shape)}")
    elif value is None or not isinstance(value, kind):
        raise ValueError(f"{where} is {'missing' if value is None else f'not {_KINDS[kind]}'}")
    if isinstance(shape, list):
        return [_checked(item, shape[0], f"{where}/{n}") for n, item in enumerate(value)]
    if isinstance(shape, dict):
        wanted = dict.fromkeys(value, shape["*"]) if "*" in shape else _present(value, shape)
        return {k: _checked(value.get(k), inner, f"{where}/{k}") for k, inner in wanted.items()}
    return value


def _present(value: Mapping[str, Any], shape: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key.removesuffix("?"): inner
        for key, inner in shape.items()
        if not key.endswith("?") or value.get(key[:-1]) is not None
    }


def _place(repo: Repo, file: Path, document: Mapping[str, Any]) -> tuple[str, dict[str, str]]:
    """The project's folder, and the path of each key. The report may come from any machine."""
    keys = [*document["files"], *document.get("testFiles", {})]
    names = {key: PureWindowsPath(key).as_posix() for key in keys}
    root = PureWindowsPath(document.get("projectRoot", "")).as_posix()
    if absolute := [name for name in names.values() if PureWindowsPath(name).root]:
        shared = posixpath.commonpath([f"/{posixpath.dirname(name)}" for name in absolute])
        root = shared
        names |= {k: posixpath.relpath(f"/{n}", shared) for k, n in names.items() if n in absolute}
    known = set(repo.files())

    def paths_in(folder: str) -> dict[str, str]:
        return {key: posixpath.normpath(f"{folder}/{name}") for key, name in names.items()}

    folder = max(_folders(repo, file, root), key=lambda f: len(known & {*paths_in(f).values()}))
    paths = paths_in(folder)
    if document["files"] and known.isdisjoint(paths.values()):
        raise UsageError(
            f"{file} is about {keys[0]}, which this repository does not have.",
            "Import it in the folder in which Stryker ran.",
        )
    return folder, paths


def _folders(repo: Repo, file: Path, root: str) -> Iterator[str]:
    """Where Stryker may have run, the likeliest first."""
    parts = PurePosixPath(root.lstrip("/")).parts
    if Path(root).is_relative_to(repo.root):
        yield Path(root).relative_to(repo.root).as_posix()
    yield from ("/".join(parts[start:]) for start in range(len(parts)))
    for folder in (*file.resolve().parents, Path.cwd(), repo.root):
        if folder.is_relative_to(repo.root):
            yield folder.relative_to(repo.root).as_posix()
