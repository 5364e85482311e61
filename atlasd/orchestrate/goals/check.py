"""A goal's check: the user's command, run by Atlas in a sandboxed copy of the worktree."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from atlas_miners.roles import is_test
from atlas_store.change import working_change
from atlas_store.repo import Repo
from atlas_verify.projects import Project, interpreter, load_projects
from atlas_verify.suite.results import Side
from atlas_verify.suite.workbench import Workbench
from atlasd.agent.compaction import clipped
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.task import Surroundings
from atlasd.agent.verification import permit_checks
from atlasd.models.asking import CancelledError
from atlasd.orchestrate.goals.goal import Terms

_OUTPUT_TOKENS = 2000
_NOT_FOUND = re.compile(r": ([^\s/:]+): (?:command )?not found$", re.MULTILINE)
_RUNNERS_FILE = re.compile(
    r"(?i)(^|/)((gnu)?makefile|justfile|rakefile|package\.json|(pyproject|cargo|\.?ruff)\.toml"
    r"|(\.?pytest|tox|\.?mypy)\.(ini|toml)|setup\.cfg|(noxfile|sitecustomize)\.py|pom\.xml"
    r"|build\.gradle(\.kts)?|(jest|vitest|eslint)\.config\.\w+|tsconfig\.json|\.(flake8|rspec))$"
)


@dataclass(frozen=True)
class Checked:
    """One run of the check."""

    command: str
    passed: bool
    outcome: str
    """Such as `exited 1`."""
    output: str
    """Both ends of it, with secrets hidden."""

    @property
    def summary(self) -> str:
        return f"`{self.command}` {self.outcome}."


def run_check(repo: Repo, terms: Terms, given: Surroundings) -> Checked:
    """Run the check on the files as they are now. Whatever it writes is thrown away."""
    assert terms.check is not None
    permit_checks(given.config, given.permission)
    pythons = [each for each in load_projects(repo, given.config) if each.language == "python"]
    project, python = Project(".", "python" if pythons or terms.python else "", None, {}), None
    if project.language:
        python = str(interpreter(repo, pythons[0] if pythons else project, terms.python))
    bench = Workbench(repo, given.config, working_change(repo, repo.head()), python, ())
    bench.seconds = min(terms.check_seconds, given.budget.seconds_left)
    bench.cancel = given.controls.cancel
    ran = bench.run(project, terms.check, Side.CHANGE)
    if bench.cancel.is_set():
        raise CancelledError
    outcome, passed = f"exited {ran.code}", not ran.code and not ran.timed_out
    if ran.timed_out:
        given.budget.check_time()
        outcome = f"did not end within {terms.check_seconds:g} s, or printed too much"
    output = Secrecy(given.config).hidden(clipped(ran.output, 10 * _OUTPUT_TOKENS).strip())
    hindrance = None if passed else bench.sandbox(project).explain(output)
    output = "\n".join(filter(None, [clipped(output, _OUTPUT_TOKENS), hindrance]))
    return Checked(terms.check, passed, outcome, output)


def missing_program(checked: Checked) -> str | None:
    """The program that the shell did not find, unless it is a path that the agent could write."""
    found = _NOT_FOUND.search(checked.output) if checked.outcome == "exited 127" else None
    return found[1] if found else None


def files_of_check(command: str, paths: Iterable[str]) -> list[str]:
    """A guess at which of the paths the check runs or obeys.

    They are tests, the settings of test runners, and files that the command names or that would
    stand in for a module that it names.
    """
    words = {word.removeprefix("./") for word in re.findall(r"[\w./+@-]+", command)}
    words |= {f"{word.replace('.', '/')}.py" for word in words}
    return sorted(
        path
        for path in paths
        if is_test(path) or _RUNNERS_FILE.search(path) or {path, PurePosixPath(path).name} & words
    )
