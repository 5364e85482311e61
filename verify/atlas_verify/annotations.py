"""Remarks on lines of code, written for the tools that show them beside a pull request."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote

Level = Literal["error", "warning", "note"]

_SARIF_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_MAX_SARIF_RESULTS = 25_000
"""GitHub rejects a run with more."""
_LOOKS_LIKE_A_LINK = re.compile(r"\[([^][]*)\](?=\()")

_COMMANDS: Mapping[Level, str] = {"error": "error", "warning": "warning", "note": "notice"}
_MAX_PER_LEVEL = 10
_MAX_MESSAGE = 4096
"""GitHub shows ten annotations of each level for a step, and cuts a longer message."""
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


@dataclass(frozen=True)
class Annotation:
    """One remark: on a line, on a whole file, or with no path on the run as a whole."""

    rule: str
    """A stable id of the kind of remark, such as `polygraph/survived`."""
    level: Level
    message: str
    path: str | None = None
    """From the root of the repository."""
    line: int | None = None


def to_sarif(
    annotations: Iterable[Annotation],
    *,
    tool: str,
    version: str,
    rules: Mapping[str, str],
    checked: bool = True,
) -> dict[str, Any]:
    """A SARIF 2.1.0 log. `rules` describes each rule in a sentence.

    Code scanning takes no result without a place, so an annotation with no path becomes a
    notification. Without `checked`, the log says that having no results proves nothing.
    """
    annotations = list(annotations)
    placed = [each for each in annotations if each.path is not None]
    general = [each for each in annotations if each.path is None]
    if more := len(placed[_MAX_SARIF_RESULTS:]):
        general.append(Annotation("too-many", "warning", f"{more:,} more results are left out."))
    driver = {
        "name": tool,
        "version": version,
        "rules": [
            _sarif_rule(rule, rules.get(rule, rule))
            for rule in dict.fromkeys(each.rule for each in placed)
        ],
    }
    invocation = {
        "executionSuccessful": checked,
        "toolExecutionNotifications": [
            {"descriptor": {"id": each.rule}, **_sarif_remark(each)} for each in general
        ],
    }
    results = [_sarif_result(each) for each in placed[:_MAX_SARIF_RESULTS]]
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def to_github(annotations: Iterable[Annotation]) -> list[str]:
    """Workflow commands, one a line. Of each level the first are shown and the rest counted."""
    annotations = list(annotations)
    lines: list[str] = []
    for level in _COMMANDS:
        alike = [each for each in annotations if each.level == level]
        lines += map(_workflow_command, _within_limit(alike))
    return lines


def _sarif_rule(rule: str, description: str) -> dict[str, Any]:
    text = {"text": _sarif_text(description)}
    return {"id": rule, "shortDescription": text, "fullDescription": text, "help": text}


def _sarif_result(annotation: Annotation) -> dict[str, Any]:
    uri = quote(os.fsencode(annotation.path or ""))
    place = {
        "artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": annotation.line or 1},
    }
    locations = [{"physicalLocation": place}]
    return {"ruleId": annotation.rule, **_sarif_remark(annotation), "locations": locations}


def _sarif_remark(annotation: Annotation) -> dict[str, Any]:
    return {"level": annotation.level, "message": {"text": _sarif_text(annotation.message)}}


def _sarif_text(text: str) -> str:
    """Even in plain text, SARIF reads `{0}` as a placeholder and `[a](b)` as a link."""
    text = text.encode(errors="backslashreplace").decode()
    return _LOOKS_LIKE_A_LINK.sub(r"\\[\1\\]", text).replace("{", "{{").replace("}", "}}")


def _within_limit(alike: Sequence[Annotation]) -> Sequence[Annotation]:
    if len(alike) <= _MAX_PER_LEVEL:
        return alike
    shown, rest = alike[: _MAX_PER_LEVEL - 1], alike[_MAX_PER_LEVEL - 1 :]
    places = dict.fromkeys(map(_place, rest))
    message = "\n".join([f"{len(rest):,} more, which GitHub has no room to show:", *places])
    return [*shown, Annotation(rest[0].rule, rest[0].level, message)]


def _place(annotation: Annotation) -> str:
    if annotation.path is None:
        return annotation.message.partition("\n")[0]
    return f"{annotation.path}:{annotation.line}" if annotation.line else annotation.path


def _workflow_command(annotation: Annotation) -> str:
    line = annotation.line if annotation.path else None
    properties = {"file": annotation.path, "line": line, "title": annotation.rule}
    given = (f"{k}={str(v).translate(_IN_PROPERTY)}" for k, v in properties.items() if v)
    message = annotation.message
    if len(message) > _MAX_MESSAGE:
        message = message[: _MAX_MESSAGE - 3] + "..."
    return f"::{_COMMANDS[annotation.level]} {','.join(given)}::{message.translate(_IN_MESSAGE)}"
