import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_store.errors import UsageError
from atlas_store.ledger import open_ledger
from atlasd.agent.sessions.session import new_session
from atlasd.agent.sessions.store import delete_session, find_session
from atlasd.models.spend import spending
from atlasd.orchestrate.trace import tables
from atlasd.orchestrate.trace.figures import merged
from atlasd.orchestrate.trace.gathering import trace_of, trace_of_all
from atlasd.orchestrate.trace.page import trace_page
from tests.scripted_model import ModelServer, call, say

HOSTILE = "</title><img src=x onerror=alert(1)>"


def work(repo, parent, label, start, usd, role="editor"):
    """A session of ten seconds: a broken call, a reply of two seconds and a failed tool."""
    session = new_session(repo, parent, label)
    path = find_session(repo, session).path
    messages = [
        (0, {"role": "user", "text": HOSTILE}, {"by": "user"}),
        (4, {"role": "assistant", "text": ""}, {"usage": {}}),
        (9, {"role": "tool", "name": "bash", "failed": True}, {}),
    ]
    records = [{**json.loads(path.read_text()), "at": start}]
    for at, message, more in messages:
        records.append({"type": "message", "at": start + at, "step": 1, "message": message, **more})
    path.write_text("".join(f"{json.dumps(each)}\n" for each in records))
    with open_ledger(repo) as ledger:
        spend(ledger, session, start + 1, role, usd)
        spend(ledger, session, start + 4, role, usd)
        run = (session, start, parent)
        ledger.execute(
            "INSERT INTO agent_runs VALUES (?,?,?,'done','answered',NULL,NULL,9,1,1,0,10)", run
        )
    return session


def spend(ledger, session, at, role, usd):
    ledger.execute(
        "INSERT INTO spend VALUES (?, ?, 1, ?, 'step', ?, 'p', 'm', NULL, '', 100, 10, 0, 0, 0, ?)",
        (f"{session}{at}", at, session, role, usd),
    )


@pytest.fixture
def tree(repository):
    repo = repository.repo
    work(repo, None, None, 100.0, 5.0)
    root = work(repo, None, None, 1000.0, 0.25)
    child = work(repo, root, "review", 1002.0, 0.5, "judge")
    work(repo, child, "review", 1003.0, None, "judge")
    with open_ledger(repo) as ledger:
        spend(ledger, None, 50.0, "weak", 1.0)
    return repo, root, child


def test_a_tree_counts_each_call_and_each_moment_once(tree):
    repo, root, child = tree

    trace = trace_of(repo).to_json()

    total = trace["total"]
    assert [each["parent"] for each in trace["sessions"]] == [None, root, child]
    assert (total["seconds"], total["model_seconds"], total["model_calls"]) == (13, 6, 6)
    assert (total["usd"], total["known_usd"], total["tool_calls"]) == (None, 1.5, 3)
    for group in ("sessions", "roles", "agents"):
        assert sum(each["input_tokens"] for each in trace[group]) == total["input_tokens"] == 600
    assert {each["role"]: each["usd"] for each in trace["roles"]} == {"editor": 0.5, "judge": None}
    broken, reply = trace["sessions"][0]["steps"]
    assert (broken["step"], reply["step"]) == (None, 1)
    assert reply["tools"] == [{"tool": "bash", "seconds": 5, "failed": True}]
    assert "at least $1.50" in tables.headline(trace_of(repo, root[:6].upper()))


def test_all_sessions_add_up_to_the_ledger_and_a_deleted_one_keeps_its_figures(tree):
    repo, root, child = tree
    before = trace_of(repo, root).total

    delete_session(repo, child)

    assert trace_of(repo, root).total == before
    spent = [each.usage for each in spending(repo)]
    assert trace_of_all(repo).total.usage == sum(spent[1:], spent[0])


def test_with_no_session_there_is_an_error_or_an_empty_page(repository):
    with pytest.raises(UsageError, match="no session yet"):
        trace_of(repository.repo)
    assert "0 sessions" in trace_page(trace_of_all(repository.repo))


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 8))))
def test_merged_spans_cover_the_same_moments_once(starts_and_lengths):
    spans = [(start, start + length) for start, length in starts_and_lengths]

    moments = [moment for span in merged(spans) for moment in range(*span)]

    assert moments == sorted({moment for span in spans for moment in range(*span)})


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_export_draws_each_session_loads_nothing_and_keeps_text_as_text(tree, repository):
    from playwright.sync_api import sync_playwright

    repository.atlas("trace", "export", "--all", "--out", "trace.html")
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        loaded, complaints = [], []
        page.on("request", lambda request: loaded.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(address := (repository.root / "trace.html").as_uri())

        assert page.locator(".timeline svg").count() == 5
        assert page.locator("rect.failed").first.bounding_box()["width"] > 50
        assert HOSTILE in page.inner_text("main") and not page.locator("img").count()
    assert (loaded, complaints) == ([address], [])


@pytest.mark.slow
def test_the_trace_of_a_delegation_agrees_with_the_result_of_the_run(repository, home):
    repository.commit({"a.txt": "a\n"})
    steps = [call("agent", agent="research", task="Read it."), call("read", path="no.txt")]
    with ModelServer(*steps, say("Not there."), say("No.")) as server:
        server.bind(home / ".atlas", price={"input": 3, "output": 15})
        result = json.loads(repository.atlas("run", "Look it up", "--json").out.splitlines()[-1])

    trace = repository.atlas("trace", "show", result["session"], "--json").json

    assert [(each["agent"], each["tool_calls"]) for each in trace["agents"]] == [
        ("main", 1),
        ("research", 1),
    ]
    assert trace["total"]["usd"] == pytest.approx(result["usd"]) != 0
    assert "(1 failed) 1" in repository.atlas("trace").out
