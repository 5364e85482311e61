"""A systemd or launchd unit that starts a repository's daemon at login."""

import hashlib
import os
import plistlib
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from atlas_store.files import atlas_home
from atlas_store.repo import Repo
from atlasd.launch import atlas_command
from atlasd.templates import render

MANAGERS = ("systemd", "launchd")


@dataclass(frozen=True)
class Unit:
    """A unit file, where it belongs, and the commands that switch it on and off."""

    path: Path
    text: str
    enable: str
    disable: str


def unit_for(repo: Repo, manager: str) -> Unit:
    """The unit for one of `MANAGERS`."""
    digest = hashlib.sha256(os.fsencode(repo.common_dir)).hexdigest()[:8]
    name = f"atlas-{re.sub('[^A-Za-z0-9]+', '-', repo.root.name).strip('-')}-{digest}"
    command = atlas_command("daemon", "start", "--foreground")
    env = {"ATLAS_HOME": str(atlas_home()), "PATH": os.environ.get("PATH", os.defpath)}
    return (_systemd if manager == "systemd" else _launchd)(name, repo.root, command, env)


def _systemd(name: str, root: Path, command: list[str], env: dict[str, str]) -> Unit:
    def quoted(word: str) -> str:
        """One word by systemd.syntax(7), with the `%` of specifiers doubled."""
        return '"' + re.sub(r'(["\\])', r"\\\1", word).replace("%", "%%") + '"'

    text = render(
        "systemd.service.template",
        root=str(root).replace("%", "%%"),
        command=" ".join(map(quoted, command)),
        environment=" ".join(quoted(f"{key}={value}") for key, value in env.items()),
    )
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user")
    return Unit(
        folder / f"{name}.service",
        text,
        f"systemctl --user enable --now {name}",
        f"systemctl --user disable --now {name}",
    )


def _launchd(name: str, root: Path, command: list[str], env: dict[str, str]) -> Unit:
    job = {
        "Label": name,
        "ProgramArguments": command,
        "WorkingDirectory": str(root),
        "EnvironmentVariables": env,
        "RunAtLoad": True,
        "KeepAlive": {"Crashed": True},
        "ProcessType": "Background",
    }
    path = Path.home() / "Library/LaunchAgents" / f"{name}.plist"
    return Unit(
        path,
        plistlib.dumps(job).decode(),
        f"launchctl bootstrap gui/{os.getuid()} {shlex.quote(str(path))}",
        f"launchctl bootout gui/{os.getuid()}/{name}",
    )
