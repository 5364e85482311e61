"""Between Atlas's messages and pydantic-ai's. No key passes in either direction."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic_ai import messages as theirs
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition
from pydantic_core import to_jsonable_python

from atlasd.models.asking import Request
from atlasd.models.keys import Masker
from atlasd.models.messages import (
    AssistantMessage,
    Message,
    Thought,
    ToolCall,
    ToolResult,
    UserMessage,
)
from atlasd.models.text_calls import new_call_id

_ORIGIN = ("id", "signature", "provider_name", "provider_details")


def history_of(request: Request, mask: Masker) -> list[theirs.ModelMessage]:
    """The conversation, mended so that each call has one result, as providers demand."""
    sent = (_outgoing(message, mask) for message in request.messages)
    return theirs.repair_messages([message for message in sent if message.parts])


def parameters_of(request: Request, mask: Masker) -> ModelRequestParameters:
    """The system prompt and the tools."""
    tools = [
        ToolDefinition(
            name=tool.name,
            description=_clean(tool.description, mask),
            parameters_json_schema=dict(tool.parameters),
            strict=False,
        )
        for tool in request.tools
    ]
    system = [theirs.InstructionPart(_clean(request.system, mask))] if request.system else None
    return ModelRequestParameters(function_tools=tools, instruction_parts=system)


def message_of(response: theirs.ModelResponse, request: Request, mask: Masker) -> AssistantMessage:
    """The answer. Some servers number their calls afresh each time, and those get new ids."""
    taken = {each.call_id for each in request.messages if isinstance(each, ToolResult)}
    texts, calls, thoughts = [], [], []
    for part in response.parts:
        if isinstance(part, theirs.TextPart):
            texts.append(part.content)
        elif isinstance(part, theirs.ThinkingPart):
            thoughts.append(Thought(mask(part.content), _origin_of(part)))
        elif isinstance(part, theirs.ToolCallPart):
            call_id = new_call_id() if part.tool_call_id in taken else part.tool_call_id
            taken.add(call_id)
            arguments = part.args if isinstance(part.args, str) else json.dumps(part.args or {})
            calls.append(ToolCall(call_id, part.tool_name, mask(arguments), _origin_of(part)))
    return AssistantMessage(mask("".join(texts)), tuple(calls), tuple(thoughts))


def _outgoing(message: Message, mask: Masker) -> theirs.ModelMessage:
    text = _clean(message.text, mask)
    if isinstance(message, UserMessage):
        return theirs.ModelRequest([theirs.UserPromptPart(text)] if text else [])
    if isinstance(message, ToolResult):
        result = theirs.ToolReturnPart(message.name, text or "(no output)", message.call_id)
        result.outcome = "failed" if message.failed else "success"
        return theirs.ModelRequest([result])
    parts: list[theirs.ModelResponsePart] = [theirs.TextPart(text)] if text.strip() else []
    parts += [
        theirs.ToolCallPart(call.name, _clean(call.arguments, mask), call.id, **(call.origin or {}))
        for call in message.calls
    ]
    # Reasoning that led to nothing is refused by some providers.
    thoughts = message.thoughts if parts else ()
    parts[:0] = [theirs.ThinkingPart(each.text, **(each.origin or {})) for each in thoughts]
    authors = (getattr(part, "provider_name", None) for part in parts)
    return theirs.ModelResponse(parts, provider_name=next(filter(None, authors), None))


def _origin_of(part: theirs.ThinkingPart | theirs.ToolCallPart) -> Mapping[str, Any] | None:
    origin = {name: value for name in _ORIGIN if (value := getattr(part, name, None))}
    return dict(to_jsonable_python(origin)) or None


def _clean(text: str, mask: Masker) -> str:
    """Bytes of a file that are not UTF-8 arrive as surrogates, which JSON cannot carry."""
    return mask(text).encode(errors="replace").decode()
