"""A model on loopback that plays a list of tool calls to a vendor's own CLI.

It speaks just enough of Anthropic's Messages, OpenAI's Responses and Google's generateContent.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

THOUGHT = "The limit is inclusive, so the comparison has to change."
INPUT_TOKENS, OUTPUT_TOKENS = 100, 20

Json = dict[str, Any]
Step = tuple[str, Json | str] | None
"""A tool and its input, or None to end the turn."""


@dataclass
class Play:
    """The steps still to come, and every request that the CLI has made."""

    steps: list[Step]
    requests: list[str] = field(default_factory=list)
    url: str = ""


@contextmanager
def playing(steps: list[Step]) -> Iterator[Play]:
    """Serve the steps, one for each request that offers tools."""
    play = Play(list(steps))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            text = self.rfile.read(int(self.headers["Content-Length"])).decode()
            play.requests.append(text)
            asked = json.loads(text)
            step = play.steps.pop(0) if asked.get("tools") and play.steps else None
            speak = _google if "Content" in self.path else _openai
            speak = _anthropic if "/messages" in self.path else speak
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in speak(step, asked, f"mock_{len(play.requests)}"):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        play.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield play
        finally:
            server.shutdown()


def _anthropic(step: Step, asked: Json, name: str) -> Iterator[Json]:
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 1}
    message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "content": []}
    yield {"type": "message_start", "message": {**message, "model": asked["model"], "usage": usage}}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."})]
    if step:
        use = {"type": "tool_use", "id": f"toolu_{name}", "name": step[0], "input": {}}
        thinking = {"type": "thinking", "thinking": "", "signature": "mock"}
        blocks = [
            (thinking, {"type": "thinking_delta", "thinking": THOUGHT}),
            (use, {"type": "input_json_delta", "partial_json": json.dumps(step[1])}),
        ]
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    end = {"stop_reason": "tool_use" if step else "end_turn"}
    yield {"type": "message_delta", "delta": end, "usage": {"output_tokens": OUTPUT_TOKENS}}
    yield {"type": "message_stop"}


def _openai(step: Step, asked: Json, name: str) -> Iterator[Json]:
    said = [{"type": "output_text", "text": "Done."}]
    items: list[Json] = [{"type": "message", "role": "assistant", "content": said}]
    if step:
        namespace, _, tool = step[0].rpartition("/")
        call = {"name": tool, "call_id": f"call_{name}", "namespace": namespace or None}
        summary = [{"type": "summary_text", "text": THOUGHT}]
        items = [
            {"type": "reasoning", "id": f"rs_{name}", "summary": summary},
            {**call, "type": "custom_tool_call", "input": step[1]}
            if isinstance(step[1], str)
            else {**call, "type": "function_call", "arguments": json.dumps(step[1])},
        ]
    yield {"type": "response.created", "response": {"id": name}}
    yield from ({"type": "response.output_item.done", "item": item} for item in items)
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    yield {"type": "response.completed", "response": {"id": name, "usage": usage}}


def _google(step: Step, asked: Json, name: str) -> Iterator[Json]:
    parts: list[Json] = [{"text": "Done."}]
    if step:
        call = {"functionCall": {"name": step[0], "args": step[1]}}
        parts = [{"text": f"**Planning**{THOUGHT}", "thought": True}, call]
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    *first, last = ({"content": {"role": "model", "parts": [part]}} for part in parts)
    yield from ({"candidates": [each]} for each in first)
    yield {"candidates": [{**last, "finishReason": "STOP"}], "usageMetadata": usage}
