import io
import math
import signal
import sys
import time
from types import SimpleNamespace

import pytest

from atlas_receipts.trust.rules import Policy
from atlas_receipts.trust.tiers import Earned, Tiers
from atlasd.agent.events import Verdict, Verified
from atlasd.agent.verification import Proof
from atlasd.cli.main import run
from tests.builder import Result, Terminal, configure_user
from tests.review.pull_request import CART, TESTS
from tests.review.server import TOKEN, Server
from tests.scripted_model import FakeModels


@pytest.fixture
def waits(monkeypatch):
    """The seconds of each wait, none of which is made."""
    seconds = []
    monkeypatch.setattr("atlasd.github.sleep", seconds.append)
    monkeypatch.setattr("atlasd.review.publishing.sleep", lambda _: None)
    return seconds


@pytest.fixture
def review(repository, monkeypatch, capfd, waits):
    """`atlas review` in this process. `typed` are the lines that a person types."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.chdir(repository.root)

    def call(*args, models=None, typed=None, code=0):
        bound = models or FakeModels.none()
        monkeypatch.setattr("atlasd.models.client.open_models", lambda *_: bound)
        keys = io.StringIO() if typed is None else Terminal("\n".join([*typed, ""]))
        monkeypatch.setattr(sys, "stdin", keys)
        result = Result(run(["review", *args]), *capfd.readouterr())
        assert result.code == code and "a bug of its own" not in result.err, result.out + result.err
        return result

    return call


@pytest.fixture
def server(waits):
    with Server(lambda: "0" * 40) as running:
        yield running
        running.shutdown()


@pytest.fixture
def hub(server, repository, home, tmp_path, monkeypatch):
    """The server, with the branch `topic` checked out and pushed to it."""
    bare = tmp_path / "bare"
    repository.git("init", "-q", "--bare", bare)
    repository.commit({"README.md": "A shop.\n", ".gitignore": ".env\n", "src/pay.py": "FEE = 1\n"})
    repository.git("switch", "-qc", "topic")
    repository.commit({"src/cart.py": CART, "tests/test_cart.py": TESTS})
    repository.write({".env": "WORD=only-in-the-env-file\n"})
    repository.git("remote", "add", "origin", f"{server.origin}/shop/cart")
    repository.git("config", "remote.origin.pushurl", bare)
    repository.git("push", "-q", "origin", "topic")
    configure_user(home, f"github: {{host: '{server.origin}'}}\n")
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", TOKEN)
    server.head = lambda: (bare / "refs/heads/topic").read_text().strip()
    server.files += ["src/cart.py", "tests/test_cart.py"]
    return server


@pytest.fixture
def trusted(monkeypatch):
    """The scopes that have earned T2."""
    earned = {scope: Earned("T2", math.inf) for scope in ("src/", "tests/")}

    def tiers(repo, config):
        return Tiers(repo, Policy(**config["trust"]), time.time(), earned, mines=[])

    monkeypatch.setattr("atlasd.edits.workspace.current_tiers", tiers)
    return earned


@pytest.fixture
def proofs(trusted, monkeypatch):
    """Stands in for the tests of a patch, which pass unless `next` holds another proof."""
    given = SimpleNamespace(next=[], passed=Proof(Verified("s", Verdict.PASSED)))
    monkeypatch.setattr("atlasd.review.autonomy.permit_checks", lambda *_: None)
    monkeypatch.setattr(
        "atlasd.review.autonomy._prove",
        lambda *_: given.next.pop(0) if given.next else given.passed,
    )
    return given
