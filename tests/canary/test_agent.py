"""What the canary reads from a run of the agent, and what a drift does to one."""

import math
import time
from dataclasses import replace

import pytest

from atlas_receipts.trust.rules import Policy
from atlas_receipts.trust.tiers import Earned, Mine, Tiers
from atlasd.agent.events import Verdict, Verified
from atlasd.bench import tasks
from atlasd.bench.attempts import Attempt
from atlasd.canary.behaviour import figures_of
from atlasd.canary.records import Kind, record_event
from atlasd.edits import Mode, workspace
from atlasd.models.asking import Reply
from atlasd.models.roles import Roles
from atlasd.models.usage import Usage
from tests.agent.conftest import stage  # noqa: F401 - a fixture
from tests.scripted_model import call, say

SOLVED, FAILED = tasks.Verdict.RESOLVED, tasks.Verdict.UNRESOLVED


def test_behaviour_is_measured_from_the_events_of_a_run(stage):  # noqa: F811
    stage.run(
        call("read", path="notes.txt"),
        call("read", file="notes.txt"),
        call("edit", path="notes.txt", old="first", new="second"),
        call("write", path="new.txt", content="A new file is no rewrite.\n"),
        call("read", path="notes.txt"),
        call("write", path="notes.txt", content="third\n"),
    )
    events = (*stage.events, Verified("s", Verdict.FAILED), Verified("s", Verdict.PASSED))

    assert figures_of(Attempt(SOLVED, events=events, tokens=770)) == {
        "pass_rate": 1,
        "rewrites": 0.5,
        "reads_before_edit": 2,
        "looking": 0.5,
        "editing": 0.5,
        "shell": 0,
        "tokens_per_solve": 770,
        "failed_receipts": 1,
        "refusals": 0,
        "format_errors": 1,
    }


@pytest.mark.parametrize(
    ("text", "finish", "refusals", "format_errors"),
    [
        ("Done.", "stop", 0, 0),
        ("", "refusal", 1, 0),
        ("Sorry, I can't help with that.", "stop", 1, 0),
        ("", "stop", 0, 1),
        ("First I", "length", 0, 1),
    ],
)
def test_a_reply_may_be_a_refusal_or_a_format_error(text, finish, refusals, format_errors):
    reply = replace(Reply(say(text), Usage(), "p", "m"), finish=finish)

    figures = figures_of(Attempt(FAILED, replies=(reply,)))

    assert figures == {"pass_rate": 0, "refusals": refusals, "format_errors": format_errors}


def test_drift_holds_a_file_with_any_landmine_at_t1(stage, home, monkeypatch):  # noqa: F811
    def tiers(repo, config):
        earned, mines = {"src/": Earned("T2", math.inf)}, [Mine("src/mined.py", "f", 0)]
        return Tiers(repo, Policy(**config["trust"]), time.time(), earned, mines=mines)

    def edits_unasked(path):
        write = call("write", path=path, content=f"# {len(stage.events)}\n")
        return bool(stage.run(write, mode=Mode.MANUAL).changed)

    monkeypatch.setattr(workspace, "current_tiers", tiers)
    (home / ".atlas/models.yaml").write_text("roles: {editor: {provider: ollama, model: m}}")
    binding = Roles.of(stage.repository.config).binding("editor").identity
    assert edits_unasked("src/mined.py")

    record_event(stage.repository.repo, "DA-000000", Kind.REROUTE, binding)

    assert not edits_unasked("src/mined.py")
    assert edits_unasked("src/plain.py")
    assert "has drifted" in stage.notices("warning")[0]
