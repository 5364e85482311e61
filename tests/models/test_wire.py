"""Each wire format, through its real library, against a server on loopback."""

import json
from dataclasses import replace

import pytest

from atlasd.models.asking import ModelError
from atlasd.models.messages import (
    AssistantMessage,
    Thought,
    ToolCall,
    ToolResult,
    UserMessage,
    from_json,
    to_json,
)
from tests.models.asked import ANTHROPIC, KEY, QUESTION, ask
from tests.scripted_model import Status, Stream, call, say, together

MODELS = {
    "anthropic": "claude-sonnet-5-5",
    "openai": "gpt-6.2-sol",
    "openai-compatible": "local",
    "openrouter": "anthropic/claude-sonnet-5.5",
    "azure": "gpt-5",
    "ollama": "qwen3-coder",
    "deepseek": "deepseek-v4-pro",
    "google": "gemini-3.8-flash",
    "bedrock": "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
}
EXTRAS = {"google": "google.genai", "bedrock": "boto3"}
MAIN = [ANTHROPIC, "openai", "openai-compatible"]
FORMATS = [*MAIN, *(pytest.param(name, marks=pytest.mark.slow) for name in EXTRAS)]
pytestmark = pytest.mark.filterwarnings("ignore:The `max_retries` setting")
VARIANTS = ["openrouter", "azure", "ollama", "deepseek"]
EVERY = [*FORMATS, *(pytest.param(name, marks=pytest.mark.slow) for name in VARIANTS)]


@pytest.fixture
def client(provider, server, bind, monkeypatch):
    if provider in EXTRAS:
        pytest.importorskip(EXTRAS[provider])
    monkeypatch.setenv("MY_KEY", KEY)
    role = server.role(provider=provider, model=MODELS[provider], api_key_env="MY_KEY")
    if provider in ("anthropic", "azure", *EXTRAS):
        role["base_url"] = server.origin
    if provider == "bedrock":
        # Its library sends a bearer token over HTTPS alone, so these requests are signed instead.
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", KEY)
        del role["api_key_env"]
    return bind(editor={**role, "api_version": "2025-04-01-preview", "region": "us-east-1"})


@pytest.mark.parametrize("provider", EVERY)
def test_a_call_and_its_result_make_the_round_trip(client, server):
    step = together(say("Let me look."), call("read", path="a.py"))
    server.steps += [Stream(step, tokens=(100, 10, 60)), say("It adds.")]
    pieces = []

    first = ask(client, listen=pieces.append)
    (made,) = first.message.calls
    second = ask(client, QUESTION, first.message, ToolResult(made.id, "read", "def add(): ..."))

    assert "".join(piece.text for piece in pieces) == first.message.text == "Let me look."
    assert (made.name, made.parsed()) == ("read", {"path": "a.py"})
    assert (first.usage.tokens, first.usage.cache_read_tokens) == (110, 60)
    assert (second.message.text, second.finish) == ("It adds.", "stop")
    sent = json.dumps(server.turns[1].body)
    assert sent.count(made.id) == 2
    assert all(text in sent for text in ("Be brief.", "Read a file.", "def add(): ..."))
    assert any(KEY in value for value in server.turns[1].headers.values())


@pytest.mark.parametrize("provider", [*FORMATS, "openrouter"])
def test_a_cut_stream_is_asked_again_and_never_passes_for_an_answer(client, server):
    server.steps += [Stream(together(say("Half"), call("read", path="cut")), "cut"), say("Whole.")]
    pieces = []

    reply = ask(client, listen=pieces.append)

    assert (reply.message.text, reply.message.calls) == ("Whole.", ())
    assert [piece.kind for piece in pieces].count("retry") == 1


@pytest.mark.parametrize("provider", FORMATS)
def test_the_call_that_ran_out_of_tokens_is_dropped(client, server):
    server.steps.append(Stream(together(call("read", path="a"), call("read", path="b")), "length"))

    reply = ask(client)

    assert reply.finish == "length"
    assert [made.parsed() for made in reply.message.calls] == [{"path": "a"}]


@pytest.mark.parametrize("provider", MAIN)
def test_retry_after_is_honoured_and_the_library_does_not_retry_by_itself(client, server, pauses):
    server.steps.append(Status(429, headers={"Retry-After": "17"}))

    assert ask(client).message.text == "Done."
    assert len(server.turns) == 2
    assert len(pauses) == 1
    assert 17 <= pauses[0] < 22


@pytest.mark.parametrize("provider", FORMATS)
def test_a_refused_key_is_not_retried_and_not_repeated(client, server):
    server.steps.append(Status(401, f"The key {KEY} is wrong"))

    with pytest.raises(ModelError, match="answered 401") as raised:
        ask(client)

    assert KEY not in repr(raised.value)
    assert raised.value.__cause__ is None
    assert len(server.turns) == 1


@pytest.mark.parametrize("provider", [ANTHROPIC, "openai"])
def test_signed_reasoning_goes_back_after_being_stored(client, server):
    server.steps.append(replace(call("read", path="a"), thoughts=(Thought("I should read it."),)))

    answer = ask(client).message
    stored = from_json(json.loads(json.dumps(to_json(answer))))
    ask(client, QUESTION, stored, ToolResult(answer.calls[0].id, "read", "text"))

    assert stored == answer
    assert answer.reasoning == "I should read it."
    assert '"signed"' in json.dumps(server.turns[1].body)


@pytest.mark.parametrize("provider", [ANTHROPIC, "openrouter"])
def test_the_prompt_is_marked_for_caching(client, server):
    ask(client)

    assert "cache_control" in json.dumps(server.turns[0].body)
    assert "temperature" not in server.turns[0].body


@pytest.mark.parametrize("provider", ["openai"])
def test_openai_is_asked_not_to_keep_the_conversation(client, server):
    ask(client)

    assert (server.turns[0].path, server.turns[0].body["store"]) == ("/v1/responses", False)


@pytest.mark.parametrize("provider", MAIN)
def test_a_damaged_history_is_sent_whole_and_valid(client, server):
    interrupted = AssistantMessage(calls=(ToolCall("call_x", "read", '{"path": ]oops'),))

    ask(client, QUESTION, AssistantMessage(), interrupted, UserMessage("Go on, caf\udce9."))

    sent = json.dumps(server.turns[0].body)
    assert sent.count("call_x") == 2
    assert "INVALID_JSON" in sent
    assert "Go on, caf?." in sent
