import itertools
import random

import pytest

from atlas_miners.provenance import Author, Contribution, contributions
from atlas_store.change import working_change
from atlas_store.ledger_transfer import export_ledger, import_ledger
from tests.agent import Agent, agent_lines, explained, function, functions, lines_of

NEW = function("new")


def test_a_person_takes_over_only_the_line_they_rewrite(repository, agent):
    agent.edit("shop.py", "def second", NEW + "def second")
    repository.write({"shop.py": repository.read("shop.py").replace("price_of_new", "mine")})
    assert agent_lines(repository, "shop.py") == [lines_of(NEW)[n] for n in (0, 2, 3)]


def test_a_function_in_the_place_of_the_agents_is_not_the_agents(repository, agent):
    agent.edit("shop.py", "def second", NEW + "def second")
    repository.write({"shop.py": functions("first", "mine", "second", "third")})
    assert not any(line.edit for line in explained(repository, "shop.py"))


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


class Story:
    """Random edits and git commands.

    Each line ends in as many spaces as its writer's number. Git carries them along and Atlas does
    not see them, so the truth about every line, even a `return total`, can be read off the file.
    """

    def __init__(self, repository, seed):
        self.repository, self.random, self.serial = (
            repository,
            random.Random(seed),
            itertools.count(),
        )
        self.agents = {n: Agent(repository, f"session-{n}") for n in (1, 2)}
        repository.commit({name: "".join(self.block(0) for _ in range(6)) for name in "ab"})

    def block(self, writer):
        return function(f"f{next(self.serial)}").replace("\n", " " * writer + "\n")

    def files(self):
        return sorted(file.name for file in self.repository.root.iterdir() if file.is_file())

    def edit(self):
        writer, path = self.random.choice([0, 1, 2]), self.random.choice(self.files())
        lines = self.repository.read(path).splitlines(keepends=True)
        at = self.random.randrange(8, len(lines))
        line = f"    step_number_{next(self.serial)}(){' ' * writer}\n"
        count, new = self.random.choice([(0, self.block(writer)), (0, line), (1, line), (2, "")])
        after = "".join([*lines[:at], new, *lines[at + count :]])
        if not writer:
            self.repository.write({path: after})
        elif self.random.random() < 0.5:
            self.agents[writer].write(path, after)
        else:
            self.agents[writer].bash(f"cat > '{path}' <<'END'\n{after}END\n")

    def work(self):
        for _ in range(4):
            self.edit()

    def person_commits_above(self):
        self.repository.commit({p: self.block(0) + self.repository.read(p) for p in self.files()})

    def amend(self):
        self.work()
        self.repository.git("commit", "-a", "--amend", "--allow-empty", "-m", "Amended")

    def rename(self):
        self.work()
        self.repository.git("mv", self.random.choice(self.files()), f"file {next(self.serial)}")

    def stash(self):
        self.work()
        self.repository.git("stash")
        self.person_commits_above()
        self.repository.git("stash", "pop")

    def land(self):
        self.repository.git("switch", "-c", "side")
        self.work()
        self.repository.commit()
        self.repository.git("switch", "main")
        self.person_commits_above()
        how = self.random.choice(["merge --squash", "cherry-pick", "rebase", "merge --no-edit"])
        self.repository.git(*how.split(), "side")
        self.repository.git("branch", "-D", "side")

    def verdicts(self):
        """For each line: its text, its writer, and the writer that Atlas names."""
        for path in self.files():
            for line in explained(self.repository, path):
                named = int(line.edit.author.session[-1]) if line.edit else 0
                yield line.text.strip(), len(line.text) - len(line.text.rstrip()), named


@pytest.mark.parametrize("seed", range(5))
def test_random_edits_and_git_commands_never_give_a_line_to_the_wrong_writer(repository, seed):
    story = Story(repository, seed)
    for _ in range(6):
        story.random.choice([story.amend, story.rename, story.stash, story.land, story.land])()
        assert [each for each in story.verdicts() if each[2] not in (0, each[1])] == []
        repository.commit()
    distinctive = [named for text, writer, named in story.verdicts() if writer and "_" in text]
    assert sum(map(bool, distinctive)) >= 0.9 * len(distinctive) > 0
