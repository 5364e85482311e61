import json
import math
import time

import pytest

from atlas_miners.scars import known
from atlas_receipts.trust.rules import Policy
from atlas_receipts.trust.tiers import Earned, Tiers
from atlasd.edits import Decision, Mode
from atlasd.queries import QUERIES, Asking
from tests.agent.extensions.bench import Person, configure, opened
from tests.muscle_memory.story import FILE, NAME, REST, module, work
from tests.scripted_model import ModelServer, call, say


def trust_src(workspace, **more):
    known.remember(workspace.repo, [], {})
    earned = {"src/": Earned("T2", math.inf, **more)}
    policy = Policy(**workspace.config["trust"])
    workspace.tiers = Tiers(workspace.repo, policy, time.time(), earned)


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
def test_an_outside_agent_gets_a_patch_below_t2(learned):
    [query] = [each for each in QUERIES if each.name == "codemod"]
    assert f"{NAME} (active)" in query.ask(Asking(learned.repo), {}).text
    answer = query.ask(Asking(learned.repo), {"name": NAME, "paths": ["lib"]})
    assert "Only proposed, at T1: 1 match in lib/e.py" in answer.text and ".patch" in answer.text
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
