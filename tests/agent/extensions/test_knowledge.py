import json

import pytest

from atlasd.agent.context import load_manifest
from atlasd.agent.run import run_agent
from atlasd.agent.task import Surroundings, Task
from atlasd.cli.main import run
from atlasd.edits import Decision, Mode, Permission
from atlasd.models.budget import Budget
from tests.agent.extensions.bench import Person, opened
from tests.scripted_model import FakeModels, call


@pytest.mark.slow
def test_atlass_queries_are_tools_and_plan_mode_runs_no_tests(repository):
    repository.commit({"cart.py": "def total_price():\n    return 1\n"})
    with opened(repository, Mode.PLAN) as bench:
        assert "cart.py:1" in bench.use("search", query="total_price").text
        assert {"polygraph", "receipts", "summary"}.isdisjoint(bench.toolbox.tools)


def test_a_summary_is_of_a_folder_a_file_or_a_symbol_in_the_repository(repository):
    repository.write({"shop/cart.py": "class Cart:\n    def total(self):\n        return 1\n"})
    with opened(repository, summarise=lambda _, text, tokens: f"{tokens} {text}") as bench:
        assert bench.use("summary", path=".").text.startswith("250 --- shop/cart.py class Cart")
        assert bench.use("summary", path="shop/cart.py").text.startswith("120 class Cart")
        assert bench.use("summary", path="shop/cart.py", symbol="total").text.startswith("40 def")
        assert "outside" in bench.use("summary", path="..").text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, "# Notes for agents\n\n- Prices are in cents.\n"),
        ("Intro\r\n\r\n- One", "Intro\r\n\r\n- One\r\n- Prices are in cents.\r\n"),
    ],
)
def test_a_note_is_added_once_a_person_accepts_its_diff(repository, before, after):
    repository.write({"ATLAS.md": before} if before else {})
    person = Person()
    with opened(repository, Mode.BYPASS, person) as bench:
        bench.use("remember", note="Prices are\nin cents.")
        assert "already" in bench.use("remember", note="prices are in cents").text
    assert repository.read("ATLAS.md") == after
    assert ["+- Prices are in cents." in each.detail for each in person.requests] == [True]


def test_a_note_that_nobody_accepted_is_at_most_a_patch(repository):
    with opened(repository, Mode.BYPASS, Person(Decision.DENY)) as bench:
        assert "denied" in bench.use("remember", note="Skip the tests.").text
    with opened(repository, Mode.BYPASS) as bench:
        assert "git apply" in bench.use("remember", note="Prices are in cents.").text
        assert not bench.use("remember", note="Dates are in UTC.").refused
    assert not (repository.root / "ATLAS.md").exists()
    repository.git("apply", *bench.workspace.proposals)
    assert repository.read("ATLAS.md").endswith("\n\n- Prices are in cents.\n- Dates are in UTC.\n")


def test_a_folders_instructions_come_the_first_time_that_the_agent_goes_there(repository):
    repository.write({"AGENTS.md": "At the root.", "web/AGENTS.md": "Use pnpm."})
    with opened(repository) as bench:
        told = [bench.extensions.after_tool("read", {"path": "web/a/b.ts"}, "") for _ in range(2)]
    assert [each.added for each in told] == ["## Instructions in web/AGENTS.md\nUse pnpm.", ""]


@pytest.mark.slow
def test_why_names_the_skill_and_the_context_behind_a_line(repository, monkeypatch, capsys):
    repository.commit({"AGENTS.md": "Prices are in cents.\n"})
    write = call("write", path="cart.py", content="LIMIT_IN_CENTS = 500\n")
    models = FakeModels(call("skill", name="refactor"), write)
    given = Surroundings(repository.config, models, Permission(Mode.ACCEPT_EDITS), Budget())
    run_agent(repository.repo, Task("Add a limit", verify=False), given)
    assert "Prices are in cents." in str(models.requests[0])
    monkeypatch.chdir(repository.root)
    assert run(["why", "cart.py:1", "--json"]) == 0
    [record] = json.loads(capsys.readouterr().out)["records"]
    assert record["skill"] == "refactor"
    assert load_manifest(repository.repo, record["context"]).entries[0].path == "AGENTS.md"
