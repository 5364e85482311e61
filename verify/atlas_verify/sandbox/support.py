"""Which sandbox this machine has. It is found by starting one, as being installed proves little."""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path

NAMESPACES = ("--unshare-all", "--cap-drop", "ALL")
"""Without the second option, root could mount again what is read-only."""

_PROBE_SECONDS = 20
_BARE_ROOT = ("--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev")
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


class Kind(StrEnum):
    """The program that confines."""

    BUBBLEWRAP = "bubblewrap"
    SEATBELT = "sandbox-exec"


@dataclass(frozen=True)
class Support:
    """The sandbox that works here, or why none does and how to get one."""

    kind: Kind | None
    reason: str
    fix: str = ""
    program: str = ""


@cache
def probe() -> Support:
    """Try the sandbox of this system."""
    if sys.platform == "darwin":
        program = "/usr/bin/sandbox-exec"
        if fault := _fault(program, "-p", "(version 1) (allow default)"):
            fix = "Run Atlas from a terminal that is not itself in a sandbox."
            return Support(None, f"sandbox-exec does not start: {fault}", fix)
        return Support(Kind.SEATBELT, "sandbox-exec works", program=program)
    if not (program := shutil.which("bwrap") or ""):
        fix = "Install it, for example with `sudo apt install bubblewrap`."
        return Support(None, "bubblewrap is not installed", fix)
    if fault := _fault(program, *NAMESPACES, *_BARE_ROOT):
        return Support(None, f"bubblewrap does not start: {fault}", _namespace_fix())
    return Support(Kind.BUBBLEWRAP, "bubblewrap works", program=program)


@cache
def has_overlays() -> bool:
    """Whether a folder can be made writable without being altered. It takes bubblewrap 0.11."""
    with tempfile.TemporaryDirectory() as lower:
        return _can_mount("--overlay-src", lower, "--tmp-overlay", lower)


@cache
def has_lasting_overlays() -> bool:
    """Whether what is written to one can be kept in a scratch folder. Not all file systems can."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        lower, upper, work = (tempfile.mkdtemp(dir=folder) for _ in range(3))
        return _can_mount("--overlay-src", lower, "--overlay", upper, work, lower)


def _can_mount(*options: str) -> bool:
    is_bubblewrap = probe().kind is Kind.BUBBLEWRAP
    return is_bubblewrap and not _fault(probe().program, *NAMESPACES, *_BARE_ROOT, *options)


def _fault(*launcher: str) -> str | None:
    try:
        done = subprocess.run(
            [*launcher, "/bin/sh", "-c", ":"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PROBE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    said = " ".join(done.stderr.decode(errors="replace").split()).rstrip(".")
    return (said or f"exit code {done.returncode}") if done.returncode else None


def _namespace_fix() -> str:
    if _APPARMOR_SWITCH.exists() and _APPARMOR_SWITCH.read_text().strip() == "1":
        return "AppArmor restricts user namespaces here: give bwrap a profile that allows `userns`."
    return "Allow unprivileged user namespaces; a container has to be started with them allowed."
