"""Sessions that each make the same edit once, and what Atlas learns of them."""

from atlas_miners.codemods.sweep import Sources
from atlas_miners.provenance.edits import Author, Call
from atlas_miners.provenance.recording import FileEdit, record_edits
from atlasd.codemods.advisers import Advisers
from atlasd.codemods.nightly import run_nightly
from tests.scripted_model import FakeModels

NAME = "warn-to-warning"
FILE = f".atlas/codemods/{NAME}.yaml"


def module(word, call="log.warn"):
    return f"def {word}(log):\n    {call}('{word} is slow')\n"


EDITS = {f"{word}.py": (module(word), module(word, "log.warning")) for word in ("a", "b", "c")}
REST = {"src/d.py": module("d"), "lib/e.py": module("e")}


def record(repository, session, path, after):
    change = FileEdit(path, repository.read(path).encode(), after.encode())
    repository.write({path: after})
    record_edits(repository.repo, Call(Author("claude-code", session), "Edit", path), [change])


def work(repository, edits=EDITS, rest=REST, sessions="123456", *, commit=True):
    """Commit the old code, record each edit in a session, and commit those."""
    repository.commit({**{path: old for path, (old, _) in edits.items()}, **rest}, "Start")
    for session, (path, (_, new)) in zip(sessions, edits.items(), strict=False):
        record(repository, session, path, new)
    if commit:
        repository.commit(message="Modernise")


def night(repository, max_cost=1.0, **scripts):
    """Run the job with a script for each role that is bound. Returns it, and the models."""
    models = FakeModels(**scripts)
    advisers = Advisers(models, scripts, max_cost)
    return run_nightly(Sources(repository.repo, repository.config), advisers), models
