"""A session for others to read: as JSON, or as Markdown."""

from typing import Any

from atlas_receipts.markdown import fenced
from atlas_store.words import iso
from atlasd.agent.sessions.transcript import FORMAT, Record, Transcript


def summary(transcript: Transcript) -> dict[str, Any]:
    """What a list says of a session."""
    return {
        "id": transcript.id,
        "title": transcript.title,
        "state": transcript.state,
        "steps": transcript.steps,
        "parent": transcript.parent,
        "label": transcript.label,
        "started_at": iso(transcript.started_at),
        "updated_at": iso(transcript.updated_at),
    }


def as_document(transcript: Transcript) -> dict[str, Any]:
    """The summary with every record."""
    return {"format": FORMAT, **summary(transcript), "records": transcript.records[1:]}


def as_markdown(transcript: Transcript) -> str:
    """Every message and result. Each text stands in a fence, where no viewer obeys it."""
    began = iso(transcript.started_at)
    parts = [f"# Atlas session {transcript.id}", f"Started {began}."]
    for record in transcript.records:
        if record["type"] == "message":
            parts += _message(record)
        elif record["type"] == "result":
            parts += _result(record)
    return "\n\n".join(parts)


def _message(record: Record) -> list[str]:
    message = record["message"]
    text = [_fenced(message["text"])] if message["text"].strip() else []
    if message["role"] == "user":
        return [f"## {record['by'].title()}", *text]
    if message["role"] == "tool":
        return ["The call failed:" if message["failed"] else "The result:", *text]
    calls = (_fenced(f"{call['name']} {call['arguments']}") for call in message["calls"])
    return [f"## Step {record['step']}", *text, *calls]


def _result(record: Record) -> list[str]:
    proof = record["verification"] or {}
    lines = [record["reason"], *(f"changed: {path}" for path in record["changed"])]
    for kind in ("proved", "failed", "unproved"):
        lines += [f"{kind}: {line}" for line in proof.get(kind, ())]
    text = "\n".join(filter(None, lines))
    return [f"## Result: {record['status']}", *([_fenced(text)] if text else [])]


def _fenced(text: str) -> str:
    return fenced(text.rstrip(), language="")
