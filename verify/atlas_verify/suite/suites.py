"""The runs of the projects' tests that claims share. Nothing runs until asked for, or twice."""

import posixpath
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from atlas_miners.roles import is_test
from atlas_miners.syntax.languages import language_of
from atlas_store.change import Change
from atlas_store.config import Config
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlas_verify.polygraph.command_runner.narrowing import narrowed
from atlas_verify.projects import Project, load_projects
from atlas_verify.suite.native_coverage import run_with_coverage
from atlas_verify.suite.observation import Plan, observe
from atlas_verify.suite.results import WHOLE_SUITE, Outcome, Recorder, Side, SuiteRun, TestResult
from atlas_verify.suite.tools import (
    builds_before_testing,
    missing_tool,
    suite_command,
    unittest_instead,
)
from atlas_verify.suite.workbench import Workbench

NO_TESTS = "there are no tests"
_PYTEST_FOUND_NONE = 5
_WHERE = {Side.CHANGE: "", Side.BASE: " on the base's code", Side.ORIGINAL: " on the base"}


class Suites:
    """The test suites of the projects that a change touches."""

    def __init__(
        self,
        repo: Repo,
        config: Config,
        change: Change,
        python: str | None,
        progress: Progress,
        recorder: Recorder | None = None,
    ) -> None:
        readable = [recorder.script.parent] if recorder else []
        self.bench = Workbench(repo, config, change, python, readable)
        self.change = change
        self._known = load_projects(repo, config)
        self._progress = progress
        self._recorder = recorder
        self._baselines: dict[tuple[str, str], SuiteRun] = {}
        self._runs: dict[tuple[str, str, Side], SuiteRun] = {}
        self._on_base: dict[tuple[str, str], TestResult] = {}

    @cached_property
    def projects(self) -> list[Project]:
        """The innermost projects of the changed files, and those that hold their tests."""
        paths = {path for file in self.change.files for path in (file.path, file.old_path) if path}
        touched = [self.project_of(path) for path in paths]
        touched += [project for path in paths for project in _innermost(self._holders(path))]
        return [project for project in self._known if project in touched]

    def project_of(self, path: str) -> Project | None:
        """The project whose test command covers a file. A workspace may have one for all."""
        holders = self._holders(path)
        tested = [project for project in holders if project.commands.get("test")]
        return next(iter(_innermost(tested or holders)), None)

    def baseline(self, project: Project) -> SuiteRun:
        """The one run of a project's whole test command on the change."""
        key = (project.path, project.language)
        if key not in self._baselines:
            self._baselines[key] = self._measure(project)
        return self._baselines[key]

    def needs_build(self, project: Project) -> bool:
        """Whether the project's tests see a change only once it has been built."""
        build = project.language == "javascript" and project.commands.get("build")
        return bool(build) and self.baseline(project).command.startswith(f"{build} && ")

    def on_base(self, project: Project, names: Collection[str]) -> dict[str, TestResult]:
        """How some of the baseline's tests, as the change has them, do on the base's code."""
        if wanted := [name for name in names if (project.path, name) not in self._on_base]:
            run = self.run_tests(project, wanted, Side.BASE)
            self._on_base |= {(project.path, name): run.result_of(name) for name in wanted}
        return {name: self._on_base[project.path, name] for name in names}

    def original(self, project: Project) -> SuiteRun:
        """The one run of the baseline's command on the base, with the base's own tests."""
        key = (project.path, self.baseline(project).command, Side.ORIGINAL)
        if key not in self._runs:
            self._runs[key] = self.run_tests(project, None, Side.ORIGINAL)
        return self._runs[key]

    def run_tests(self, project: Project, names: Collection[str] | None, side: Side) -> SuiteRun:
        """Run some of the baseline's tests afresh, or all. Only Python's can be picked out."""
        baseline = self.baseline(project)
        if names is None or WHOLE_SUITE in names or not set(names) <= baseline.tests.keys():
            return self.run(project, baseline.command, side, Plan())
        groups = [name for name in names if baseline.tests[name].outcome is Outcome.UNLOADED]
        files = {name.partition("::")[0] for name in names}
        plan = Plan(only=names, groups=groups, files=files)
        return self.run(project, baseline.command, side, plan)

    def list_original_tests(self, project: Project, files: Collection[str] | None) -> SuiteRun:
        """Collect the base's own Python tests, of at least these files, and run none."""
        plan = Plan(files=files, lists=True)
        return self.run(project, self.baseline(project).command, Side.ORIGINAL, plan)

    def run_files(self, project: Project, paths: Collection[str], side: Side) -> SuiteRun:
        """Run at least these test files. Where the command cannot be narrowed, that is all."""
        baseline = self.baseline(project)
        if side is Side.CHANGE or baseline.problem:
            return baseline
        inner = sorted(posixpath.relpath(path, project.path) for path in paths)
        folder = self.bench.repo.root / project.path
        fewer = narrowed(baseline.command, folder, inner, inner[0]) if inner else None
        # Cargo would be narrowed to the root package, and leave out the tests of a workspace.
        command = fewer if fewer and project.language != "rust" else baseline.command
        key = (project.path, command, side)
        if key not in self._runs:
            self._runs[key] = self.run(project, command, side, Plan())
        return self._runs[key]

    def run(self, project: Project, command: str, side: Side, plan: Plan | None = None) -> SuiteRun:
        """Run any command afresh. With a plan, it is a test command, and Python's is observed."""
        action = "Collecting the tests of" if plan and plan.lists else "Running"
        self._progress(f"{action} {command}{_WHERE[side]}", 0, 0)
        if plan and project.language == "python":
            return observe(self.bench, project, command, side, plan)
        return SuiteRun(command, self.bench.run(project, command, side))

    def _measure(self, project: Project) -> SuiteRun:
        command = suite_command(self.bench, project)
        if not command:
            return SuiteRun(command, problem=NO_TESTS)
        if tool := missing_tool(self.bench, project, command):
            run = SuiteRun(command, problem=f"{tool} is not installed")
        else:
            run = self._watch(project, command)
        if (tool or run.problem == NO_TESTS) and (
            other := unittest_instead(self.bench, project, command)
        ):
            return self._watch(project, other)
        return run

    def _watch(self, project: Project, command: str) -> SuiteRun:
        sources = [f for f in self.change.files if f.mode[:3] == "100" and not is_test(f.path)]
        if project.language == "python":
            lines = {file.path: file.lines for file in sources if file.path.endswith(".py")}
            run = self.run(project, command, Side.CHANGE, Plan(lines, self._recorder))
        else:
            self._progress(f"Running {command}", 0, 0)
            paths = {file.path for file in sources if self.project_of(file.path) == project}
            run = run_with_coverage(self.bench, project, command, paths)
            if (build := project.commands.get("build")) and self._is_stale(project, run, paths):
                self._progress(f"Running {build} && {command}", 0, 0)
                run = run_with_coverage(self.bench, project, f"{build} && {command}", paths)
        said = run.transcript
        is_content = said.code in (0, _PYTEST_FOUND_NONE) or "no test" in said.ending.lower()
        found_none = said.tests == 0 and is_content and not run.failures
        is_empty = found_none and not (run.tests or said.refusals or said.timed_out)
        return replace(run, problem=NO_TESTS) if is_empty else run

    def _is_stale(self, project: Project, run: SuiteRun, changed: Collection[str]) -> bool:
        """Whether the tests loaded what git ignores, such as `dist/`, and not a changed source."""
        repo = self.bench.repo
        if builds_before_testing(repo.root / project.path):
            return False
        unseen = (path for path in changed if language_of(path) and path not in run.loaded)
        ignored = run.loaded and run.loaded.difference(repo.files())
        return any(unseen) and any((repo.root / path).exists() for path in ignored)

    def _holders(self, path: str) -> list[Project]:
        """The projects around a file: those of its own language, if there are any."""
        holders = [project for project in self._known if project.holds(path)]
        language = language_of(path)
        return [
            each for each in holders if language and each.language == language.family
        ] or holders


def _innermost(projects: list[Project]) -> list[Project]:
    deepest = max((len(PurePosixPath(project.path).parts) for project in projects), default=0)
    return [project for project in projects if len(PurePosixPath(project.path).parts) == deepest]
