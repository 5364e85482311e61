import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from atlasd.models import retrying
from atlasd.models.asking import CancelledError, ContextOverflowError, ModelError
from atlasd.models.budget import Budget, Caps, OverBudgetError
from atlasd.models.keys import HIDDEN
from atlasd.models.messages import ToolResult, UserMessage
from atlasd.models.spend import spending
from tests.models.asked import ANTHROPIC, KEY, QUESTION, ask
from tests.scripted_model import MODEL, ModelServer, Status, Stream, call, say

PRICE = {"input": 2, "output": 10, "cache_read": 0.5}


def test_pauses_grow_until_the_model_is_given_up(server, bind, pauses):
    server.steps += [Status(503)] * 10

    with pytest.raises(ModelError, match="answered 503"):
        ask(bind(editor=server.role()))

    assert len(server.turns) == 6
    assert all(2**n <= pause <= 2**n * 1.25 for n, pause in enumerate(pauses))


def test_a_pause_too_long_to_sit_out_is_reported(server, bind, pauses):
    server.steps.append(Status(429, headers={"Retry-After": "900"}))

    with pytest.raises(ModelError, match="a pause of 900 s"):
        ask(bind(editor=server.role()))

    assert not pauses


def test_fallbacks_answer_in_order_and_the_failed_model_cools_down(
    server, spare, bind, monkeypatch
):
    roles = {
        "editor": server.role(fallbacks=["keyless", "second", "third"]),
        "keyless": spare.role(model="keyless", api_key_env="UNSET_KEY"),
        "second": spare.role(model="second"),
        "third": spare.role(model="third"),
    }
    server.steps += [Status(500), Status(500)]
    pieces = []

    assert ask(bind(**roles)).model == "second"
    assert ask(bind(**roles), listen=pieces.append).model == "second"
    assert len(server.turns) == 2
    assert (pieces[0].kind, "failed a moment ago" in pieces[0].text) == ("notice", True)

    later = retrying.time.time() + retrying.COOL_DOWN_SECONDS + 1
    monkeypatch.setattr(retrying.time, "time", lambda: later)
    assert ask(bind(**roles)).model == MODEL


def test_a_lone_model_is_asked_even_while_it_cools_down(server, bind):
    client = bind(editor=server.role())
    server.steps.append(Status(401))
    with pytest.raises(ModelError) as raised:
        ask(client)

    assert "No key was sent" in raised.value.fix
    assert ask(client).message.text == "Done."
    assert not retrying.cooling_seconds(client.roles.binding("editor"))


def test_a_server_that_hangs_up_is_named(bind):
    class HangsUp(ModelServer):
        def verify_request(self, *_):
            return False

    with HangsUp() as server, pytest.raises(ModelError, match=f"reached at {server.url}"):
        ask(bind(editor=server.role()))


def test_a_silent_server_times_out(server, bind):
    server.steps += [Stream(say("Hm"), "stall")] * 2

    with pytest.raises(ModelError, match="did not answer in time"):
        ask(bind(editor=server.role(timeout_seconds=0.05)))


def test_a_redirect_is_not_followed(server, spare, bind):
    server.steps.append(Status(307, headers={"Location": f"{spare.url}/chat/completions"}))

    with pytest.raises(ModelError, match="307"):
        ask(bind(editor=server.role()))

    assert not spare.received


def test_too_long_a_prompt_goes_back_to_the_caller_and_not_to_a_fallback(server, spare, bind):
    server.steps.append(Status(400, "This model's maximum context length is 8192 tokens."))

    with pytest.raises(ContextOverflowError):
        ask(bind(editor=server.role(fallbacks=["other"]), other=spare.role()))

    assert not spare.received


def test_a_cancelled_call_stops_and_is_paid_for(server, bind, repository):
    server.steps.append(Stream(say("A long answer begins"), "stall"))
    client = bind(repository.repo, editor=server.role(price=PRICE))
    cancel, budget = threading.Event(), Budget()

    with pytest.raises(CancelledError):
        ask(client, budget=budget, cancel=cancel, listen=lambda _: cancel.set())

    (spent,) = spending(repository.repo)
    assert spent.usage == budget.used
    assert spent.usage.usd > 0


def test_a_call_is_in_the_ledger_at_its_worst_until_it_ends(server, bind, repository):
    server.steps.append(Stream(say("Yes"), tokens=(10, 1, 0)))
    client, meanwhile = bind(repository.repo, editor=server.role(price=PRICE)), []

    reply = ask(client, listen=lambda _: meanwhile.extend(spending(repository.repo)))

    assert meanwhile[-1].usage.output_tokens == client.info("editor").max_output_tokens
    assert [(each.calls, each.usage) for each in spending(repository.repo)] == [(1, reply.usage)]


def test_time_runs_out_in_the_middle_of_a_stream(server, bind):
    server.steps.append(Stream(say("Hm"), "stall"))
    heard = []
    budget = Budget(Caps(seconds=10), clock=lambda: 100 * len(heard))

    with pytest.raises(OverBudgetError, match="10 seconds"):
        ask(bind(editor=server.role()), budget=budget, listen=heard.append)


def test_the_error_of_a_listener_is_not_taken_for_the_servers(server, bind):
    def listen(_):
        raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        ask(bind(editor=server.role()), listen=listen)

    assert len(server.turns) == 1


def test_spending_is_recorded_and_an_unknown_cost_is_not_zero(server, bind, repository):
    client = bind(repository.repo, editor=server.role(price=PRICE), weak=server.role(model="gpt-5"))
    server.steps += [Status(503), Stream(say("a"), tokens=(1000, 100, 400))]

    ask(client)
    ask(client, role="weak")

    editor, weak = spending(repository.repo, session="s1")
    assert (editor.calls, editor.usage.usd) == (1, pytest.approx((1200 + 200 + 1000) / 1e6))
    assert (weak.usage.usd, weak.usage.unpriced_tokens) == (None, 110)
    assert spending(repository.repo, session="another") == []


def test_a_server_that_gives_no_counts_is_not_free(server, bind):
    server.steps.append(Stream(say("Many words. " * 30), tokens=None))

    usage = ask(bind(editor=server.role())).usage

    assert usage.input_tokens > 20
    assert usage.output_tokens > 50


def test_parallel_calls_never_pass_the_cap(server, bind):
    server.steps += [lambda body: Stream(say("a"), tokens=(300, body["max_tokens"], 0))] * 40
    client = bind(editor=server.role(price=PRICE, max_output_tokens=1000))
    budget = Budget(Caps(usd=0.06))

    def spend(_):
        with pytest.raises(OverBudgetError):
            for _ in range(10):
                ask(client, budget=budget.child())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(spend, range(4)))

    billed = sum(300 * 2 + turn.body["max_tokens"] * 10 for turn in server.turns) / 1e6
    assert 0.05 < billed <= 0.06
    assert budget.used.usd == pytest.approx(billed)


def test_a_model_of_unknown_price_is_capped_in_tokens_before_it_is_called(server, bind):
    with pytest.raises(OverBudgetError, match="unknown price"):
        ask(bind(editor=server.role()), budget=Budget(Caps(usd=100, unpriced_tokens=500)))

    assert not server.turns


def test_what_the_server_has_counted_is_not_reserved_by_the_byte_again(server, bind):
    client, long = bind(editor=server.role()), UserMessage("word " * 4000)
    server.steps.append(Stream(say("Yes."), tokens=(4100, 2, 0)))
    answer = ask(client, long).message

    assert ask(client, long, answer, QUESTION, budget=Budget(Caps(tokens=6000))).finish == "stop"


def test_a_key_reaches_neither_the_model_nor_the_listener(server, bind, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    server.steps.append(say(f"It is {KEY}, t"))
    pieces = []

    reply = ask(bind(editor=server.role()), UserMessage(f"KEY={KEY}"), listen=pieces.append)

    assert KEY not in repr(server.received)
    assert "".join(piece.text for piece in pieces) == reply.message.text == f"It is {HIDDEN}, t"


@pytest.mark.parametrize("provider", ["openai", "openai-compatible", ANTHROPIC])
def test_the_usual_key_does_not_follow_a_base_url(provider, server, bind, monkeypatch):
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(variable, KEY)

    ask(bind(editor=server.role(provider=provider)))

    assert KEY not in repr(server.received)


@pytest.mark.slow
def test_a_key_in_the_environment_is_enough(server, bind, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.origin)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)

    reply = ask(bind(), role="judge")

    assert reply.provider == "anthropic"
    assert KEY in repr(server.turns[0].headers)
    assert reply.usage.usd > 0


def test_an_id_that_a_server_uses_again_is_replaced(server, bind):
    step = call("read", path="a")
    server.steps.append(step)
    earlier = [QUESTION, step, ToolResult(step.calls[0].id, "read", "text")]

    (made,) = ask(bind(editor=server.role()), *earlier).message.calls

    assert made.id != step.calls[0].id
    assert replace(made, id=step.calls[0].id) == step.calls[0]


def test_a_call_printed_as_text_becomes_a_call(server, bind):
    server.steps.append(say(json.dumps({"name": "read", "arguments": {"path": "a.py"}})))

    (made,) = ask(bind(editor=server.role())).message.calls

    assert made.parsed() == {"path": "a.py"}


def test_a_model_that_is_served_without_tools_gets_a_fix_of_its_own(server, bind):
    server.steps.append(Status(400, "small:latest does not support tools"))

    with pytest.raises(ModelError) as raised:
        ask(bind(editor=server.role()))

    assert "needs tool calls" in raised.value.fix


@pytest.fixture
def ollama(server):
    loaded = {"name": f"{MODEL}:latest", "digest": "abc", "context_length": 2048}
    server.pages["/api/ps"] = {"models": [loaded]}
    return server


def test_a_prompt_that_ollama_would_cut_is_not_sent(ollama, bind):
    client = bind(editor=ollama.role(context_tokens=100_000))

    with pytest.raises(ContextOverflowError) as raised:
        ask(client, UserMessage("word " * 2000))

    assert client.info("editor").context_tokens == 2048
    assert "OLLAMA_CONTEXT_LENGTH" in raised.value.fix
    assert not ollama.turns


@pytest.mark.parametrize("counted", [2048, 300])
def test_an_answer_to_a_prompt_that_ollama_did_cut_is_refused(ollama, bind, counted):
    client, dense = bind(editor=ollama.role()), UserMessage("1 2 3 " * 200)
    ollama.steps += [
        Stream(say("a"), tokens=(1200, 1, 0)),
        Stream(say("b"), tokens=(counted, 1, 0)),
    ]
    answer = ask(client, dense).message

    with pytest.raises(ContextOverflowError, match="Ollama cut"):
        ask(client, dense, answer, dense)


def test_the_answer_is_limited_to_the_room_that_the_server_has(server, bind):
    server.pages["/v1/models"] = {"data": [{"id": MODEL, "max_model_len": 4000}]}

    ask(bind(editor=server.role(provider="vllm")), UserMessage("word " * 2300))

    assert 256 < server.turns[0].body["max_tokens"] < 750
