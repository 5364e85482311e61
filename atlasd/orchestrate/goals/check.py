"""A goal's check: the user's command, run by Atlas in a sandboxed copy of the worktree."""

import re
from dataclasses import dataclass

from atlas_store.change import Change, working_change
from atlas_store.repo import Repo
from atlas_store.words import a_few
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


@dataclass(frozen=True)
class Checked:
    """One run of the check."""

    command: str
    passed: bool
    outcome: str
    """Such as `exited 1`."""
    output: str
    """Both ends of it, with secrets hidden."""
    taken_back: tuple[str, ...] = ()
    """The files that it ran without the agent's edits to."""

    @property
    def summary(self) -> str:
        without = f" without the edits to {a_few(self.taken_back)}" if self.taken_back else ""
        return f"`{self.command}` {self.outcome}{without}."


def run_check(repo: Repo, terms: Terms, given: Surroundings, without: Change | None) -> Checked:
    """Run the check on the files as they are now, but for `without`. What it writes is dropped."""
    assert terms.check is not None
    permit_checks(given.config, given.permission)
    pythons = [each for each in load_projects(repo, given.config) if each.language == "python"]
    project, python = Project(".", "python" if pythons or terms.python else "", None, {}), None
    if project.language:
        python = str(interpreter(repo, pythons[0] if pythons else project, terms.python))
    bench = Workbench(repo, given.config, without or working_change(repo, repo.head()), python, ())
    bench.seconds = min(terms.check_seconds, given.budget.seconds_left)
    bench.cancel = given.controls.cancel
    ran = bench.run(project, terms.check, Side.ORIGINAL if without else Side.CHANGE)
    if bench.cancel.is_set():
        raise CancelledError
    outcome, passed = f"exited {ran.code}", not ran.code and not ran.timed_out
    if ran.timed_out:
        given.budget.check_time()
        outcome = f"did not end within {terms.check_seconds:g} s, or printed too much"
    output = Secrecy(given.config).hidden(clipped(ran.output, 10 * _OUTPUT_TOKENS).strip())
    hindrance = None if passed else bench.sandbox(project).explain(output)
    output = "\n".join(filter(None, [clipped(output, _OUTPUT_TOKENS), hindrance]))
    paths = tuple(file.path for file in without.files) if without else ()
    return Checked(terms.check, passed, outcome, output, paths)


def missing_program(checked: Checked) -> str | None:
    """The program that the shell did not find, unless it is a path that the agent could write."""
    found = _NOT_FOUND.search(checked.output) if checked.outcome == "exited 127" else None
    return found[1] if found else None
