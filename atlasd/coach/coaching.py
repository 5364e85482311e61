"""Choosing tips: at most one for a session, and each kind at most once in seven days."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date

from atlas_store.repo import Repo
from atlasd.coach.catalogue import CATALOGUE
from atlasd.coach.memory import REST_SECONDS, Tip, changing_memory, read_memory
from atlasd.coach.sessions import Session, ended_sessions
from atlasd.models.asking import Models, Request
from atlasd.models.budget import Budget, Caps
from atlasd.models.messages import UserMessage
from atlasd.templates import render

ROLE = "weak"
CAPS = Caps(usd=0.05, seconds=120, unpriced_tokens=10_000)
_ANSWER_TOKENS = 300
_EXAMPLES = 3


def new_tips(repo: Repo, now: float, only: str | None = None) -> list[Tip]:
    """For the sessions of the last seven days, or for one. They are noted as given."""
    sessions, tips = ended_sessions(repo, now - REST_SECONDS, now, only), []
    with changing_memory() as memory:
        told = {(tip.agent, tip.session) for tip in memory.tips}
        for session in (each for each in sessions if (each.agent, each.id) not in told):
            awake = (kind for kind in CATALOGUE if not memory.rests_until(kind, now))
            kinds = (kind for kind in awake if kind not in memory.dismissed)
            if tip := next(_found(session, kinds, now), None):
                memory.tips.append(tip)
                tips.append(tip)
    return tips


def reflect(repo: Repo, models: Models, now: float) -> str:
    """Have the model choose the week's focus among the kinds that were found. Says what it did."""
    week, memory = f"{date.fromtimestamp(now):%G-W%V}", read_memory()
    if memory.reflected_in == week:
        return "this week's reflection has been made"
    models.info(ROLE)
    found = defaultdict(list)
    for session in ended_sessions(repo, now - REST_SECONDS, now):
        for tip in _found(session, (k for k in CATALOGUE if k not in memory.dismissed), now):
            found[tip.kind].append(tip)
    if not found:
        return "nothing to reflect on in the last seven days"
    with changing_memory() as memory:
        if memory.reflected_in == week:
            return "this week's reflection has been made"
        memory.reflected_in, memory.focus = week, None
    material = "\n".join(
        f"{kind}: {CATALOGUE[kind].habit}. Sessions: {len(tips)}. "
        + " ".join(tip.evidence for tip in tips[:_EXAMPLES])
        for kind, tips in found.items()
    )
    system = render("prompts/reflection.v1.txt")
    request = Request([UserMessage(material)], system, (), _ANSWER_TOKENS, "reflection")
    answer = models.ask(ROLE, request, budget=Budget(CAPS)).message.text
    # Only a name is taken from the answer, so no word of the model's reaches the user.
    named = found.keys() & re.findall(r"[a-z-]+", answer.lower())
    if len(named) != 1:
        return "the model chose none of the tips that were found"
    with changing_memory() as memory:
        memory.focus = focus = found[named.pop()][0]
    return f"the week's focus is {focus.kind}"


def _found(session: Session, kinds: Iterable[str], now: float) -> Iterator[Tip]:
    for kind in kinds:
        if evidence := CATALOGUE[kind].detect(session):
            yield Tip(kind, session.agent, session.id, evidence, now)
