"""A conversation in Atlas's own terms, the same for every provider, and its stored form."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from atlas_store.formats import refuse_newer

FORMAT = 1
"""The version of what `to_json` writes."""


@dataclass(frozen=True)
class ToolSpec:
    """A tool as a model is told of it."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON Schema of type `object`."""


@dataclass(frozen=True)
class ToolCall:
    """A model's wish to use a tool."""

    id: str
    name: str
    arguments: str
    """As the model wrote them, which need not be JSON."""
    origin: Mapping[str, Any] | None = None
    """What the provider wants back with this call, such as a signature."""

    def parsed(self) -> dict[str, Any]:
        """The arguments. Raises `ValueError`, in words for the model, if they are no object."""
        try:
            arguments = json.loads(self.arguments.strip() or "{}", strict=False)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"The arguments are not valid JSON: {error}.") from None
        if not isinstance(arguments, dict):
            raise ValueError("The arguments must be a JSON object.")
        return arguments


@dataclass(frozen=True)
class Thought:
    """Reasoning that came before an answer."""

    text: str
    origin: Mapping[str, Any] | None = None
    """What the provider wants back with it. It signs the text, so change neither."""


@dataclass(frozen=True)
class UserMessage:
    """What the user, or Atlas on their behalf, said."""

    text: str


@dataclass(frozen=True)
class AssistantMessage:
    """What a model said, and the tools that it called."""

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    thoughts: tuple[Thought, ...] = ()

    @property
    def reasoning(self) -> str:
        return "\n".join(thought.text for thought in self.thoughts if thought.text)


@dataclass(frozen=True)
class ToolResult:
    """What came of one tool call."""

    call_id: str
    name: str
    text: str
    failed: bool = False


Message = UserMessage | AssistantMessage | ToolResult
_ROLES = {UserMessage: "user", AssistantMessage: "assistant", ToolResult: "tool"}


def to_json(message: Message) -> dict[str, Any]:
    """A message as plain data."""
    return {"format": FORMAT, "role": _ROLES[type(message)], **asdict(message)}


def from_json(stored: Mapping[str, Any]) -> Message:
    """The message that `to_json` wrote."""
    refuse_newer("That conversation", stored["format"], FORMAT)
    if stored["role"] == "user":
        return UserMessage(stored["text"])
    if stored["role"] == "tool":
        return ToolResult(stored["call_id"], stored["name"], stored["text"], stored["failed"])
    return AssistantMessage(
        stored["text"],
        tuple(ToolCall(**call) for call in stored["calls"]),
        tuple(Thought(**thought) for thought in stored["thoughts"]),
    )
