"""Each example of docs/api.md, as a program of its own in a small project."""

import re
import sys
from pathlib import Path

import pytest

from tests.agent.stage import CALC
from tests.builder import run
from tests.scripted_model import ModelServer, call, say

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/api.md").read_text()
EXAMPLES = dict(re.findall(r"^## (.+)\n\n```python\n((?s:.*?))```", PAGE, re.MULTILINE))
CI_JOB = "A CI job that repairs a failing test"
REPAIR = call("edit", path="calc.py", old="a - b", new="a + b")
FLOW = [say("R1. It adds."), say("R1. It adds negative numbers too."), say("The sign is wrong.")]
FLOW += [say("There is a test."), REPAIR, say("Mended."), say("VERDICT: PASS")]
PLAYS = {
    "Queries": ([], r"calc.py add\n\('test_calc.py',\)\n"),
    "Proof": ([], r"trusted \[\]\npassed .atlas/receipts/\S+\n"),
    "Runs": ([call("bash", command="ls"), REPAIR], r"bash\nedit\ndone\n"),
    "Flows": (FLOW, r"(discovery \w+\n){2}(\w+ done\n)+done\n"),
    CI_JOB: ([REPAIR], r"Repaired calc.py, with receipt \w+\n"),
}


def play(repository, home, title, steps, code=0):
    repository.commit(
        {**CALC, ".gitignore": ".venv\n", "pyproject.toml": "[tool.pytest.ini_options]\n"}
    )
    repository.add_venv()
    if title == "Proof":
        repository.write({"calc.py": CALC["calc.py"].replace("-", "+")})
    with ModelServer(*steps) as server:
        server.bind(home / ".atlas")
        return run(sys.executable, "-P", "-c", EXAMPLES[title], cwd=repository.root, code=code)


def test_every_example_has_a_play():
    assert EXAMPLES.keys() == PLAYS.keys() and PAGE.count("```python") == len(PLAYS)


@pytest.mark.slow
@pytest.mark.parametrize("title", PLAYS)
def test_the_example_prints_what_it_should_and_nothing_else(repository, home, title):
    steps, printed = PLAYS[title]

    ended = play(repository, home, title, steps)

    assert re.fullmatch(printed, ended.out) and not ended.err


@pytest.mark.slow
def test_the_ci_job_fails_if_the_test_is_bent_to_fit_the_bug(repository, home):
    bend = call("edit", path="test_calc.py", old="assert add(2, 3) == 5", new="pass")

    assert "Not repaired" in play(repository, home, CI_JOB, [bend], code=1).err
