"""Running a task's deciding tests on a patch. The real change and every attempt go this one way."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import Event

from atlas_store.change import Change
from atlas_store.config import Config
from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlas_store.words import a_few
from atlas_verify.polygraph.command_runner.narrowing import narrowed
from atlas_verify.projects import Project
from atlas_verify.suite.naming import passed_in
from atlas_verify.suite.observation import Plan, observe
from atlas_verify.suite.results import Side, SuiteRun
from atlas_verify.suite.tools import missing_tool, suite_command, unittest_instead
from atlas_verify.suite.workbench import Workbench
from atlasd.bench.copies import is_deciding, is_solving, patch_between
from atlasd.bench.environments import staged
from atlasd.bench.tasks import Task

_NO_CHANGE = Change(None, "", "", "", ())


@dataclass(frozen=True)
class Judge:
    """The task's base with a patch and the deciding tests, in the sandbox."""

    bench: Workbench
    project: Project
    task: Task

    def run(self, command: str) -> SuiteRun:
        """Run the tests afresh."""
        if self.project.language != "python":
            return SuiteRun(command, self.bench.run(self.project, command, Side.CHANGE))
        plan = Plan(files=self.task.test_files or None)
        return observe(self.bench, self.project, command, Side.CHANGE, plan)

    def command(self) -> str:
        """The project's test command as it works here, for as few files as it can be given."""
        project = replace(self.project, commands={"test": self.task.test_command})
        command = suite_command(self.bench, project)
        if project.language == "python":
            other = unittest_instead(self.bench, project, command)
            return other if other and missing_tool(self.bench, project, command) else command
        inner = [posixpath.relpath(path, project.path) for path in self.task.test_files]
        folder = self.bench.repo.root / project.path
        return (narrowed(command, folder, inner, inner[0]) if inner else None) or command


@contextmanager
def judge_of(
    repo: Repo, config: Config, task: Task, patch: bytes, cancel: Event
) -> Iterator[Judge]:
    """The patch must leave the tests alone."""
    with staged(repo, config, task, cancel) as stage:
        for each in (patch, patch_between(repo, (task.base, task.commit), is_deciding)):
            if each:
                stage.repo.git("apply", "--index", "--whitespace=nowarn", stdin=each)
        bench = Workbench(stage.repo, stage.config, _NO_CHANGE, None, ())
        bench.seconds, bench.cancel = config["bench"]["test_seconds"], cancel
        yield Judge(bench, stage.project, task)


def shortfall(repo: Repo, config: Config, task: Task, patch: bytes, cancel: Event) -> str:
    """Why a patch does not resolve a task. Empty if it does.

    Raises `AtlasError` once cancelled, or if the real change fails too, as with newer dependencies.
    """
    fault = _fault(repo, config, task, patch, cancel)
    if fault and (own := _fault(repo, config, task, solution_of(repo, task), cancel)):
        cause = f"The real change does not pass here either ({own})."
        raise AtlasError(cause, "Mend the environment, or run `atlas bench mine --no-cache`.")
    return fault


def solution_of(repo: Repo, task: Task) -> bytes:
    """The real change, without its tests."""
    return patch_between(repo, (task.base, task.commit), is_solving)


def _fault(repo: Repo, config: Config, task: Task, patch: bytes, cancel: Event) -> str:
    with judge_of(repo, config, task, patch, cancel) as judge:
        run = judge.run(task.test_command)
    if cancel.is_set():
        raise AtlasError("Interrupted.", "Run it again.")
    if run.transcript.timed_out:
        return "the tests ran out of time"
    passed = passed_in(run)
    if failing := [name for name in task.fail_to_pass if name not in passed]:
        return f"still failing: {a_few(failing)}"
    broken = [name for name in task.pass_to_pass if name not in passed]
    return f"broke {a_few(broken)}" if broken else ""
