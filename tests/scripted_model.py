"""Models that play a script: `FakeModels` in the process, `ModelServer` over loopback."""

import itertools
import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from atlasd.models.asking import CancelledError, ModelInfo, NoModelError, Piece, Reply
from atlasd.models.messages import AssistantMessage, ToolCall, ToolResult
from atlasd.models.usage import Usage
from tests import wire_formats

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


def write(path, content="new\n"):
    """A step that calls the tool `write`."""
    return call("write", path=path, content=content)


def together(*steps):
    """One step that says and calls all that these do."""
    calls = tuple(made for step in steps for made in step.calls)
    return AssistantMessage("".join(step.text for step in steps), calls)


def told(request):
    """All that a model was sent in one request."""
    return "\n".join(message.text for message in request.messages)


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


@dataclass
class Status:
    """A step that answers with an HTTP status and a JSON body."""

    code: int
    message: str = "scripted"
    headers: dict = field(default_factory=dict)


@dataclass
class Stream:
    """A step whose stream is out of the ordinary."""

    message: AssistantMessage
    finish: str = "stop"
    """`length`, `cut` for one that ends early, or `stall` for one that waits there for ever."""
    tokens: tuple | None = (100, 10, 0)
    """Those of the prompt, the answer and the cache."""


@dataclass
class Received:
    path: str
    headers: dict
    body: dict


class ModelServer(ThreadingHTTPServer):
    """A model on loopback, in the wire format that the path of a request asks for.

    Only a request that offers tools takes a step. Others, such as probes, get `chat(body)`.
    """

    daemon_threads = True

    def __init__(self, *steps):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"
        self.steps = deque(steps)
        self.received = []
        self.chat = lambda body: say("OK.")
        self.version = "build-1"
        self.pages = {}
        """The JSON at other paths."""
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    @property
    def turns(self):
        """The requests that offered tools."""
        return [each for each in self.received if _offers_tools(each.body)]

    def role(self, **settings):
        """The settings of a role that is bound to this server."""
        return {"provider": "openai-compatible", "model": MODEL, "base_url": self.url, **settings}

    def bind(self, atlas_home, **settings):
        """Make this the user's `editor`."""
        atlas_home.mkdir(exist_ok=True)
        roles = {"editor": self.role(**settings)}
        (atlas_home / "models.yaml").write_text(json.dumps({"roles": roles}))

    def step_for(self, body):
        if not _offers_tools(body):
            return self.chat(body)
        step = self.steps.popleft() if self.steps else say("Done.")
        return step(body) if callable(step) else step


def _offers_tools(body):
    return bool(body.get("tools") or body.get("toolConfig"))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.received.append(Received(self.path, headers, body))
        if self.path in self.server.pages:
            return self._send(200, json.dumps(self.server.pages[self.path]).encode())
        wire = wire_formats.of_path(self.path)
        step = self.server.step_for(body) if wire else Status(404)
        if isinstance(step, Status):
            error = json.dumps({"error": {"message": step.message}}).encode()
            return self._send(step.code, error, step.headers)
        step = step if isinstance(step, Stream) else Stream(step)
        content, ending = wire(step, body.get("model", MODEL), self.server.version)
        events = content if step.finish in ("cut", "stall") else content + ending
        self._send(200, b"".join(events), {"Content-Type": "text/event-stream"})
        if step.finish == "stall":
            self.server.closing.wait()
        return None

    def do_GET(self):
        self.do_POST()

    def _send(self, code, payload, headers=None):
        self.send_response(code)
        for name, value in {"Content-Type": "application/json", **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass
