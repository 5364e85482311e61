"""A scripted step as each provider streams it: the events of its content, and those that end it."""

import json
import struct
import zlib


def of_path(path):
    """The format that is served at a path, if any."""
    formats = {
        "/chat/completions": chat,
        "/v1/messages": anthropic,
        "/responses": responses,
        ":streamGenerateContent": google,
        "/converse-stream": bedrock,
    }
    return next((each for end, each in formats.items() if path.split("?")[0].endswith(end)), None)


def chat(step, model, version):
    head = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": model}
    head["system_fingerprint"] = version

    def chunk(finish=None, **delta):
        return _data({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

    content = [chunk(role="assistant")]
    content += [chunk(reasoning_content=each.text) for each in step.message.thoughts]
    content += [chunk(content=half) for half in _halves(step.message.text)]
    for index, call in enumerate(step.message.calls):
        named = {"id": call.id, "type": "function", "function": {"name": call.name}}
        rest = [{"function": {"arguments": half}} for half in _halves(call.arguments)]
        content += [chunk(tool_calls=[{"index": index, **each}]) for each in (named, *rest)]
    ending = [chunk(_reason(step, "stop", "tool_calls", "length"))]
    if step.tokens:
        prompt, answer, cached = step.tokens
        usage = {"prompt_tokens": prompt, "completion_tokens": answer}
        usage |= {
            "total_tokens": prompt + answer,
            "prompt_tokens_details": {"cached_tokens": cached},
        }
        ending.append(_data({**head, "choices": [], "usage": usage}))
    return content, [*ending, b"data: [DONE]\n\n"]


def anthropic(step, model, _):
    prompt, answer, cached = step.tokens
    usage = {"input_tokens": prompt - cached, "output_tokens": 1, "cache_read_input_tokens": cached}
    opening = {"id": "m", "type": "message", "role": "assistant", "model": model, "content": []}
    blocks = [
        (
            {"type": "thinking", "thinking": "", "signature": ""},
            [
                {"type": "thinking_delta", "thinking": each.text},
                {"type": "signature_delta", "signature": "signed"},
            ],
        )
        for each in step.message.thoughts
    ]
    if step.message.text:
        deltas = [{"type": "text_delta", "text": half} for half in _halves(step.message.text)]
        blocks.append(({"type": "text", "text": ""}, deltas))
    for call in step.message.calls:
        deltas = [{"type": "input_json_delta", "partial_json": h} for h in _halves(call.arguments)]
        blocks.append(({"type": "tool_use", "id": call.id, "name": call.name, "input": {}}, deltas))
    content = [_event("message_start", message={**opening, "usage": usage})]
    for index, (block, deltas) in enumerate(blocks):
        content.append(_event("content_block_start", index=index, content_block=block))
        content += [_event("content_block_delta", index=index, delta=each) for each in deltas]
        content.append(_event("content_block_stop", index=index))
    stop = {"stop_reason": _reason(step, "end_turn", "tool_use", "max_tokens")}
    last = _event("message_delta", delta=stop, usage={"output_tokens": answer})
    return content, [last, _event("message_stop")]


def responses(step, model, _):
    prompt, answer, cached = step.tokens
    head = {"id": "r", "object": "response", "created_at": 1, "model": model, "output": []}
    content = [_event("response.created", response={**head, "status": "in_progress"})]
    for each in step.message.thoughts:
        item = {"type": "reasoning", "id": "rs_1", "encrypted_content": "signed"}
        item["summary"] = [{"type": "summary_text", "text": each.text}]
        place = {"item_id": "rs_1", "output_index": 0, "summary_index": 0}
        content.append(_event("response.reasoning_summary_text.delta", delta=each.text, **place))
        content.append(_event("response.output_item.done", output_index=0, item=item))
    for half in _halves(step.message.text):
        place = {"item_id": "msg_1", "output_index": 1, "content_index": 0}
        content.append(_event("response.output_text.delta", delta=half, **place))
    for index, call in enumerate(step.message.calls, 2):
        item = {"type": "function_call", "id": f"fc_{index}", "call_id": call.id, "name": call.name}
        added = {"output_index": index, "item": {**item, "arguments": ""}}
        content.append(_event("response.output_item.added", **added))
        for half in _halves(call.arguments):
            place = {"item_id": item["id"], "output_index": index}
            content.append(_event("response.function_call_arguments.delta", delta=half, **place))
    usage = {"input_tokens": prompt, "output_tokens": answer, "total_tokens": prompt + answer}
    usage["input_tokens_details"] = {"cached_tokens": cached}
    status = _reason(step, "completed", "completed", "incomplete")
    why = {"reason": "max_output_tokens"} if status == "incomplete" else None
    whole = {**head, "status": status, "usage": usage, "incomplete_details": why}
    return content, [_event(f"response.{status}", response=whole)]


def google(step, model, _):
    def chunk(parts, usage=None, **more):
        candidate = {"content": {"role": "model", "parts": parts}, **more}
        return _data({"candidates": [candidate], "modelVersion": model, "usageMetadata": usage})

    content = [chunk([{"text": half}]) for half in _halves(step.message.text)]
    for call in step.message.calls:
        made = {"name": call.name, "args": call.parsed(), "id": call.id}
        content.append(chunk([{"functionCall": made, "thoughtSignature": "c2lnbmVk"}]))
    names = ("promptTokenCount", "candidatesTokenCount", "cachedContentTokenCount")
    usage = dict(zip(names, step.tokens, strict=True))
    return content, [chunk([], usage, finishReason=_reason(step, "STOP", "STOP", "MAX_TOKENS"))]


def bedrock(step, *_):
    content = [_frame("messageStart", role="assistant")]
    for half in _halves(step.message.text):
        content.append(_frame("contentBlockDelta", contentBlockIndex=0, delta={"text": half}))
    for index, call in enumerate(step.message.calls, 1):
        start = {"toolUse": {"toolUseId": call.id, "name": call.name}}
        delta = {"toolUse": {"input": call.arguments}}
        content.append(_frame("contentBlockStart", contentBlockIndex=index, start=start))
        content.append(_frame("contentBlockDelta", contentBlockIndex=index, delta=delta))
        content.append(_frame("contentBlockStop", contentBlockIndex=index))
    prompt, answer, cached = step.tokens
    usage = {"inputTokens": prompt - cached, "outputTokens": answer, "cacheReadInputTokens": cached}
    return content, [
        _frame("messageStop", stopReason=_reason(step, "end_turn", "tool_use", "max_tokens")),
        _frame("metadata", usage={**usage, "totalTokens": prompt + answer}),
    ]


def _reason(step, stop, calls, length):
    return length if step.finish == "length" else calls if step.message.calls else stop


def _halves(text):
    return [half for half in (text[: len(text) // 2], text[len(text) // 2 :]) if half]


def _data(event):
    return f"data: {json.dumps(event)}\n\n".encode()


def _event(kind, **fields):
    return f"event: {kind}\n".encode() + _data({"type": kind, **fields})


def _frame(kind, **fields):
    """One message of AWS's binary event stream."""
    headers = b"".join(
        bytes([len(name)]) + name + struct.pack(">BH", 7, len(value)) + value
        for name, value in ((b":message-type", b"event"), (b":event-type", kind.encode()))
    )
    payload = json.dumps(fields).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))
