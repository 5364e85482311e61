"""One attempt at one call, from a thread that knows nothing of asyncio.

Each attempt has an event loop of its own, so no thread outlives it and none is shared.
"""

import asyncio
import warnings
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import httpx2
from pydantic_ai import messages as theirs
from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import UnsupportedSettingWarning
from pydantic_ai.models import StreamedResponse
from pydantic_ai.settings import ModelSettings

from atlasd.models.asking import Finish, Listener, Piece, Request
from atlasd.models.binding import Binding
from atlasd.models.keys import Masker
from atlasd.models.messages import AssistantMessage
from atlasd.models.server import route_to
from atlasd.models.usage import Usage
from atlasd.models.wire.connection import connect
from atlasd.models.wire.errors import explain
from atlasd.models.wire.translation import history_of, message_of, parameters_of

_CONNECT_SECONDS = 10
_LOOK_AGAIN_SECONDS = 0.03
_FINISHES: dict[str | None, Finish] = {"length": "length", "content_filter": "refusal"}

# The same settings go to every model, which takes those that it has.
warnings.filterwarnings("ignore", category=UnsupportedSettingWarning)


@dataclass(frozen=True)
class Answer:
    """As much as has arrived."""

    message: AssistantMessage
    counts: Usage
    """As the server gave them: without a price, and perhaps all zero."""
    version: str
    """The name and the build that the server reported."""
    finish: Finish


class Attempt:
    """After `run`, be it cut short, `so_far` tells what there is to pay for."""

    def __init__(
        self, binding: Binding, request: Request, settings: ModelSettings, mask: Masker
    ) -> None:
        self._binding, self._request, self._settings, self._mask = binding, request, settings, mask
        self._stream: StreamedResponse | None = None
        self._pieces: deque[Piece] = deque()
        self._held = Piece("text", "")

    def run(self, listen: Listener, check: Callable[[], None]) -> Answer:
        """Stream the answer. `check` is called often, and stops the call by raising."""
        asyncio.run(self._watch(listen, check))
        answer = self.so_far()
        assert answer is not None
        return answer

    def so_far(self) -> Answer | None:
        """None if the server never began to answer."""
        if self._stream is None:
            return None
        response = self._stream.get()
        used, build = response.usage, (response.provider_details or {}).get("system_fingerprint")
        return Answer(
            message_of(response, self._request, self._mask),
            Usage(
                used.input_tokens,
                used.output_tokens,
                used.cache_read_tokens,
                used.cache_write_tokens,
            ),
            self._mask(f"{response.model_name} {build or ''}".strip()),
            _FINISHES.get(response.finish_reason, "stop"),
        )

    async def _watch(self, listen: Listener, check: Callable[[], None]) -> None:
        """Apart from the reading, so that a listener's error is never taken for the server's."""
        reading = asyncio.create_task(self._read())
        while not reading.done():
            await asyncio.wait([reading], timeout=_LOOK_AGAIN_SECONDS)
            while self._pieces:
                listen(self._pieces.popleft())
            if not reading.done():
                check()
        if isinstance(error := reading.exception(), Exception):
            opened = self._stream is not None
            raise explain(error, self._binding, self._mask, opened=opened) from None
        reading.result()

    async def _read(self) -> None:
        binding, request = self._binding, self._request
        timeout = httpx2.Timeout(binding.timeout_seconds, connect=_CONNECT_SECONDS)
        # It follows no redirect, which would carry the prompt to an address that nobody approved.
        http = httpx2.AsyncClient(timeout=timeout, **route_to(binding))
        async with (
            http,
            model_request_stream(
                connect(binding, http),
                history_of(request, self._mask),
                model_settings=self._settings,
                model_request_parameters=parameters_of(request, self._mask),
                instrument=False,
            ) as stream,
        ):
            self._stream = stream
            async for event in stream:
                if piece := _piece_of(event):
                    self._pass_on(piece)
            response = stream.get()
            if response.state != "complete" or response.finish_reason in (None, "error"):
                raise EOFError("the stream ended before the model had finished")
        self._release()

    def _pass_on(self, piece: Piece) -> None:
        if piece.kind != self._held.kind:
            self._release()
        shown, held = self._mask.split(self._held.text + piece.text)
        self._held = replace(piece, text=held)
        if shown:
            self._pieces.append(replace(piece, text=shown))

    def _release(self) -> None:
        if self._held.text:
            self._pieces.append(self._held)
        self._held = Piece("text", "")


def _piece_of(event: theirs.ModelResponseStreamEvent) -> Piece | None:
    match event:
        case theirs.PartStartEvent(part=theirs.TextPart(content=text)):
            return Piece("text", text)
        case theirs.PartDeltaEvent(delta=theirs.TextPartDelta(content_delta=text)):
            return Piece("text", text)
        case theirs.PartStartEvent(part=theirs.ThinkingPart(content=text)):
            return Piece("reasoning", text)
        case theirs.PartDeltaEvent(delta=theirs.ThinkingPartDelta(content_delta=str(text))):
            return Piece("reasoning", text)
    return None
