"""A page of the logbook as lines of Markdown. It reads no clock, so a rerun gives the same."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from urllib.parse import quote

from atlas_miners.escaping import on_one_line
from atlas_store.words import counted
from atlasd.logbook.facts import Entry, Fact, Link, Topic
from atlasd.logbook.index import Index, Page
from atlasd.logbook.notes import marks
from atlasd.logbook.settings import Source
from atlasd.logbook.themes import themes

HIGHLIGHTS = 5
_OWN_SECTIONS = {Source.PROMOTIONS: "Promotions", Source.REVIEWS: "Reviews"}
_PROOF = "Proof"
"""The heading for receipts, mutants and landmines whose change is not on the page."""
_NOUNS: dict[str, tuple[str, str]] = {
    Topic.FEATURES: ("feature", "features"),
    Topic.FIXES: ("fix", "fixes"),
    Topic.PERFORMANCE: ("performance change", "performance changes"),
    Topic.REFINEMENTS: ("refinement", "refinements"),
    Topic.TESTS: ("change to tests", "changes to tests"),
    Topic.DOCUMENTATION: ("change to documentation", "changes to documentation"),
    Topic.UPKEEP: ("piece of upkeep", "pieces of upkeep"),
    Topic.RELEASES: ("release", "releases"),
}
SCOPE_LINE = 2
"""It names a page's days, so a note that was moved or renamed is known by it."""
_MARKUP = re.compile(
    r"[\\`*\[\]<>$~]|\b_|_\b|[%=](?=[%=])|(?<=<)%|#(?=\S)(?!\d+(?![\w/-]))|(?<=:):|&(?=#?\w+;)"
)
_SPAN = re.compile(r"(?<!`)(`[^`]+`)(?!`)")
_RUNS = re.compile(r"`\s*\$?=|.*<%")
"""Obsidian's plugins Dataview and Templater run such a span, so it is shown as plain text."""


class Sheet:
    """The facts of a page's days."""

    def __init__(self, name: str, page: Page, facts: Sequence[Fact], index: Index) -> None:
        self._name, self._page, self._index = name, page, index
        own = [fact for fact in facts if page.first <= fact.day <= page.last]
        self._prompts = [fact for fact in own if fact.is_prompt]
        self._facts = {fact.key: fact for fact in own if not fact.is_prompt}
        reverted = {fact.work for fact in facts if fact.is_reverted}
        self._standing = {f.key: f for f in facts if not (f.is_prompt or f.work in reverted)}
        self._works: dict[str, list[Fact]] = defaultdict(list)
        for fact in sorted(self._facts.values(), key=lambda f: f.source != Source.CHANGES):
            self._works[fact.work].append(fact)
        self._repositories = sorted({fact.repository for fact in self._facts.values()})

    def lines(self) -> list[str]:
        sections = {"Summary": [*self._summary()], "Highlights": [*self._highlights()]}
        sections |= {name: [] for name in (*Topic, _PROOF, *_OWN_SECTIONS.values())}
        for lead, *details in self._works.values():
            sections[_heading(lead)].append(f"- {self._line(lead)}")
            sections[_heading(lead)] += (f"    - {_cited(f.text, f.links[:1])}" for f in details)
        sections["To add by hand"] = [*self._to_add()]
        lines = [f"# {self._name}", "", self._scope()]
        for heading, body in sections.items():
            lines += ["", f"## {heading}", "", *body] if body else []
        return lines

    def unwritten(self) -> list[str]:
        """The lines of entries and prompts that the note has yet to get."""
        cited = [line for line in self.lines() if line.startswith("- ") and line.endswith(")")]
        return [line for line in cited if marks([line])[0] not in self._page.lines]

    def _scope(self) -> str:
        page = self._page
        days = f"from {_long(page.first)}" + (
            f" to {_long(page.last)}" if page.last < "9" else " on"
        )
        if not self._repositories:
            return f"No work was recorded {days}."
        return f"Work in {_plain(_listed(self._repositories))}, {days}."

    def _summary(self) -> Iterator[str]:
        """Each figure leads to the entries that it counts."""
        if not self._page.is_review:
            return
        standing = [fact for fact in self._facts.values() if fact.key in self._standing]
        changes = [fact for fact in standing if fact.source == Source.CHANGES]
        if topics := Counter(fact.topic for fact in changes):
            parts = [_figure(counted(topics[t], *_NOUNS[t]), t) for t in Topic if topics[t]]
            yield f"- Landed {_listed(parts)}."
        if tested := sum(fact.has_tests for fact in changes if fact.topic == Topic.FIXES):
            share = f"{tested} of {counted(topics[Topic.FIXES], 'fix', 'fixes')}"
            yield f"- Added or changed tests with {_figure(share, Topic.FIXES)}."
        for source, sentence, noun in (
            (Source.LANDMINES, "Made {} in code that had broken before.", ("fix", "fixes")),
            (Source.RECEIPTS, "Backed {} with a signed receipt.", ("change",)),
            (Source.MUTANTS, "Wrote tests with which the suite caught {}.", ("deliberate bug",)),
            (Source.PROMOTIONS, "Earned {} on the ladder of trust in agents.", ("promotion",)),
            (Source.REVIEWS, "Addressed {}.", ("review thread",)),
        ):
            if own := [fact for fact in standing if fact.source == source]:
                total = counted(sum(fact.count for fact in own), *noun)
                yield f"- {sentence.format(_figure(total, _heading(self._works[own[0].work][0])))}"
        for word, own in themes(changes):
            text = f"Worked on “{word}” in {counted(len(own), 'change')}."
            yield f"- {_cited(text, (fact.links[0] for fact in own))}"
        if len(standing) < len(self._facts):
            yield "- Left out of these figures what was later reverted, which is marked below."

    def _highlights(self) -> Iterator[str]:
        entries = [each for each in self._index.entries if self._stands(each)]
        told = {self._standing[key].work for each in entries for key in each.facts}
        if self._page.is_review and len(self._works) > HIGHLIGHTS:
            leads = (facts[0] for work, facts in self._works.items() if work not in told)
            plain = (Entry(fact.text, (fact.key,)) for fact in leads if fact.weight > 0)
            entries = sorted([*entries, *filter(self._stands, plain)], key=self._weight)[
                :HIGHLIGHTS
            ]
        for rank, entry in enumerate(entries, 1):
            links = dict.fromkeys(self._standing[key].links[0] for key in entry.facts)
            yield f"{rank}. {_cited(entry.text, links)}"
        if any(entry in self._index.entries for entry in entries):
            yield from ("", "A model worded highlights from the linked work.")
        if self._facts.keys() & self._index.condensed:
            yield from ("", "This busy time was condensed: the model saw only its larger changes.")

    def _to_add(self) -> Iterator[str]:
        for text in dict.fromkeys(fact.text for fact in self._prompts):
            links = (link for fact in self._prompts if fact.text == text for link in fact.links)
            yield f"- [ ] {_cited(text, links)}"
        if self._page.is_review and self._facts:
            yield "- [ ] Say what the highlights changed for users or the team, with a figure."
        yield "- [ ] Add work that git does not show: design, reviews given, mentoring, incidents."

    def _line(self, fact: Fact) -> str:
        where = f"{_plain(fact.repository)}, " if len(self._repositories) > 1 else ""
        day = _long(fact.day)
        if self._page.first[:4] == self._page.last[:4]:
            day = day.rpartition(" ")[0]
        return _cited(fact.text, fact.links, f"{where}{day}, ")

    def _stands(self, entry: Entry) -> bool:
        """One that spans weeks stands in the last of them, and in a review that has them all."""
        if not all(key in self._standing for key in entry.facts):
            return False
        keys = sorted(entry.facts, key=lambda key: self._standing[key].day)
        return all(key in self._facts for key in (keys if self._page.is_review else keys[-1:]))

    def _weight(self, entry: Entry) -> float:
        works = {self._facts[key].work for key in entry.facts}
        return -sum(max(fact.weight, 0) for work in sorted(works) for fact in self._works[work])


def _heading(lead: Fact) -> str:
    return lead.topic or _OWN_SECTIONS.get(Source(lead.source), _PROOF)


def _figure(words: str, heading: str) -> str:
    return f"[{words}](#{heading.lower()})"


def _cited(text: str, links: Iterable[Link], before: str = "") -> str:
    shown = (
        f"[{label}]({quote(address, safe=':/#%?=&')})" if address else f"`{label}`"
        for label, address in links
    )
    return f"{_plain(text)} ({before}{', '.join(shown)})"


def _plain(text: str) -> str:
    """Text that stays text in Markdown, but for its code spans."""
    return "".join(
        part if at % 2 and not _RUNS.match(part) else _MARKUP.sub(r"\\\g<0>", part)
        for at, part in enumerate(_SPAN.split(on_one_line(text)))
    )


def _long(day: str) -> str:
    return f"{date.fromisoformat(day):%d %b %Y}".lstrip("0")


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))
