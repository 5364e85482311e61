"""A candidate's code under the tests, and the checks' config, as the run found them.

Only the candidate's other files are put into a copy of the start. So whatever it did to the tests,
or left in files that git ignores, is not there to help it.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from threading import Event

from atlas_miners.roles import is_test
from atlas_miners.syntax.languages import language_of
from atlas_store.change import Change, commit_change
from atlas_store.config import Config
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlas_verify.definitions import split_inline_tests
from atlas_verify.projects import Project, load_projects
from atlas_verify.suite import Side, SuiteRun, Suites
from atlas_verify.suite.naming import excerpt, has_failed, passed_in
from atlas_verify.suite.observation import Plan
from atlas_verify.suite.results import WHOLE_SUITE, Outcome

_SETTINGS = re.compile(
    r"""(^|/)( (conftest|noxfile|sitecustomize|usercustomize|pytest|unittest)\.py
             | (pyproject|\.?pytest|\.?ruff|Cargo)\.toml | (\.?pytest|tox|\.?mypy)\.ini
             | setup\.cfg | \.flake8 | \.coveragerc | pyrightconfig\.json
             | package\.json | tsconfig[^/]*\.json | \.(mocha|eslint|babel)rc[^/]*
             | (jest|vitest|vite|karma|playwright|ava|eslint|babel)\.(conf|setup)[^/]*
             | \.rspec | \.rubocop\.yml | Rakefile | Makefile | pom\.xml | build\.gradle(\.kts)?
             | \.cargo/config[^/]* )$""",
    re.VERBOSE,
)
_SNAPSHOT = re.compile(r"(^|/)__snapshots__/|\.(snap|ambr|golden)$")


@dataclass(frozen=True)
class Outcomes:
    """How the original tests came out. Each one that does not pass has its message."""

    passed: frozenset[str] = frozenset()
    fixed: frozenset[str] = frozenset()
    broken: Mapping[str, str] = field(default_factory=dict)
    failing: Mapping[str, str] = field(default_factory=dict)

    def __or__(self, other: "Outcomes") -> "Outcomes":
        broken, failing = {**self.broken, **other.broken}, {**self.failing, **other.failing}
        return Outcomes(self.passed | other.passed, self.fixed | other.fixed, broken, failing)


class Originals:
    """The judge of all candidates. `start` is a worktree of `tree` that nobody writes."""

    def __init__(
        self, start: Repo, tree: str, config: Config, python: str | None, cancel: Event
    ) -> None:
        self._start, self._tree, self._config = start, tree, config
        self._python, self._cancel = python, cancel
        self._baselines: dict[tuple[str, str], SuiteRun] = {}
        self._scripts = {
            posixpath.normpath(f"{project.path}/{word}")
            for project in load_projects(start, config)
            for word in project.commands.get("test", "").split()
        }

    def is_setting(self, path: str) -> bool:
        """Whether a file says which tests and checks run, and how."""
        return bool(_SETTINGS.search(path)) or (path in self._scripts and not is_test(path))

    def is_judging(self, path: str) -> bool:
        """Whether a file is the judge's rather than the candidate's."""
        return is_test(path) or self.is_setting(path) or bool(_SNAPSHOT.search(path))

    def try_tree(self, tree: str, progress: Progress) -> Outcomes:
        """Run the tests of the projects that a candidate's tree touches."""
        # The candidate stands as the base of this change, so the `ORIGINAL` side has its files.
        change = commit_change(self._start, self._tree, tree)
        sides = [(file, {file.path, file.old_path or file.path}) for file in change.files]
        code = tuple(file for file, paths in sides if not any(map(self.is_judging, paths)))
        sets_checks = any(self.is_setting(path) for _, paths in sides for path in paths)
        suites = self._suites(replace(change, files=code), progress)
        outcomes = Outcomes()
        for project in self._suites(change, progress).projects:
            outcomes |= self._tests(suites, project)
            if sets_checks:
                outcomes |= Outcomes(broken=dict(_other_checks(suites, project)))
        return outcomes

    def _suites(self, change: Change, progress: Progress) -> Suites:
        suites = Suites(self._start, self._config, change, self._python, progress)
        suites.bench.cancel = self._cancel
        return suites

    def _tests(self, suites: Suites, project: Project) -> Outcomes:
        if (key := (project.path, project.language)) not in self._baselines:
            self._baselines[key] = suites.baseline(project)
        if (before := self._baselines[key]).problem:
            return Outcomes()
        first = compare(before, self._run(suites, project, before.command))
        if not first.broken:
            return first
        # A flaky test must not decide between candidates.
        second = compare(before, self._run(suites, project, before.command))
        return replace(second, broken={n: m for n, m in second.broken.items() if n in first.broken})

    def _run(self, suites: Suites, project: Project, command: str) -> SuiteRun:
        if project.language != "rust":
            return suites.run(project, command, Side.ORIGINAL, Plan())
        contents = dict(self._with_inline_tests(suites.change))
        return SuiteRun(command, suites.bench.run(project, command, Side.ORIGINAL, None, contents))

    def _with_inline_tests(self, change: Change) -> Iterator[tuple[str, bytes]]:
        """Rust keeps tests beside the code."""
        for file in change.files:
            language = language_of(file.path)
            if language and language.name == "rust" and file.old_path and not file.deleted:
                theirs = self._start.read_at(change.base or "", file.old_path)
                code, _ = split_inline_tests(theirs, language)
                _, tests = split_inline_tests(self._start.read_at(self._tree, file.path), language)
                yield file.old_path, code + b"\n" + tests


def compare(before: SuiteRun, after: SuiteRun) -> Outcomes:
    """A test that was skipped, or never reached, has not passed."""
    had, has = passed_in(before), passed_in(after)
    fixed = {name for name in has - had if has_failed(before, name)}
    red = set(after.failures)
    if before.tests:
        red |= {n for n in before.failures if after.result_of(n).outcome is not Outcome.PASSED}
    elif after.transcript.is_whole and not has:  # This runner names only the tests that fail.
        fixed |= before.failures - red if red else set()
    if not (after.passed or red):
        red.add(WHOLE_SUITE)
    was_red = {name for name in red if name in before.failures or _was_unrunnable(before, name)}
    broken = (had - has - ({WHOLE_SUITE} if red or after.passed else set())) | (red - was_red)
    told = {name: _message(after, name) for name in sorted(broken | was_red)}
    return Outcomes(
        has,
        frozenset(fixed),
        {name: text for name, text in told.items() if name in broken},
        {name: text for name, text in told.items() if name not in broken},
    )


def _was_unrunnable(before: SuiteRun, name: str) -> bool:
    """Whether it could not be loaded or compiled, or an error elsewhere kept it from running."""
    if before.tests and name != WHOLE_SUITE:
        return not before.passed and before.result_of(name).outcome is not Outcome.PASSED
    return not before.passed and (name == WHOLE_SUITE or not before.failures)


def _message(run: SuiteRun, name: str) -> str:
    if run.tests and name != WHOLE_SUITE:
        result = run.result_of(name)
        return result.message or f"It was {result.outcome}."
    return excerpt(run.output, name) or run.ending


def _other_checks(suites: Suites, project: Project) -> Iterator[tuple[str, str]]:
    """A receipt runs lint, types and the build under the candidate's own settings."""
    for purpose, command in project.commands.items():
        if command and purpose != "test":
            after = suites.run(project, command, Side.ORIGINAL)
            if not after.passed and suites.run(project, command, Side.CHANGE).passed:
                yield f"`{command}`", after.ending
