"""Tool calls that a model printed as text, as local models do where a server misses their format.

Only calls that end the message count, and only to tools on offer. One in the middle of an
explanation is an example.
"""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from atlasd.models.messages import AssistantMessage, ToolCall, ToolSpec

_MARKS = r"</?tool_call>|</?tools>|\[TOOL_CALLS\]|<\|python_tag\|>|```(?:json|xml|tool_call)?"
_BETWEEN = re.compile(rf"(?:{_MARKS}|[\s,;])*")
_START = re.compile(
    r"<tool_call>|<tools>|\[TOOL_CALLS\]|<\|python_tag\|>|<function=|^(?:```|[\[{])", re.M
)
_FUNCTION = re.compile(r"<function=([\w.-]+)>(.*?)</function>", re.S)
_PARAMETER = re.compile(r"<parameter=([\w.-]+)>\n?(.*?)\n?</parameter>", re.S)
_BROKEN = re.compile(r'<tool_call>[\s\[]*(\{\s*"name":\s*"([\w.-]+)".*)', re.S)
_MOST_STARTS = 200
_DECODER = json.JSONDecoder(strict=False)

Tools = Mapping[str, ToolSpec]


def new_call_id() -> str:
    """An id that every provider accepts."""
    return f"call_{os.urandom(8).hex()}"


def with_printed_calls(message: AssistantMessage, offered: Sequence[ToolSpec]) -> AssistantMessage:
    """The message, with the calls at the end of its text made real."""
    text, tools = message.text, {tool.name: tool for tool in offered}
    if message.calls or not tools:
        return message
    for start in list(_START.finditer(text))[:_MOST_STARTS]:
        if calls := _calls_to_the_end(text, start.start(), tools):
            return replace(message, text=text[: start.start()].rstrip(), calls=tuple(calls))
    # Handed on as it is, a broken call gets the model told so. As text, it would end the work.
    broken = _BROKEN.search(text)
    if broken and broken[2] in tools and not text.partition("</tool_call>")[2].strip():
        call = ToolCall(new_call_id(), broken[2], broken[1] + "</tool_call>")
        return replace(message, text=text[: broken.start()].rstrip(), calls=(call,))
    return message


def _calls_to_the_end(text: str, at: int, tools: Tools) -> list[ToolCall]:
    calls: list[ToolCall] = []
    while (at := _skip(text, at)) < len(text):
        try:
            if function := _FUNCTION.match(text, at):
                calls.append(_from_tags(function[1], function[2], tools))
                at = function.end()
            else:
                value, at = _DECODER.raw_decode(text, at)
                values = value if isinstance(value, list) else [value]
                calls += [_from_json(each, tools) for each in values]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return []
    return calls


def _skip(text: str, at: int) -> int:
    between = _BETWEEN.match(text, at)
    return between.end() if between else at


def _from_json(value: Any, tools: Tools) -> ToolCall:
    call = value.get("function", value)
    arguments = call["arguments"] if "arguments" in call else call["parameters"]
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return ToolCall(new_call_id(), tools[call["name"]].name, written)


def _from_tags(name: str, body: str, tools: Tools) -> ToolCall:
    """`<parameter=path>a.py</parameter>`, where only the schema tells a number from a text."""
    properties = tools[name].parameters.get("properties", {})
    if not (pairs := _PARAMETER.findall(body)):
        return ToolCall(new_call_id(), name, body)
    arguments = {
        key: value if properties.get(key, {}).get("type", "string") == "string" else _typed(value)
        for key, value in pairs
    }
    return ToolCall(new_call_id(), name, json.dumps(arguments))


def _typed(value: str) -> Any:
    try:
        return json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        return value
