"""Asking the baseline run for the arguments that the tests pass, and reading what it kept."""

import json
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from atlas_store.change import Change
from atlas_store.repo import Repo
from atlas_verify.behavior.subjects import Line, survey
from atlas_verify.behavior.worker.terms import Term, from_json
from atlas_verify.suite import Recorder

WORKER = Path(__file__).resolve().with_name("worker")

Arguments = Mapping[str, Term]
"""Of one call, by parameter. One that could not be kept is missing."""


def recorder_for(repo: Repo, change: Change) -> Recorder | None:
    """What records the calls of the functions to compare, and of their classes' constructors."""
    functions: dict[str, set[int]] = {}
    for subject in survey(repo, change).subjects:
        functions.setdefault(subject.path, set()).update(
            subject.recorded_at, subject.constructor_at
        )
    return Recorder(WORKER / "recorder.py", functions) if functions else None


class Recordings:
    """The calls that one project's tests made."""

    def __init__(self, files: Mapping[str, bytes], reshaped: Collection[str]) -> None:
        self.search_path: list[str] = []
        """The folders of the repository that the tests imported from."""
        self._calls: dict[Line, list[Arguments]] = {}
        self._pickles: dict[str, str] = {}
        self._modules: dict[str, set[str]] = {}
        for content in sorted(files.values()):
            # The tests could write here too, and a process may have been killed half-way.
            with suppress(ValueError, TypeError, LookupError, AttributeError):
                self._read(content, reshaped)

    def calls(self, path: str, lines: Iterable[int]) -> list[Arguments]:
        """Those of the function that is defined on these lines."""
        return [each for line in lines for each in self._calls.get((path, line), ())]

    def needs(self, calls: Iterable[Arguments]) -> tuple[dict[str, str], list[str]]:
        """The pickles that some calls refer to, and the modules that they name."""
        terms = [each for call in calls for term in call.values() for each in term.walk()]
        keys = {pickle_key(term) for term in terms if term.kind == "held"}
        modules = {pickle_key(term) for term in terms if term.kind == "name"}
        modules.update(*(self._modules[key] for key in keys))
        return {key: self._pickles[key] for key in keys}, sorted(modules)

    def _read(self, content: bytes, reshaped: Collection[str]) -> None:
        kept = json.loads(content)
        self.search_path += [entry for entry in kept["path"] if entry not in self.search_path]
        for key, pickled in kept["pickles"].items():
            names = [name.partition(":") for name in pickled["names"]]
            if not any(qualname in reshaped for _, _, qualname in names):
                self._pickles[key] = pickled["data"]
                self._modules[key] = {module for module, _, _ in names}
        for path, line, raw in kept["calls"]:
            terms = {name: from_json(term) for name, term in raw.items()}
            usable = {name: term for name, term in terms.items() if self._is_usable(term)}
            self._calls.setdefault((path, line), []).append(usable)

    def _is_usable(self, term: Term) -> bool:
        return all(pickle_key(each) in self._pickles for each in term.walk() if each.kind == "held")


def pickle_key(term: Term) -> str:
    """The pickle that holds an object, or the module that holds a name."""
    return str(term.atom).partition(":")[0]
