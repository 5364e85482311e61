import os
import re
import shutil
import sys
import venv
from pathlib import Path

import pytest

from atlas_store.progress import silent
from atlas_verify.projects import Project
from atlasd.cli.first_look_text import show_first_look
from atlasd.health.repository import check_project
from atlasd.setup.first_look import FirstLook, first_look
from tests.builder import ATLAS, run

PROJECT = {"pyproject.toml": "", "shop.py": "def total():\n    return 1\n"}


def hook(repository, path, text):
    repository.write({path: text})
    (repository.root / path).chmod(0o755)


def tree(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def fires(repository, state_of=None):
    """Whether Atlas's post-commit hook runs at a commit."""
    stamp = (state_of or repository).root / ".git/atlas/hooks.fired"
    stamp.unlink(missing_ok=True)
    repository.commit()
    return stamp.exists()


def check(repository, name):
    checks = repository.atlas("doctor", "--json", code=None).json["checks"]
    return next(each for each in checks if each["name"] == name)


def test_init_writes_approved_config_and_a_second_run_changes_nothing(repository):
    repository.commit(PROJECT)
    repository.add_venv()
    assert "READY" in repository.atlas("init", "--yes").out
    assert repository.config["projects"]["."]["commands"] == {"test": "python -m pytest"}
    assert "# python: .venv/bin/python" in repository.read(".atlas/config.yaml")
    assert not repository.config.withheld

    def written():
        return tree(repository.root / ".atlas"), tree(repository.root / ".git/hooks")

    before = written()
    repository.atlas("init", cwd=".atlas")
    assert written() == before


def test_init_with_no_terminal_names_the_flags_and_writes_nothing(repository):
    assert "Pass --yes, or --no-hooks" in repository.atlas("init", code=2).err
    assert not (repository.root / ".atlas").exists()
    assert "no code to look at" in repository.atlas("init", "--no-hooks").out
    assert not (repository.root / ".git/hooks/pre-commit").exists()


def test_init_does_not_approve_the_commands_that_a_clone_brought(repository):
    theirs = "projects:\n  .:\n    commands: {test: ./their-script}\n"
    repository.commit({**PROJECT, ".atlas/config.yaml": theirs})
    assert "atlas approve" in repository.atlas("init", "--yes").out
    assert repository.read(".atlas/config.yaml") == theirs
    assert len(repository.config.withheld) == 1


def test_the_users_own_hook_still_runs_can_still_block_and_is_put_back(repository):
    hook(
        repository,
        ".git/hooks/pre-commit",
        f"#!{sys.executable}\nimport os\nexit(os.path.exists('stop'))\n",
    )
    before = tree(repository.root / ".git/hooks")
    repository.atlas("init", "--yes")
    assert fires(repository)
    repository.write({"stop": ""})
    repository.git("commit", "--allow-empty", "-m", "Blocked", code=1)

    repository.atlas("uninstall")
    assert tree(repository.root / ".git/hooks") == before
    assert not (repository.root / ".git/hooks.before-atlas").exists()
    assert (repository.root / ".git/atlas/ledger.db").exists()


def test_a_linked_dispatcher_still_finds_its_name_and_its_neighbours(repository):
    hook(repository, "dispatch", '#!/bin/sh\n"$(dirname "$0")/$(basename "$0").d/one"\n')
    for name in ("pre-commit", "post-commit"):
        hook(repository, f".git/hooks/{name}.d/one", f"#!/bin/sh\necho {name} >> .git/ran\n")
        (repository.root / ".git/hooks" / name).symlink_to("../../dispatch")
    repository.atlas("init", "--yes")
    assert fires(repository)
    assert repository.read(".git/ran") == "pre-commit\npost-commit\n"
    repository.atlas("uninstall")
    assert os.readlink(repository.root / ".git/hooks/post-commit") == "../../dispatch"


def test_lines_that_were_added_to_atlass_hook_survive_init_and_uninstall(repository):
    hook(repository, ".git/hooks/pre-commit", "#!/bin/sh\necho earlier >> .git/ran\n")
    repository.atlas("init", "--yes")
    with (repository.root / ".git/hooks/pre-commit").open("a") as script:
        script.write("echo later >> .git/ran\n")
    repository.atlas("init", "--yes")
    repository.atlas("uninstall")
    repository.commit()
    assert repository.read(".git/ran") == "earlier\nlater\n"
    assert "atlasd" not in repository.read(".git/hooks/pre-commit")


def test_hooks_installed_from_a_linked_worktree_fire_in_every_one(repository, tmp_path):
    repository.commit(PROJECT)
    linked = repository.worktree(tmp_path / "linked")
    linked.atlas("init", "--yes")
    assert fires(linked, state_of=repository)
    repository.git("worktree", "remove", "--force", linked.root)
    assert fires(repository)


@pytest.mark.parametrize(
    ("hooks_path", "file"), [("shared", "shared/post-commit"), (".husky/_", ".husky/post-commit")]
)
def test_shared_hooks_are_left_alone_and_the_printed_line_works(
    repository, monkeypatch, hooks_path, file
):
    repository.git("config", "core.hooksPath", hooks_path)
    hook(repository, ".husky/_/post-commit", '#!/bin/sh\nsh -e "$(dirname "$0")/../post-commit"\n')
    hook(repository, file, "#!/bin/sh\n")
    out = repository.atlas("init", "--yes").out
    assert repository.read(file) == "#!/bin/sh\n"
    assert check(repository, "post-commit hook")["status"] == "warn"

    line = out.split(f"{file}:\n")[1].splitlines()[0]
    hook(repository, file, f"#!/bin/sh\n{line}\n")
    monkeypatch.setenv("PATH", f"{Path(ATLAS).parent}:{os.environ['PATH']}")
    assert fires(repository)
    assert check(repository, "post-commit hook")["status"] == "ok"


def test_lefthooks_own_script_is_left_alone(repository):
    script = '#!/bin/sh\ncall_lefthook run "pre-commit" "$@"\n'
    hook(repository, ".git/hooks/pre-commit", script)
    assert "lefthook-local.yml:\n    pre-commit:" in repository.atlas("init", "--yes").out
    assert repository.read(".git/hooks/pre-commit") == script


@pytest.mark.parametrize("atlas_first", [True, False])
@pytest.mark.slow
def test_atlas_and_the_pre_commit_framework_both_run(repository, atlas_first):
    theirs = "{id: theirs, name: theirs, language: system, entry: touch .git/ran, always_run: true"
    config = f"repos:\n- repo: local\n  hooks:\n  - {theirs}, stages: [post-commit]}}\n"
    repository.commit({".pre-commit-config.yaml": config})
    steps = [
        lambda: repository.atlas("init", "--yes"),
        lambda: run(
            sys.executable, "-m", "pre_commit", "install", "-t", "post-commit", cwd=repository.root
        ),
    ]
    for step in steps if atlas_first else reversed(steps):
        step()
    assert fires(repository)
    assert (repository.root / ".git/ran").exists()
    assert check(repository, "post-commit hook")["status"] == "ok"
    repository.atlas("uninstall")
    assert not fires(repository)
    assert "generated by pre-commit" in repository.read(".git/hooks/post-commit")


@pytest.mark.parametrize("python", ["/gone/python", shutil.which("false")])
def test_an_uninstalled_or_broken_atlas_never_blocks_a_commit(repository, python):
    repository.atlas("init", "--yes")
    for name in ("pre-commit", "post-commit"):
        script = repository.read(f".git/hooks/{name}").splitlines()
        pinned = [f"python={python}" if line.startswith("python=") else line for line in script]
        hook(repository, f".git/hooks/{name}", "\n".join(pinned) + "\n")
    later = "2099-01-01T00:00:00Z"
    repository.commit(PROJECT, date=later)
    name = "pre-commit hook" if "gone" in python else "hooks"
    assert "atlas init" in check(repository, name)["fix"]
    repository.atlas("init", "--yes")
    assert fires(repository)


def test_a_damaged_ledger_never_blocks_a_commit_and_doctor_hears_of_it(repository):
    repository.atlas("init", "--yes")
    repository.write({".git/atlas/ledger.db": b"junk" * 2000})
    repository.commit(PROJECT)
    assert "ledger.db is damaged" in check(repository, "hook log")["detail"]


def test_the_first_search_after_init_finds_a_misspelt_name(repository):
    repository.write({"cart.py": "def shipping_discount(order):\n    return 0\n"})
    repository.atlas("init", "--no-hooks")
    assert repository.atlas("search", "shiping_discont", "--json").json["results"]


def test_init_ends_with_what_stands_out_and_next_commands_that_work(repository):
    code = "import os\ndef total():\n    return {}\n"
    users = dict.fromkeys(("a b/cart.py", "_examples/b.py"), "import shop\nshop.total()\n")
    repository.commit({"shop.py": code.format(1), **users})
    repository.commit({"shop.py": code.format(2)}, message="Fix the total")
    repository.git("revert", "--no-edit", "HEAD")
    out = repository.atlas("init", "--no-hooks", cwd="a b").out
    assert "Most depended on: shop.py, by 1 file outside" in out
    assert re.search(r"shop.py:2 +total +.*1 revert", out)
    steps = re.findall(r"^  atlas (.+?)  ", out.partition("\nNext\n")[2], re.MULTILINE)
    assert steps[:2] == ["scars ../shop.py", "impact ../shop.py"]
    assert "total" in repository.atlas(*steps[0].split(), cwd="a b").out
    whole_file = repository.atlas(*steps[1].split(), cwd="a b").out
    assert whole_file.startswith("1 definition and the top level of shop.py")
    assert whole_file.index("a b/cart.py") < whole_file.index("_examples/b.py")


def test_a_long_or_missing_history_is_not_read_at_the_first_look(repository, monkeypatch):
    repository.write(PROJECT)
    assert first_look(repository.repo, repository.config, silent) == FirstLook(None, (), 0)
    repository.commit()
    monkeypatch.setattr("atlasd.setup.first_look.QUICK_HISTORY", 0)
    assert first_look(repository.repo, repository.config, silent) == FirstLook(None, None, 1)


def test_init_says_that_the_tests_cannot_run_and_does_not_offer_polygraph(repository):
    repository.commit(PROJECT)
    venv.create(repository.root / ".venv", symlinks=True)
    out = repository.atlas("init", "--no-hooks").out
    assert "has no pytest" in out
    assert "atlas polygraph" not in out


def test_init_says_when_the_python_is_not_the_projects_own(repository, monkeypatch, tmp_path):
    repository.commit(PROJECT)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python").write_text("#!/bin/sh\necho 3.11 True\n")
    (tmp_path / "bin/python").chmod(0o755)
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path))
    assert "in no virtual environment" in repository.atlas("init", "--no-hooks").out
    (tmp_path / "pyvenv.cfg").touch()
    assert "in no virtual environment" not in repository.atlas("init", "--no-hooks").out


def test_a_test_runner_that_is_not_installed_is_named(repository):
    def status(test):
        project = Project(".", "go", python=None, commands={"test": test})
        return check_project(repository.repo, project)[0].status

    tests = ("no-such-runner test ./...", "git status", "cd web && make", "CI=1 ./gradlew test")
    assert [*map(status, tests)] == ["warn", "ok", "ok", "ok"]


def test_a_history_that_cannot_be_read_is_not_called_empty(capsys):
    show_first_look(FirstLook(None, (), 0, ("This partial clone lacks old contents.",)))
    assert capsys.readouterr().out == "A first look\n  This partial clone lacks old contents.\n"
