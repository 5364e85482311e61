"""Comparing the changed functions of one project, within the time that config allows."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from atlas_store.progress import Progress
from atlas_verify.behavior.calls import Callee, Calls
from atlas_verify.behavior.recordings import Recordings
from atlas_verify.behavior.search import Comparison, Search
from atlas_verify.behavior.signatures import shared_signature
from atlas_verify.behavior.subjects import Subject, Survey, survey
from atlas_verify.behavior.versions import Stage, VersionGoneError, Versions, both_versions
from atlas_verify.behavior.worker.terms import Term, from_json

_GRACE_SECONDS = 5
_SHARES = 3
"""A function may take this many even shares of the time that is left, as most need little."""
_OUT_OF_TIME = "the time ran out; `receipts.behavior_seconds` sets it"
_NO_VALUE = Term("call", None, (Term("opaque"), Term("required", "self", (Term("opaque"),))))


@dataclass(frozen=True)
class Comparisons:
    """One for each function that was asked about."""

    each: tuple[Comparison, ...]
    caveat: str | None
    """What to tell the user if there was no sandbox."""


def compare_versions(
    stage: Stage,
    subjects: Sequence[Subject],
    recorded: Mapping[str, bytes],
    seconds: float,
    progress: Progress,
) -> Comparisons:
    """Run both versions of each function. `recorded` is what the recorder left in the baseline."""
    whole = survey(stage.repo, stage.change)
    recordings = Recordings(recorded, whole.reshaped)
    deadline = time.monotonic() + seconds
    found: list[Comparison] = []
    caveat = None
    with (
        suppress(VersionGoneError),
        both_versions(stage, recordings.search_path, seconds + _GRACE_SECONDS) as versions,
    ):
        caveat = versions.new.caveat
        for subject in subjects:
            progress("Comparing old and new functions", len(found), len(subjects))
            if (left := deadline - time.monotonic()) <= 0:
                break
            share = min(left * _SHARES / (len(subjects) - len(found)), left)
            found.append(_compare(versions, subject, whole, recordings, share))
    is_late = time.monotonic() >= deadline
    obstacle = _OUT_OF_TIME if is_late else f"{stage.python} ended early; it must be 3.9 or later"
    found += [Comparison(subject, obstacle=obstacle) for subject in subjects[len(found) :]]
    return Comparisons(tuple(found), caveat)


def _compare(
    versions: Versions,
    subject: Subject,
    whole: Survey,
    recordings: Recordings,
    seconds: float,
) -> Comparison:
    if subject.key.qualname.endswith(".__hash__"):
        return Comparison(subject, obstacle="the value of a hash is no promise")
    key = subject.key._asdict()
    [new] = versions.new.ask("describe", path=subject.path, alias=None, **key)
    [old] = versions.old.ask("describe", path=subject.old_path, alias=new.get("module"), **key)
    if problem := new.get("problem") or old.get("problem"):
        return Comparison(subject, obstacle=problem)
    if (signature := _shared(old, new, "signature")) is None:
        return Comparison(subject, obstacle="its signature changed")
    function = Callee(signature, recordings.calls(subject.path, subject.recorded_at))
    made = recordings.calls(subject.path, subject.constructor_at)
    made = [{name: term for name, term in each.items() if name != "self"} for each in made]
    constructor = None
    if "constructor" in new:
        constructor = Callee(_shared(old, new, "constructor") or _NO_VALUE, made)
    pickles, modules = recordings.needs([*function.recorded, *made])
    versions.prepare(pickles, modules, {each.path: each.old_path for each in whole.subjects})
    calls = Calls(subject.name, subject.clues, function, constructor, list(_methods(old, new)))
    return Search(versions, subject, whole, calls).run(seconds)


def _shared(old: Mapping[str, Any], new: Mapping[str, Any], part: str) -> Term | None:
    return shared_signature(from_json(old[part]), from_json(new[part])) if part in old else None


def _methods(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Term]:
    later = {each.parts[0]: each for each in map(from_json, new.get("methods", ()))}
    for method in map(from_json, old.get("methods", ())):
        if method.parts[0] in later and (found := shared_signature(method, later[method.parts[0]])):
            yield found
