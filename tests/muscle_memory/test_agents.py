import asyncio
import json
import math
import time

import pytest

from atlas_miners.scars import known
from atlas_receipts.trust.rules import Policy
from atlas_receipts.trust.tiers import Earned, Tiers, remember
from atlasd.edits import Decision, Mode
from tests.agent.extensions.bench import Person, configure, opened
from tests.muscle_memory.story import FILE, NAME, REST, module, work
from tests.scripted_model import ModelServer, call, say


def trusting_src(repo, config, **more):
    known.remember(repo, [], {})
    earned = {"src/": Earned("T2", math.inf, **more)}
    return Tiers(repo, Policy(**config["trust"]), time.time(), earned, repo.head())


def trust_src(workspace, **more):
    workspace.tiers = trusting_src(workspace.repo, workspace.config, **more)


def test_it_is_applied_at_t2_and_only_proposed_below_in_any_mode(learned):
    with opened(learned, Mode.BYPASS) as bench:
        trust_src(bench.workspace)
        outcome = bench.use("codemod", name=NAME)
    assert outcome.changed == ("src/d.py",) and "Only proposed, at T1" in outcome.text
    assert learned.read("lib/e.py") == REST["lib/e.py"]
    learned.git("apply", *bench.workspace.proposals)
    assert learned.read("lib/e.py") == module("e", "log.warning")


@pytest.mark.parametrize(("decision", "changed"), [(Decision.ONCE, 1), (Decision.DENY, 0)])
def test_a_person_decides_in_a_careful_window_and_paths_bound_it(learned, decision, changed):
    person = Person(decision)
    with opened(learned, person=person) as bench:
        trust_src(bench.workspace, careful_until=time.time() + 86400)
        assert len(bench.use("codemod", name=NAME, paths=["src"]).changed) == changed
    [request] = person.requests
    assert "src/d.py" in request.detail and "lib/e.py" not in request.detail


def test_the_model_is_told_once_that_its_edit_is_a_codemod(learned):
    def edit(path, text):
        bench.extensions.before_tool("edit", {"path": path})
        learned.write({path: text})
        return bench.extensions.after_tool("edit", {"path": path}, "").added

    with opened(learned) as bench:
        assert edit("src/d.py", "import os\n" + REST["src/d.py"]) == ""
        assert "1 match left in lib/e.py" in edit("src/d.py", module("d", "log.warning"))
        assert edit("lib/e.py", module("e", "log.warning")) == ""


def test_an_agent_cannot_run_a_file_that_was_edited(learned, atlas):
    with opened(learned) as bench:
        learned.write({FILE: learned.read(FILE) + "# Edited.\n"})
        assert "is waiting" in bench.use("codemod", name=NAME).text
    with opened(learned) as bench:
        assert "codemod" not in bench.toolbox.tools
    assert "A person can review" in atlas("do", NAME, "--by-tier", "--yes", code=2).err


@pytest.mark.slow
def test_over_mcp_it_is_applied_at_t2_and_saved_as_a_patch_below(learned, atlas):
    from mcp import Client

    from atlasd.mcp.server import build_server

    async def ask(**arguments):
        async with Client(build_server(learned.root)) as client:
            return (await client.call_tool("codemod", arguments)).content[0].text

    assert f"{NAME} (active)" in asyncio.run(ask())
    assert "Only proposed, at T1: 1 match in src/d.py" in asyncio.run(ask(name=NAME, paths=["src"]))
    assert learned.git("status", "--short") == ""

    remember(trusting_src(learned.repo, learned.config), learned.config)
    answer = asyncio.run(ask(name=NAME))
    assert "Applied: 1 match in src/d.py" in answer and ".patch" in answer
    assert learned.read("src/d.py") == module("d", "log.warning")
    assert learned.read("lib/e.py") == REST["lib/e.py"]
    assert atlas("why", "src/d.py:2", "--json").json["lines"][0]["agent"] == "atlas"
    atlas("undo")
    assert learned.git("status", "--short") == ""


@pytest.mark.slow
def test_a_bound_judge_activates_a_codemod_that_the_agent_then_proposes(repository, home):
    work(repository)
    by_hand = call("write", path="src/d.py", content=module("d", "log.warning"))
    steps = (call("read", path="src/d.py"), by_hand, call("codemod", name=NAME))
    with ModelServer(*steps) as server:
        server.chat = lambda body: say("ACCEPT")
        (home / ".atlas").mkdir(exist_ok=True)
        roles = {"editor": server.role(), "judge": server.role()}
        (home / ".atlas/models.yaml").write_text(json.dumps({"roles": roles}))
        configure(repository, agent={"verify": False})
        assert "under a cap of $0.50" in repository.atlas("compile").err
        ran = repository.atlas("run", "Modernise", "--permission-mode", "accept-edits", code=None)
    told = json.dumps(server.turns[-1].body)
    assert "1 match left in lib/e.py" in told and "Only proposed, at T1" in told
    assert "git apply" in ran.out + ran.err and repository.read("lib/e.py") == REST["lib/e.py"]
