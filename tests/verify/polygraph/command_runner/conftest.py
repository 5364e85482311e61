import time

import pytest

from atlas_miners.syntax.languages import language_of
from atlas_verify.polygraph.command_runner import run_by_command
from atlas_verify.polygraph.mutants import Mutant
from atlas_verify.polygraph.outcomes import Baseline, Outcome
from atlas_verify.polygraph.runner import Assignment
from atlas_verify.projects import Project


@pytest.fixture
def assign(repository):
    """Makes an assignment from a file and pairs of old and new text."""

    def assignment(command, path, *changes, folder=".", python=None, jobs=1, seconds=600):
        source = (repository.root / path).read_bytes()
        mutants = []
        for old, new in changes:
            start = source.index(old.encode())
            line = source.count(b"\n", 0, start) + 1
            mutants.append(Mutant(path, line, start, start + len(old), new.encode(), "test", ""))
        family = language.family if (language := language_of(path)) else "python"
        project = Project(folder, family, None, {"test": command})
        repo, config, deadline = repository.repo, repository.config, time.monotonic() + seconds
        return Assignment(
            repo, config, project, python, tuple(mutants), {path: source}, jobs, deadline, 5
        )

    return assignment


@pytest.fixture
def decide(assign):
    """Runs such an assignment, and gives its last baseline and the outcomes in order."""

    def run(*arguments, **options):
        assignment = assign(*arguments, **options)
        events = list(run_by_command(assignment))
        outcomes = {event.mutant: event for event in events if isinstance(event, Outcome)}
        baseline = [event for event in events if isinstance(event, Baseline)][-1]
        return baseline, [outcomes[mutant] for mutant in assignment.mutants if mutant in outcomes]

    return run
