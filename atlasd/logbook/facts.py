"""What the logbook knows: facts with their evidence, and the entries that a model made of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import unquote

from atlas_miners.provenance.redaction import redacted

REDACTED = "(redacted)"


class Topic(StrEnum):
    """The heading under which a change stands, in their order on a page."""

    FEATURES = "Features"
    FIXES = "Fixes"
    PERFORMANCE = "Performance"
    REFINEMENTS = "Refinements"
    TESTS = "Tests"
    DOCUMENTATION = "Documentation"
    UPKEEP = "Upkeep"
    RELEASES = "Releases"


class Link(NamedTuple):
    """Evidence. Its address is empty if it held a redacted word."""

    label: str
    address: str


@dataclass(frozen=True)
class Fact:
    """One thing that the user did."""

    source: str
    work: str
    """The facts about one change share this, in every clone."""
    repository: str
    day: str
    text: str
    """One sentence of plain text, with code in backticks."""
    links: tuple[Link, ...]
    topic: str = ""
    weight: float = 0
    """Only for choosing highlights."""
    count: int = 1
    """Of mutants, functions or threads."""
    has_tests: bool = False
    is_reverted: bool = False
    is_prompt: bool = False
    """Whether the text asks the user to add what the evidence does not show."""

    @property
    def key(self) -> str:
        return f"{self.source} {self.work}"


@dataclass(frozen=True)
class Entry:
    """A sentence of the model's that has passed the lint."""

    text: str
    facts: tuple[str, ...]
    """The keys of those that it rests on."""


class Redaction:
    """Hides the user's list of words, in any case and however joined, and likely secrets."""

    def __init__(self, terms: Sequence[str]) -> None:
        spelled = (re.split(r"[\s_-]+", term.strip()) for term in terms if term.strip(" \t\r\n_-"))
        patterns = sorted((r"[\s_-]*".join(map(re.escape, each)) for each in spelled), key=len)
        # What is hidden already is matched first, so that a second pass changes nothing.
        self._listed = re.compile("|".join([re.escape(REDACTED), *reversed(patterns)]), re.I)

    def text(self, text: str) -> str:
        return self._listed.sub(REDACTED, redacted(text))

    def fact(self, fact: Fact) -> Fact:
        links = tuple(
            Link(label, "" if self._listed.search(unquote(address)) else address)
            for label, address in fact.links
        )
        repository = self.text(fact.repository)
        return replace(fact, repository=repository, text=self.text(fact.text), links=links)


def day_of(moment: float) -> str:
    """The local date."""
    return date.fromtimestamp(moment).isoformat()


def week_of(day: date) -> str:
    """As `2026-W07`."""
    return f"{day:%G-W%V}"
