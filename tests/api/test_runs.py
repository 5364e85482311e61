import signal
import sys
import threading

import pytest

from atlasd.api import Atlas, Limits, Rejection, Result, Started, Text, ToolCalled
from tests.builder import configure_user, eventually, run
from tests.scripted_model import FakeModels, ModelServer, Stream, call, say, write


@pytest.fixture
def script(repository, home, monkeypatch):
    repository.commit({"a.txt": "a\n"})
    configure_user(home, "agent: {verify: false}\n")
    before = set(threading.enumerate())

    def play(*steps):
        models = FakeModels(*steps)
        monkeypatch.setattr("atlasd.models.client.open_models", lambda *_: models)
        return models

    yield play
    eventually(lambda: set(threading.enumerate()) <= before)


def test_only_true_approves_and_callbacks_run_in_the_reading_thread(script, repository, capfd):
    steps = [write("b.txt"), write("c.txt"), call("ask_user", question="Which?"), write("d.txt")]
    models, verdicts, threads = script(*steps), [Rejection("Not b."), "no", True], set()

    def approve(asked):
        threads.add(threading.current_thread())
        return verdicts.pop(0)

    stream = Atlas(repository.root).run("Write", approve=approve, answer=lambda q: f"{q.text} d")
    events = list(stream)

    assert isinstance(events[0], Started) and events[-1] == stream.result()
    assert (events[-1].status, events[-1].changed) == ("done", ("d.txt",))
    assert "Not b." in models.result_of(steps[0]) and "Which? d" in models.result_of(steps[2])
    assert threads == {threading.current_thread()} and capfd.readouterr() == ("", "")


def test_closing_a_stream_cancels_the_run_and_its_session_can_be_continued(script, repository):
    script(say("Hm."), write("never.txt"))
    atlas = Atlas(repository.root)
    with atlas.run("Write", mode="accept-edits") as stream:
        next(stream)

    assert "atlas-run" not in [each.name for each in threading.enumerate()]
    assert (stream.result().stop, list(stream)) == ("interrupted", [])
    models = script(write("b.txt"))
    again = atlas.run("", session=stream.result().session, mode="bypass", limits=Limits(steps=1))
    again.steer("Be brief.")
    assert (again.result().stop, again.result().changed) == ("cap", ("b.txt",))
    assert models.requests[0].messages[-1].text == "Be brief."


@pytest.mark.slow
def test_a_callback_that_raises_or_a_dropped_stream_ends_the_run(script, repository):
    atlas = Atlas(repository.root)
    script(write("b.txt"))
    with pytest.raises(ZeroDivisionError):
        atlas.run("Write", approve=lambda _: 1 / 0).result()
    script(call("agent", agent="docs", task="Write."), write("b.txt"))
    for event in atlas.run("Write", mode="accept-edits"):
        if isinstance(event, ToolCalled) and event.name == "write":
            break

    assert "atlas-run" not in [each.name for each in threading.enumerate()]
    assert not (repository.root / "b.txt").exists()


@pytest.mark.slow
def test_a_flow_with_no_gate_waits_and_resumes_under_its_own_caps(script, repository):
    script(say("R1. It adds."))
    atlas = Atlas(repository.root)
    waiting = atlas.flow("Mend it", kind="fix", limits=Limits(steps=2)).result()
    assert (waiting.status, waiting.stop) == ("blocked", "paused")

    script(*[call("read", path="a.txt")] * 2)
    events = list(atlas.resume_flow(waiting.session))

    assert isinstance(events[-1], Result) and events[-1].stop == "cap"


@pytest.mark.slow
def test_another_thread_can_close_a_run_whose_model_hangs(script, repository, home):
    with ModelServer(Stream(say("Hm"), finish="stall")) as server:
        server.bind(home / ".atlas")
        stream = Atlas(repository.root).run("Think")
        for event in stream:
            if isinstance(event, Text):
                threading.Thread(target=stream.close).start()

    assert stream.result().stop == "interrupted"


@pytest.mark.slow
def test_ctrl_c_while_a_read_waits_ends_the_run_before_it_is_raised(script, repository, home):
    def interrupt(_):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return Stream(say(""), finish="stall")

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with ModelServer(interrupt) as server, pytest.raises(KeyboardInterrupt):
        server.bind(home / ".atlas")
        (stream := Atlas(repository.root).run("Think")).result()
    signal.signal(signal.SIGINT, before)

    assert "atlas-run" not in [each.name for each in threading.enumerate()]
    assert stream.result().stop == "interrupted"


@pytest.mark.slow
def test_a_flow_has_the_caps_of_flows_and_reports_what_its_plan_leaves_out(
    script, repository, home
):
    configure_user(home, "agent: {max_steps: 1}\n")
    plan = say("F1. Adding\ncovers: R1")
    script(say("R1. It adds.\nR2. It rounds."), plan, plan)

    flow = Atlas(repository.root).flow(
        "Add", kind="feature", mode="accept-edits", gate=lambda gate: gate.step == "discovery"
    )

    assert flow.result().stop == "paused"
    assert ["It rounds" in each for each in flow.result().uncovered] == [True]


@pytest.mark.slow
def test_a_program_that_ends_in_the_middle_of_a_run_exits_and_saves_it(script, repository, home):
    program = "from atlasd.api import Atlas; run = Atlas().run('Think'); next(run)"
    with ModelServer() as server:
        server.bind(home / ".atlas")
        ended = run(sys.executable, "-c", program, cwd=repository.root)

    assert (ended.out, ended.err) == ("", "")
    assert repository.atlas("trace", "--json").json["sessions"][0]["state"] == "blocked"
