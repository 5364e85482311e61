"""A report in the JSON schema of mutation-testing-elements, which Stryker's viewer shows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, count
from pathlib import Path, PurePosixPath
from typing import Any

from atlas_miners.syntax.languages import language_of
from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlas_verify.polygraph.mutants import Mutant
from atlas_verify.polygraph.outcomes import Status
from atlas_verify.polygraph.positions import Positions
from atlas_verify.polygraph.report import Excuse, Report, Result

STATUS_NAMES = {
    Status.KILLED: "Killed",
    Status.SURVIVED: "Survived",
    Status.UNCOVERED: "NoCoverage",
    Status.TIMEOUT: "Timeout",
    Status.NOT_RUN: "Pending",
}


def to_mutation_report(repo: Repo, report: Report, version: str) -> dict[str, Any]:
    """The document. It holds the source of each mutated file, which is read from the worktree."""
    results: dict[str, list[Result]] = defaultdict(list)
    for result in report.mutants:
        results[result.path].append(result)
    paths = sorted({*results, *(each.path for each in report.excused)})
    known, ids = set(repo.files()), count(1)
    files = {}
    for path in paths:
        source = _source(repo.root / path if path in known else None, path, results[path])
        excused = [each for each in report.excused if each.path == path]
        mutants = [{"id": str(next(ids)), **m} for m in _mutants(source, results[path], excused)]
        files[path] = {"language": _language(path), "source": _text(source), "mutants": mutants}
    percent = round(report.threshold * 100)
    return {
        "schemaVersion": "2",
        "thresholds": {"high": percent, "low": percent},
        "projectRoot": str(repo.root),
        "framework": {"name": "Atlas Polygraph", "version": version},
        "files": files,
        "testFiles": _test_files(report.mutants),
    }


def _source(file: Path | None, path: str, results: Sequence[Result]) -> bytes:
    if file and file.is_file():
        source = file.read_bytes()
        if all(each.diff in ("", _mutant(each).diff(source)) for each in results):
            return source
    raise AtlasError(f"{path} has changed since it was mutated.", "Run Polygraph again.")


def _mutant(result: Result) -> Mutant:
    replacement = result.replacement.encode(errors="surrogateescape")
    return Mutant(result.path, result.line, result.start, result.end, replacement, "", "")


def _mutants(
    source: bytes, results: Sequence[Result], excused: Sequence[Excuse]
) -> Iterator[dict[str, Any]]:
    positions = Positions(source)
    for result in results:
        optional = {
            "description": result.hint,
            "statusReason": result.reason,
            "killedBy": result.killed_by and [result.killed_by],
            "coveredBy": list(result.tests),
            "testsCompleted": result.tests_run,
        }
        yield {
            "mutatorName": result.operator,
            "status": STATUS_NAMES[result.status],
            "location": {"start": positions.at(result.start), "end": positions.at(result.end)},
            **({"replacement": _text(_mutant(result).replacement)} if result.diff else {}),
            **{name: value for name, value in optional.items() if value},
        }
    lines = source.split(b"\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    for excuse in excused:
        start = starts[excuse.line - 1]
        end = start + len(lines[excuse.line - 1].rstrip())
        yield {
            "mutatorName": "excused",
            "status": "Ignored",
            "location": {"start": positions.at(start), "end": positions.at(end)},
            "statusReason": excuse.reason,
        }


def _test_files(results: Sequence[Result]) -> dict[str, Any]:
    """Every test that a mutant names, as the viewer looks each one up."""
    named = {test for each in results for test in (*each.tests, each.killed_by) if test}
    files: dict[str, Any] = {}
    for test in sorted(named):
        path, _, name = test.partition("::") if "::" in test else ("", "", test)
        files.setdefault(path, {"tests": []})["tests"].append({"id": test, "name": name})
    return files


def _language(path: str) -> str:
    language = language_of(path)
    return language.name if language else PurePosixPath(path).suffix.removeprefix(".")


def _text(content: bytes) -> str:
    return content.decode(errors="replace")
