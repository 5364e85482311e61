"""A debate: blind answers, then rounds in which each agent reads the others' and may yield.

Agreement is one answer that every agent backs. To ask each whether it agrees would not do: two that
swap sides would both say yes.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from atlas_store.errors import UsageError
from atlas_store.words import counted
from atlasd.agent.compaction import clipped
from atlasd.agent.events import Event, Notice, Result, Status
from atlasd.agent.task import Parent, Report
from atlasd.orchestrate.agents import Agent
from atlasd.orchestrate.team.arrangements import check_tasks, name_of, report_on
from atlasd.orchestrate.team.children import Assignment, run_child, run_children
from atlasd.templates import render

MAX_DEBATERS = 5
MAX_ROUNDS = 4
ROUNDS = 2

_LETTERS = "ABCDE"
_ANSWER_TOKENS = 1500
_BACKS = re.compile(r"[\W_]*backs[\W_]*:(.*)", re.IGNORECASE)
_JUDGE = Agent("judge", role="judge", tools=("read", "grep", "glob", "search"), read_only=True)


class Agreement(StrEnum):
    """How a debate ended."""

    AGREED = "agreed"
    DISAGREED = "disagreed"
    UNKNOWN = "unknown"
    """An agent dropped out or did not say what it backs, or there was only the blind round."""


_VERDICTS = {
    Agreement.AGREED: "All back one answer",
    Agreement.DISAGREED: "Disagreement remains",
    Agreement.UNKNOWN: "It is not known whether they agree",
}


@dataclass(frozen=True)
class Debated(Event):
    """A debate is over. A judge's ruling does not change its `agreement`."""

    type = "debate"
    agreement: Agreement
    rounds: int
    backs: Mapping[str, tuple[str, ...] | None]
    """For each debater's session, those whose answer of the round before it backs, if it said."""
    judge: str | None = None
    """The session of the judge."""

    @property
    def verdict(self) -> str:
        return f"{_VERDICTS[self.agreement]} after {counted(self.rounds, 'round')}."


def check_debate(question: str, agents: Sequence[Agent], rounds: int) -> None:
    """Refuse a debate that is past the limits."""
    check_tasks([question] * len(agents), least=2, most=MAX_DEBATERS)
    if not 1 <= rounds <= MAX_ROUNDS:
        raise UsageError(f"A debate has 1 to {MAX_ROUNDS} rounds.", f"Try {ROUNDS}.")


def debate(
    parent: Parent, question: str, agents: Sequence[Agent], rounds: int, *, judged: bool
) -> Report:
    """It ends early at agreement, or when fewer than two are left. Nobody can change a file."""
    check_debate(question, agents, rounds)
    seats = {
        letter: Assignment(replace(agent, read_only=True), question)
        for letter, agent in zip(_LETTERS, agents, strict=False)
    }
    latest: dict[str, Result] = {}
    answers: dict[str, str] = {}
    backs: dict[str, frozenset[str] | None] = dict.fromkeys(seats)
    for number in range(1, rounds + 1):
        parent.given.sink(Notice(parent.session, "debate", f"Round {number} of at most {rounds}."))
        results = dict(zip(seats, run_children(parent, [*seats.values()]), strict=True))
        done = {letter: each for letter, each in results.items() if each.status is Status.DONE}
        backs = dict.fromkeys(backs) | {k: backed(each.answer, answers) for k, each in done.items()}
        # One that drops out is reported with the last answer that it did give.
        latest |= {k: replace(each, answer=answers.get(k, "")) for k, each in results.items()}
        latest |= done
        answers = {letter: each.answer for letter, each in done.items()}
        is_settled = agreement_of([backs[letter] for letter in done]) is Agreement.AGREED
        if len(done) < 2 or is_settled or parent.given.controls.cancel.is_set():
            break
        seats = {k: _next_round(seats[k], done[k].session, k, answers) for k in done}
    can_judge = judged and answers and not parent.given.controls.cancel.is_set()
    ruling = [_ruling(parent, question, answers)] if can_judge else []
    return _closed(parent, number, latest, backs, ruling)


def backed(answer: str, shown: Mapping[str, str]) -> frozenset[str] | None:
    """The letters on an answer's last line, or None unless it is just `BACKS:` and a list."""
    if not shown or not (found := _BACKS.fullmatch(answer.strip().rpartition("\n")[2])):
        return None
    words = set(re.findall(r"[^\W_]+", found[1].upper())) - {"AND"}
    if words == {"NONE"}:
        return frozenset()
    return frozenset(words) if words and words <= shown.keys() else None


def agreement_of(backs: Sequence[frozenset[str] | None]) -> Agreement:
    """Those who spoke can show that there is disagreement. Only all can show that there is none."""
    spoken = [each for each in backs if each is not None]
    if not any(spoken):
        return Agreement.UNKNOWN  # Each has a new answer, which no other has seen.
    if len(spoken) > 1 and not frozenset.intersection(*spoken):
        return Agreement.DISAGREED
    return Agreement.AGREED if len(spoken) == len(backs) > 1 else Agreement.UNKNOWN


def _next_round(
    seat: Assignment, session: str, letter: str, answers: Mapping[str, str]
) -> Assignment:
    others = _quoted({other: answer for other, answer in answers.items() if other != letter})
    prompt = render("prompts/debate-round.v1.txt", letter=letter, answers=others)
    return replace(seat, session=session, prompt=prompt)


def _ruling(parent: Parent, question: str, answers: Mapping[str, str]) -> Result:
    judge = replace(_JUDGE, instructions=render("prompts/debate-judge.v1.txt"))
    return run_child(parent, Assignment(judge, f"{question}\n\n{_quoted(answers)}"))


def _quoted(answers: Mapping[str, str]) -> str:
    """By letter alone, so that no agent's name lends its answer weight."""
    return "\n\n".join(
        f'<answer by="{letter}">\n{clipped(answer, _ANSWER_TOKENS)}\n</answer>'
        for letter, answer in answers.items()
    )


def _closed(
    parent: Parent,
    rounds: int,
    latest: Mapping[str, Result],
    backs: Mapping[str, frozenset[str] | None],
    ruling: Sequence[Result],
) -> Report:
    lines = []
    by_session: dict[str, tuple[str, ...] | None] = {}
    for letter, result in latest.items():
        if (letters := backs[letter]) is None:
            by_session[result.session] = None
            stance = "did not say what it backs" if rounds > 1 else "saw no other answer"
        else:
            by_session[result.session] = tuple(latest[each].session for each in sorted(letters))
            stance = f"backs what {' and '.join(sorted(letters)) or 'nobody'} said a round before"
        stance = stance if result.status is Status.DONE else "dropped out"
        lines.append(f"{letter} is {name_of(result)}, and {stance}.")
    judge = ruling[0].session if ruling else None
    ended = Debated(parent.session, agreement_of([*backs.values()]), rounds, by_session, judge)
    parent.given.sink(ended)
    return report_on([*latest.values(), *ruling], lead="\n".join([ended.verdict, *lines]))
