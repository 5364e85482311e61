"""The week's one call to the `weak` model, which words highlights from facts."""

import re
from collections.abc import Sequence
from datetime import date

from atlas_store.words import counted
from atlasd.logbook.facts import Entry, Fact, Redaction, week_of
from atlasd.logbook.index import Index, save_index
from atlasd.logbook.lint import ThirdParties, fault_in
from atlasd.models.asking import Models, Request
from atlasd.models.budget import Budget, Caps
from atlasd.models.messages import UserMessage
from atlasd.templates import render

ROLE = "weak"
MAX_FACTS = 80
MAX_ENTRIES = 8
CAPS = Caps(usd=0.25, seconds=300, unpriced_tokens=50_000)
_PROMPT_TOKENS, _ANSWER_TOKENS = 300, 1_000
_LINE = re.compile(r"(?:[-*] |\d+[.)] )?(.*?)\s*(?:\[([\d, \[\]]{1,400})\]\.?)?")


def word_highlights(
    index: Index,
    facts: Sequence[Fact],
    models: Models,
    others: ThirdParties,
    redaction: Redaction,
    today: date,
) -> str:
    """Add entries for the facts that no call has seen, and say what was done."""
    offered, reverted = set(index.offered), {fact.work for fact in facts if fact.is_reverted}
    new = [f for f in facts if not (f.is_prompt or f.work in reverted or f.key in offered)]
    if not new:
        return "The model had nothing new to word."
    if index.asked_in == week_of(today):
        return "The model has had this week's call. What is new stands plain until the next."
    shown = _fitting(new, models.info(ROLE).context_tokens)
    # Saved first: a call that fails or is interrupted may still have been paid for.
    index.asked_in = week_of(today)
    save_index(index)
    records = "\n".join(_record(number, fact) for number, fact in enumerate(shown, 1))
    system = render("prompts/logbook.v1.txt", limit=str(MAX_ENTRIES))
    request = Request([UserMessage(records)], system, (), _ANSWER_TOKENS, "logbook")
    reply = models.ask(ROLE, request, budget=Budget(CAPS))
    entries, index.dropped = _linted(redaction.text(reply.message.text), shown, others)
    index.entries += entries
    index.offered += [fact.key for fact in new]
    index.condensed += [fact.key for fact in new if fact not in shown]
    said = f"{reply.model} worded {counted(len(entries), 'highlight')}, {reply.usage.cost_text}."
    if len(shown) < len(new):
        said += f" A busy week was condensed: it saw the largest {len(shown)} of {len(new)} facts."
    return said


def _fitting(facts: Sequence[Fact], context_tokens: int) -> list[Fact]:
    """The weightiest that fit, in their order. A character is taken for half a token."""
    room, chosen = 2 * (context_tokens - _ANSWER_TOKENS - _PROMPT_TOKENS), set[str]()
    for fact in sorted(facts, key=lambda fact: -fact.weight)[:MAX_FACTS]:
        room -= len(_record(MAX_FACTS, fact))
        if room >= 0 or not chosen:
            chosen.add(fact.key)
    return [fact for fact in facts if fact.key in chosen]


def _record(number: int, fact: Fact) -> str:
    return f"[{number}] {fact.repository} {fact.links[0].label}: {fact.text}"


def _linted(
    answer: str, facts: Sequence[Fact], others: ThirdParties
) -> tuple[list[Entry], list[str]]:
    """The entries that pass, and why each other one does not."""
    entries, dropped = [], []
    by_number = {str(number): fact for number, fact in enumerate(facts, 1)}
    lines = dict.fromkeys(" ".join(line.split()) for line in answer.splitlines())
    for found in (_LINE.fullmatch(line) for line in lines if line.strip("`")):
        assert found is not None
        numbers = dict.fromkeys(re.findall(r"\d+", found[2] or ""))
        cited = [by_number[each] for each in numbers] if numbers.keys() <= by_number.keys() else []
        if fault := fault_in(found[1], cited, others):
            dropped.append(f"“{found[1][:80]}”: {fault}")
        else:
            entries.append(Entry(found[1], tuple(fact.key for fact in cited)))
    return entries[:MAX_ENTRIES], dropped
