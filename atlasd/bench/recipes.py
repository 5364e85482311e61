"""The set-up command that a project's manifests suggest."""

import re
import shlex
import tomllib
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

AUTO = "auto"
_FOR_TESTS = ("tests", "test", "testing", "dev")
_REQUIREMENTS = ("requirements/{}.txt", "requirements-{}.txt", "requirements_{}.txt")
_PIN = re.compile(r"\w[\w.-]*==\w[\w.+!]*")
_BY_LOCK_FILE = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
}


def guess_setup(folder: Path, language: str) -> str:
    """Empty for a language whose tools keep every version of a dependency in one store."""
    if language == "javascript":
        found = (command for name, command in _BY_LOCK_FILE.items() if (folder / name).exists())
        return next(found, 'npm install --before "$ATLAS_TASK_DATE"')
    return _with_pip(folder) if language == "python" else ""


def _with_pip(folder: Path) -> str:
    manifest = _toml(folder / "pyproject.toml")
    files = [form.format(name) for name in _FOR_TESTS for form in _REQUIREMENTS]
    pinned = [name for name in files if (folder / name).is_file()][:1]
    pinned += [name for name in ["requirements.txt"] if (folder / name).is_file()]
    words = ["pip", "install", "pytest", *_pins(folder, manifest)]
    words += [f"--requirement={name}" for name in pinned]
    if manifest.keys() & {"project", "build-system"} or (folder / "setup.py").exists():
        # pip passes over an extra that the project lacks.
        words += ["-e", ".[test,tests,testing]"]
    groups = [name for name in _FOR_TESTS if name in manifest.get("dependency-groups", ())]
    command = shlex.join([*words, *(f"--group={name}" for name in groups[:1])])
    return f"pip install 'pip>=25.1' && {command}" if groups else command


def _pins(folder: Path, manifest: dict[str, Any]) -> list[str]:
    """The locked versions of pytest and of the project's own dependencies, where there is one."""
    lock = _toml(folder / "uv.lock") or _toml(folder / "poetry.lock")
    with suppress(LookupError, TypeError, AttributeError):
        # One with a marker may not install on this machine.
        needs = (n for n in manifest.get("project", {}).get("dependencies", ()) if ";" not in n)
        wanted = {"pytest", *(re.split(r"[^\w.-]", n)[0].lower().replace("_", "-") for n in needs)}
        locked = [each for each in lock["package"] if each["name"] in wanted]
        versions = Counter(each["name"] for each in locked)
        pins = (f"{e['name']}=={e['version']}" for e in locked if versions[e["name"]] == 1)
        return list(filter(_PIN.fullmatch, pins))
    return []


def _toml(file: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return tomllib.loads(file.read_text("utf-8-sig"))
    return {}
