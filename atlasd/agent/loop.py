"""The loop: ask the model, run the tools that it calls, and save each step, until it answers."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from atlasd.agent import compaction
from atlasd.agent.briefing import Briefing
from atlasd.agent.events import Notice, Replied, Stop, Text, ToolAnswered, ToolCalled
from atlasd.agent.extensions.opening import Extensions
from atlasd.agent.repetition import STOP_AT, WARN_AT, Repetition
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.sessions.session import Session
from atlasd.agent.task import Surroundings
from atlasd.agent.tool import Call, Outcome, arguments_of
from atlasd.agent.toolbox import Toolbox
from atlasd.models.asking import (
    ContextOverflowError,
    ModelError,
    Piece,
    Reply,
    Request,
)
from atlasd.models.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from atlasd.templates import render

_MAX_NUDGES = 2
_CUT_OFF = "[Atlas] Your reply hit the limit on its length. Go on, in smaller pieces."
_EMPTY = (
    "[Atlas] Your reply was empty. If you called a tool, the call could not be read. "
    "Call a tool, or give your answer."
)


class StoppedError(Exception):
    """The run cannot go on."""

    def __init__(self, stop: Stop, reason: str) -> None:
        super().__init__(reason)
        self.stop, self.reason = stop, reason


@dataclass
class Loop:
    """One run's work on a session."""

    session: Session
    given: Surroundings
    secrecy: Secrecy
    role: str
    mail: Callable[[], Sequence[str]] = tuple
    answer: str = ""
    """The model's last words."""
    used: list[tuple[ToolCall, Outcome]] = field(default_factory=list)
    _repetition: Repetition = field(default_factory=Repetition)
    _unseen_tokens: int = 0
    """By how much the provider's count of the last prompt was above the estimate."""

    def work(self, briefing: Briefing, toolbox: Toolbox) -> None:
        """Take steps until the model answers. Anything else that ends them is raised."""
        self._repetition, nudges = Repetition(), 0
        while True:
            self._take_steering(toolbox.hooks)
            if isinstance(self.session.messages[-1], AssistantMessage):
                return  # It has answered, and the user has added nothing.
            self.given.controls.check_cancel()
            self.given.budget.step()
            for text in self.mail():
                self.session.hear(self.secrecy.without_keys(text), by="atlas")
            reply = self._step(briefing, toolbox)
            for wish in reply.message.calls:
                self._use(wish, reply, toolbox)
            if reply.finish == "refusal":
                raise StoppedError(Stop.ERROR, f"{reply.model} refused to answer.")
            if reply.message.calls or (reply.finish == "stop" and self.answer):
                nudges = 0
            elif (nudges := nudges + 1) > _MAX_NUDGES:
                raise StoppedError(Stop.ERROR, f"{reply.model} gave no whole reply {nudges} times.")
            else:
                self.session.hear(_CUT_OFF if reply.finish == "length" else _EMPTY, by="atlas")

    def hear_user(self, text: str, hooks: Extensions) -> str | None:
        """Add what the user says, or return why a hook will not have it."""
        reaction = hooks.on_prompt(text := self.secrecy.without_keys(text))
        if reaction.blocked:
            return f"A hook refused the prompt: {reaction.blocked}"
        self.session.hear(text, by="user")
        if reaction.added:
            self.session.hear(self.secrecy.without_keys(reaction.added), by="atlas")
        return None

    def notice(self, kind: str, text: str) -> None:
        """Tell whoever watches."""
        self.given.sink(Notice(self.session.id, kind, self.secrecy.hidden(text)))

    def ask_weak(self, prompt: str, text: str, *, purpose: str, tokens: int) -> str:
        """The `weak` model's answer about a text, or nothing if it gives none."""
        given = self.given
        text = compaction.clipped(text, compaction.room_in(given.models.info("weak")) * 0.7)
        system = render(f"prompts/{prompt}.txt")
        request = Request([UserMessage(text)], system, (), tokens, purpose, self.session.id)
        try:
            cancel = given.controls.cancel
            reply = given.models.ask("weak", request, budget=given.budget, cancel=cancel)
        except ModelError as error:
            self.notice("warning", f"The weak model gave no {purpose}: {error.cause}")
            return ""
        return reply.message.text.strip()

    @property
    def room(self) -> int:
        """The tokens that a prompt to the present model may take."""
        return compaction.room_in(self.given.models.info(self.role))

    def _step(self, briefing: Briefing, toolbox: Toolbox) -> Reply:
        size = self._request(briefing, toolbox).estimated_tokens + self._unseen_tokens
        if size > self.room * compaction.FULL:
            self.compact(must=False)
        try:
            return self._ask(self._request(briefing, toolbox))
        except ContextOverflowError:
            if not self.compact(must=True):
                raise
            return self._ask(self._request(briefing, toolbox))

    def _request(self, briefing: Briefing, toolbox: Toolbox) -> Request:
        first, *rest = self.session.messages
        if briefing.context:
            first = UserMessage(f"<context>\n{briefing.context}\n</context>\n\n{first.text}")
        return Request([first, *rest], briefing.system, toolbox.specs, session=self.session.id)

    def _ask(self, request: Request) -> Reply:
        given, session, began = self.given, self.session, time.monotonic()
        cancel = given.controls.cancel
        reply = given.models.ask(
            self.role, request, budget=given.budget, listen=self._listen, cancel=cancel
        )
        message, usage, estimate = reply.message, reply.usage, request.estimated_tokens
        self._unseen_tokens = max(usage.input_tokens - estimate, 0)
        self.answer = self.secrecy.hidden(message.text.strip())
        if self.answer or message.calls:
            facts = {"model": reply.model, "fingerprint": reply.fingerprint}
            session.add(message, **facts, usage=usage.to_json())
        else:
            session.count_silence()
        window = given.models.info(self.role).context_tokens
        figures = (usage.input_tokens, usage.output_tokens, usage.usd, _since(began))
        share = round(max(estimate, usage.tokens) / window, 3)
        given.sink(Replied(session.id, session.steps, self.answer, reply.model, *figures, share))
        return reply

    def _listen(self, piece: Piece) -> None:
        if piece.kind == "text":
            self.given.sink(Text(self.session.id, piece.text))
        elif piece.kind != "reasoning":
            self.notice("retry" if piece.kind == "retry" else "model", piece.text)

    def _use(self, wish: ToolCall, reply: Reply, toolbox: Toolbox) -> None:
        self.given.controls.check_cancel()
        session, sink, hidden = self.session, self.given.sink, self.secrecy.hidden
        sink(ToolCalled(session.id, wish.id, wish.name, hidden(arguments_of(wish))))
        began, said = time.monotonic(), reply.message.text or reply.message.reasoning
        asker = (session.id, session.steps, reply.model, reply.fingerprint, said or None)
        outcome = toolbox.use(wish, Call({}, wish.id, *asker, self.given.controls.cancel))
        self.used.append((wish, outcome))
        times = self._repetition.count(wish, outcome)
        text = compaction.clipped(self.secrecy.without_keys(outcome.text), self.room / 3)
        if times >= WARN_AT:
            text += f"\n\n[Atlas] This call has given this result {times} times. Change course."
        session.add(ToolResult(wish.id, wish.name, text, outcome.failed), changed=outcome.changed)
        shown = (hidden(text), outcome.failed, outcome.changed, hidden(outcome.diff))
        sink(ToolAnswered(session.id, wish.id, wish.name, *shown, _since(began)))
        if times >= STOP_AT:
            reason = f"The model made the same `{wish.name}` call {times} times, to no effect."
            raise StoppedError(Stop.REPETITION, reason)

    def compact(self, *, must: bool) -> bool:
        """Summarise the earlier messages, if that gains enough. Returns whether it did."""
        messages = self.session.messages
        if (kept := compaction.messages_to_keep(messages, self.room, must=must)) is None:
            return False

        def summarise(record: str) -> str:
            tokens = min(compaction.SUMMARY_TOKENS, self.room // 10)
            return self.ask_weak("compaction.v1", record, purpose="compaction", tokens=tokens)

        earlier, requests = messages[: len(messages) - kept], self.session.transcript.requests
        self.session.compact(compaction.summary_of(earlier, requests, self.room, summarise), kept)
        self._unseen_tokens = 0
        self.notice("compacted", f"Summarised {len(earlier)} earlier messages to make room.")
        return True

    def _take_steering(self, hooks: Extensions) -> None:
        for text in self.given.controls.take_steering():
            if refusal := self.hear_user(text, hooks):
                self.notice("warning", refusal)
            else:
                self._repetition = Repetition()
                self.notice("steered", text)


def _since(began: float) -> float:
    return round(time.monotonic() - began, 3)
