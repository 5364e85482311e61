import json
import re
from urllib.parse import unquote, unquote_to_bytes

from hypothesis import given
from hypothesis import strategies as st

from atlas_verify.annotations import Annotation, to_github, to_sarif

AWKWARD = st.text("a %0A25\r\n:,=é", min_size=1)


def sarif_run(*annotations, **options):
    log = to_sarif(annotations, tool="Atlas", version="1", rules={"r": "A rule."}, **options)
    return json.loads(json.dumps(log, ensure_ascii=False).encode())["runs"][0]


@given(AWKWARD, AWKWARD)
def test_any_path_and_message_come_back_from_one_workflow_command(path, message):
    [line] = to_github([Annotation("r", "note", message, path, 7)])
    found = re.fullmatch(r"::notice file=([^,:\r\n]*),line=7,title=r::([^\r\n]*)", line)
    assert (unquote(found[1]), unquote(found[2])) == (path, message)


def test_what_github_has_no_room_for_is_counted_and_named():
    many = [Annotation("r", "warning", "m", "a.py", line) for line in range(1, 13)]
    lines = to_github([*many, Annotation("v", "error", "failed")])
    assert lines[0] == "::error title=v::failed"
    assert len(lines) == 11
    assert "::3 more" in lines[-1]
    assert lines[-1].endswith("a.py:10%0Aa.py:11%0Aa.py:12")
    assert all("more" not in line for line in to_github(many[:10]))


def test_a_long_message_is_cut_where_github_would_cut_it():
    [line] = to_github([Annotation("r", "error", "%" * 5000)])
    assert unquote(line.split("::")[2]) == "%" * 4093 + "..."


def test_a_sarif_result_has_its_rule_and_a_relative_uri():
    run = sarif_run(Annotation("r", "error", "wrong", "c:/a b#\udce9.py", 3))
    [result] = run["results"]
    place = result["locations"][0]["physicalLocation"]
    assert re.fullmatch(r"[\w%/.]+", place["artifactLocation"]["uri"])
    assert unquote_to_bytes(place["artifactLocation"]["uri"]) == b"c:/a b#\xe9.py"
    assert (result["ruleId"], result["level"], place["region"]) == ("r", "error", {"startLine": 3})
    assert run["tool"]["driver"]["rules"][0]["shortDescription"]["text"] == "A rule."


def test_code_in_a_sarif_message_is_no_placeholder_and_no_link():
    [result] = sarif_run(Annotation("r", "note", "f'{0}' + a[1](2) + b[3] \udce9", "a"))["results"]
    assert result["message"]["text"] == r"f'{{0}}' + a\[1\](2) + b[3] \udce9"


def test_a_remark_on_the_whole_run_is_a_notification():
    run = sarif_run(Annotation("v", "error", "No test ran"), checked=False)
    [invocation] = run["invocations"]
    assert run["results"] == []
    assert not invocation["executionSuccessful"]
    assert invocation["toolExecutionNotifications"][0]["message"]["text"] == "No test ran"


def test_sarif_stays_within_what_code_scanning_accepts_and_says_so():
    many = [Annotation("r", "note", "m", "a.py", 1)] * 25_002
    [run] = to_sarif(many, tool="Atlas", version="1", rules={})["runs"]
    assert len(run["results"]) == 25_000
    assert "2 more" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]
