import json
import os
import pty
import select
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from atlasd.agent.events import Result, Status, Stop, Verdict, Verified
from atlasd.agent.task import Controls
from atlasd.cli import agent_prompts
from atlasd.cli.agent_prompts import Keyboard, Yes
from atlasd.cli.agent_text import Display, show_result
from atlasd.cli.main import run as run_atlas
from atlasd.edits import Action, Answer, Decision, RefusedError, Request
from atlasd.models import client
from tests.builder import ATLAS, eventually, run
from tests.scripted_model import FakeModels, ModelServer, call, say

ROOT = Path(__file__).parents[2]
WRITE = call("write", path="a.txt", content="a\n")
COMMAND = Request(Action.COMMAND, "Run a command", "ls \x1b[2K", scope="this command")


@pytest.fixture
def atlas(stage, monkeypatch, capsys):
    """The command in this process, with a scripted model. Gives the exit code and the output."""
    monkeypatch.chdir(stage.repository.root)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def invoke(*args, steps=()):
        stage.models = FakeModels(*steps)
        monkeypatch.setattr(client, "open_models", lambda *_: stage.models)
        return run_atlas(list(args)), capsys.readouterr()

    return invoke


@pytest.fixture
def typing(monkeypatch):
    """A keyboard on a terminal, at which one line is typed ahead and each reply when asked for."""
    person, terminal = pty.openpty()
    with os.fdopen(terminal) as stdin, os.fdopen(person, "wb", buffering=0) as keys:
        monkeypatch.setattr(sys, "stdin", stdin)
        monkeypatch.setattr(Keyboard, "is_there", staticmethod(lambda: True))

        def keyboard(*replies):
            waiting, controls = list(replies), Controls()

            def say(*_, ends_line=True, **__):
                if not ends_line:
                    keys.write(waiting.pop(0).encode())

            monkeypatch.setattr(agent_prompts, "say", say)
            keys.write(b"y\n")
            eventually(lambda: select.select([stdin], [], [], 0)[0])
            return Keyboard(controls, Display(as_json=False)), controls

        yield keyboard


def test_several_words_are_a_prompt_and_one_is_a_mistyped_command(stage, atlas):
    for words in (["serach"], ["serach", "for", "this"], [" serach "]):
        assert (atlas(*words)[0], stage.models.asked) == (2, [])
    code, printed = atlas("say hello", steps=[say("Hello \x1b[2J")])
    assert code == 0
    assert "Hello \\x1b[2J\n\nDONE  no file changed" in printed.out


def test_json_is_a_line_for_each_event_and_the_exit_code_follows_the_status(stage, atlas):
    code, printed = atlas("run", "Write a.", "--json", steps=[WRITE])
    result = [json.loads(line) for line in printed.out.splitlines()][-1]
    assert (code, result["type"], result["status"]) == (3, "result", "blocked")
    assert "nobody to ask" in printed.err
    code, printed = atlas("run", "--continue", "--yes", "--no-verify", steps=[WRITE])
    assert (code, "Write a." in stage.last_told) == (0, True)
    assert "+a\n" in printed.out and "1 file changed, not verified" in printed.out
    assert atlas("run", "Stop.", steps=[KeyboardInterrupt()])[0] == 130


@pytest.mark.parametrize(
    "args",
    [
        ["-c"],
        ["--resume", "beef"],
        ["x", "--max-cost", "nan"],
        ["-c", "--resume", "a"],
        ["x", "--role", "plnner"],
    ],
)
def test_a_wrong_call_asks_no_model(stage, atlas, args):
    assert (atlas("run", *args)[0], stage.models.asked) == (2, [])


def test_the_result_keeps_what_was_proved_apart_from_what_was_not(capsys):
    proof = Verified("s", Verdict.DOUBTFUL, ("tests",), ("mutants",), ("speed",))
    show_result(Result("s", Status.DONE, Stop.ANSWERED, "", changed=("a",), verification=proof))
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[1] == "DONE 1 file changed, with doubts for you to judge"
    assert lines[3:6] == ["proved tests", "failed mutants", "not proved speed"]


@pytest.mark.parametrize(
    ("replies", "answer"),
    [
        (["\n", "Y\n"], Answer(Decision.ONCE)),
        (["a\n"], Answer(Decision.SESSION)),
        (["n\n", "too slow\n"], Answer(Decision.DENY, "too slow")),
        (["use make\n"], Answer(Decision.DENY, "use make")),
        (["\x04"], Answer(Decision.DENY)),
    ],
)
def test_an_approval_is_answered_only_by_what_is_typed_after_it(typing, replies, answer):
    keyboard, controls = typing(*replies)
    assert keyboard.approve(COMMAND) == answer
    assert controls.take_steering() == ["y"]


def test_a_question_takes_the_number_of_an_option(typing):
    assert typing("2\n")[0].ask("Which?", ("tabs", "spaces")) == "spaces"


def test_yes_does_not_stand_in_for_a_person_where_there_is_a_warning():
    assert Yes().approve(COMMAND).decision is Decision.ONCE
    with pytest.raises(RefusedError):
        Yes().approve(Request(Action.COMMAND, "Run", "ls", ("There is no sandbox.",), "it"))


@pytest.mark.slow
def test_a_killed_run_is_continued_in_the_background_and_forgotten_with_its_log(stage, home):
    repository, asked, killed = stage.repository, threading.Event(), threading.Event()

    def hang(_):
        asked.set()
        killed.wait(60)
        return say("Too late.")

    with ModelServer(WRITE, hang, say("The heron is fed.")) as server:
        server.bind(home / ".atlas")
        options = ("--permission-mode", "accept-edits", "--json")
        argv = [ATLAS, "run", "Feed the heron.", *options]
        with subprocess.Popen(argv, cwd=repository.root, stdout=subprocess.DEVNULL) as process:
            assert asked.wait(120)
            process.kill()
        killed.set()
        queued = repository.atlas("run", "-c", "Finish, otter.", "--background", *options).json
        followed = repository.atlas("jobs", "follow", queued["job"]).out
    result = json.loads(followed.splitlines()[-1])
    assert (result["status"], result["changed"]) == ("done", ["a.txt"])
    assert result["verification"]["verdict"] == "unchecked"
    assert "Feed the heron." in json.dumps(server.turns[-1].body)
    assert "otter" not in repository.atlas("jobs", "list").out
    repository.atlas("forget", queued["session"])
    assert "heron" not in repository.atlas("jobs", "follow", queued["job"]).out


@pytest.mark.slow
def test_the_swe_bench_runner_writes_a_patch_against_the_base_once(stage, home, tmp_path):
    repository = stage.repository
    task = {"instance_id": "a-1", "repo": repository.root.name, "problem_statement": "Write a."}
    task |= {"base_commit": repository.git("rev-parse", "HEAD"), "patch": "the gold patch"}
    repository.commit({"later.txt": "later\n"}, "The answer")
    (tmp_path / "tasks.jsonl").write_bytes(f"\ufeff{json.dumps(task)}\r\n\r\n".encode())
    out = tmp_path / "out.jsonl"
    argv = ("-m", "evals.swe_bench", tmp_path / "tasks.jsonl", "--clones", tmp_path, "--out", out)
    with ModelServer(WRITE) as server:
        server.bind(home / ".atlas")
        for _ in range(2):
            run(sys.executable, *argv, "--", "--no-verify", cwd=ROOT)
    prediction = json.loads(out.read_text())
    assert list(prediction) == ["instance_id", "model_name_or_path", "model_patch"]
    assert "gold" not in json.dumps(server.turns[-1].body)
    assert "later.txt" not in prediction["model_patch"]
    repository.git("apply", stdin=prediction["model_patch"])
    assert repository.read("a.txt") == "a\n"
