"""What agents' own transcripts say of a model's replies: which model, its reasoning, its tokens.

No vendor promises its format. A line that is not understood is passed over.
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from atlasd.hooks.agents.event import Event, is_label

NOT_UNDERSTOOD = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_TAIL_BYTES = (256_000, 8_000_000, 64_000_000)
"""How far back to look: first a little, then past lines that hold large files."""
_MAX_LINES_BACK = 100
_MAX_TOKENS = 10**12


class Usage(NamedTuple):
    """Tokens. `input` leaves out those read from a cache."""

    input: int
    cached: int
    output: int


class Reply(NamedTuple):
    """One line about a reply. Several may share an `id`, and the last has its final usage."""

    id: str | None
    at: float
    model: str | None = None
    reasoning: str = ""
    calls: tuple[str, ...] = ()
    usage: Usage | None = None


Reader = Callable[[Event], Reply | None]
"""Takes one line of a transcript. It may raise what is `NOT_UNDERSTOOD`."""


def claude_code(line: Event) -> Reply | None:
    """Each block of a reply has a line of its own."""
    message = line["message"]
    # Claude Code's own notices, such as errors, come from the model `<synthetic>`.
    if not is_label(model := message["model"]) or model.startswith("<"):
        return None
    blocks, used = message["content"], message.get("usage")
    said = " ".join(each.get("thinking") or each.get("text") or "" for each in blocks)
    calls = tuple(each["id"] for each in blocks if "id" in each)
    usage = used and _usage(
        used["input_tokens"] + (used.get("cache_creation_input_tokens") or 0),
        used.get("cache_read_input_tokens") or 0,
        used["output_tokens"],
    )
    return Reply(message.get("id"), time_of(line), model, said.strip(), calls, usage or None)


def codex(line: Event) -> Reply | None:
    """Reasoning, calls and usage have a line each. Its events name the model."""
    item, at = line["payload"], time_of(line)
    if item["type"] == "token_count":
        used, total = item["info"]["last_token_usage"], item["info"]["total_token_usage"]
        cached = used["cached_input_tokens"]
        usage = _usage(used["input_tokens"] - cached, cached, used["output_tokens"])
        # The same count is written again when only the rate limits have changed.
        return Reply(str(total["total_tokens"]), at, usage=usage)
    if item["type"] == "reasoning" or item.get("role") == "assistant":
        parts = item.get("summary") or item["content"]
        return Reply(None, at, reasoning=" ".join(each["text"] for each in parts))
    return Reply(None, at, calls=(item["call_id"],)) if item["type"].endswith("_call") else None


def gemini(line: Event) -> Reply | None:
    """A reply is written again, whole, whenever one of its calls moves on."""
    if line["type"] != "gemini" or not is_label(line["model"]):
        return None
    said = [each["description"] for each in line.get("thoughts") or ()]
    said += [line["content"]] if isinstance(line.get("content"), str) else []
    usage = None
    if used := line.get("tokens"):
        output = used["output"] + used.get("thoughts", 0)
        usage = _usage(used["input"] - used["cached"], used["cached"], output)
    return Reply(line["id"], time_of(line), line["model"], " ".join(said).strip(), (), usage)


def time_of(line: Event) -> float:
    """When a line was written, or 0."""
    from datetime import datetime  # Only the end of a turn needs it.

    return datetime.fromisoformat(line["timestamp"]).timestamp() if "timestamp" in line else 0


def subagent_folder(transcript: str) -> str:
    """Where Claude Code keeps the transcripts of a session's subagents."""
    return f"{transcript.removesuffix('.jsonl')}/subagents"


def reply_of_call(read: Reader, transcript: str, call: str, *, or_last: bool) -> Reply | None:
    """The reply that asked for a call, or else the last, with all that the model said in it."""
    for size in _TAIL_BYTES[:2]:
        latest: list[Reply] = []
        replies = _replies(read, transcript, size)
        for reply in replies:
            if call in reply.calls:
                return _with_reasoning(reply, replies)
            latest.append(reply)
            if len(latest) >= _MAX_LINES_BACK:
                break
        if or_last and latest:
            return _with_reasoning(latest[0], latest[1:])
    return None


def usage_since(read: Reader, transcript: str, since: float) -> Usage | None:
    """The tokens of the replies from a time on. None if it tells of none, or of too many."""
    for size in _TAIL_BYTES:
        replies = list(_replies(read, transcript, size))
        if not os.path.isfile(transcript):
            return None
        if size >= os.path.getsize(transcript) or any(0 < e.at < since for e in replies):
            earlier = {each.id for each in replies if each.at < since}
            return total(each for each in reversed(replies) if each.id not in earlier)
    return None


def total(replies: Iterable[Reply]) -> Usage | None:
    """The tokens of replies, oldest first, each counted once."""
    return added({each.id or each.at: each.usage for each in replies if each.usage}.values())


def added(usages: Iterable[Usage | None]) -> Usage | None:
    """The sum of those that are known."""
    known = [*filter(None, usages)]
    return Usage(*map(sum, zip(*known, strict=True))) if known else None


def _with_reasoning(reply: Reply, earlier: Iterable[Reply]) -> Reply:
    said = [reply.reasoning]
    for each in earlier:
        if each.id != reply.id:
            break
        said.append(each.reasoning)
    return reply._replace(reasoning=" ".join(filter(None, dict.fromkeys(reversed(said)))))


def _replies(read: Reader, path: str, size: int) -> Iterator[Reply]:
    """Those in the last `size` bytes, latest first."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - size, 0))
        lines = file.read(size).split(b"\n")
    for line in reversed(lines):
        with suppress(*NOT_UNDERSTOOD):
            if (reply := read(json.loads(line))) and isinstance(reply.id, str | None):
                yield reply


def _usage(*counts: Any) -> Usage | None:
    fit = all(isinstance(count, int) and 0 <= count < _MAX_TOKENS for count in counts)
    return Usage(*counts) if fit else None
