"""`atlas hook claude-code`: record what Claude Code's tools change. One event comes on stdin."""

import hashlib
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

from atlas_miners.provenance.edits import Author, Call
from atlas_miners.provenance.file_tools import Replacement, after_file_tool, before_file_tool
from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlasd.hooks.claude_transcript import is_label, model_of_call

AGENT = "claude-code"
MAX_EVENT_BYTES = 32_000_000

_BEFORE = "PreToolUse"
# A command that exits with an error may still have written files.
_EVENTS = (_BEFORE, "PostToolUse", "PostToolUseFailure")
_TOOLS = ("Write", "Edit", "MultiEdit", "Bash")
# NUL, and the surrogates that stand for no byte.
_NOT_IN_A_PATH = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")
_WIRING = "This command is for Claude Code's hook settings: see docs/provenance.md."

Event = dict[str, Any]


def handle() -> None:
    """Note the state before a tool, or record what it changed. Any other event is let pass."""
    event = _read_event()
    # Cursor runs Claude Code's hooks too, and its edits are not Claude Code's.
    if "cursor_version" in event:
        return
    if event.get("hook_event_name") in _EVENTS and event.get("tool_name") in _TOOLS:
        folder = _path(event, "cwd") if "cwd" in event else Path.cwd()
        if event["tool_name"] == "Bash":
            _handle_shell(event, folder)
        else:
            _handle_file_tool(event, folder)


def _handle_shell(event: Event, folder: Path) -> None:
    from atlas_miners.provenance.shell import after_shell, before_shell

    command = _field(_field(event, "tool_input", dict), "command", str)
    if (repo := _repo_around(folder)) is None:
        return
    if event["hook_event_name"] == _BEFORE:
        before_shell(repo, _call(event), command, Path(os.path.realpath(folder)))
    else:
        after_shell(repo, _call(event), command, Path(os.path.realpath(folder)))


def _handle_file_tool(event: Event, folder: Path) -> None:
    given = _field(event, "tool_input", dict)
    file = Path(os.path.realpath(folder / _path(given, "file_path")))
    # The file decides the repository: it may lie in a submodule or in another worktree.
    if (repo := _repo_around(file.parent)) is None or not file.is_relative_to(repo.root):
        return
    if event["hook_event_name"] == _BEFORE:
        asked = _replacements(event["tool_name"], given)
        before_file_tool(repo, _call(event), file.relative_to(repo.root).as_posix(), asked)
    else:
        after_file_tool(repo, _call(event))


def _read_event() -> Event:
    if sys.stdin.isatty():
        raise UsageError("It reads one event as JSON on stdin.", _WIRING)
    text = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    if len(text) > MAX_EVENT_BYTES:
        raise UsageError(f"The event is over {MAX_EVENT_BYTES:,} bytes.", "It was not recorded.")
    try:
        event = json.loads(text)
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        raise UsageError("The event is not a JSON object.", _WIRING)
    return event


def _call(event: Event) -> Call:
    session, call_id = event.get("session_id"), event.get("tool_use_id")
    if not is_label(session):
        raise _malformed("session_id")
    if not is_label(call_id):  # Early versions give a call no id.
        asked = json.dumps(event["tool_input"], sort_keys=True)
        call_id = hashlib.sha256(asked.encode()).hexdigest()
    model = None
    if event["hook_event_name"] != _BEFORE:
        model = model_of_call(event.get("transcript_path"), call_id, event.get("agent_id"))
    return Call(Author(AGENT, session, model), event["tool_name"], call_id)


def _replacements(tool: str, given: Event) -> list[Replacement]:
    if tool == "Write":
        return [Replacement(b"", _bytes(given, "content"))]
    return [
        Replacement(_bytes(each, "old_string"), _bytes(each, "new_string"), _is_for_all(each))
        for each in (_field(given, "edits", list) if tool == "MultiEdit" else [given])
    ]


def _is_for_all(replacement: Event) -> bool:
    return replacement.get("replace_all") is True


def _repo_around(folder: Path) -> Repo | None:
    """The worktree that holds a folder, which a tool may be about to create."""
    existing = next((each for each in (folder, *folder.parents) if os.path.isdir(each)), folder)
    try:
        return Repo.discover(existing)
    except UsageError:
        return None


def _field(holder: object, name: str, kind: type) -> Any:
    if not isinstance(holder, dict) or not isinstance(holder.get(name), kind):
        raise _malformed(name)
    return holder[name]


def _bytes(holder: object, name: str) -> bytes:
    text: str = _field(holder, name, str)
    return text.encode(errors="replace")


def _path(holder: Event, name: str) -> Path:
    if _NOT_IN_A_PATH.search(_field(holder, name, str)):
        raise _malformed(name)
    return Path(holder[name])


def _malformed(name: str) -> UsageError:
    return UsageError(f"The event has no usable `{name}`.", _WIRING)
