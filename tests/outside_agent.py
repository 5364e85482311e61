"""A stand-in for Claude Code: it changes files, and sends the hook the events that go with that."""

import io
import itertools
import json
from contextlib import contextmanager
from unittest import mock

from atlas_miners.provenance.why import explain
from atlasd.hooks.agents.handling import handle
from tests.builder import run

_calls = itertools.count()


class Agent:
    """It calls the hook in this process, which is quick and lets a bug in the hook fail a test."""

    def __init__(self, repository, session="session-1", model="model-1"):
        self.repository, self.session, self.model = repository, session, model
        self.transcript = repository.root.parent / f"{session}.jsonl"

    def write(self, path, content):
        with self.using("Write", file_path=str(self.repository.root / path), content=content):
            self.repository.write({path: content})

    def edit(self, path, old, new):
        file = str(self.repository.root / path)
        with self.using("Edit", file_path=file, old_string=old, new_string=new):
            self.repository.write({path: self.repository.read(path).replace(old, new, 1)})

    def bash(self, command):
        with self.using("Bash", command=command):
            run("sh", "-c", command, cwd=self.repository.root, code=None)

    @contextmanager
    def using(self, tool, **given):
        event = self.ask(tool, **given)
        yield
        self.send({**event, "hook_event_name": "PostToolUse"})

    def ask(self, tool, **given):
        """The first half of a tool call, which is all there is of a denied one."""
        event = self.event(tool, **given)
        self.send(event)
        return event

    def event(self, tool, **given):
        use = {"type": "tool_use", "id": f"toolu_{next(_calls)}", "name": tool, "input": given}
        with self.transcript.open("a") as transcript:
            print(json.dumps({"message": {"model": self.model, "content": [use]}}), file=transcript)
        return {
            "hook_event_name": "PreToolUse",
            "session_id": self.session,
            "transcript_path": str(self.transcript),
            "cwd": str(self.repository.root),
            "tool_name": tool,
            "tool_input": given,
            "tool_use_id": use["id"],
        }

    @staticmethod
    def send(event):
        with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode()))):
            handle("claude-code")


def function(name):
    """Five lines: three that occur once, and two that every such function has."""
    return (
        f"def {name}(order):\n    total = price_of_{name}(order)\n    log_{name}(total)\n"
        "    return total\n\n"
    )


def functions(*names):
    return "".join(map(function, names))


def explained(repository, path):
    return explain(repository.repo, str(repository.root / path)).lines


def agent_lines(repository, path):
    """The text of each line, blank ones aside, that is given to an agent."""
    return [line.text for line in explained(repository, path) if line.edit and line.text.strip()]


def lines_of(text):
    return [line for line in text.split("\n") if line.strip()]
