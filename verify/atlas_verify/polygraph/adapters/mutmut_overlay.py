"""Where mutmut comes from. It runs the tests in its own process, so under the project's Python."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from atlas_store.config import Config
from atlas_store.errors import AtlasError
from atlas_store.files import atlas_home, home_folder
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlas_verify.sandbox import Sandbox

Consent = Callable[[str], bool]
"""Asks the user a question."""

VERSION = "3.10.0"
_SERIES = "3.10."
"""The driver calls into mutmut, which promises nothing about that between minor versions."""
_OLDEST_PYTHON = (3, 10)
_PROBE = """
import sys, sysconfig
from importlib import metadata
own = next((each.version for each in metadata.distributions(name="mutmut")), "none")
print("atlas:", *sys.version_info[:2], sysconfig.get_config_var("SOABI"), own)
"""
_ANSWER = re.compile(r"^atlas: (\d+) (\d+) ([\w-]+) (\S+)$", re.MULTILINE)
_PROBE_SECONDS = 60
_INSTALL_SECONDS = 900
_OWN_COPY = f"Install mutmut=={VERSION} in the project's environment"


def find_overlay(
    repo: Repo, config: Config, python: Path, consent: Consent, progress: Progress
) -> Path | None:
    """The folder to lay over the project's environment, or None if that has mutmut itself."""
    box = Sandbox.create(repo, config, programs=[python])
    probed = box.run([python, "-c", _PROBE], cwd=Path("/"), seconds=_PROBE_SECONDS)
    answer = _ANSWER.search(probed.output)
    if not answer or (int(answer[1]), int(answer[2])) < _OLDEST_PYTHON:
        raise AtlasError(
            f"mutmut needs Python 3.10 or later, and {python} is not that.",
            "Pass --python with such an interpreter, or leave out --engine.",
        )
    if answer[4].startswith(_SERIES):
        return None
    overlay = atlas_home() / "tools" / f"mutmut-{VERSION}-{answer[3]}"
    if not overlay.is_dir():
        question = (
            f"The project's environment has no mutmut {_SERIES}x. Download it and what it needs "
            f"from your package index into {overlay}?"
        )
        if not consent(question):
            raise AtlasError("mutmut is not installed.", f"{_OWN_COPY}, or leave out --engine.")
        progress("Installing mutmut", 0, 0)
        _install(python, overlay)
    return overlay


def _install(python: Path, overlay: Path) -> None:
    """Wheels only, so that nothing is built. The folder appears whole or not at all."""
    with tempfile.TemporaryDirectory(dir=home_folder("tools")) as name:
        draft = Path(name, "packages")
        options = ("--target", str(draft), "--only-binary", ":all:", f"mutmut=={VERSION}")
        try:
            subprocess.run(
                [*_installer(python), *options],
                cwd=name,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_INSTALL_SECONDS,
                check=True,
            )
        except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
            said = (error.stderr or b"").decode(errors="replace").strip().split("\n")
            errors = [line for line in said if line.lower().startswith("error")] or said
            cause = f"mutmut could not be installed: {errors[-1] or 'the installer did not finish'}"
            raise AtlasError(cause, f"{_OWN_COPY}, or mend that and try again.") from None
        try:
            draft.rename(overlay)
        except OSError:
            if not overlay.is_dir():  # Otherwise another run was quicker.
                raise


def _installer(python: Path) -> list[str]:
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "--python", str(python), "install"]
    if uv := shutil.which("uv"):
        return [uv, "pip", "install", "--python", str(python)]
    raise AtlasError("Atlas has neither pip nor uv to install mutmut with.", f"{_OWN_COPY}.")
