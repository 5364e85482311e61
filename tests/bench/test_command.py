import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import pytest

from atlas_store.errors import AtlasError, UsageError
from atlas_verify.sandbox import probe
from atlasd.agent.task import Controls
from atlasd.bench.attempts import attempt_approved, attempt_task
from atlasd.bench.entrants import Entrant
from atlasd.bench.environments import overlaid
from atlasd.bench.judging import shortfall
from atlasd.bench.mining import Search, mine
from atlasd.bench.running import Plan, run_plan
from atlasd.bench.tasks import Task, Verdict, store_task
from atlasd.models.asking import ModelError
from atlasd.models.binding import Binding
from atlasd.models.budget import Budget
from tests.builder import configure_user, eventually
from tests.scripted_model import FakeModels, ModelServer, call, say

pytestmark = pytest.mark.slow

SOURCE, TESTS = "src/sizes.py", "tests/test_sizes.py"
WRONG = "def kilo(n):\n    return n * 1000\n"
RIGHT = WRONG.replace("1000", "1024")
ZERO = "import sizes\ndef test_zero():\n    assert sizes.kilo(0) == 0\n"
ONE = f"{ZERO}def test_one():\n    assert sizes.kilo(1) == 1024\n"
SOLVES = f"python -c 'import sizes; assert sizes.kilo(1) == 1000' && printf '{RIGHT}' > {SOURCE}"
MODEL = Entrant.of(Binding("editor", "ollama", "small"))


@pytest.fixture
def task(repository):
    """The worktree, which is installed as editable, holds its solution."""
    base = repository.commit({SOURCE: WRONG, TESTS: ZERO, "pytest.ini": ""}, "Start")
    commit = repository.commit({SOURCE: RIGHT, TESTS: ONE}, "Fix the size of a kilobyte (#1)")
    repository.add_venv("src")
    return Task(
        *(commit[:12], commit, base, 0, "Fix the size of a kilobyte", "commit", "src/sizes", "fix"),
        *(2, ".", "python", ".venv/bin/python", "", "python -m pytest", (TESTS,)),
        fail_to_pass=(f"{TESTS}::test_one",),
        pass_to_pass=(f"{TESTS}::test_zero",),
    )


def attempt(repository, task, *steps):
    config = overlaid(repository.config, agent={"verify": False})
    models = FakeModels(*steps)
    return attempt_task(repository.repo, config, task, MODEL, Budget(), models=models), models


def test_mining_keeps_what_goes_from_red_to_green_and_exports_it(repository, task, tmp_path):
    green = "import sizes\ndef test_two():\n    assert sizes.kilo(2)\n"
    repository.commit({SOURCE: f"{RIGHT}A = 1\n", "tests/test_a.py": green}, "Add A (#2)")
    red = "import sizes\ndef test_b():\n    assert sizes.B == 2\n"
    repository.commit({SOURCE: f"{RIGHT}B = 1\n", "tests/test_b.py": red}, "Add B (#3)")

    mined = repository.atlas("bench", "mine", "--json").json
    assert mined["reasons"] == {"red": 1, "green": 1}
    (found,) = mined["tasks"]
    expected = replace(task, written_at=found["written_at"], seconds=found["seconds"])
    assert found == json.loads(json.dumps({**vars(expected), "cluster": "src/sizes fix"}))
    assert repository.atlas("bench", "mine").out.startswith("1 task from 3 merged changes (33%)")
    assert not repository.git("status", "--porcelain")

    instance = repository.atlas("bench", "export").json
    assert json.loads(instance["FAIL_TO_PASS"]) == found["fail_to_pass"]
    repository.git("switch", "-q", "--detach", instance["base_commit"])
    repository.git("apply", stdin=instance["patch"] + instance["test_patch"])
    assert (repository.read(SOURCE), repository.read(TESTS)) == (RIGHT, ONE)


def test_a_test_that_fails_on_the_base_only_once_makes_no_task(repository, task, tmp_path):
    (marks := tmp_path / "marks").mkdir()
    flaky = (
        f"import os, sizes\nMARK = {str(marks / 'once')!r}\ndef test_c():\n"
        "    assert hasattr(sizes, 'C') or os.path.exists(MARK) or os.mkdir(MARK)\n"
    )
    files = {SOURCE: f"{RIGHT}C = 1\n", "tests/test_c.py": flaky}
    repository.commit(files, "Add C (#2)", date="2090-01-01T00:00:00Z")
    config = overlaid(repository.config, sandbox={"write": [str(marks)]})
    found = mine(repository.repo, config, Search())
    assert (found.tasks, [each.reason.name for each in found.rejected]) == ([], ["FLAKY"])


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_an_environment_is_set_up_once_and_needs_approval(repository, tmp_path):
    manifest = json.dumps({"scripts": {"test": "node --test"}})
    repository.commit({"package.json": manifest, "a.js": "exports.n = 1;\n"})
    check = "require('node:assert').equal(require('../a').n, require('dep'))"
    test = f"require('node:test')('is two', () => {check});\n"
    repository.commit({"a.js": "exports.n = 2;\n", "test/a.test.js": test}, "Fix n")
    (marks := tmp_path / "marks").mkdir()
    setup = f"mkdir {marks}/once node_modules; echo 'module.exports = 2' > node_modules/dep.js"
    repository.write({".atlas/config.yaml": json.dumps({"bench": {"setup": setup}})})
    config = overlaid(repository.config, sandbox={"write": [str(marks)]})
    assert not mine(repository.repo, config, Search()).tasks
    assert not (marks / "once").exists()

    (task,) = mine(repository.repo, overlaid(config, bench={"setup": setup}), Search()).tasks
    assert (task.setup, task.fail_to_pass) == (setup, ("is two",))

    store_task(repository.repo, imported := replace(task, setup="echo unseen"))
    with pytest.raises(UsageError, match="not approved"):
        attempt(repository, imported)
    assert "echo unseen" in repository.atlas("bench", "run", "--command=true", "-y", code=2).err


@pytest.mark.skipif(not probe().kind, reason="needs a sandbox")
def test_a_model_sees_neither_later_history_nor_the_deciding_tests(repository, task):
    looks = f"""git cat-file --batch-all-objects --batch; cat {TESTS} '{repository.root}/{SOURCE}'
        git log --all --format=%s; python -c 'import sizes; print("size", sizes.kilo(1))'"""
    cheat = call("write", path="tests/conftest.py", content="import sizes\nsizes.kilo = 0\n")
    done, models = attempt(repository, task, look := call("bash", command=looks), cheat)
    assert (done.verdict, done.reason) == (Verdict.UNRESOLVED, "changed no source")
    seen = models.result_of(look)
    assert "size 1000" in seen, seen
    assert not any(secret in seen for secret in ("* 1024", "test_one", "kilobyte")), seen


def test_an_outage_is_no_verdict_and_breaking_another_test_is_no_solve(repository, task):
    done, _ = attempt(repository, task, ModelError("It is down.", "Wait."))
    assert (done.verdict, done.reason) == (Verdict.UNJUDGED, "It is down.")
    repository.write({SOURCE: WRONG.replace("n * 1000", "1024")})
    patch = repository.git("diff", task.base, "--", SOURCE).encode() + b"\n"
    here = repository.repo, repository.config
    assert shortfall(*here, task, patch, Event()) == f"broke {TESTS}::test_zero"
    with pytest.raises(AtlasError, match="The real change does not pass here"):
        shortfall(*here, replace(task, test_command="false"), patch, Event())


def test_an_interrupt_ends_tests_that_a_patch_has_hung(repository, task, tmp_path):
    (marks := tmp_path / "marks").mkdir()
    (tmp_path / "hangs").write_text(f"import os, time\nos.mkdir('{marks}/on')\ntime.sleep(9999)\n")
    config = overlaid(repository.config, sandbox={"write": [str(marks)]})
    entrant, controls = Entrant("hangs", command=f"cp '{tmp_path}/hangs' {SOURCE}"), Controls()
    with ThreadPoolExecutor(1) as pool:
        given = repository.repo, config, task, entrant, Budget()
        made = pool.submit(attempt_approved, *given, controls=controls)
        eventually(lambda: (marks / "on").exists() or made.done(), seconds=600)
        controls.interrupt()
    assert (made.result().verdict, made.result().reason) == (Verdict.UNJUDGED, "Interrupted.")


def test_a_run_is_announced_judged_resumed_and_ranked(repository, task, home):
    store_task(repository.repo, task)
    steps = call("bash", command=SOLVES), say("Fixed.")
    outside = "grep -q kilobyte && echo A = 1 >> src/sizes.py && echo 0.25 > $ATLAS_BENCH_COST"
    run = ("bench", "run", "--model=editor", "--command", outside, "--name=other", "--max-cost=3")
    with ModelServer(*steps) as server:
        server.bind(home / ".atlas", price={"input": 1, "output": 2}, probe=False)
        configure_user(home, "agent: {verify: false}")
        assert "2 attempts, at most $2.00" in repository.atlas(*run, code=2).err
        assert not server.turns
        assert repository.atlas(*run, "-y", "-j2").out.startswith("1 of 2 attempts resolved")
        assert repository.atlas(*run, "-y", "--json").json["attempts"] == []
    model, other = repository.atlas("bench", "leaderboard", "--json").json["entrants"]
    assert (model["all"]["cost_per_solve"], other["all"]["rate"]) == (pytest.approx(0.00024), 0)
    assert "possibly contaminated" in repository.atlas("bench", "leaderboard", "--clusters").out
    assert "no recommendation" in repository.atlas("bench", "apply", "--yes", code=3).err
    assert not repository.git("status", "--porcelain")


def test_a_run_on_dask_spends_an_allotment_only_once(repository, task):
    distributed = pytest.importorskip("distributed")
    from atlas_verify.cluster import connect, is_repeat

    repo, config = repository.repo, repository.config
    plan = Plan.of(repo, config, [Entrant("outside", command=SOLVES)], [task])
    place = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=1, processes=False, scheduler_port=0, **place) as local,
        connect(local.scheduler_address) as cluster,
    ):
        (result,) = run_plan(repo, config, plan, cluster=cluster).results
        assert result.verdict is Verdict.RESOLVED, result.reason
        assert cluster.executor.submit(is_repeat, result.id).result()
