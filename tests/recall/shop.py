"""A small project in which `model-1` wrote some functions, and the command run in this process."""

import json

from atlas_miners.provenance.edits import Author, Call
from atlas_miners.provenance.recording import FileEdit, PastEdit, record_past_edits
from atlas_store.progress import silent
from atlasd.cli.commands.recall import command
from atlasd.cli.main import completed
from atlasd.recall.campaign import Selection
from atlasd.recall.preview import preview
from atlasd.recall.running import Means, begun, drafted, run_recall

BROKEN = "def total(price, count):\n    return price + count\n"
SOUND = "def tax(amount):\n    return amount + 2\n"
UNTESTED = "def fee(weight):\n    return weight * 7\n"
MARCH, APRIL = 1_772_400_000, 1_775_100_000


def checking(module, **assertions):
    """A file of tests, each of one line."""
    tests = (f"\n\ndef test_{name}():\n    {line}\n" for name, line in assertions.items())
    return f"from {module} import *\n" + "".join(tests)


class Shop:
    def __init__(self, repository, capsys):
        self.repository, self.repo, self._capsys = repository, repository.repo, capsys
        repository.commit({"pyproject.toml": "[project]\nname = 'shop'\n"})

    def wrote(self, path, code, model="model-1", fingerprint=None, at=MARCH):
        """Add an agent's code to a file, in a session of its own."""
        file = self.repository.root / path
        before = file.read_bytes() + b"\n\n" if file.exists() else b""
        session = f"{path}@{len(before)}"
        self.repository.write({path: before + code.encode()})
        call = Call(Author("codex", session, model, fingerprint), "write", session)
        record_past_edits(
            self.repo, [PastEdit(call, at, FileEdit(path, before, file.read_bytes()))]
        )
        return session

    def tested(self, files):
        self.repository.add_venv()
        self.repository.commit(files)

    def ask(self, *args, code=0):
        self._capsys.readouterr()
        assert (completed(command).main([*map(str, args)], standalone_mode=False) or 0) == code
        out = self._capsys.readouterr().out
        return json.loads(out) if "--json" in args else out

    def begin(self):
        selection = Selection("model-1")
        found = preview(self.repo, self.repository.config, selection, silent)
        return begun(self.repo, drafted(self.repo, selection, found, None), found.tree)

    def recall(self, models, *, retry=False, **means):
        means = Means(models=lambda *_: models, **means)
        config = self.repository.config
        return run_recall(self.repo, config, self.begin().id, means, silent, retry=retry)

    def branches(self):
        return self.repository.git(
            "branch", "--list", "atlas/*", "--format=%(refname:short)"
        ).split()
