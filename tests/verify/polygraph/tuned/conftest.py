import os
import pwd
import shutil
from pathlib import Path

import pytest


@pytest.fixture
def python_of():
    """Finds an interpreter of a version in pyenv or on PATH, or skips the test."""

    def find(version):
        versions = Path(pwd.getpwuid(os.getuid()).pw_dir, ".pyenv/versions")
        found = next(versions.glob(f"{version}.*/bin/python"), shutil.which(f"python{version}"))
        return found or pytest.skip(f"Python {version} is not installed")

    return find
