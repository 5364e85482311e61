"""The plainest way to put a question to a client."""

import pytest

from atlasd.models.asking import Request
from atlasd.models.budget import Budget
from atlasd.models.messages import ToolSpec, UserMessage

KEY = "test-key-for-loopback-0123"
READ = ToolSpec(
    "read",
    "Read a file.",
    {
        "type": "object",
        "properties": {"path": {"type": "string"}, "lines": {"type": "integer"}},
        "required": ["path"],
    },
)
QUESTION = UserMessage("What is in a.py?")
ANTHROPIC = pytest.param("anthropic", marks=pytest.mark.slow)
"""Its library takes seconds to import."""


def ask(client, *messages, role="editor", budget=None, **options):
    request = Request(messages or [QUESTION], "Be brief.", [READ], session="s1")
    return client.ask(role, request, budget=budget or Budget(), **options)
