"""How the rest of Atlas asks a model. Importing this loads no provider's library."""

import json
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from atlas_store.errors import AtlasError, UsageError
from atlasd.models.budget import Budget
from atlasd.models.messages import AssistantMessage, Message, ToolSpec
from atlasd.models.usage import Usage

BYTES_IN_A_TOKEN = 3.5

Finish = Literal["stop", "length", "refusal"]


@dataclass(frozen=True)
class Request:
    """One question. A tool call in `messages` that has no result is sent as interrupted."""

    messages: Sequence[Message]
    system: str = ""
    tools: Sequence[ToolSpec] = ()
    max_output_tokens: int | None = None
    purpose: str = "step"
    """A word for the ledger, such as `step`, `compaction` or `summary`."""
    session: str | None = None

    def sizes(self) -> list[int]:
        """The bytes of the system prompt with the tools, then those of each message."""
        tools = json.dumps([(tool.name, tool.description, tool.parameters) for tool in self.tools])
        texts = [self.system + tools, *map(_text_of, self.messages)]
        return [len(text.encode(errors="replace")) for text in texts]

    @property
    def estimated_tokens(self) -> int:
        """A guess from its size."""
        return int(sum(self.sizes()) / BYTES_IN_A_TOKEN)


@dataclass(frozen=True)
class Reply:
    """A whole answer. A stream that was cut never becomes one."""

    message: AssistantMessage
    usage: Usage
    provider: str
    model: str
    """The one that answered, which may be a fallback."""
    fingerprint: str | None = None
    finish: Finish = "stop"
    """After `length`, the answer is unfinished, and a half-written call has been dropped."""


@dataclass(frozen=True)
class Piece:
    """News from a call in progress."""

    kind: Literal["text", "reasoning", "retry", "notice"]
    """After `retry`, what was streamed so far is void. Its text, like a notice's, says why."""
    text: str


Listener = Callable[[Piece], None]


@dataclass(frozen=True)
class ModelInfo:
    """What is known of a role's model before it is asked."""

    provider: str
    model: str
    context_tokens: int
    max_output_tokens: int


class NoModelError(UsageError):
    """No model is bound. Its fix says how to bind one."""


class ModelError(AtlasError):
    """No answer came, even after retries and fallbacks."""


class ContextOverflowError(ModelError):
    """The prompt does not fit the model. A shorter one may."""


class CancelledError(AtlasError):
    """The caller's `cancel` was set."""

    def __init__(self) -> None:
        super().__init__("The call to the model was interrupted.", "Run the command again.")


class Models(Protocol):
    """The models of all roles. Any thread may call any method."""

    def ask(
        self,
        role: str,
        request: Request,
        *,
        budget: Budget,
        listen: Listener | None = None,
        cancel: threading.Event | None = None,
    ) -> Reply:
        """Stream one answer, charged to `budget`. `listen` is called in the caller's thread.

        Raises `NoModelError`, `ModelError`, `OverBudgetError` or `CancelledError`.
        """

    def has(self, role: str) -> bool:
        """Whether the role has a model, be it that of `editor`. It calls no server."""

    def info(self, role: str) -> ModelInfo:
        """Raises `NoModelError` if there is no model."""

    def stronger(self, role: str) -> str | None:
        """The role to escalate to from this one, if one is configured."""


def _text_of(message: Message) -> str:
    if not isinstance(message, AssistantMessage):
        return message.text
    calls = (call.name + call.arguments for call in message.calls)
    return "".join((message.text, message.reasoning, *calls))
