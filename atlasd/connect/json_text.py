"""Changing a JSON file as its owner would: whatever stays keeps its layout and its comments."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|(//[^\n]*|/\*.*?\*/)', re.DOTALL)
_SPACE = re.compile(r"[ \t\r\n]*")
_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """A key with its value, or an item. The gap before it, from `gap` on, belongs to it."""

    key: str | None
    value: Any
    gap: int
    start: int
    value_start: int
    end: int


def parse(text: str) -> Any:
    """JSON that may have comments, as Gemini CLI's settings may. Raises `ValueError`."""
    return json.loads(_without_comments(text))


def rewritten(text: str, wanted: dict[str, Any]) -> str:
    """The text of an object, changed as little as it takes to mean `wanted`."""
    bare = _without_comments(text)
    start = _skip(bare, 0)
    present, end = _DECODER.raw_decode(bare, start)
    indent = found[0] if (found := _INDENT.search(bare)) else "  "
    value = _Text(text, bare, indent).value(_Member(None, present, 0, start, start, end), wanted, 0)
    return text[:start] + value + text[end:]


class _Text(NamedTuple):
    text: str
    bare: str
    """The same with spaces for comments."""
    indent: str

    def value(self, at: _Member, wanted: Any, depth: int) -> str:
        if at.value == wanted:
            return self.text[at.value_start : at.end]
        if not isinstance(wanted, dict | list) or type(wanted) is not type(at.value):
            return self._dumped(wanted, depth)
        members = list(self._members(at))
        closing = self.text[members[-1].end if members else at.value_start + 1 : at.end - 1]
        rest = wanted.copy()
        parts, comments = [], ""
        for each in members:
            gap, kept = self.text[each.gap : each.start], self._kept(each, rest, depth + 1)
            if kept is not None:
                parts.append(comments + gap + kept)
            # A comment before a member that goes may well be about the one before it.
            comments = "" if kept is not None else comments + _comments_in(gap)
        parts += self._added(rest, depth + 1)
        closing = comments + closing
        if not parts or not members:
            closing = _comments_in(closing) + (f"\n{self.indent * depth}" if parts else "")
        return f"{self.text[at.value_start]}{','.join(parts)}{closing}{self.text[at.end - 1]}"

    def _kept(self, member: _Member, rest: Any, depth: int) -> str | None:
        """The text of a member if it stays, which takes it out of `rest`."""
        if member.key is None:
            if rest[:1] != [member.value]:
                return None
            rest.pop(0)
            return self.text[member.start : member.end]
        if member.key not in rest:
            return None
        name = self.text[member.start : member.value_start]
        return name + self.value(member, rest.pop(member.key), depth)

    def _added(self, rest: Any, depth: int) -> Iterator[str]:
        for each in rest:
            name, value = (
                (f"{json.dumps(each)}: ", rest[each]) if type(rest) is dict else ("", each)
            )
            yield f"\n{self.indent * depth}{name}{self._dumped(value, depth)}"

    def _dumped(self, value: Any, depth: int) -> str:
        return json.dumps(value, indent=self.indent).replace("\n", f"\n{self.indent * depth}")

    def _members(self, container: _Member) -> Iterator[_Member]:
        gap = container.value_start + 1
        while gap < container.end and (start := _skip(self.bare, gap)) < container.end - 1:
            key, value_start = None, start
            if isinstance(container.value, dict):
                key, colon = _DECODER.raw_decode(self.bare, start)
                value_start = _skip(self.bare, _skip(self.bare, colon) + 1)
            value, end = _DECODER.raw_decode(self.bare, value_start)
            yield _Member(key, value, gap, start, value_start, end)
            gap = _skip(self.bare, end) + 1


def _without_comments(text: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda m: re.sub(".", " ", m[0]) if m[1] else m[0], text)


def _comments_in(gap: str) -> str:
    return f"{gap.rstrip()}\n" if gap.strip() else ""


def _skip(text: str, at: int) -> int:
    found = _SPACE.match(text, at)
    return found.end() if found else at
