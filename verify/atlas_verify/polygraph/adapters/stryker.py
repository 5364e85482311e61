"""Judging a report that Stryker wrote, once it is shown to be about this working tree."""

import codecs
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from atlas_miners.roles import is_test
from atlas_miners.syntax.languages import language_of
from atlas_store.change import working_change
from atlas_store.config import Config
from atlas_store.errors import UsageError
from atlas_store.patterns import any_covers
from atlas_store.repo import Repo
from atlas_verify.polygraph.adapters.stryker_file import Entry, StrykerReport, read_report
from atlas_verify.polygraph.exports.elements import STATUS_NAMES
from atlas_verify.polygraph.measurements import keep_measurements
from atlas_verify.polygraph.mutants import Mutant
from atlas_verify.polygraph.outcomes import TESTS_NAMED, Baseline, Outcome, Status
from atlas_verify.polygraph.positions import Positions
from atlas_verify.polygraph.report import Excuse, Report, Result
from atlas_verify.polygraph.request import Request, Settings
from atlas_verify.polygraph.scope import Skipped, plan_mutants
from atlas_verify.polygraph.verdict import conclude

_AGAIN = "Run Stryker again on this working tree, and import the new report."
_STATUSES = {name: status for status, name in STATUS_NAMES.items()}
_CLOCK_SLACK_SECONDS = 2


def import_report(repo: Repo, config: Config, request: Request, file: Path) -> Report:
    """Judge the whole report, or its part in the request's paths or in the change since `base`."""
    settings = Settings.of(config, request)
    found = read_report(repo, file)
    baseline = Baseline(found.folder, found.tool, None, notes=_caveats(found))
    if problem := next(_differences(repo, found, file), None):
        stale = replace(baseline, problem=f"The report is out of date: {problem}.", fix=_AGAIN)
        return conclude((), [stale], settings.threshold)
    if request.base:
        request = replace(request, change=working_change(repo, request.base))
    asked = [path for path in found.files if _is_asked(request, path)]
    excluded = [
        path for path in asked if path not in request.paths and any_covers(settings.exclude, path)
    ]
    judged = [
        pair
        for path in sorted({*asked} - {*excluded})
        for pair in _results(repo, request, found, path)
    ]
    # Stryker can be told to keep to some lines, so a report with no mutant here proves nothing.
    skipped = _unreported(repo, config, request, found.files if judged else ())
    if not (found.files or skipped):
        baseline = replace(baseline, problem="The report holds no mutant.", fix=_AGAIN)
    report = conclude(
        [result for status, result in judged if status not in ("Ignored", "CompileError")],
        [baseline],
        settings.threshold,
        skipped,
        unviable=sum(status == "CompileError" for status, _ in judged),
    )
    sources = {path: (repo.root / path).read_bytes() for path in asked}
    keep_measurements(repo, sources, report, whole_files=False)
    ignored = [result for status, result in judged if status == "Ignored"]
    step = report.next_step and report.next_step.replace(
        "run `atlas polygraph` again", f"run {found.tool} and import its report again"
    )
    return replace(
        report,
        next_step=step,
        excused=tuple(Excuse(r.path, r.line, r.reason or "no reason is given") for r in ignored),
        excluded=tuple(sorted(excluded)),
    )


def _differences(repo: Repo, found: StrykerReport, file: Path) -> Iterator[str]:
    """What shows that the report is about other code or other tests."""
    known = {path for path in repo.files() if (repo.root / path).is_file()}
    copies = {path: entry.source for path, entry in found.files.items()} | found.test_sources
    for path, source in copies.items():
        if path not in known:
            yield f"{path} is not in the working tree"
        elif _plain(source) != _plain((repo.root / path).read_bytes().decode(errors="replace")):
            yield f"{path} has changed since it was written"
    # Of a test that the report holds no copy of, only the time can tell.
    written, families = file.stat().st_mtime + _CLOCK_SLACK_SECONDS, _families(found)
    for path in sorted(known - copies.keys()):
        is_ours = is_test(path) and _lies_in(path, found.folder) and _family(path) in families
        if is_ours and (repo.root / path).stat().st_mtime > written:
            yield f"{path} is newer than the report"


def _plain(source: str) -> str:
    """Without what differs between two checkouts of one commit."""
    return source.removeprefix("\ufeff").replace("\r\n", "\n")


def _caveats(found: StrykerReport) -> tuple[str, ...]:
    notes = [f"These outcomes are {found.tool}'s. Atlas ran no test."]
    if not found.test_sources:
        notes.append(
            "The report holds no copy of the tests, so only their times were compared with its own."
        )
    return tuple(notes)


def _is_asked(request: Request, path: str) -> bool:
    if request.change:
        return any(file.path == path for file in request.change.files)
    return not request.paths or any(_lies_in(path, named) for named in request.paths)


def _results(
    repo: Repo, request: Request, found: StrykerReport, path: str
) -> Iterator[tuple[str, Result]]:
    """Stryker's status and the result, for each mutant of a file that starts on an asked line."""
    source, entry = (repo.root / path).read_bytes(), found.files[path]
    changed = {file.path: file.lines for file in request.change.files} if request.change else {}
    for mutant, given in _mutants(path, source, entry):
        if not changed or mutant.line in changed[path]:
            result = Result.of(_outcome(mutant, given, found.test_names), source)
            yield given["status"], result if "replacement" in given else replace(result, diff="")


def _mutants(path: str, source: bytes, entry: Entry) -> Iterator[tuple[Mutant, Mapping[str, Any]]]:
    mark = len(codecs.BOM_UTF8) * source.startswith(codecs.BOM_UTF8)
    positions, has_mark = Positions(source[mark:]), entry.source.startswith("\ufeff")
    newline = "\r\n" if b"\r\n" in source else "\n"

    def offset(line: int, column: int) -> int:
        return mark + positions.offset(line, max(column - (has_mark and line == 1), 1))

    for given in entry.mutants:
        try:
            ends = (given["location"][end] for end in ("start", "end"))
            start, end = (offset(at["line"], at["column"]) for at in ends)
            if end < start:
                raise ValueError("it ends before it starts")
            text = _plain(given.get("replacement", "")).replace("\n", newline)
            replacement = text.encode(errors="surrogateescape")
        except ValueError as error:
            cause = f"Mutant {given['id']} of the report does not fit {path}: {error}."
            raise UsageError(cause, _AGAIN) from None
        operator, line = given["mutatorName"], source.count(b"\n", 0, start) + 1
        hint = f"Add a test that notices the {operator} mutant at {path}:{line}"
        yield Mutant(path, line, start, end, replacement, operator, hint), given


def _outcome(mutant: Mutant, given: Mapping[str, Any], names: Mapping[str, str]) -> Outcome:
    status = _STATUSES.get(given["status"], Status.NOT_RUN)
    killers, tests = (
        [names.get(test, test) for test in given.get(key, ())] for key in ("killedBy", "coveredBy")
    )
    if status.caught:
        return Outcome(mutant, status, next(iter(killers), None))
    if status.missed:
        return Outcome(mutant, status, None, tuple(tests[:TESTS_NAMED]), len(tests))
    reason = given.get("statusReason", "").strip().partition("\n")[0]
    if given["status"] != "Ignored":
        reason = f"The report gives it as {given['status']}. {reason}".strip()
    return Outcome(mutant, status, reason=reason)


def _unreported(
    repo: Repo, config: Config, request: Request, covered: Collection[str]
) -> list[Skipped]:
    """The files that were asked about, have something to mutate, and are not in the report."""
    others = tuple(path for path in request.paths if path not in covered)
    if not (others or request.change):
        return []
    plan = plan_mutants(repo, config, replace(request, paths=others))
    paths = sorted({mutant.path for mutant in plan.mutants} - {*covered})
    return [Skipped(path, "the report does not cover it") for path in paths]


def _families(found: StrykerReport) -> Collection[str]:
    return set(map(_family, found.files))


def _family(path: str) -> str:
    language = language_of(path)
    return language.family if language else PurePosixPath(path).suffix


def _lies_in(path: str, folder: str) -> bool:
    return PurePosixPath(path).is_relative_to(folder)
