"""Checks of the machine: the tools, and the user's own state folder."""

import os
import platform
from collections.abc import Iterator

from atlas_receipts.keys import key_path
from atlas_store import git
from atlas_store.database import SQLITE_VERSION
from atlas_store.errors import MAKE_WRITABLE
from atlas_store.files import atlas_home
from atlas_verify.sandbox import probe
from atlasd import __version__
from atlasd.health.finding import Finding, Status


def check_tools() -> Iterator[Finding]:
    """Atlas itself, git and the sandbox."""
    versions = f"{__version__}, on Python {platform.python_version()} and SQLite {SQLITE_VERSION}"
    yield Finding("atlas", Status.OK, versions)

    found = git.version()
    have, need = (".".join(map(str, number)) for number in (found, git.MINIMUM_VERSION))
    if found < git.MINIMUM_VERSION:
        yield Finding("git", Status.FAIL, f"{have} is too old", f"Install git {need} or later.")
    else:
        yield Finding("git", Status.OK, have)

    sandbox = probe()
    if sandbox.kind:
        yield Finding("sandbox", Status.OK, sandbox.kind)
    else:
        yield Finding(
            "sandbox", Status.WARN, f"tests run unconfined: {sandbox.reason}", sandbox.fix
        )


def check_home() -> Iterator[Finding]:
    """`$ATLAS_HOME` and the signing key in it."""
    home = atlas_home()
    nearest = next(folder for folder in (home, *home.parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        fix = f"{MAKE_WRITABLE} Or point ATLAS_HOME at another folder."
        yield Finding("home", Status.FAIL, f"{nearest} is not a writable folder", fix)
    elif key_path().exists() and key_path().stat().st_mode & 0o077:
        fix = f"Run `chmod 600 {key_path()}`."
        yield Finding("home", Status.WARN, "others can read the signing key", fix)
    else:
        yield Finding("home", Status.OK, str(home))
