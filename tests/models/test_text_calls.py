import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlasd.models.messages import AssistantMessage
from atlasd.models.text_calls import with_printed_calls
from tests.models.asked import READ

CALL = '{"name": "read", "arguments": {"path": "a.py", "lines": 3}}'


def read(text):
    return with_printed_calls(AssistantMessage(text), [READ])


@pytest.mark.parametrize(
    "printed",
    [
        CALL,
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"<tool_call>[{CALL}]",
        f"[TOOL_CALLS][{CALL}]",
        f"```json\n{CALL}\n```\n",
        "<|python_tag|>" + CALL.replace("arguments", "parameters"),
        f'{{"type": "function", "function": {CALL}}}',
        "<tool_call>\n<function=read>\n<parameter=path>\na.py\n</parameter>\n"
        "<parameter=lines>3</parameter>\n</function>\n</tool_call>",
    ],
)
def test_each_usual_form_is_read(printed):
    message = read(f"I will look.\n{printed}")

    assert message.text == "I will look."
    assert [(c.name, c.parsed()) for c in message.calls] == [("read", {"path": "a.py", "lines": 3})]


@pytest.mark.parametrize(
    "text",
    [
        f"A call looks like this:\n```json\n{CALL}\n```\nDo you see?",
        f"<tool_call>{CALL}</tool_call> is the form.",
        CALL.replace("read", "launch"),
        '{"name": "read", "version": "1.0"}',
        "[1, 2]",
        "[" * 5000,
    ],
    ids=range(6),
)
def test_examples_and_other_json_stay_text(text):
    assert read(text) == AssistantMessage(text)


def test_a_broken_call_is_handed_on_so_that_the_model_hears_of_it():
    (broken,) = read('<tool_call>{"name": "read", "arguments": {"path": }</tool_call>').calls

    with pytest.raises(ValueError, match="not valid JSON"):
        broken.parsed()


@given(st.lists(st.text() | st.sampled_from(["</tool_call>", "```", CALL]), min_size=1, max_size=3))
def test_any_arguments_survive(paths):
    calls = (json.dumps({"name": "read", "arguments": {"path": path}}) for path in paths)

    message = read("".join(f"<tool_call>{each}</tool_call>\n" for each in calls))

    assert [each.parsed()["path"] for each in message.calls] == paths
