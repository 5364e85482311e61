"""Making a long conversation short: a summary in place of all but its latest messages."""

from collections.abc import Callable, Sequence

from atlasd.models.asking import ModelInfo, Request
from atlasd.models.messages import AssistantMessage, Message, ToolResult, UserMessage

FULL = 0.8
"""The share of the room at which a conversation is compacted."""
SUMMARY_TOKENS = 1500
_KEPT = 0.25
"""The share of the room for the latest messages, which stay word for word."""
_KEPT_OF_LAST_STEP = 0.4
"""More, since the model has not yet seen those results."""
_WORTHWHILE = 0.2
"""With less than this share to be summarised, every step would compact again and gain nothing."""
_CHARACTERS_IN_A_TOKEN = 3
_CHARACTERS_OF_A_MESSAGE = 2000


def room_in(model: ModelInfo) -> int:
    """The tokens that a prompt may take, so that an answer still fits."""
    return model.context_tokens - min(model.max_output_tokens, model.context_tokens // 4)


def clipped(text: str, tokens: float) -> str:
    """The start and the end of a text, in about so many tokens."""
    half = max(int(tokens * _CHARACTERS_IN_A_TOKEN / 2), 1)
    if (left_out := len(text) - 2 * half) <= 0:
        return text
    return f"{text[:half]}\n[{left_out:,} characters left out]\n{text[-half:]}"


def messages_to_keep(messages: Sequence[Message], room: int, *, must: bool) -> int | None:
    """How many of the latest messages stay, or None if to compact would gain too little.

    A call is never parted from its result.
    """
    kept = 0
    for count in range(1, len(messages)):
        if _tokens(messages[-count:]) > room * (_KEPT if kept else _KEPT_OF_LAST_STEP):
            break
        if isinstance(messages[-count], AssistantMessage):
            kept = count
    earlier = messages[: len(messages) - kept]
    if must and _tokens(earlier) < room * _WORTHWHILE:
        kept, earlier = 0, messages
    if all(isinstance(message, UserMessage) for message in earlier):
        return None
    return kept if must or _tokens(earlier) >= room * _WORTHWHILE else None


def summary_of(
    earlier: Sequence[Message],
    requests: Sequence[str],
    room: int,
    summarise: Callable[[str], str],
) -> str:
    """What stands in for the earlier messages. The user's own words are not left to a summary."""
    record = "\n\n".join(map(_as_text, earlier))
    notes = summarise(record) or f"No summary could be made. A part of the record:\n{record}"
    asked = "\n\n".join(requests)
    return (
        f"[Atlas] The conversation was shortened. The user said, in order:\n\n"
        f"{clipped(asked, room / 5)}\n\n"
        f"Notes on the work so far. Read a file again before you rely on its text.\n\n"
        f"{clipped(notes, min(room / 8, 2 * SUMMARY_TOKENS))}"
    )


def _tokens(messages: Sequence[Message]) -> int:
    return Request(messages).estimated_tokens


def _as_text(message: Message) -> str:
    each = _CHARACTERS_OF_A_MESSAGE / _CHARACTERS_IN_A_TOKEN
    if isinstance(message, UserMessage):
        return f"User: {message.text}"  # Whole, as it may be the summary before this one.
    if isinstance(message, ToolResult):
        return f"Result of {message.name}: {clipped(message.text, each)}"
    calls = (f"Called {call.name} {clipped(call.arguments, each)}" for call in message.calls)
    return "\n".join([f"Agent: {message.text}", *calls])
