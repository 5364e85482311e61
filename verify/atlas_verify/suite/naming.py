"""Finding a written test in the output of a runner that the observer cannot enter."""

import re
from functools import lru_cache

from atlas_verify.suite.results import WHOLE_SUITE, Outcome, SuiteRun
from atlas_verify.suite.written import WrittenTest

_PASSES = re.compile(
    r"^ *--- PASS: (\S+)"  # go
    r"|^test (.+?)(?: - should panic)? \.\.\. ok$"  # cargo
    r"|^ *ok \d+ (?:- )?((?:(?! # SKIP| # TODO).)+)$"  # TAP
    r"|^ *[✓✔√] (.+?)(?: \(?[\d.]+ ?ms\)?)?$",  # mocha, node --test, jest --verbose
    re.MULTILINE,
)
_PLACEHOLDER = re.compile(r"[$#]\{[^}]*\}|%[sdifjop#]|\$\w+|['\"`] *\+.*|\\.")
_EXCERPT_LINES = 10
_EXCERPTS = 3


def is_named(written: WrittenTest, name: str) -> bool:
    """Whether a runner's name for a test, or for one of its cases, means this one."""
    if written.path.endswith((".go", ".rs", ".java", ".py")):
        return written.name in re.split(r"\W+", name)
    parts = (" ".join(part.split()) for part in _PLACEHOLDER.split(written.name))
    title = ".*".join(map(re.escape, parts))
    return bool(re.search(rf"(^|[ #]){title}$", name.replace("\\#", "#")))


def outcome_in(run: SuiteRun, written: WrittenTest, ignored: frozenset[str]) -> Outcome | None:
    """How a test came out. None if the run went well, and does not name the tests that pass.

    The failures in `ignored` are taken for those of namesakes.
    """
    said, passes = run.transcript, named_passes(run.output)
    if any(is_named(written, name) for name in said.failures - ignored):
        return Outcome.FAILED
    if any(is_named(written, name) for name in passes):
        return Outcome.PASSED
    if said.timed_out or not said.is_whole:
        return Outcome.ABSENT
    file = written.path.rpartition("/")[2]
    never_began = not (said.passed or run.failures or passes) and said.tests is None
    was_refused = said.code and said.refusals and not said.tests
    if never_began or was_refused or any(name.endswith(file) for name in run.failures):
        return Outcome.UNLOADED
    names_all = passes and len(passes) + len(said.failures) >= (said.tests or 0)
    return Outcome.ABSENT if names_all or written.test.skips or said.tests == 0 else None


def has_passes(run: SuiteRun) -> bool:
    """Whether any test is known to have passed."""
    if run.tests:
        return any(test.outcome is Outcome.PASSED for test in run.tests.values())
    return (
        run.passed
        or bool(named_passes(run.output))
        or (run.transcript.tests or 0) > len(run.failures)
    )


def passed_in(run: SuiteRun) -> frozenset[str]:
    """The tests that passed. A runner that names none has one, `WHOLE_SUITE`."""
    if run.tests:
        return frozenset(name for name, test in run.tests.items() if test.outcome is Outcome.PASSED)
    if named := frozenset(named_passes(run.output)) - run.failures:
        return named
    return frozenset([WHOLE_SUITE] if run.passed and run.transcript.tests != 0 else [])


def has_failed(run: SuiteRun, name: str) -> bool:
    """Whether a test failed, or could not even be loaded."""
    if run.tests:
        return run.result_of(name).outcome.is_red
    if name in run.failures or name == WHOLE_SUITE:
        return not run.passed
    return not run.passed and name not in passed_in(run)


def excerpt(output: str, name: str) -> str:
    """What follows the last few mentions of a test."""
    lines = output.splitlines()
    title = re.split(" > | \u203a ", name)[-1]
    mentions = [number for number, line in enumerate(lines) if title in line][-_EXCERPTS:]
    shown = sorted({n for first in mentions for n in range(first, first + _EXCERPT_LINES)})
    return "\n".join(lines[n] for n in shown if n < len(lines) and lines[n].strip())


@lru_cache(maxsize=4)
def named_passes(output: str) -> tuple[str, ...]:
    """The tests that a runner's output names as passed."""
    return tuple(" ".join("".join(groups).split()) for groups in _PASSES.findall(output))
