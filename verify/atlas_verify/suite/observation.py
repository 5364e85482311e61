"""Sending the observer into a Python test command, and reading what it saw."""

import json
import os
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from atlas_verify.projects import Project
from atlas_verify.suite.results import Lines, Outcome, Recorder, Side, SuiteRun, TestResult
from atlas_verify.suite.workbench import Workbench

_OBSERVER = Path(__file__).with_name("observer")
_PACKAGE = "atlas_observer"
_SITECUSTOMIZE = f"""\
import sys
if sys.version_info >= (3, 9):
    from {_PACKAGE}.startup import start
    start()
"""
_SETS_PYTHONPATH = re.compile(r"\bPYTHONPATH=")
NEVER_ENDED = "It never ended: it hung, or its process died."

Entry = dict[str, Any]


@dataclass(frozen=True)
class Plan:
    """What the observer is to do. With no field set, it hears the result of every test."""

    lines: Lines = field(default_factory=dict)
    """The lines to watch, by file."""
    recorder: Recorder | None = None
    only: Collection[str] | None = None
    groups: Collection[str] = ()
    """Those names in `only` that stand for a file or a class of tests."""
    files: Collection[str] | None = None
    """The only files that pytest needs to read."""
    lists: bool = False
    """Whether to list the tests and run none."""


def observe(bench: Workbench, project: Project, command: str, side: Side, plan: Plan) -> SuiteRun:
    """Run a test command as it is written. What is neither pytest nor unittest only runs."""
    box = bench.sandbox(project)
    root = box.inside(bench.copy.root)
    with tempfile.TemporaryDirectory(dir=bench.copy.cache, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        _lay_out(folder, plan, root, _module_names(bench.repo.root, plan.lines))
        search = ":".join(filter(None, (name, box.environment.get("PYTHONPATH"))))
        kept = _SETS_PYTHONPATH.sub(lambda found: f'{found[0]}"$ATLAS_OBSERVER":', command)
        transcript = bench.run(project, kept, side, {"PYTHONPATH": search, "ATLAS_OBSERVER": name})
        entries, recorded = list(_entries(folder / "journals")), files_in(folder / "recorded")
    return SuiteRun(
        command,
        transcript,
        _shadowing(entries, root),
        _results(entries, root),
        frozenset(test for entry in entries for test in entry.get("listed", ())),
        _by_file([place for entry in entries for place in entry.get("reached", ())]),
        recorded,
        unprobed=frozenset(entry["unprobed"] for entry in entries if "unprobed" in entry),
    )


def _lay_out(folder: Path, plan: Plan, root: Path, modules: Mapping[str, str]) -> None:
    shutil.copytree(_OBSERVER, folder / _PACKAGE, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "sitecustomize.py").write_text(_SITECUSTOMIZE)
    (folder / "journals").mkdir()
    (folder / "recorded").mkdir()
    recorder = plan.recorder
    functions = recorder.functions if recorder else {}
    told = {
        "root": str(root),
        "lines": {**dict.fromkeys(functions, ()), **plan.lines},
        "modules": modules,
        "recorder": recorder and str(recorder.script),
        "functions": dict(functions),
        "settings": recorder and recorder.settings,
        "only": plan.only,
        "groups": plan.groups,
        "files": plan.files,
        "lists": plan.lists,
    }
    (folder / "plan.json").write_text(json.dumps(told, default=list))


def _module_names(root: Path, paths: Collection[str]) -> dict[str, str]:
    """The files that lie in packages, by the names under which they are imported."""
    names = {}
    for path in paths:
        parts = path.removesuffix(".py").split("/")
        top = len(parts) - 1
        while top and root.joinpath(*parts[:top], "__init__.py").exists():
            top -= 1
        if top < len(parts) - 1:
            names[".".join(parts[top:]).removesuffix(".__init__")] = path
    return names


def files_in(folder: Path) -> dict[str, bytes]:
    """What a run left in a folder. The tests can write there too, so no link is followed."""
    if folder.is_symlink():
        return {}
    files = (file for file in folder.glob("*") if file.is_file() and not file.is_symlink())
    return {file.name: file.read_bytes() for file in sorted(files)}


def _entries(folder: Path) -> Iterator[Entry]:
    for content in files_in(folder).values():
        for line in content.splitlines():
            with suppress(ValueError):  # A process that is killed leaves half a line.
                yield json.loads(line)


def _results(entries: list[Entry], root: Path) -> dict[str, TestResult]:
    endings = {entry["turn"]: entry for entry in entries if "outcome" in entry}
    reached: dict[str | None, list[tuple[str, int]]] = defaultdict(list)
    for entry in entries:
        reached[entry.get("turn")] += entry.get("reached", ())
    results: dict[str, TestResult] = {}
    for entry in (entry for entry in entries if "test" in entry):
        ending = endings.get(entry["turn"], {"outcome": "failed", "message": NEVER_ENDED})
        result = TestResult(
            entry["test"],
            Outcome(ending["outcome"]),
            message=ending["message"],
            reached=_by_file(reached[entry["turn"]]),
        )
        if entry["file"] and entry["file"].startswith(f"{root}/"):
            result = replace(result, path=os.path.relpath(entry["file"], root), line=entry["line"])
        # A command may run a test twice, as under two settings.
        if result.name not in results or result.outcome.is_red:
            results[result.name] = result
    return results


def _by_file(places: list[tuple[str, int]]) -> Lines:
    lines = defaultdict(set)
    for path, line in places:
        lines[path].add(line)
    return {path: frozenset(found) for path, found in lines.items()}


def _shadowing(entries: list[Entry], root: Path) -> str | None:
    loaded = {entry.get("loaded") for entry in entries}
    for entry in entries:
        if "by" not in entry or entry["shadowed"] in loaded:
            continue
        path, by = entry["shadowed"], entry["by"]
        is_other_checkout = by.endswith(f"/{path}") and not by.startswith(f"{root}/")
        if "-packages/" in by or is_other_checkout:
            fix = "install this worktree as editable"
            return f"the tests import an installed copy of {path}, {by}: {fix}"
    return None
