"""What the driver wrote down of a run of mutmut, in Polygraph's terms."""

import json
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from atlas_verify.polygraph.mutants import Mutant
from atlas_verify.polygraph.outcomes import TESTS_NAMED, Outcome, Status
from atlas_verify.polygraph.scope import Skipped

_STATUSES = {
    "killed": Status.KILLED,
    "survived": Status.SURVIVED,
    "no tests": Status.UNCOVERED,
    "timeout": Status.TIMEOUT,
}
_DOES_NOT_COMPILE = "caught by type check"


class Log:
    """A log that is still being written."""

    def __init__(self, file: Path, folder: str) -> None:
        self._file = file
        self._folder = PurePosixPath(folder)
        self._read_bytes = 0
        self.mutants: dict[str, Mutant] = {}
        self.outcomes: dict[str, Outcome] = {}
        """Both by mutmut's names."""
        self.unplaced: dict[str, Skipped] = {}
        self.has_all_mutants = False
        self.tests: int | None = None
        file.touch()

    def catch_up(self) -> None:
        """Take in the lines that have been completed since the last call."""
        with self._file.open("rb") as opened:
            opened.seek(self._read_bytes)
            for line in opened.read().split(b"\n")[:-1]:
                self._take(json.loads(line))
                self._read_bytes += len(line) + 1

    def _take(self, event: Mapping[str, Any]) -> None:
        if "made" in event:
            self.has_all_mutants = True
        elif "edit" in event:
            self._add_mutant(event)
        elif mutant := self.mutants.get(event["name"]):
            self.tests = event["suite"]
            self.outcomes[event["name"]] = _outcome(mutant, event["status"], event["tests"])

    def _add_mutant(self, event: Mapping[str, Any]) -> None:
        path, line = str(self._folder / event["path"]), event["line"]
        if event["edit"]:
            start, end, text = event["edit"]
            mutant = Mutant(path, line, start, end, text.encode(), "mutmut", hint="")
            self.mutants[event["name"]] = mutant
        else:
            reason = f"a mutant that mutmut made of line {line} cannot be given as a diff"
            self.unplaced[path] = Skipped(path, reason)


def _outcome(mutant: Mutant, said: str, tests: list[str]) -> Outcome:
    if status := _STATUSES.get(said):
        return Outcome(mutant, status, None, tuple(tests[:TESTS_NAMED]), len(tests))
    reason = f'mutmut gives it as "{said}".'
    return Outcome(mutant, Status.NOT_RUN, reason=reason, viable=said != _DOES_NOT_COMPILE)
