"""How many tokens a prompt has, with no tokenizer: by what the server said of its beginning."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from atlasd.models.asking import BYTES_IN_A_TOKEN, Request
from atlasd.models.binding import Binding
from atlasd.models.messages import AssistantMessage
from atlasd.models.usage import Usage

_FRAME_OF_A_REQUEST = 1000
"""The tokens of what a provider adds by itself, such as its instructions on using tools."""
_FRAME_OF_A_MESSAGE = 50


@dataclass(frozen=True)
class PromptSize:
    """In tokens."""

    at_least: int
    likely: int
    at_most: int
    """No tokenizer makes more than one token of a byte."""


class TokenCounts:
    """The counts that servers have reported, by the hash of the conversation up to then."""

    def __init__(self) -> None:
        self._known: dict[bytes, Usage] = {}

    def note(self, to: Binding, request: Request, answer: AssistantMessage, usage: Usage) -> None:
        """Remember a call, whose prompt and answer will begin the next."""
        *_, whole = _hashes(to, replace(request, messages=[*request.messages, answer]))
        self._known[whole] = usage

    def size(self, to: Binding, request: Request) -> PromptSize:
        """The size of a prompt."""
        known, rest = Usage(), []
        for size, beginning in zip(request.sizes(), _hashes(to, request), strict=True):
            rest.append(size)
            if beginning in self._known:
                known, rest = self._known[beginning], []
        frames = _FRAME_OF_A_REQUEST + _FRAME_OF_A_MESSAGE * len(rest)
        likely = known.tokens + int(sum(rest) / BYTES_IN_A_TOKEN) + 1
        return PromptSize(known.input_tokens, likely, known.tokens + sum(rest) + frames)


def _hashes(binding: Binding, request: Request) -> Iterator[bytes]:
    running = hashlib.sha256()
    for part in ((binding.identity, request.system, tuple(request.tools)), *request.messages):
        running.update(repr(part).encode())
        yield running.digest()
