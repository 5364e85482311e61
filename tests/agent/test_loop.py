from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_store.errors import UsageError
from atlasd.agent.briefing import system_prompt
from atlasd.agent.compaction import messages_to_keep
from atlasd.agent.events import Replied
from atlasd.agent.repetition import STOP_AT, Repetition
from atlasd.agent.sessions.store import transcripts
from atlasd.agent.task import Task
from atlasd.agent.tool import Outcome
from atlasd.edits import Mode
from atlasd.models.asking import ContextOverflowError, ModelError, Reply, Request
from atlasd.models.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from atlasd.models.usage import Usage
from tests.agent.stage import Stage, tool
from tests.scripted_model import FakeModels, call, say, together

PING = tool("ping", lambda call: "pong")
BULK = tool("bulk", lambda call: f"{call.arguments['n']} " + "word " * 700)


def test_the_system_prompt_is_under_1200_tokens():
    assert Request((), system_prompt(Mode.PLAN, Task(""), "")).estimated_tokens < 1200


def test_a_run_streams_its_steps_and_ends_with_the_result(stage):
    result = stage.run(call("write", path="a.txt", content="a\n"), say("Wrote it."))
    kinds = [event.type for event in stage.events]
    assert kinds == ["start", "reply", "tool_call", "tool_result", "text", "reply", "result"]
    assert (result.status, result.answer, result.changed) == ("done", "Wrote it.", ("a.txt",))
    assert (result.steps, result.usd, result.verification) == (2, 0.02, None)


def test_a_wrong_call_is_explained_to_the_model_and_the_run_goes_on(stage):
    torn = AssistantMessage(calls=(ToolCall("torn", "write", '{"path": ]'),))
    unknown, lacking = call("wrte"), call("write", path="a.txt")
    with_null = call("read", path="notes.txt", limit=None)
    result, told = stage.run(torn, unknown, lacking, with_null), stage.models.result_of
    assert "not valid JSON" in told(torn)
    assert "The tools are: read" in told(unknown)
    assert "'content' is a required property" in told(lacking)
    assert "first" in told(with_null)
    assert (result.stop, result.changed) == ("edits", ())


def test_a_cycle_of_calls_is_warned_of_and_then_stopped(stage):
    result = stage.run(*[call("ping", side=n % 2) for n in range(40)], tools=[PING])
    assert (result.status, result.stop, result.steps) == ("failed", "repetition", 2 * STOP_AT - 1)
    assert "Change course" in stage.last_told


def test_only_a_new_change_makes_a_repeated_test_run_fresh():
    def highest_count(edits):
        repetition, counts = Repetition(), []
        for at, text in enumerate(edits):
            repetition.count(ToolCall("", "edit", text), Outcome("ok", changed=("a",)))
            failure = Outcome(f"1 failed in 0.0{at}s")
            counts.append(repetition.count(ToolCall("", "bash", "pytest"), failure))
        return max(counts)

    assert highest_count("abcdefgh") == 1
    assert highest_count("abababab") >= STOP_AT


@pytest.mark.parametrize(
    ("caps", "usd", "flag"),
    [
        ({"steps": 2}, 0.01, "--max-steps"),
        ({"cost": 0.025}, 0.01, "--max-cost"),
        ({"tokens": 250}, None, "--max-tokens"),
    ],
)
def test_a_cap_stops_the_run_before_the_call_that_would_pass_it(stage, caps, usd, flag):
    models = FakeModels(*[call("ping", n=n) for n in range(9)], usd=usd)
    result = stage.run(models=models, caps=caps, tools=[PING])
    assert (result.status, result.stop, len(models.asked)) == ("blocked", "cap", 2)
    assert flag in result.reason


def test_the_time_cap_interrupts_a_tool(stage):
    waiting = tool("wait", lambda call: str(call.cancel.wait(60)))
    result = stage.run(call("wait"), tools=[waiting], caps={"minutes": 0.005})
    assert (result.stop, "--max-minutes" in result.reason) == ("cap", True)


def test_an_interrupted_run_skips_its_other_calls_and_can_be_continued(stage):
    stopping = tool("stop", lambda call: stage.controls.interrupt())
    both = together(call("stop"), call("write", path="a.txt", content="a"))
    first = stage.run(both, tools=[stopping], prompt="Feed the heron.")
    assert (first.status, first.stop, first.changed) == ("blocked", "interrupted", ())
    assert stage.run(prompt="", session=first.session).status == "done"
    assert "Feed the heron." in stage.last_told


def test_steering_reaches_the_model_even_while_it_gives_its_answer(stage):
    result = stage.run(
        lambda _: stage.controls.steer("Use tabs.") or say("Finished."), say("Tabs.")
    )
    assert result.answer == "Tabs."
    assert stage.transcript(result).requests == ["Do it.", "Use tabs."]


def test_a_reply_that_is_cut_off_or_empty_is_never_taken_for_done(stage):
    cut = Reply(say("I will now"), Usage(), "fake", "scripted", finish="length")
    assert stage.run(cut, say(""), say("All of it.")).answer == "All of it."
    assert "the call could not be read" in stage.last_told
    assert [each.step for each in stage.events if isinstance(each, Replied)] == [1, 2, 3]
    assert stage.run(cut, cut, cut).status == "failed"


def test_a_failing_model_or_a_bug_in_a_tool_ends_in_a_result(stage):
    assert stage.run(ModelError("No answer.", "Try later.")).reason == "No answer. Try later."
    result = stage.run(call("buggy"), tools=[tool("buggy", lambda call: 1 / 0)])
    assert (result.status, "ZeroDivisionError" in result.reason) == ("failed", True)


def test_a_task_that_cannot_begin_leaves_no_session(stage):
    for options in ({"models": FakeModels.none()}, {"prompt": " \n"}, {"prompt": "x" * 500_000}):
        with pytest.raises(UsageError):
            stage.run(**options)
    assert not list(transcripts(stage.repository.repo))


def test_a_tool_that_is_switched_off_is_neither_offered_nor_run(stage):
    step = call("write", path="a.txt", content="a")
    result = stage.run(step, disabled_tools=[" Write", "web_*", "bsah"])
    offered = {spec.name for spec in stage.models.requests[0].tools}
    assert offered & {"read", "write", "web_fetch"} == {"read"}
    assert result.changed == ()
    assert stage.notices("warning") == ["There is no tool 'bsah' to switch off."]


def test_work_that_was_refused_is_blocked_whatever_the_model_says(stage):
    steps = (call("write", path="a.txt", content="a"), say("All done!"))
    result = stage.run(*steps, mode=Mode.MANUAL)
    assert (result.status, result.refused) == ("blocked", ("write a.txt",))
    assert stage.run(call("write", path="../b.txt", content="b"), *steps).status == "done"


def test_a_run_whose_edits_all_failed_is_not_done_whatever_the_model_says(stage):
    miss = call("edit", path="absent.txt", old="a", new="b")
    result = stage.run(miss, say("All done!"))
    assert (result.status, result.stop) == ("failed", "edits")
    assert stage.run(miss, call("write", path="b.txt", content="b")).status == "done"


def test_a_long_conversation_is_summarised_by_the_weak_model_and_keeps_the_request(stage):
    steps = [call("bulk", n=n) for n in range(12)]
    models = FakeModels(*steps, context_tokens=8000, weak=[say("The notes.")] * 9)
    result = stage.run(models=models, tools=[BULK], prompt="Feed the heron.")
    assert result.status == "done"
    assert 1 <= len(stage.notices("compacted")) <= len(steps) / 2
    assert max(request.estimated_tokens for request in models.requests) < 7000
    assert "Feed the heron." in stage.last_told and "The notes." in stage.last_told
    assert stage.transcript(result).conversation()[:-1] == models.requests[-1].messages


def test_a_small_window_is_offered_only_the_four_primitives(stage):
    stage.run(models=FakeModels(context_tokens=4000))
    offered = {spec.name for spec in stage.models.requests[0].tools}
    assert offered == {"read", "write", "edit", "bash"}


def test_a_small_window_is_offered_an_optional_argument_once_an_answer_names_it(stage):
    models = FakeModels(call("write", path="a", content="a"), context_tokens=4000)
    stage.run(models=models, careful=True)
    first, second = (
        {spec.name: [*spec.parameters["properties"]] for spec in request.tools}
        for request in models.requests
    )
    assert (first["write"], first["bash"]) == (["path", "content"], ["command"])
    assert second == {**first, "write": ["path", "content", "plan"]}


def test_an_overflow_is_compacted_once_even_with_no_summary_and_then_given_up(stage):
    full = ContextOverflowError("Too long.", "Shorten it.")
    models = FakeModels(call("bulk", n=1), full, full, weak=[ModelError("Down.", "Wait.")])
    result = stage.run(models=models, tools=[BULK])
    assert (result.status, len(stage.notices("compacted"))) == ("failed", 1)
    assert "Called bulk" in stage.last_told


@given(st.lists(st.lists(st.integers(0, 3000), max_size=3), max_size=8), st.booleans())
def test_compaction_never_parts_a_result_from_its_call(steps, must):
    messages = [UserMessage("Do it.")]
    for sizes in steps:
        messages += [AssistantMessage("Next."), *(ToolResult("", "", "x" * n) for n in sizes)]
    kept = messages_to_keep(messages, 2000, must=must)
    assert not kept or (kept < len(messages) and isinstance(messages[-kept], AssistantMessage))


def test_several_runs_work_at_once_in_threads(stage):
    def write(name):
        return Stage(stage.repository).run(call("write", path=name, content=name))

    with ThreadPoolExecutor() as pool:
        results = list(pool.map(write, "abc"))
    assert [each.changed for each in results] == [("a",), ("b",), ("c",)]
