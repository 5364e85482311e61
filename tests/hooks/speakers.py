"""Stand-ins for the four agents: the events that each sends, in the shape that it sends them."""

import io
import itertools
import json
from contextlib import redirect_stdout
from unittest import mock

from atlasd.hooks.agents.handling import handle
from tests.builder import run

_ids = itertools.count()
_CLAUDE = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
EVENTS = {
    "claude-code": _CLAUDE,
    "codex": _CLAUDE,
    "cursor": ("beforeSubmitPrompt", "preToolUse", "postToolUse", "stop"),
    "gemini": ("BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"),
}
_EDITS = {"claude-code": "Edit", "cursor": "StrReplace", "gemini": "replace"}
_SHELLS = {"cursor": "Shell", "gemini": "run_shell_command"}
_READS = {"claude-code": "Read", "cursor": "Read", "gemini": "read_file"}


def send(agent, event, *flags):
    """What the hook answers, in this process."""
    with (
        mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode()))),
        redirect_stdout(io.StringIO()) as out,
    ):
        handle(agent, *flags)
    return json.loads(out.getvalue() or "{}")


def is_denial(answer):
    verdicts = (answer.get("hookSpecificOutput", {}).get("permissionDecision"), *answer.values())
    return "deny" in verdicts or "block" in verdicts


class Speaker:
    """Each method gives all that the hook answered as one text, and does nothing that is denied."""

    def __init__(self, name, repository, *flags):
        self.name, self.repository, self.flags = name, repository, flags
        self.transcript = repository.root.parent / f"{name}.jsonl"
        self.request, self.before, self.after, self.end = EVENTS[name]

    def send(self, event_name, **fields):
        root = str(self.repository.root)
        common = {"session_id": "s1", "cwd": root, "transcript_path": str(self.transcript)}
        if self.name == "cursor":
            common = {"conversation_id": "s1", "workspace_roots": [root], "cursor_version": "3"}
        if self.name in ("cursor", "codex"):
            common["model"] = "model-1"
        return send(self.name, {**common, "hook_event_name": event_name, **fields}, *self.flags)

    def note(self, *lines):
        with self.transcript.open("a") as file:
            file.writelines(json.dumps(line) + "\n" for line in lines)

    def use(self, tool, given, effect=lambda: None):
        call = {"tool_name": tool, "tool_input": given}
        if self.name != "gemini":
            call["tool_use_id"] = f"call-{next(_ids)}"
        answers = [self.send(self.before, **call)]
        if not is_denial(answers[0]):
            effect()
            answers.append(self.send(self.after, **call))
        return json.dumps(answers)

    def edit(self, path, old, new):
        def effect():
            self.repository.write({path: self.repository.read(path).replace(old, new, 1)})

        if self.name == "codex":
            return self.patch(f"*** Update File: {path}\n@@\n-{old}\n+{new}", effect)
        given = {"file_path": path, "old_string": old, "new_string": new}
        return self.use(_EDITS[self.name], given, effect)

    def patch(self, body, effect):
        text = f"*** Begin Patch\n{body}\n*** End Patch\n"
        return self.use("apply_patch", {"command": text}, effect)

    def shell(self, command):
        def effect():
            run("sh", "-c", command, cwd=self.repository.root)

        return self.use(_SHELLS.get(self.name, "Bash"), {"command": command}, effect)

    def read(self, path):
        if self.name == "codex":
            return self.shell(f"sed -n 1,9p {path}")
        return self.use(_READS[self.name], {"file_path": path})
