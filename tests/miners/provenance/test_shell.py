import time

import pytest

from atlas_miners.provenance import shell
from tests.outside_agent import Agent, agent_lines, explained, function, functions, lines_of

NEW = function("new")
WRITE_NEW = f"cat > new.py <<'END'\n{NEW}END\n"


def script(repository, text):
    """A command that does not show what it does."""
    (file := repository.root.parent / "script.sh").write_text(text)
    return f"sh '{file}'"


@pytest.mark.parametrize(
    "then",
    ["", "exit 1", "git add -A", "git add -A; git commit -m New; git commit --amend -m Newer"],
)
def test_what_a_command_writes_is_the_agents_whatever_it_does_next(repository, agent, then):
    agent.bash(script(repository, WRITE_NEW + then))
    assert agent_lines(repository, "new.py") == lines_of(NEW)


def test_a_persons_uncommitted_lines_stay_theirs(repository, agent):
    repository.write({"shop.py": functions("first", "mine")})
    agent.bash("echo 'limit = 3' >> shop.py")
    assert agent_lines(repository, "shop.py") == ["limit = 3"]


@pytest.mark.parametrize(
    "command",
    [
        "git switch side",
        "git merge --no-ff side",
        "git merge --squash side; git commit -m Squash",
        "git cherry-pick -n side",
        "git checkout side -- shop.py",
    ],
)
def test_lines_from_another_branch_are_not_the_agents(repository, agent, command):
    repository.git("switch", "-c", "side")
    repository.commit({"shop.py": functions("first", "theirs", "second", "third")})
    repository.git("switch", "main")
    agent.bash(script(repository, command))
    assert "theirs" in repository.read("shop.py")
    assert agent_lines(repository, "shop.py") == []


def test_a_pull_brings_a_colleagues_lines_and_leaves_the_agents_its_own(
    repository, agent, tmp_path
):
    clone = repository.clone(tmp_path / "clone")
    repository.commit({"shop.py": functions("theirs", "first", "second", "third")})
    Agent(clone).bash("echo 'limit = 3' >> shop.py; git commit -am Limit; git pull --rebase")
    assert "theirs" in clone.read("shop.py")
    assert agent_lines(clone, "shop.py") == ["limit = 3"]


def test_a_popped_stash_is_not_the_agents(repository, agent):
    repository.write({"shop.py": functions("first", "mine"), "notes.py": function("untracked")})
    repository.git("stash", "--include-untracked")
    agent.bash(script(repository, "git stash pop"))
    assert agent_lines(repository, "shop.py") == agent_lines(repository, "notes.py") == []


def test_an_old_version_or_a_staged_one_is_not_the_agents(repository, agent):
    repository.commit({"shop.py": function("later")})
    agent.bash("git show HEAD~1:shop.py > shop.py")
    assert agent_lines(repository, "shop.py") == []
    repository.write({"shop.py": function("staged")})
    repository.git("add", "shop.py")
    repository.write({"shop.py": ""})
    agent.bash("git restore shop.py")
    assert agent_lines(repository, "shop.py") == []


def test_a_conflict_is_gits_text(repository, agent):
    repository.git("switch", "-c", "side")
    repository.commit({"shop.py": function("theirs")})
    repository.git("switch", "main")
    repository.commit({"shop.py": function("ours")})
    agent.bash("git merge side")
    assert "<<<<<<<" in repository.read("shop.py")
    assert agent_lines(repository, "shop.py") == []


@pytest.mark.parametrize("command", ["mv shop.py new.py", "cp shop.py new.py"])
def test_a_moved_or_copied_file_is_not_the_agents(repository, agent, command):
    agent.bash(script(repository, command))
    assert agent_lines(repository, "new.py") == []


def test_lines_cut_from_a_file_that_the_command_names_are_not_the_agents(repository, agent):
    agent.bash("head -n 10 shop.py > new.py; echo 'limit = 3' >> new.py")
    assert agent_lines(repository, "new.py") == ["limit = 3"]


def test_a_formatter_writes_nothing(repository, agent):
    before = "a = call('one', two)\nb = [\n  1,\n  2,\n]\nc = left + right\nd = 0XFF\ne = 1\n"
    after = (
        'a = call(\n    "one",\n    two,\n)\n\n\nb = [1, 2]\n'
        "c = (\n    left\n    + right\n)\nd = 0xFF\ne = 1\nf = 2\n"
    )
    repository.write({"shop.py": before})
    agent.bash(script(repository, f"cat > shop.py <<'END'\n{after}END\n"))
    assert agent_lines(repository, "shop.py") == ["f = 2"]


def test_another_sessions_edit_during_a_command_stays_its_own(repository, agent):
    with agent.using("Bash", command="make test"):
        Agent(repository, "other").write("new.py", NEW)
    assert {line.edit.author.session for line in explained(repository, "new.py")} == {"other"}


@pytest.mark.parametrize(
    "command",
    [
        "make test",
        "uv run pytest -q saved.py 2>&1 | tail",
        ".venv/bin/python -m mypy saved.py",
        "git add saved.py",
        "python saved.py",
        "echo $((2 * 3)) > other.py",
    ],
)
def test_a_file_that_a_person_saves_during_a_command_is_not_the_agents(repository, agent, command):
    with agent.using("Bash", command=command):
        repository.write({"saved.py": function("mine")})
    assert agent_lines(repository, "saved.py") == []


@pytest.mark.parametrize(
    "command",
    [
        "generate src/new.py",
        "cd src && generate ./new.py",
        "cat template > src/new.py",
        "sed -i s/old/new/ src/*.py",
        """python -c "open('src/new.py', 'w').write(make())" """,
    ],
)
def test_a_file_that_a_command_names_to_write_is_the_agents(repository, agent, command):
    with agent.using("Bash", command=command):
        repository.write({"src/new.py": NEW})
    assert agent_lines(repository, "src/new.py") == lines_of(NEW)


@pytest.mark.parametrize(
    "command",
    [
        "git show side:theirs.py > new.py; echo 'limit = 3' >> new.py",
        "patch new.py ../their.patch; echo 'limit = 3' >> new.py",
        "git apply ../their.patch; mv theirs.py new.py; echo 'limit = 3' >> new.py",
    ],
)
def test_text_from_a_patch_or_another_path_in_git_is_not_the_agents(repository, agent, command):
    repository.git("switch", "-c", "side")
    repository.commit({"theirs.py": function("theirs")})
    repository.git("diff", "--output=../their.patch", "main")
    repository.git("switch", "main")
    agent.bash(command)
    assert "theirs" in repository.read("new.py")
    assert agent_lines(repository, "new.py") == ["limit = 3"]


def test_a_patch_that_the_agent_spells_out_is_its_own(repository, agent):
    patch = "--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+limit = 3\n"
    agent.bash(f"git apply <<'END'\n{patch}END\n")
    assert agent_lines(repository, "new.py") == ["limit = 3"]


def test_a_file_whose_earlier_text_was_not_noted_stays_unknown(repository, agent, monkeypatch):
    monkeypatch.setattr(shell, "MAX_NOTED_BYTES", 10)
    repository.write({"shop.py": function("mine")})
    agent.bash("echo 'limit = 3' >> shop.py")
    assert agent_lines(repository, "shop.py") == []


def test_a_command_is_recorded_before_the_first_commit(repository):
    Agent(repository).bash(WRITE_NEW + "git add -A; git commit -m First")
    assert agent_lines(repository, "new.py") == lines_of(NEW)


def test_a_noted_file_is_read_again_once_a_person_has_changed_it(repository, agent, monkeypatch):
    monkeypatch.setattr(shell, "_COARSEST_CLOCK_SECONDS", -1)
    repository.write({"shop.py": function("mine"), "other.py": function("other")})
    agent.bash("true")
    repository.write({"shop.py": functions("mine", "also_mine")})
    agent.bash("echo 'limit = 3' | tee -a shop.py other.py")
    assert (
        agent_lines(repository, "shop.py") == agent_lines(repository, "other.py") == ["limit = 3"]
    )


def test_the_hook_fetches_no_history_in_a_partial_clone(repository, agent, tmp_path):
    repository.commit({"shop.py": function("later")})
    repository.git("config", "uploadpack.allowFilter", "true")
    clone = repository.clone(tmp_path / "clone", "--filter=blob:none")
    Agent(clone).bash("echo 'limit = 3' >> shop.py; git add shop.py")
    assert "?" in clone.git("rev-list", "--objects", "--missing=print", "HEAD")


def test_a_file_that_is_no_longer_ignored_is_not_the_agents(repository, agent):
    repository.write({".gitignore": "local.py\n", "local.py": function("mine")})
    time.sleep(0.1)
    agent.bash("git add --force local.py")
    assert agent_lines(repository, "local.py") == []
