"""A user's repository and home folder as text, with no path of a machine and no secret."""

import hashlib
import json
import os
import re
import sqlite3
import sys
from contextlib import closing
from fnmatch import fnmatch
from pathlib import Path

import apsw
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.builder import Repository, run

LEDGER = "shop/.git/atlas/ledger.db"
WORTHLESS_KEY = (
    Ed25519PrivateKey.from_private_bytes(bytes(32))
    .private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    .decode()
)

_ANY_PYTHON = re.compile(re.escape(str(Path(sys.executable).with_name("python"))) + r"[\d.]*")
_GITS_OWN = "HEAD config description packed-refs index *_HEAD *MSG objects/* refs/* logs/* info/*"
_LEFT_OUT = (
    *(f"shop/.git/{name}" for name in _GITS_OWN.split()),
    *("shop/.git/worktrees/*/index", "shop/.git/worktrees/*/logs/*", "*.sample", "remote/*"),
    *("*/.venv", "*/.venv/*", "*/__pycache__/*", "*/.pytest_cache/*", "*.lock", "*/lock"),
    # The ledger is dumped, and the rest is worked out again.
    *(f"{LEDGER}*", "*/atlas/index.*", "*/atlas/synced*", "*/atlas/task-slots/*"),
    *("*/config-cache/*", "home/.cache/*"),
)
_KEPT_OBJECTS = ("checkpoints-", "exemplars-", "proposals-", "context-manifests-")


def stand_ins(place):
    """What differs between machines, by the word that stands for it."""
    git_dir = place / "shop/.git"
    mark = (git_dir / "atlas/clone-id").read_bytes()
    return {
        "@PLACE@": str(place),
        "@PYTHON@": sys.executable,
        "@SIGNING_KEY@": WORTHLESS_KEY,
        # Spelled out here, so that a change of Atlas's formula is seen to lose the approvals.
        "@CLONE@": hashlib.sha256(mark + os.fsencode(git_dir)).hexdigest()[:32],
    }


def portable(text, place):
    text = _ANY_PYTHON.sub("@PYTHON@", text)
    for word, value in stand_ins(place).items():
        text = text.replace(value, word)
    return text


def local(text, place):
    for word, value in stand_ins(place).items():
        text = text.replace(word, value)
    return text


def pack(place, folder):
    """Write the state at `place` as two git histories, the ledger's SQL and the other files."""
    for name, refs in (("shop", "--glob=refs/*"), ("remote", "--all")):
        history = run("git", "fast-export", refs, cwd=place / name).out
        (folder / f"{name}.history").write_text(history)
    with closing(sqlite3.connect(place / LEDGER)) as ledger:
        names = ("application_id", "user_version", "journal_mode")
        pragmas = [f"PRAGMA {n} = {ledger.execute(f'PRAGMA {n}').fetchone()[0]};" for n in names]
        dump = "\n".join([*pragmas, *ledger.iterdump(), ""])
    (folder / "ledger.sql").write_text(portable(dump, place))
    files = {
        portable(name, place): {
            "mode": f"{path.stat().st_mode & 0o777:o}",
            "lines": portable(path.read_bytes().decode(), place).splitlines(keepends=True),
        }
        for path in sorted(place.rglob("*"), key=lambda each: each.lstat().st_mtime_ns)
        if path.is_file() and _is_kept(name := path.relative_to(place).as_posix())
    }
    (folder / "files.json").write_text(json.dumps(files, indent=0) + "\n")


def _is_kept(name):
    kind = name.partition("/atlas/objects/")[2]
    is_cache = bool(kind) and not kind.startswith(_KEPT_OBJECTS)
    return not is_cache and not any(fnmatch(name, pattern) for pattern in _LEFT_OUT)


def unpack(folder, place):
    """Lay the state out at `place`, with the files in their order of age. Returns the shop."""
    shop = Repository.create(place / "shop")
    shop.git("init", "-q", "--bare", "../remote")
    for name in ("shop", "remote"):
        history = (folder / f"{name}.history").read_text()
        run("git", "fast-import", "--quiet", cwd=place / name, stdin=history)
    files = json.loads((folder / "files.json").read_text())
    shop.write({".git/atlas/clone-id": "".join(files["shop/.git/atlas/clone-id"]["lines"])})
    for age, (name, file) in enumerate(files.items(), -len(files)):
        path = place / local(name, place)
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.write_bytes(local("".join(file["lines"]), place).encode())
        path.chmod(int(file["mode"], 8))
        os.utime(path, (path.stat().st_mtime + age,) * 2)
    with closing(apsw.Connection(str(place / LEDGER))) as ledger:
        ledger.execute(local((folder / "ledger.sql").read_text(), place)).fetchall()
    for worktree in (shop.root, *Path(place, "home/.atlas/copies").iterdir()):
        run("git", "read-tree", "HEAD", cwd=worktree)
    return shop
