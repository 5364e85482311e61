"""Models that play a script: `FakeModels` in the process, `ModelServer` over loopback."""

import itertools
import json
from collections import deque

from atlasd.models.asking import CancelledError, ModelInfo, NoModelError, Piece, Reply
from atlasd.models.messages import AssistantMessage, ToolCall, ToolResult
from atlasd.models.usage import Usage

MODEL = "scripted"
FINGERPRINT = "fp-0123456789ab"
_numbers = itertools.count(1)


def say(text):
    """A step that only speaks."""
    return AssistantMessage(text)


def call(tool, /, **arguments):
    """A step that calls one tool."""
    made = ToolCall(f"call_{next(_numbers)}", tool, json.dumps(arguments))
    return AssistantMessage(calls=(made,))


def together(*steps):
    """One step that says and calls all that these do."""
    calls = tuple(made for step in steps for made in step.calls)
    return AssistantMessage("".join(step.text for step in steps), calls)


class FakeModels:
    """`Models` with a script for each role. A role without one uses that of `editor`.

    A step is a message, a `Reply`, an exception to raise, or a function from the request to one of
    those. Past its end, a script says "Done.". A call costs `usd`; None is an unknown price.
    """

    def __init__(self, *steps, usd=0.01, context_tokens=100_000, escalation=None, **roles):
        self.scripts = {role: deque(each) for role, each in {"editor": steps, **roles}.items()}
        self.asked = []
        """Each role and request, in order."""
        self._usage = Usage(100, 10, priced_usd=usd or 0, unpriced_tokens=110 * (usd is None))
        self._context_tokens = context_tokens
        self._escalation = escalation or {}

    @classmethod
    def none(cls):
        """No model is bound."""
        models = cls()
        models.scripts.clear()
        return models

    @property
    def requests(self):
        return [request for _, request in self.asked]

    def result_of(self, step):
        """What the model was told about the first call of a step."""
        return next(
            message.text
            for request in self.requests
            for message in request.messages
            if isinstance(message, ToolResult) and message.call_id == step.calls[0].id
        )

    def ask(self, role, request, *, budget, listen=None, cancel=None):
        model = self.info(role).model
        if cancel and cancel.is_set():
            raise CancelledError
        with budget.reserve(lambda _: self._usage, 1) as reservation:
            self.asked.append((role, request))
            script = self.scripts.get(role, self.scripts["editor"])
            step = script.popleft() if script else say("Done.")
            step = step(request) if callable(step) else step
            if isinstance(step, BaseException):
                raise step
            if not isinstance(step, Reply):
                step = Reply(step, self._usage, "fake", model, FINGERPRINT)
            reservation.used = step.usage
        if listen and step.message.text:
            listen(Piece("text", step.message.text))
        return step

    def has(self, role):
        return bool(self.scripts)

    def info(self, role):
        if not self.scripts:
            raise NoModelError("No model is bound.", "Bind one in models.yaml.")
        name = f"{MODEL}-{role}" if role != "editor" and role in self.scripts else MODEL
        return ModelInfo("fake", name, self._context_tokens, 1000)

    def stronger(self, role):
        return self._escalation.get(role)
