"""Whether a candidate's tests go from red to green, twice."""

from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from threading import Event

from atlas_miners.roles import is_runnable_test
from atlas_miners.syntax.languages import language_of
from atlas_store.config import Config
from atlas_store.errors import AtlasError, UsageError
from atlas_store.repo import Repo
from atlas_store.words import a_few
from atlas_verify.projects import interpreter, load_projects
from atlas_verify.suite.naming import has_failed, passed_in
from atlas_verify.suite.results import SuiteRun
from atlas_verify.throwaway import throwaway_folder
from atlasd.bench.candidates import Candidate, Reason
from atlasd.bench.copies import isolate
from atlasd.bench.judging import Judge, judge_of, solution_of
from atlasd.bench.recipes import AUTO, guess_setup
from atlasd.bench.tasks import Task

ID_CHARACTERS = 12


@dataclass(frozen=True)
class Rejection:
    """Merged work that is no task."""

    commit: str
    title: str
    reason: Reason
    detail: str = ""


class _RejectedError(Exception):
    def __init__(self, reason: Reason, detail: str = "") -> None:
        self.reason, self.detail = reason, detail


def validate(
    repo: Repo, config: Config, candidate: Candidate, python: str | None, cancel: Event
) -> Task | Rejection:
    """The candidate as a task that still lacks its statement, or why it is none."""
    try:
        task = _draft(repo, config, candidate, python)
        return _tried(repo, config, task, cancel)
    except _RejectedError as error:
        reason, detail = error.reason, error.detail
    except UsageError:
        raise
    except AtlasError as error:
        reason, detail = Reason.BROKEN, error.cause
    return Rejection(candidate.commit, candidate.parts[0].title, reason, detail)


def _draft(repo: Repo, config: Config, candidate: Candidate, python: str | None) -> Task:
    """The project and its commands are those of that time."""
    with throwaway_folder() as folder:
        then = isolate(repo.root, candidate.commit, folder, depth=1)
        runnable = [p for p in candidate.tests if is_runnable_test(p) and (folder / p).exists()]
        path = (runnable or candidate.sources)[0]
        language = language_of(path)
        holders = [
            each
            for each in load_projects(then, config)
            if each.holds(path) and each.commands.get("test")
            if language and each.language == language.family
        ]
        if not holders:
            raise _RejectedError(Reason.NO_COMMAND, f"No project tests {path}.")
        project = max(holders, key=lambda each: len(PurePosixPath(each.path).parts))
        if (setup := config["bench"].get("setup", "")) == AUTO:
            setup = guess_setup(folder / project.path, project.language)
    found = interpreter(repo, project, python) if project.language == "python" else None
    if found and found.is_relative_to(repo.root):
        found = found.relative_to(repo.root)
    return Task(
        id=candidate.commit[:ID_CHARACTERS],
        commit=candidate.commit,
        base=candidate.base,
        written_at=min(part.at for part in candidate.parts),
        statement="",
        source="",
        area=candidate.area,
        kind="",
        lines=candidate.lines,
        project=project.path,
        language=project.language,
        python=str(found) if found else None,
        setup=setup,
        test_command=project.commands["test"],
        test_files=tuple(filter(project.holds, runnable)),
    )


def _tried(repo: Repo, config: Config, task: Task, cancel: Event) -> Task:
    """The runs are in the order that rules most candidates out soonest."""

    def run(judge: Judge) -> SuiteRun:
        done = judge.run(command)
        if done.transcript.timed_out:
            raise _RejectedError(Reason.TOO_SLOW, "bench.test_seconds is the limit.")
        return done

    with judge_of(repo, config, task, solution_of(repo, task), cancel) as change:
        command = change.command()
        after = run(change)
        if not (passed := passed_in(after)):
            raise _RejectedError(Reason.RED, after.ending)
        with judge_of(repo, config, task, b"", cancel) as base:
            before = run(base)
            if not (turned := {name for name in passed if has_failed(before, name)}):
                reason = Reason.RED if after.failures else Reason.GREEN
                raise _RejectedError(reason, a_few(sorted(after.failures)))
            before_again = run(base)
        after_again = run(change)
    passed &= passed_in(after_again)
    if not (steady := {name for name in turned & passed if has_failed(before_again, name)}):
        raise _RejectedError(Reason.FLAKY, a_few(sorted(turned)))
    return replace(
        task,
        test_command=command,
        fail_to_pass=tuple(sorted(steady)),
        pass_to_pass=tuple(sorted(passed & passed_in(before) & passed_in(before_again))),
        seconds=round(after_again.transcript.seconds, 2),
    )
