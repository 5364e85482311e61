"""Every test gets a home folder of its own, and none of the user's git config."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.builder import Repository

USERS_SETTINGS = ("GIT_", "ATLAS_", "XDG_", "CLAUDE")
# With a key, a test would reach a real model or forge.
ACCOUNTS = ("GH_", "GITHUB_TOKEN", "GITHUB_ENTERPRISE_", "AWS_", "AZURE_")

settings.register_profile("atlas", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("atlas")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch) -> Path:
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(USERS_SETTINGS + ACCOUNTS) or name.endswith(("_API_KEY", "_BASE_URL")):
            monkeypatch.delenv(name)
    # Without bytecode, each of the many subprocesses would compile Atlas again.
    for name in ("VIRTUAL_ENV", "NO_COLOR", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)
    (folder / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.org\n")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("ATLAS_HOME", str(folder / ".atlas"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setattr("atlas_receipts.signers._taken", {})
    return folder


@pytest.fixture
def repository(tmp_path):
    """An empty git repository, in a folder with a space in its name."""
    built = Repository.create(tmp_path / "a repo")
    yield built
    if (built.root / ".git/atlas/daemon.lock").exists():
        built.atlas("daemon", "stop", code=None)
