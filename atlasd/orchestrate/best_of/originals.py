"""A candidate's code under the tests, and the checks' config, as the run found them.

Only the candidate's other files are put into a copy of the start. So whatever it did to the tests,
or left in files that git ignores, is not there to help it. Where the user allows edits to the
checks, those go in too.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from threading import Event

from atlas_miners.syntax.languages import language_of
from atlas_store.change import Change, commit_change
from atlas_store.config import Config
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlas_verify.definitions import find_definitions, split_inline_tests
from atlas_verify.projects import Project
from atlas_verify.suite import Side, SuiteRun, Suites
from atlas_verify.suite.naming import excerpt, has_failed, passed_in
from atlas_verify.suite.observation import Plan
from atlas_verify.suite.results import WHOLE_SUITE, Outcome
from atlasd.agent.task import Task
from atlasd.orchestrate.best_of.check_files import CheckFiles

_HASTY_SHARE, _HASTY_TIMES = 1 / 60, 10
"""In haste, tests get this share of their full time, and so many times what they took at first."""
_FILES_READ = 20


@dataclass(frozen=True)
class Outcomes:
    """How the original tests came out. Each one that does not pass has its message."""

    passed: frozenset[str] = frozenset()
    fixed: frozenset[str] = frozenset()
    broken: Mapping[str, str] = field(default_factory=dict)
    failing: Mapping[str, str] = field(default_factory=dict)
    timed_out: bool = False

    def __or__(self, other: "Outcomes") -> "Outcomes":
        broken, failing = {**self.broken, **other.broken}, {**self.failing, **other.failing}
        passed, fixed = self.passed | other.passed, self.fixed | other.fixed
        return Outcomes(passed, fixed, broken, failing, self.timed_out or other.timed_out)


class Originals:
    """The judge of all candidates. `start` is a worktree of `tree` that nobody writes."""

    def __init__(
        self,
        start: Repo,
        tree: str,
        config: Config,
        task: Task,
        cancel: Event,
        *,
        allows_edits: bool = False,
    ) -> None:
        self.files = CheckFiles(start, tree, config, task.prompt)
        self.allows_edits = allows_edits
        self._start, self._tree, self._config = start, tree, config
        self._python, self._cancel = task.python, cancel
        self._baselines: dict[tuple[str, str], SuiteRun] = {}

    def try_tree(self, tree: str, progress: Progress, *, in_haste: bool = False) -> Outcomes:
        """Run the tests of the projects that a candidate's tree touches."""
        # The candidate stands as the base of this change, so the `ORIGINAL` side has its files.
        change = commit_change(self._start, self._tree, tree)
        sides = [(file, {file.path, file.old_path or file.path}) for file in change.files]
        code = tuple(file for file, paths in sides if not any(map(self.files.is_judging, paths)))
        sets_checks = any(self.files.is_setting(path) for _, paths in sides for path in paths)
        suites = self._suites(
            change if self.allows_edits else replace(change, files=code), progress
        )
        outcomes = Outcomes()
        for project in self._suites(change, progress).projects:
            outcomes |= self._tests(suites, project, in_haste=in_haste)
            if sets_checks and not (outcomes.timed_out or self.allows_edits):
                outcomes |= Outcomes(broken=dict(_other_checks(suites, project)))
        return outcomes

    def outlasts(self, own: Suites, *, in_haste: bool) -> bool:
        """Whether the tests as a candidate has them hang. Its receipt uses this same run."""
        for project in own.projects:
            before = self._baselines.get((project.path, project.language), SuiteRun(""))
            with self._limited(own, before, in_haste=in_haste):
                if own.baseline(project).transcript.timed_out and not before.transcript.timed_out:
                    return True
        return False

    def tokens_of(self, tests: Collection[str]) -> set[str]:
        """What these tests are written with, their tables and helpers included."""
        names = {name.partition("[")[0] for name in tests}
        titles = {re.split("::|#| > | \u203a ", name)[-1] for name in names} - {""}
        tokens: set[str] = set()
        for path in self.files.tests_with(titles)[:_FILES_READ]:
            language = language_of(path)
            assert language is not None
            written, _ = find_definitions(self._start.read_at(self._tree, path), language)
            tokens.update(*(each.tokens + each.context for each in written if each.name in titles))
        return tokens

    def _suites(self, change: Change, progress: Progress) -> Suites:
        suites = Suites(self._start, self._config, change, self._python, progress)
        suites.bench.cancel = self._cancel
        return suites

    def _tests(self, suites: Suites, project: Project, *, in_haste: bool) -> Outcomes:
        if (key := (project.path, project.language)) not in self._baselines:
            self._baselines[key] = suites.baseline(project)
        if (before := self._baselines[key]).problem:
            return Outcomes()
        with self._limited(suites, before, in_haste=in_haste):
            first = self._compared(before, suites, project)
        if first.timed_out or not first.broken:
            return first
        # A flaky test must not decide between candidates.
        second = self._compared(before, suites, project)
        return replace(second, broken={n: m for n, m in second.broken.items() if n in first.broken})

    @contextmanager
    def _limited(self, suites: Suites, before: SuiteRun, *, in_haste: bool) -> Iterator[None]:
        """Only within the block, so that no receipt is signed of a run that was cut short."""
        bench = suites.bench
        full, cancel = bench.seconds, bench.cancel
        hasty = _HASTY_SHARE * full + _HASTY_TIMES * before.transcript.seconds
        bench.seconds, bench.cancel = min(full, hasty) if in_haste else full, self._cancel
        try:
            yield
        finally:
            bench.seconds, bench.cancel = full, cancel

    def _compared(self, before: SuiteRun, suites: Suites, project: Project) -> Outcomes:
        after = self._run(suites, project, before.command)
        found = compare(before, after)
        paths = (file.path for file in suites.change.files)
        may_have_edited = project.language == "rust" or any(map(self.files.is_judging, paths))
        if not (self.allows_edits and may_have_edited) or after.transcript.timed_out:
            return found
        # A test that is gone may have been renamed. What the receipt saw deleted still ranks lower.
        red = (after.failures | {WHOLE_SUITE}) if not after.passed else frozenset()
        has_tests = bool(passed_in(after) or red)
        broken = {name: text for name, text in found.broken.items() if name in red or not has_tests}
        return replace(found, broken=broken)

    def _run(self, suites: Suites, project: Project, command: str) -> SuiteRun:
        if project.language != "rust" or self.allows_edits:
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
    elif after.passed and (after.transcript.tests or 0) < (before.transcript.tests or 0):
        # The same tests count fewer, so something ended them early.
        red, fixed = red | (before.failures - has), fixed & before.failures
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
        after.transcript.timed_out and not before.transcript.timed_out,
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
