"""The file for a bug report.

It is built from a list of what is safe, not by searching for what is secret: versions, the status
of each check, settings that are numbers or switches, and where in Atlas the last crash happened.
No message, path, command or other free text goes in, since any of those can quote code or a key.
"""

import importlib.metadata
import json
import platform
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from atlas_store import git
from atlas_store.config import keys, load_config
from atlas_store.config.schema import DOCUMENTS, defaults, schema_of
from atlas_store.database import SQLITE_VERSION
from atlas_store.errors import AtlasError
from atlas_store.files import write_atomically
from atlas_store.repo import Repo
from atlasd import __version__
from atlasd.crashes import crash_log
from atlasd.daemon.jobs import JOBS
from atlasd.daemon.runs import latest_run
from atlasd.health.finding import Finding

_FRAME = re.compile(r'^  File ".*/(atlas(?:d|_\w+)/[\w/]+\.py)", line (\d+), in (\S+)$', re.M)
_EXCEPTION = re.compile(r"^  File .*\n(?:    .*\n)*([\w.]+(?:Error|Exception))\b", re.M)


def write_bundle(target: Path, findings: Sequence[Finding]) -> None:
    """Write the bundle as JSON."""
    bundle: dict[str, Any] = {
        "format": "atlas-bundle/1",
        "atlas": __version__,
        "platform": platform.platform(),
        "python": platform.python_version(),
        "sqlite": SQLITE_VERSION,
        "libraries": _libraries(),
        "checks": [[re.sub("^project .*", "project", f.name), f.status] for f in findings],
        "last_crash": _last_crash(),
    }
    # Whatever stops one of these is among the findings.
    with suppress(AtlasError, OSError):
        bundle["git"] = ".".join(map(str, git.version()))
        repo = Repo.discover()
        bundle["repository"] = {
            "files": len(repo.files()),
            "shallow": repo.is_shallow,
            "worktrees": len(repo.worktrees()),
        }
        bundle["settings"] = _settings(repo)
        runs = filter(None, (latest_run(repo, job.name) for job in JOBS))
        bundle["jobs"] = {run.name: [run.state, run.exit_code] for run in runs}
    write_atomically(target, json.dumps(bundle, indent=2).encode() + b"\n")


def _libraries() -> dict[str, str]:
    versions = {}
    for requirement in importlib.metadata.requires("atlasd") or []:
        name = re.split(r"[^\w.-]", requirement)[0]
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions


def _settings(repo: Repo) -> dict[str, Any]:
    """The settings that differ from their defaults, by Atlas's own keys and not the user's."""
    values = load_config(repo).values
    shown = {}
    for document in DOCUMENTS:
        for key, default in keys.leaves(defaults(schema_of(document))):
            if (value := keys.get(values, key)) != default:
                shown[keys.format_key(key)] = value if isinstance(value, int | float) else "(set)"
    return shown


def _last_crash() -> dict[str, Any] | None:
    if not crash_log().exists():
        return None
    text = crash_log().read_text(errors="replace")
    return {
        "exceptions": _EXCEPTION.findall(text),
        "frames": [f"{file}:{line} {function}" for file, line, function in _FRAME.findall(text)],
    }
