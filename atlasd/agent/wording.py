"""A run's events in words, for the command line and the terminal app alike."""

import json
from collections.abc import Mapping
from typing import Any

from atlas_store.words import a_few, counted
from atlasd.agent.events import Result, Status, Verdict
from atlasd.models.usage import dollars
from atlasd.text import duration, shortened

SUBJECT_CHARACTERS = 100
STATUS_STYLES = {Status.DONE: "good", Status.FAILED: "bad", Status.BLOCKED: "warn"}
_HEADLINES = {
    Verdict.PASSED: ("verified", "good"),
    Verdict.DOUBTFUL: ("with doubts for you to judge", "warn"),
    Verdict.FAILED: ("and verification failed", "bad"),
    Verdict.UNCHECKED: ("not proved", "warn"),
}


def subject_of(arguments: Mapping[str, Any]) -> str:
    """What a call is about, on one line: its path or command, or else its first argument."""
    first = next(iter(arguments.values()), "")
    value = arguments.get("command") or arguments.get("pattern") or arguments.get("path") or first
    return shortened(value if isinstance(value, str) else json.dumps(value), SUBJECT_CHARACTERS)


def headline_of(result: Result) -> tuple[str, tuple[str, str]]:
    """How much changed, and then the verdict with its style."""
    if not result.changed:
        return "no file changed", ("", "faint")
    proof = result.verification
    verdict = _HEADLINES[proof.verdict] if proof else ("not verified", "warn")
    return f"{counted(len(result.changed), 'file')} changed, ", verdict


def evidence_of(result: Result) -> list[tuple[str, str, str]]:
    """What was changed, proved and refused: rows of a label, its style and the words."""
    rows = [("changed", "faint", [a_few(result.changed, 10)] if result.changed else [])]
    if proof := result.verification:
        rows += [("proved", "good", list(proof.proved)), ("failed", "bad", list(proof.failed))]
        rows += [("not proved", "warn", list(proof.unproved))]
    rows += [("refused", "warn", list(result.refused))]
    rows += [("proposed", "warn", [f"git apply {path}" for path in result.proposals])]
    return [(label, style, line) for label, style, lines in rows for line in lines]


def spent_by(result: Result) -> str:
    """Its steps, tokens, cost and time."""
    cost = "cost unknown" if result.usd is None else dollars(result.usd)
    spent = (counted(result.steps, "step"), counted(result.tokens, "token"), cost)
    return f"{', '.join(spent)}, {duration(result.seconds)}"
