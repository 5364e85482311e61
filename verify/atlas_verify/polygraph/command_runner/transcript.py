"""What the output of a test command says. A tool that is not known here goes by its exit code."""

import re
from dataclasses import dataclass

from atlas_verify.sandbox import Finished


def _patterns(*texts: str) -> tuple[re.Pattern[str], ...]:
    return tuple(re.compile(text, re.MULTILINE) for text in texts)


_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|\r")
_FAILURES = _patterns(
    r"^ *--- FAIL: (\S+)",  # go
    r"^test (.+) \.\.\. FAILED$",  # cargo
    r"^ *not ok \d+ (?:- )?((?:(?! # TODO).)+)$",  # TAP, as from node --test
    r"^ *✖ (.+) \([\d.]+ms\)$",  # node --test
    r"^ FAIL  (.+ > .+|\S+(?= \[))",  # vitest
    r"^  ● (?!Console|Test suite failed)(.+)$",  # jest
    r"^  \d+\) (?!Failure|Error)(.+(?:\n {5,}\S.*)*?):$",  # mocha
    r"^(?:FAILED|ERROR) (\S+\.py\S*)",  # pytest
    r"^(?:FAIL|ERROR): (\w+ \([\w.]+\))",  # unittest
    r"^rspec (\S+) #",
    r"^(?:Failure|Error|  \d+\) (?:Failure|Error)):\n(\S+#.+?)(?: \[.*)?:$",  # minitest
    r"^\[ERROR\] (\S+?)(?: --)? +Time elapsed.*<<< (?:FAILURE|ERROR)!",  # maven
    r"^(\S+ > .+) FAILED$",  # gradle
)
# Every number that a pattern captures, in every match, counts.
_COUNTS = _patterns(
    r"^test result: \w+\. (\d+) passed; (\d+) failed",  # cargo
    r"^[#\u2139] (?:pass|fail) +(\d+)$",  # node --test
    r"^ *Tests:? +(?:(\d+) failed[ ,|]*)?(?:\d+ (?:skipped|todo), )*(?:(\d+) passed)?",  # jest
    r"^  (\d+) (?:passing|failing)\b",  # mocha
    r"^[= ]*(?=\d+ (?:failed|passed))(?:(\d+) failed,? )?(?:(\d+) passed)?.*in [\d.]+s",  # pytest
    r"^Ran (\d+) tests? in ",  # unittest
    r"^(\d+) (?:examples?|runs), \d+ (?:failures?|assertions)",  # rspec, minitest
    r"^\[\w+\] Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: \d+$",  # maven
)
_NO_TESTS = re.compile(
    r"\[no test(s to run| files)\]|No test(s| files)? (were )?found|no tests ran|No tests to run"
    r"|no test specified"
)
_GO_RAN_TESTS = re.compile(r"^(ok  \t(?!.*\[no tests to run\])|FAIL\t)", re.MULTILINE)
_REFUSALS = _patterns(
    r"^FAIL\t\S+ \[(?:build|setup) failed\]|^\S+\.go:\d+:\d+: ",
    # `JSON.parse` throws a SyntaxError too, from another frame.
    r"SyntaxError: .*\n[# ]+at \S*(?:wrapSafe|[cC]ompileFunction|compileSourceText|moduleStrategy)",
    r"Jest encountered an unexpected token|Failed to parse source for import|Parse failure: ",
    r"^error: could not compile",
    r"\berror TS\d+:|\bTypeCheckError:|Transform failed with \d+ error",
    r"COMPILATION ERROR|Compilation fail|\.java:\d+: error:",
    r"syntax error, unexpected|syntax errors? found",
)
# From linters, type checkers and formatters that a test script runs too.
_COMPLAINTS = _patterns(
    r"\d+ problems? \([1-9]\d* errors?|Code style issues found|^standard: Use JavaScript",
    r"^Found \d+ errors?\b|\d+ offenses? detected|would be reformatted",
    r"Failed to execute goal \S*(?:spotless|checkstyle|formatter)",
)
_THRESHOLD = re.compile(
    r"does not meet .*threshold|coverage threshold .* not met|Required test coverage of .* not"
    r"|Coverage failure|is below the expected minimum coverage"
)
_CUT_SHORT = re.compile(r"^panic: |^\[[\d,]+ bytes left out\]$", re.MULTILINE)
_SHOWN_LINES = 12
_SHOWN_CHARACTERS = 1_500


@dataclass(frozen=True)
class Transcript:
    """One run of a test command."""

    code: int
    timed_out: bool
    seconds: float
    output: str
    failures: frozenset[str]
    """The tests that failed, where the output names them."""
    tests: int | None
    """How many ran, where the output says so."""

    @classmethod
    def of(cls, finished: Finished) -> "Transcript":
        """Read what a command printed."""
        output = _COLOURS.sub("", finished.output)
        names = (name for pattern in _FAILURES for name in pattern.findall(output))
        failures = frozenset(" ".join(name.split()) for name in names if finished.code)
        return cls(
            finished.code, finished.timed_out, finished.seconds, output, failures, _count(output)
        )

    @property
    def passed(self) -> bool:
        """Whether no test failed. A mutant that only lowers the coverage was noticed by none."""
        only_coverage = not self.failures and bool(_THRESHOLD.search(self.output))
        return not self.timed_out and (self.code == 0 or only_coverage)

    @property
    def refusals(self) -> frozenset[re.Pattern[str]]:
        """Which kinds of complaint by a compiler or a linter the output holds."""
        patterns = _REFUSALS if self.failures else _REFUSALS + _COMPLAINTS
        return frozenset(pattern for pattern in patterns if pattern.search(self.output))

    @property
    def is_whole(self) -> bool:
        """Whether no crash or gap in the output hides tests that would have failed."""
        return not _CUT_SHORT.search(self.output)

    @property
    def ending(self) -> str:
        """The last lines of the output."""
        lines = [line.rstrip() for line in self.output.splitlines() if line.strip()]
        return "\n".join(lines[-_SHOWN_LINES:])[-_SHOWN_CHARACTERS:]


def _count(output: str) -> int | None:
    found = [match for pattern in _COUNTS for match in pattern.finditer(output)]
    numbers = [int(number) for match in found for number in match.groups() if number]
    if numbers:
        return sum(numbers)
    return 0 if _NO_TESTS.search(output) and not _GO_RAN_TESTS.search(output) else None
