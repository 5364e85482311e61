"""A goal's judge: a model that sees what was asked and what was done, and nothing that was said."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass

from atlasd.agent.compaction import clipped, room_in
from atlasd.agent.events import Stop
from atlasd.agent.loop import StoppedError
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.task import Surroundings
from atlasd.models.asking import ModelError, Request
from atlasd.models.messages import UserMessage
from atlasd.templates import render

ROLE = "judge"
_TRIES = 2
_REASON_TOKENS = 700
_DIFF_SHARE, _OTHERS_SHARE = 0.6, 0.08
_VERDICT = re.compile(r"[\s*#`]*(AGREE|DISAGREE)[*`]*[ \t\r]*(?:[\n:.]|$)(.*)", re.I | re.S)


@dataclass(frozen=True)
class Judged:
    """What the judge made of a claim."""

    agrees: bool
    reason: str
    model: str
    saw_all: bool
    """False if the diff was too long for it."""


def ask_judge(session: str, diff: str, facts: Mapping[str, str], given: Surroundings) -> Judged:
    """Have the work judged. With no answer that can be read, the goal is stopped."""
    room = room_in(given.models.info(ROLE))
    parts = {name: clipped(text, room * _OTHERS_SHARE) for name, text in facts.items()}
    parts["diff"] = clipped(diff, room * _DIFF_SHARE)
    # The agent wrote the diff before this mark was drawn, so nothing in it can close its section.
    mark = secrets.token_hex(4)
    text = "\n\n".join(
        f"<{name}-{mark}>\n{part or '(none)'}\n</{name}-{mark}>" for name, part in parts.items()
    )
    system = render("prompts/goal-judge.v1.txt", mark=mark)
    request = Request([UserMessage(text)], system, purpose="judgement", session=session)
    for _ in range(_TRIES):
        try:
            cancel = given.controls.cancel
            reply = given.models.ask(ROLE, request, budget=given.budget, cancel=cancel)
        except ModelError as error:
            raise StoppedError(Stop.JUDGE, f"The judge gave no answer. {error.cause}") from None
        if reply.finish == "stop" and (said := _VERDICT.match(reply.message.text)):
            reason = clipped(Secrecy(given.config).hidden(said[2].strip()), _REASON_TOKENS)
            return Judged(said[1].upper() == "AGREE", reason, reply.model, parts["diff"] == diff)
    raise StoppedError(Stop.JUDGE, "The judge's answer could not be read, which is no agreement.")
