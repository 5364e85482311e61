import re
import sys
import threading
from pathlib import Path

import pytest

from atlas_miners.provenance.why import explain
from atlas_miners.scars.survey import survey
from atlas_store.locks import is_locked
from atlas_verify.projects import detect_projects
from atlasd.edits.undo import undo_latest, undo_turn
from tests.builder import configure_user, eventually
from tests.edits.desk import (
    ONCE,
    SESSION,
    T0_ON_PAY,
    Person,
    deny,
    needs_bubblewrap,
    put,
    tools_of,
    workspace_of,
)
from tests.miners.scars.story import cart, scarred

pytestmark = needs_bubblewrap
UNTIL_GO = "until [ -e .git/go ]; do sleep 0.05; done"


def test_all_that_a_command_changed_is_undone_to_the_byte(repository):
    repository.git("config", "core.autocrlf", "true")
    files = {"crlf": "a\r\nb\r\n", "lf": "a\nb\n", "d/f": "f\n", "run": "r\n", "flagged": "1\n"}
    repository.commit({**files, ".gitignore": ".env\n"})
    repository.git("update-index", "--assume-unchanged", "flagged")
    mine = {"flagged": "2\n", "draft": "uncommitted\n", ".env": "A=1\n"}
    repository.write(mine)
    status = repository.git("status", "--porcelain")
    with tools_of(workspace_of(repository, "bypass")) as use:
        done = use(
            "bash",
            command="echo written here | tee -a crlf lf flagged; rm -r d draft; echo x > d; "
            "chmod +x run; ln -s lf link; mkdir -p n/e; echo x > n/e/w; : > .gitignore",
        )
    assert "It changed .gitignore, crlf, d, d/f, draft, flagged, lf, link, n/e/w, run." in done.text
    assert [bool(line.author) for line in explain(repository.repo, "lf").lines] == [
        False,
        False,
        True,
    ]
    assert undo_latest(repository.repo).kept == ()
    assert {path: repository.read(path) for path in files | mine} == files | mine
    assert (repository.root / "run").stat().st_mode & 0o111 == 0
    assert repository.git("status", "--porcelain") == status


def test_the_shell_is_held_to_the_tiers_and_kept_from_git_and_policy(repository):
    repository.commit({**T0_ON_PAY, "src/pay/fee.py": "fee = 1\n", ".gitignore": "*.pem\n"})
    workspace = workspace_of(repository, "bypass")
    with tools_of(workspace) as use:
        paths = "src/pay/fee.py src/pay/new.py .git/x .atlas/policies.yaml ../x"
        stopped = use("bash", command=f"echo x | tee {paths}")
        assert "read-only, and so are .git, .atlas, src/pay" in stopped.text
        moved = use("bash", command="mv src lib; echo x | tee new.pem ATLAS.md")
    assert moved.refused
    assert "Only a person may change ATLAS.md, new.pem, src/pay/fee.py" in moved.text
    assert repository.read("src/pay/fee.py") == "fee = 1\n"
    assert repository.git("status", "--porcelain", "--ignored") == "?? lib/"
    assert "new.pem" in workspace.proposals[0].read_text()


def test_what_would_run_unseen_is_read_only(repository):
    repository.commit({".gitignore": ".hooks\n", ".hooks/pre-commit": "", "a": "a\n"})
    repository.git("config", "core.hooksPath", ".hooks")
    repository.git("init", "-q", "inner")
    repository.write({".venv/pyvenv.cfg": "", ".venv/bin/python": ""})
    with tools_of(workspace_of(repository, "bypass")) as use:
        said = use("bash", command="touch .hooks/x inner/.git/x .venv/x").text
        assert use("write", path=".venv/x.pth", content="x").refused
    assert said.count("Read-only file system") == 3


@pytest.mark.parametrize(
    "command",
    [
        "mkdir -p .venv/bin; cp /bin/true .venv/bin/python; chmod a-w .venv/bin",
        "mkdir -p venv/bin; echo '*' > venv/.gitignore; ln -s /bin/true venv/bin/python",
        "ln -s ../elsewhere .venv",
    ],
)
def test_an_interpreter_that_a_command_makes_does_not_run_the_tests(repository, command):
    repository.commit({".gitignore": ".venv\n", "pyproject.toml": "", "a.py": ""})
    (elsewhere := repository.root.parent / "elsewhere/bin").mkdir(parents=True)
    (elsewhere / "python").touch()
    with tools_of(workspace_of(repository, "bypass")) as use:
        assert "it was set aside" in use("bash", command=command).text
    assert [project.python for project in detect_projects(repository.repo)] == [None]
    assert (elsewhere / "python").exists()


def test_ignored_files_that_a_test_run_would_pick_up_count_as_changes(repository):
    repository.commit({".gitignore": "conftest.py\npytest/\n*.log\n"})
    command = "mkdir pytest; touch conftest.py pytest/__main__.py run.log"
    with tools_of(workspace_of(repository, "bypass")) as use:
        assert use("bash", command=command).changed == ("conftest.py", "pytest/__main__.py")


def test_no_key_and_nothing_of_atlas_home_reaches_the_shell(repository, home, monkeypatch):
    configure_user(home, "sandbox: {variables: [OTHER_API_KEY, MY_MODEL, GRANTED]}\n")
    for name in ("OTHER_API_KEY", "MY_MODEL", "GRANTED", "UNGRANTED"):
        monkeypatch.setenv(name, f"value-of-{name}")
    with tools_of(workspace_of(repository, "bypass"), hidden_variables=["MY_MODEL"]) as use:
        said = use("bash", command=f"env; cat {home}/.atlas/config.yaml; touch .atlas/x").text
    assert re.findall(r"value-of-(\w+)", said) == ["GRANTED"]
    assert "sandbox: {" not in said
    assert not (repository.root / ".atlas/x").exists()


@pytest.mark.parametrize("mode", ["plan", "accept-edits"])
def test_an_unapproved_shell_can_look_but_change_nothing(repository, mode):
    repository.commit({"a": "heron\n"})
    with tools_of(workspace_of(repository, mode)) as use:
        done = use("bash", command="cat a; echo b > b")
    assert "heron" in done.text
    assert done.refused
    assert sorted(path.name for path in repository.root.iterdir()) == [".git", "a"]


def test_without_a_sandbox_each_command_is_asked_about_and_tiers_still_hold(repository, home):
    configure_user(home, "sandbox: {enabled: false}\n")
    repository.commit({**T0_ON_PAY, "src/pay/fee.py": "fee = 1\n"})
    with tools_of(workspace_of(repository, "bypass")) as use:
        assert use("bash", command="touch a").refused
    person = Person(SESSION, deny("Use the Makefile"), ONCE)
    with tools_of(workspace_of(repository, "bypass", person)) as use:
        assert not any(use("bash", command="true").failed for _ in range(2))
        assert "Use the Makefile" in use("bash", command="touch a").text
        assert use("bash", command="rm .atlas/policies.yaml src/pay/fee.py").refused
    assert "no sandbox" in person.asked[0].notes[0]
    assert not repository.git("status", "--porcelain")


def test_a_long_output_keeps_both_ends_and_the_rest_can_be_read(repository):
    with tools_of(workspace_of(repository, "plan")) as use:
        done = use("bash", command="seq 20000; echo 'the failure' > /dev/stderr; exit 3")
        assert done.failed
        assert done.text.startswith("1\n2\n")
        assert done.text.endswith("the failure\n[Exit code 3.]")
        assert len(done.text) < 13_000
        saved = re.search(r"has them in (.*)\]", done.text)[1]
        assert use("read", path=saved, offset=9000, limit=1).text.startswith("9000\t9000\n")


@pytest.mark.skipif(sys.platform != "linux", reason="needs flock")
def test_no_process_outlives_its_command_its_time_or_the_turn(repository):
    repository.commit({".gitignore": "*.lock\n"})

    def holding(name):
        child = f"setsid flock {name}.lock sh -c 'touch {name}-held.lock; sleep 600'"
        return f"{child} & until [ -e {name}-held.lock ]; do sleep 0.02; done"

    cancel = threading.Event()
    cancel.set()
    with tools_of(workspace_of(repository, "bypass")) as use:
        assert "left running was stopped" in use("bash", command=holding("a")).text
        eventually(lambda: not is_locked(repository.root / "a.lock"))
        assert "timed out" in use("bash", command="yes", seconds=0.05).text
        assert "interrupted" in use("bash", command="sleep 600", cancel=cancel).text
        use("bash", command=f"{holding('b')}; wait", background=True)
        eventually((repository.root / "b-held.lock").exists)
        scratch = Path(use("bash", command="echo $TMPDIR").text.split("\n")[0])
        assert is_locked(repository.root / "b.lock")
    eventually(lambda: not is_locked(repository.root / "b.lock"))
    assert not scratch.exists()


def test_what_others_save_while_a_job_runs_is_not_taken_for_its_work(repository):
    repository.commit({**T0_ON_PAY, "src/pay/fee.py": "fee = 1\n", "mine": "1\n", "other": "1\n"})
    workspace = workspace_of(repository, "bypass")
    with tools_of(workspace) as use:
        use("bash", command=f"echo up; {UNTIL_GO}; echo made > made; echo down", background=True)
        eventually(lambda: "up" in use("job", id=1).text)
        put(workspace_of(repository), {"other": "2\n", "fresh": "2\n"})
        repository.write({"mine": "2\n", "src/pay/fee.py": "fee = 2\n", ".git/go": ""})
        assert use("job", id=1, seconds=60).text.startswith("down\n[Exit code 0.]")
        assert "no job 2" in use("job", id=2).text
    undone = undo_turn(repository.repo, workspace.turn)
    assert (undone.restored, [each.path for each in undone.kept]) == (("made",), ["mine"])
    assert [repository.read(p) for p in ("mine", "other", "src/pay/fee.py")] == [
        "2\n",
        "2\n",
        "fee = 2\n",
    ]


def test_a_command_needs_a_plan_for_a_landmine_too(repository):
    scarred(repository)
    survey(repository.repo, repository.config)
    workspace, command = workspace_of(repository, "bypass"), "sed -i 's/, 3)/, 4)/' cart.py"
    with tools_of(workspace) as use:
        assert "cart.py was put back" in use("bash", command=command).text
        assert repository.read("cart.py") == cart(3)
        assert use("bash", command=command, plan="Raise the fee").changed == ("cart.py",)
    assert workspace.careful == ("cart.py",)


def test_a_file_past_the_limit_is_said_to_have_no_checkpoint(repository):
    with tools_of(workspace_of(repository, "bypass")) as use:
        assert (
            "No checkpoint could be kept of big" in use("bash", command="truncate -s 30M big").text
        )
    assert [each.path for each in undo_latest(repository.repo).kept] == ["big"]
