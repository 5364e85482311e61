"""What a hook noted before a tool ran, kept until the tool is done. It holds no line's text."""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from atlas_miners.provenance.edits import Call
from atlas_store.repo import Repo

# A denied tool leaves its note behind, and looks just like one that still waits for permission.
_KEPT_SECONDS = 86400
_KEPT_NOTES = 200


def keep_note(repo: Repo, call: Call, note: dict[str, Any]) -> None:
    """Keep a note for `take_note`, and drop those that nobody came for."""
    path = _path(repo, call)
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError):  # Another hook is at the same job.
        notes = sorted((entry.stat().st_mtime, entry.path) for entry in os.scandir(path.parent))
        for age_rank, (written, name) in enumerate(reversed(notes)):
            if age_rank >= _KEPT_NOTES or written < time.time() - _KEPT_SECONDS:
                os.unlink(name)
    # Not `write_atomically`: a note is not worth the wait for the disk.
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps(note), encoding="ascii")
    draft.replace(path)


def take_note(repo: Repo, call: Call) -> dict[str, Any] | None:
    """The note for this call, once. One that was cut short is no note."""
    path = _path(repo, call)
    try:
        note: dict[str, Any] = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    path.unlink(missing_ok=True)
    return note


def _path(repo: Repo, call: Call) -> Path:
    key = json.dumps([str(repo.root), call.author.agent, call.author.session, call.tool, call.id])
    return repo.state_dir / "pending-v1" / hashlib.sha256(key.encode()).hexdigest()
