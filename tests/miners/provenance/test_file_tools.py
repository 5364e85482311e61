from tests.outside_agent import Agent, agent_lines, explained, function, functions, lines_of

NEW = function("new")


def test_an_edit_is_given_exactly_the_lines_it_inserted(repository, agent):
    agent.edit("shop.py", "def second", NEW + "def second")
    assert [line.number for line in explained(repository, "shop.py") if line.edit] == [
        *range(6, 11)
    ]


def test_a_write_is_not_given_a_line_that_could_be_its_neighbours(repository, agent):
    agent.write("shop.py", functions("first", "new", "second", "third"))
    assert agent_lines(repository, "shop.py") == lines_of(NEW)[:3]


def test_each_replacement_of_a_multiedit_counts(repository, agent):
    edits = [
        {"old_string": "log_first", "new_string": "audit"},
        {"old_string": "of_third(order)", "new_string": "of_third(order, 2)", "replace_all": True},
    ]
    with agent.using("MultiEdit", file_path="shop.py", edits=edits):
        text = repository.read("shop.py")
        for edit in edits:
            text = text.replace(edit["old_string"], edit["new_string"])
        repository.write({"shop.py": text})
    assert agent_lines(repository, "shop.py") == [
        "    audit(total)",
        "    total = price_of_third(order, 2)",
    ]


def test_a_file_of_one_line_is_found_before_the_first_commit(repository):
    Agent(repository).write("new folder/ü.py", "x = 1")
    assert agent_lines(repository, "new folder/ü.py") == ["x = 1"]


def test_moving_or_indenting_a_persons_lines_is_not_writing(repository, agent):
    agent.write("shop.py", functions("third", "first", "second").replace("    ", "\t"))
    assert agent_lines(repository, "shop.py") == []


def test_putting_back_a_committed_line_is_not_writing(repository, agent):
    agent.edit("shop.py", "log_first", "audit")
    agent.edit("shop.py", "audit", "log_first")
    assert agent_lines(repository, "shop.py") == []


def test_what_a_person_saves_while_the_tool_waits_is_not_the_agents(repository, agent):
    with agent.using("Edit", file_path="shop.py", old_string="log_third", new_string="audit"):
        text = function("mine") + repository.read("shop.py").replace("log_third", "audit")
        repository.write({"shop.py": text})
    assert agent_lines(repository, "shop.py") == ["    audit(total)"]


def test_a_denied_write_leaves_no_record_even_if_a_person_then_types_it(repository, agent):
    agent.ask("Write", file_path="shop.py", content=NEW)
    repository.write({"shop.py": NEW})
    agent.bash("true")
    assert agent_lines(repository, "shop.py") == []


def test_a_file_with_a_bom_and_crlf_gives_the_same_answer(repository, agent):
    def saved(text):
        return b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()

    repository.commit({"shop.py": saved(functions("first", "second"))})
    with agent.using(
        "Edit", file_path="shop.py", old_string="def first", new_string=NEW + "def first"
    ):
        repository.write({"shop.py": saved(functions("new", "first", "second"))})
    repository.write({"shop.py": functions("new", "first", "second")})
    assert agent_lines(repository, "shop.py") == lines_of(NEW)


def test_an_ignored_file_is_not_recorded(repository, agent):
    repository.write({".gitignore": ".env\n"})
    agent.write(".env", "TOKEN=hunter2\n")
    assert agent_lines(repository, ".env") == []


def test_an_edit_in_a_linked_worktree_is_known_once_it_is_merged(repository, agent, tmp_path):
    Agent(repository.worktree(tmp_path / "side")).write("new.py", NEW)
    repository.git("-C", tmp_path / "side", "add", "new.py")
    repository.git("-C", tmp_path / "side", "commit", "-m", "Add")
    repository.git("merge", "side")
    assert agent_lines(repository, "new.py") == lines_of(NEW)
