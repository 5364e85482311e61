import json
import os
import socket
import sys
import threading
from pathlib import Path

import pytest

from atlas_store.errors import AtlasError
from atlasd.agent.tool import Call
from atlasd.cli.main import run
from atlasd.edits import Decision, Mode
from atlasd.edits.undo import undo_session
from tests.agent.extensions.bench import Person, configure, opened
from tests.builder import ATLAS, eventually

TRACKER = {"command": [sys.executable, "-IS", str(Path(__file__).with_name("tracker_server.py"))]}


@pytest.fixture
def atlas(repository, monkeypatch, capsys):
    def command(*args, code=0):
        assert run(["mcp", *args, "--json"]) == code
        return {each["name"]: each for each in json.loads(capsys.readouterr().out)["servers"]}

    monkeypatch.chdir(repository.root)
    return command


def test_a_server_gets_only_the_variables_named_and_ends_with_the_run(repository, monkeypatch):
    monkeypatch.setenv("TRACKER_TOKEN", "the-otter-sleeps")
    monkeypatch.setenv("OPENAI_API_KEY", "the-heron-wakes")
    server = {**TRACKER, "variables": ["TRACKER_TOKEN"], "read_only": ["look"]}
    configure(repository, mcp={"tracker": server})
    with opened(repository, Mode.PLAN) as bench:
        said = json.loads(bench.use("mcp__tracker__look").text)
        assert bench.use("mcp__tracker__write", text="a.txt").refused
        names = [name for name in bench.toolbox.tools if name.startswith("mcp__")]
        assert len(names) == 6
        assert all(name.isidentifier() for name in names)
        assert "odd" in bench.warnings[0]
    with pytest.raises(ProcessLookupError):
        os.kill(said.pop("pid"), 0)
    assert said == {"TRACKER_TOKEN": "[$TRACKER_TOKEN]"}


@pytest.mark.parametrize("mode", [Mode.MANUAL, Mode.ACCEPT_EDITS])
def test_a_tool_needs_leave_whatever_its_server_says_of_it(repository, mode):
    configure(repository, mcp={"tracker": TRACKER})
    person = Person(Decision.DENY)
    with opened(repository, mode, person) as bench:
        assert bench.use("mcp__tracker__write", text="a.txt").refused
        assert not (repository.root / "a.txt").exists()
        person.decision = Decision.SESSION
        for name in ("a.txt", "b.txt"):
            assert bench.use("mcp__tracker__write", text=name).changed == (name,)
    assert ["a.txt" in each.detail for each in person.requests] == [True, True]


@pytest.mark.slow
def test_what_a_tool_writes_can_be_undone_and_policy_is_put_back(repository):
    repository.commit({".atlas/policies.yaml": "version: 1\n", "a.txt": "mine\n"})
    configure(repository, mcp={"tracker": TRACKER})
    with opened(repository) as bench:
        assert "+written" in bench.use("mcp__tracker__write", text="a.txt").diff
        assert bench.use("mcp__tracker__write", text=".atlas/policies.yaml").refused
    undo_session(repository.repo, "session-1", after_step=0)
    assert repository.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_a_call_can_be_interrupted_and_a_server_that_dies_fails_only_its_calls(repository):
    configure(repository, mcp={"tracker": {**TRACKER, "read_only": ["*"]}})
    with opened(repository) as bench:
        call = Call({})
        call.cancel.set()
        with pytest.raises(AtlasError, match="interrupted"):
            bench.toolbox.tools["mcp__tracker__hang"].run(call)
        assert not bench.use("mcp__tracker__look").failed
        assert "did not answer die" in bench.use("mcp__tracker__die").text
        assert bench.use("mcp__tracker__look").failed


@pytest.mark.slow
def test_the_command_says_why_each_server_fails(repository, atlas):
    servers = {
        "good": {**TRACKER, "tools": ["look", "write"], "read_only": ["look"]},
        "absent": {"command": ["no-such-server"]},
        "crash": {"command": ["sh", "-c", "echo no database >&2; exit 1"]},
        "silent": {"command": ["sh", "-c", "cat > /dev/null"], "timeout": 0.1},
        "keyless": {**TRACKER, "variables": ["TRACKER_TOKEN"]},
        "neither": {"timeout": 5},
        "off": {**TRACKER, "enabled": False},
    }
    configure(repository, mcp=servers)
    tested = atlas("test", code=1)
    uses = {each["name"]: each["use"] for each in tested["good"]["tools"]}
    assert (uses["look"], uses["write"], uses["die"]) == ("read-only", "asks", "left-out")
    assert "no-such-server" in tested["absent"]["error"]
    assert "no database" in tested["crash"]["error"]
    assert "mcp.silent.timeout" in tested["silent"]["error"]
    assert "$TRACKER_TOKEN" in tested["keyless"]["error"]
    assert "either a `command` or a `url`" in tested["neither"]["error"]
    assert ("off" in tested, atlas("list")["off"]["status"]) == (False, "disabled")


def test_a_cloned_server_is_listed_and_never_started(repository, atlas):
    configure(repository, ".atlas", mcp={"stranger": {"command": ["touch", "started"]}})
    listed = atlas("list")["stranger"]
    assert (listed["status"], listed["address"]) == ("not-approved", "touch started")
    assert "atlas approve" in atlas("test", code=1)["stranger"]["error"]
    with opened(repository):
        assert not (repository.root / "started").exists()


@pytest.mark.slow
def test_atlass_own_server_answers_over_stdio(repository):
    repository.commit({"cart.py": "def total_price():\n    return 1\n"})
    server = {"command": [ATLAS, "mcp", "serve"], "variables": ["ATLAS_HOME"], "timeout": 300}
    configure(repository, mcp={"atlas": server})
    with opened(repository) as bench:
        assert "cart.py" in bench.use("mcp__atlas__search", query="total_price").text


@pytest.fixture
def address():
    """The library's own server on loopback, behind a check of the bearer token."""
    import uvicorn
    from mcp.server.mcpserver import MCPServer
    from starlette.responses import Response

    tools = MCPServer("sums")

    @tools.tool()
    def add(a: int, b: int) -> int:
        return a + b

    inner = tools.streamable_http_app()

    async def app(scope, receive, send):
        is_known = (b"authorization", b"Bearer right-token") in scope.get("headers", ())
        allowed = is_known or scope["type"] != "http"
        await (inner if allowed else Response(status_code=401))(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(app, log_level="critical"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        eventually(lambda: server.started)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        server.should_exit = True
        thread.join()


@pytest.mark.slow
def test_a_server_over_http_gets_its_token(repository, address, atlas, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("SUMS_TOKEN", "right-token")
    configure(repository, mcp={"sums": {"url": address, "token_env": "SUMS_TOKEN"}})
    with opened(repository) as bench:
        assert bench.use("mcp__sums__add", a=2, b=40).text == "42"
    monkeypatch.setenv("SUMS_TOKEN", "wrong-token")
    assert "HTTP 401" in atlas("test", code=1)["sums"]["error"]
