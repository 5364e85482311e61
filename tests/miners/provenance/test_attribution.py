from atlas_miners.provenance.attribution import Contribution, contributions
from atlas_miners.provenance.edits import Author
from atlas_store.change import working_change
from atlas_store.ledger_transfer import export_ledger, import_ledger
from tests.outside_agent import Agent, agent_lines, explained, function, functions, lines_of

NEW = function("new")


def test_a_person_takes_over_only_the_line_they_rewrite(repository, agent):
    agent.edit("shop.py", "def second", NEW + "def second")
    repository.write({"shop.py": repository.read("shop.py").replace("price_of_new", "mine")})
    assert agent_lines(repository, "shop.py") == [lines_of(NEW)[n] for n in (0, 2, 3)]


def test_a_function_in_the_place_of_the_agents_is_not_the_agents(repository, agent):
    agent.edit("shop.py", "def second", NEW + "def second")
    repository.write({"shop.py": functions("first", "mine", "second", "third")})
    assert not any(line.edit for line in explained(repository, "shop.py"))


def test_of_two_writers_equal_lines_the_one_that_is_left_is_unknown(repository, agent):
    agent.edit("shop.py", "    log_first(total)\n", NEW + "    log_first(total)\n")
    text = repository.read("shop.py").replace("    return total\n\n    log_first(total)\n", "")
    repository.write({"shop.py": text.replace("def second", function("mine") + "def second")})
    assert agent_lines(repository, "shop.py") == lines_of(NEW)[:3]


def test_a_discarded_line_that_a_person_writes_elsewhere_is_theirs(repository, agent):
    agent.edit("shop.py", "def first", "import collections.abc\ndef first")
    repository.write({"shop.py": functions(*"abcdef") + "import collections.abc\n" + function("g")})
    assert agent_lines(repository, "shop.py") == []


def test_a_persons_copy_is_unknown_and_the_original_is_kept(repository, agent):
    agent.edit("shop.py", "def second", NEW + "def second")
    repository.write({"shop.py": repository.read("shop.py") + NEW})
    repository.write({"copy.py": repository.read("shop.py")})
    assert [line.number for line in explained(repository, "shop.py") if line.edit] == [
        *range(6, 11)
    ]
    assert agent_lines(repository, "copy.py") == []


def test_a_rename_that_git_never_saw_is_followed(repository, agent):
    agent.write("draft.py", NEW)
    (repository.root / "draft.py").rename(repository.root / "final.py")
    assert agent_lines(repository, "final.py") == lines_of(NEW)


def test_a_committed_rename_is_followed_when_the_old_name_is_used_again(repository, agent):
    agent.write('say "hi".py', NEW)
    repository.commit()
    repository.git("mv", 'say "hi".py', "final.py")
    repository.commit()
    repository.commit({'say "hi".py': "pass\n"})
    assert agent_lines(repository, "final.py") == lines_of(NEW)


def test_a_function_that_an_agent_cuts_and_pastes_stays_its_writers(repository, agent):
    repository.write({"shop.py": functions("first", "mine", "second", "third")})
    agent.edit("shop.py", function("mine"), "")
    agent.edit("shop.py", "def third", function("mine") + "def third")
    agent.write("other.py", NEW + function("first"))
    agent.edit("shop.py", function("first"), "")
    assert not any(line.edit for line in explained(repository, "shop.py"))
    assert agent_lines(repository, "other.py") == lines_of(NEW)[:3]


def test_an_agent_that_takes_its_own_function_out_and_back_in_keeps_it(repository, agent):
    agent.edit("shop.py", "def second", NEW + "def second")
    agent.edit("shop.py", NEW, "")
    agent.edit("shop.py", "def third", NEW + "def third")
    assert agent_lines(repository, "shop.py") == lines_of(NEW)[:3]


def test_the_same_imports_do_not_make_two_files_one(repository, agent):
    imports = (
        "import collections.abc\nfrom concurrent.futures import ThreadPoolExecutor\nimport os\n"
    )
    agent.write("gone.py", imports + functions("a", "b", "c", "d"))
    (repository.root / "gone.py").unlink()
    repository.write({"mine.py": imports + functions("w", "x", "y", "z")})
    assert agent_lines(repository, "mine.py") == []


def test_attribution_moves_to_another_clone_with_the_ledger(repository, agent, tmp_path):
    agent.write("new.py", NEW)
    repository.commit()
    clone = repository.clone(tmp_path / "clone")
    export_ledger(repository.repo, tmp_path / "export.db")
    added = [import_ledger(clone.repo, tmp_path / "export.db")["edits"] for _ in range(2)]
    assert added == [1, 0]
    assert agent_lines(clone, "new.py") == lines_of(NEW)


def test_contributions_count_the_changed_lines_of_each_session(repository, agent):
    agent.write("old.py", function("old"))
    repository.commit()
    agent.edit("old.py", "log_old", "audit")
    Agent(repository, "session-2", "model-2").write("new.py", NEW)
    repository.write({"mine.py": function("mine"), "logo.png": b"\0"})
    assert contributions(repository.repo, working_change(repository.repo)) == [
        Contribution(Author("claude-code", "session-2", "model-2"), 5),
        Contribution(Author("claude-code", "session-1", "model-1"), 1),
    ]
