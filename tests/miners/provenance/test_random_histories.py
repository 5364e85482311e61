import itertools
import random
import re

import pytest

from atlas_miners.provenance.edits import Author, Call
from atlas_miners.provenance.recording import FileEdit, record_edits
from tests.outside_agent import Agent, explained, function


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
        self.save(writer, path, "".join([*lines[:at], new, *lines[at + count :]]))

    def save(self, writer, path, after):
        before, way = self.repository.read(path), self.random.randrange(3)
        if not writer:
            self.repository.write({path: after})
        elif way == 0:
            self.repository.write({path: after})
            call = Call(Author("atlas", f"session-{writer}"), "write", str(next(self.serial)))
            edit = FileEdit(path, before.encode(), after.encode())
            record_edits(self.repository.repo, call, [edit])
        elif way == 1:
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

    def reformat(self):
        """Anybody's formatter wraps some calls and joins others."""
        self.work()
        path, writer = self.random.choice(self.files()), self.random.choice([0, 1])
        text = self.repository.read(path)
        joined = re.sub(r"\( *\n +order, *\n *\)", "(order)", text)
        wrapped = re.sub(r"(?m)^(.*=.*)\(order\)( *)$", r"\1(\2\n        order,\2\n    )\2", text)
        after = joined if joined != text and self.random.random() < 0.5 else wrapped
        if writer:
            self.agents[writer].bash(f"cat > '{path}' <<'END'\n{after}END\n")
        else:
            self.repository.write({path: after})

    def cut_and_paste(self):
        """An agent moves whatever stands there, in two steps."""
        self.work()
        path = self.random.choice(self.files())
        lines = self.repository.read(path).splitlines(keepends=True)
        at = self.random.randrange(8, len(lines))
        self.save(1, path, "".join([*lines[:at], *lines[at + 5 :]]))
        self.save(1, path, "".join([*lines[:at], *lines[at + 5 :], *lines[at : at + 5]]))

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

    def step(self):
        rewrites = [self.amend, self.rename, self.stash, self.land, self.land]
        self.random.choice([*rewrites, self.reformat, self.cut_and_paste])()

    def verdicts(self):
        """For each line: its text, its writer, and the writer that Atlas names."""
        for path in self.files():
            for line in explained(self.repository, path):
                named = int(line.edit.author.session[-1]) if line.edit else 0
                yield line.text.strip(), len(line.text) - len(line.text.rstrip()), named


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(n, marks=pytest.mark.slow) for n in range(4, 20))]
)
def test_random_edits_and_git_commands_never_give_a_line_to_the_wrong_writer(repository, seed):
    story = Story(repository, seed)
    for _ in range(6):
        story.step()
        assert [each for each in story.verdicts() if each[2] not in (0, each[1])] == []
        repository.commit()
    distinctive = [named for text, writer, named in story.verdicts() if writer and "_" in text]
    # A line that is cut off from every neighbour it had is unknown.
    assert distinctive.count(0) <= 2 + 0.1 * len(distinctive)
    assert any(distinctive)
