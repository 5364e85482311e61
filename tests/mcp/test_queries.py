import asyncio
import json
import subprocess

import pytest

from atlasd.queries import MAX_CHARACTERS, QUERIES, Answer, Asking, Query
from tests.builder import ATLAS

BY_NAME = {query.name: query for query in QUERIES}
CODE = "def retry_backoff(attempt):\n    return 2**attempt\n\n\nretry_backoff(1)\n"


def ask(repository, name, **arguments):
    return BY_NAME[name].ask(Asking(repository.repo), arguments)


def test_a_query_is_answered_at_the_root_whatever_its_words_look_like(repository):
    repository.commit({"net/waiting.py": CODE})
    found = ask(repository, "search", query="--help retry_backoff", limit=2.0, history=None)
    assert "net/waiting.py:1" in found.text and not found.is_error


def test_a_path_is_never_taken_for_a_subcommand_that_changes_something(repository):
    answer = ask(repository, "scars", path="dismiss")
    assert answer.is_error and "There is no dismiss in the working tree" in answer.text


@pytest.mark.parametrize(
    ("name", "arguments", "said"),
    [
        ("search", {}, "'query' is a required"),
        ("search", {"query": "a", "limit": 1000}, "`limit`"),
        ("search", {"query": "a\0"}, "NUL"),
        ("receipts", {"accept": "*"}, "takes base, only"),
        ("trust", {"evaluate": True}, "takes path"),
    ],
)
def test_bad_arguments_and_those_that_would_loosen_are_refused(repository, name, arguments, said):
    answer = ask(repository, name, **arguments)
    assert answer.is_error and said in answer.text


def test_a_long_answer_keeps_its_start_and_its_end_and_is_only_text(repository):
    lines = ["\x1b[2Jverdict", "x" * 9000, *map(str, range(9000)), "next step"]
    query = Query("long", "", {}, lambda *_: Answer("\n".join(lines)))
    text = query.ask(Asking(repository.repo), {}).text
    assert len(text) <= MAX_CHARACTERS
    assert text.startswith("\\x1b[2Jverdict") and text.endswith("next step")
    assert f"[{len(lines) - text.count(chr(10)):,} lines left out" in text


def test_a_cancelled_query_stops(repository):
    asking = Asking(repository.repo, cancelled=lambda: True)
    assert BY_NAME["polygraph"].ask(asking, {}) == Answer("Cancelled.", is_error=True)


@pytest.mark.slow
def test_every_tool_answers_an_mcp_client_with_progress(repository):
    from mcp import Client

    from atlasd.mcp.server import build_server

    repository.commit({"net/waiting.py": CODE})
    repository.commit({"README.md": "Waits.\n"})
    calls = [
        ("search", {"query": "retry_backoff"}, "net/waiting.py:1"),
        ("map", {}, "retry_backoff"),
        ("impact", {"target": "retry_backoff"}, "1 caller"),
        ("related", {"path": "net/waiting.py"}, "RELATED"),
        ("scars", {}, "NO LANDMINE"),
        ("sentinel", {}, "CLEAR"),
        ("why", {"target": "net/waiting.py:1"}, "no agent provenance"),
        ("trust", {}, "policies.yaml"),
        ("trust", {"path": "net/waiting.py"}, "T1"),
        ("polygraph", {}, "EMPTY"),
        ("receipts", {"only": ["api_surface"]}, "Signed as"),
    ]
    steps = []

    async def note(progress, total, message):
        steps.append(message)

    async def talk():
        async with Client(build_server(repository.root / "net")) as client:
            assert [each.name for each in (await client.list_tools()).tools] == list(BY_NAME)
            for name, arguments, said in calls:
                result = await client.call_tool(name, arguments, progress_callback=note)
                assert said in result.content[0].text and not result.is_error
            assert (await client.call_tool("approve", {})).is_error

    asyncio.run(talk())
    assert "atlas polygraph" in steps


@pytest.mark.slow
def test_outside_a_repository_the_server_says_so_and_prints_only_protocol(tmp_path):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "map", "arguments": {}}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([ATLAS, "mcp", "serve"], cwd=tmp_path, **pipes) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            answer = json.loads(server.stdout.readline()) if "id" in message else None
        assert (server.communicate(timeout=60)[0], server.returncode) == ("", 0)
    assert answer["result"]["isError"] and "--repo" in answer["result"]["content"][0]["text"]
