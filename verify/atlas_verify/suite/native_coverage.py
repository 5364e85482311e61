"""Which lines a run left unreached, from the coverage that Go and Node have built in."""

import json
import posixpath
import re
import shlex
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from atlas_verify.projects import Project
from atlas_verify.suite.observation import files_in
from atlas_verify.suite.results import Lines, Side, SuiteRun
from atlas_verify.suite.workbench import Workbench

_GO_TEST = re.compile(r"\bgo test\b(?!.* -cover)")
_GO_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
_GO_BLOCK = re.compile(r"^(.+):(\d+)\.\d+,(\d+)\.\d+ [1-9]\d* (\d+)$", re.MULTILINE)


def run_with_coverage(
    bench: Workbench, project: Project, command: str, paths: Collection[str]
) -> SuiteRun:
    """Run a test command on the change. Files that it does not measure are not in `missed`."""
    with tempfile.TemporaryDirectory(dir=bench.copy.cache, ignore_cleanup_errors=True) as name:
        packages = {posixpath.dirname(p) or "." for p in paths if p.endswith(".go")}
        covered = ",".join(f"./{posixpath.relpath(each, project.path)}" for each in packages)
        options = shlex.join([f"-coverpkg={covered}", f"-coverprofile={name}/go"])
        measured = _GO_TEST.sub(lambda _: f"go test {options}", command) if packages else command
        is_built = project.language == "javascript" and project.commands.get("build")
        is_watched = any(is_built or path.endswith((".js", ".cjs", ".mjs")) for path in paths)
        env = {"NODE_V8_COVERAGE": name} if is_watched else {}
        transcript = bench.run(project, measured, Side.CHANGE, env)
        reports = files_in(Path(name))
    if transcript.timed_out or transcript.refusals or not transcript.is_whole:
        return SuiteRun(command, transcript)
    if "go" in reports:
        return SuiteRun(command, transcript, missed=_go(bench, project, reports["go"]))
    root = f"{bench.sandbox(project).inside(bench.copy.root)}/"
    scripts = list(_scripts(reports, root))
    loaded = frozenset(path for path, _ in scripts)
    return SuiteRun(command, transcript, missed=_node(bench, scripts, paths), loaded=loaded)


def _go(bench: Workbench, project: Project, profile: bytes) -> Lines:
    manifest = bench.repo.root / project.path / "go.mod"
    module = manifest.exists() and _GO_MODULE.search(manifest.read_text(errors="replace"))
    if not module:
        return {}
    known: dict[str, set[int]] = defaultdict(set)
    reached: dict[str, set[int]] = defaultdict(set)
    for name, first, last, count in _GO_BLOCK.findall(profile.decode(errors="replace")):
        path = posixpath.normpath(project.path + name.removeprefix(module[1]))
        (reached if int(count) else known)[path].update(range(int(first), int(last) + 1))
    return {path: frozenset(known[path] - reached[path]) for path in {*known, *reached}}


def _node(bench: Workbench, scripts: list[tuple[str, Any]], paths: Collection[str]) -> Lines:
    """A line is missed if every process that loaded its file missed it."""
    missed: dict[str, frozenset[int]] = {}
    for path, functions in scripts:
        if path in paths:
            source = (bench.repo.root / path).read_bytes().decode(errors="replace")
            if (lines := _missed_lines(source, functions)) is not None:
                missed[path] = missed.get(path, lines) & lines
    return missed


def _scripts(reports: dict[str, bytes], root: str) -> Iterator[tuple[str, Any]]:
    """Each script of the worktree's own that a process loaded, with the counts of its functions."""
    for report in reports.values():
        with suppress(ValueError):  # A process that is killed leaves half a report.
            for script in json.loads(report)["result"]:
                place = unquote(script["url"]).removeprefix("file://")
                if place.startswith(root) and "/node_modules/" not in place:
                    yield place.removeprefix(root), script["functions"]


def _missed_lines(source: str, functions: list[Any]) -> frozenset[int] | None:
    """None if what ran was not this text, as after a transpiler. V8 counts UTF-16 units."""
    spans = [(r["startOffset"], r["endOffset"], r["count"]) for f in functions for r in f["ranges"]]
    if max((end for _, end, _ in spans), default=0) != _units(source):
        return None
    ran = bytearray(_units(source))
    for start, end, count in sorted(spans, key=lambda span: span[0] - span[1]):
        ran[start:end] = bytes([count > 0]) * (end - start)
    missed, offset = set(), 0
    for number, line in enumerate(source.split("\n"), 1):
        if line.strip() and not ran[offset + len(line) - len(line.lstrip())]:
            missed.add(number)
        offset += _units(line) + 1
    return frozenset(missed)


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
