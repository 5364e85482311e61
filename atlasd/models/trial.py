"""`atlas models test`: whether a model answers, calls a tool and takes its result."""

import threading
from dataclasses import dataclass, replace
from typing import Literal

from atlas_store.errors import AtlasError, UsageError
from atlasd.models.asking import Listener, Reply, Request
from atlasd.models.binding import Binding
from atlasd.models.budget import Budget, Caps
from atlasd.models.call import Call
from atlasd.models.client import Client
from atlasd.models.messages import ToolResult, ToolSpec, UserMessage
from atlasd.models.roles import EDITOR, EMBEDDER, Roles

CAPS = Caps(usd=1, unpriced_tokens=50_000)
_SMALL_CONTEXT_TOKENS = 16_000
_PATH = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
_REQUEST = Request(
    [UserMessage("Use the read tool on the file notes.txt.")],
    tools=[ToolSpec("read", "Read a text file.", _PATH)],
    max_output_tokens=2048,
    purpose="test",
)


@dataclass(frozen=True)
class Trial:
    """How one role's model did."""

    role: str
    provider: str
    model: str
    status: Literal["ok", "no-tools", "failed"]
    detail: str
    seconds: float
    tokens: int
    usd: float | None
    context_tokens: int | None = None
    fingerprint: str | None = None


def to_try(roles: Roles, names: tuple[str, ...]) -> list[Binding]:
    """The bindings of the named roles, or of all, each once."""
    if unknown := [name for name in names if name not in roles.names]:
        fix = f"Name one of: {', '.join(roles.names)}."
        if EMBEDDER in unknown:
            fix += " `atlas doctor --index` tries the embedder."
        raise UsageError(f"There is no role `{unknown[0]}` that chats.", fix)
    return list(dict.fromkeys(map(roles.binding, names or roles.settings or [EDITOR])))


def try_model(client: Client, binding: Binding, listen: Listener, *, reprobe: bool) -> Trial:
    """Two short calls to this very model, with no fallback, and its probe if that is due."""
    budget = Budget(CAPS)
    call = Call(binding.role, _REQUEST, budget, listen, threading.Event())
    status: Literal["ok", "no-tools", "failed"]
    context = fingerprint = None
    try:
        if reprobe:
            binding.check()
            client.model(binding).probe(call, lambda _: True)
        reply = client.ask_model(binding, call, patient=False)
        context, fingerprint = client.model(binding).info.context_tokens, reply.fingerprint
        if reply.message.calls:
            client.ask_model(binding, replace(call, request=_follow_up(reply)), patient=False)
            status, detail = "ok", "It answers and calls tools."
        else:
            status, detail = "no-tools", "It answers, but called no tool, and the agent needs that."
        if context < _SMALL_CONTEXT_TOKENS:
            detail += f" Its context of {context:,} tokens is too small for most tasks."
    except AtlasError as error:
        status, detail = "failed", f"{error.cause} {error.fix}"
    spent = (round(budget.seconds, 2), budget.used.tokens, budget.used.usd)
    named = (binding.role, binding.provider, binding.model)
    return Trial(*named, status, detail, *spent, context, fingerprint)


def _follow_up(reply: Reply) -> Request:
    results = (ToolResult(made.id, made.name, "Buy milk.") for made in reply.message.calls)
    return replace(_REQUEST, messages=[*_REQUEST.messages, reply.message, *results])
