"""One source's word on the lines of one commit."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from typing import Any, NamedTuple

from atlas_miners.provenance.edits import Author
from atlas_miners.provenance.sessions import Turn

EVERY_LINE = (range(1, 1 << 62),)
_LABEL_CHARACTERS = 250
_NAMES = {"claude": "claude-code", "gemini-cli": "gemini", "github-copilot": "copilot", "agent": ""}


class Grade(StrEnum):
    """How a writer is known, best first."""

    RECORDED = "recorded"
    IMPORTED = "imported"
    DECLARED = "declared"


class Described(NamedTuple):
    """A commit, as far as evidence is read from it."""

    id: str
    parent: str
    """Its first. Empty for a root."""
    author: str
    email: str
    message: str
    note: str


@dataclass(frozen=True)
class Credit:
    """An author's `session` is empty where the source names none."""

    grade: Grade
    source: str
    author: Author | None
    """None where the source says that a person had a hand in these lines."""
    lines: Mapping[str, Sequence[range]] | None = None
    """By path, numbered as in that commit. None stands for the whole commit."""
    turn: Turn | None = None
    """Its text is as the source gave it: neither redacted nor cut."""
    remark: str | None = None

    @property
    def names_lines(self) -> bool:
        """Whether it is about certain lines, and not about whole files or the whole commit."""
        return self.lines is not None and EVERY_LINE not in self.lines.values()

    def covers(self, path: str, line: int) -> bool:
        """Whether it speaks of a line, which must be one that the commit added."""
        return self.lines is None or any(line in span for span in self.lines.get(path, ()))


def credit_for(said: Sequence[Credit], path: str, line: int) -> Credit | None:
    """The first of a commit's credits that covers a line, unless it gives it to a person."""
    found = next((credit for credit in said if credit.covers(path, line)), None)
    return found if found and found.author else None


def spans(numbers: Iterable[int]) -> Iterator[range]:
    """The runs of consecutive numbers."""
    for _, run in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        pairs = list(run)
        yield range(pairs[0][1], pairs[-1][1] + 1)


def parse_json(text: str | bytes) -> Any:
    """A document, or None. Others wrote these files, and one bad record spoils no other."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def field(holder: object, kind: type, *keys: str) -> Any:
    """The value under these keys if it is of this kind, else that kind's empty value."""
    for key in keys:
        holder = holder.get(key) if isinstance(holder, dict) else None
    return holder if type(holder) is kind else kind()


def author_of(agent: str, session: str = "", model: str = "") -> Author:
    """An author, with an agent that Atlas knows under the name that Atlas records."""
    name = "-".join(agent.lower().split())
    name, session, model = (
        text[:_LABEL_CHARACTERS].encode(errors="replace").decode()
        for text in (_NAMES.get(name, name) or "unknown", session, model)
    )
    return Author(name, session, None if model.lower() in ("", "unknown") else model)
