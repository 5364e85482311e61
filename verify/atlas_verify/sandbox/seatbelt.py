"""A view of the file system, as a profile for macOS's `sandbox-exec`.

A profile can only allow and deny. It cannot put a copy or an empty folder in a path's place.
"""

import os
import tempfile
from pathlib import Path

from atlas_verify.sandbox.grants import Grants
from atlas_verify.sandbox.view import Access, View

_USER_FOLDERS = ("/Users", "/Volumes")


def seatbelt_options(view: View, grants: Grants) -> list[str]:
    """The options that confine a program. The last rule that matches wins.

    Paths are passed as parameters, so that no name is read as part of the profile.
    """
    paths: list[Path] = []

    def rule(verdict: str, path: Path) -> str:
        paths.append(path)
        return f'({verdict} (subpath (param "P{len(paths)}")))'

    rules = [
        "(version 1) (allow default) (deny file-write*) (deny appleevent-send) (deny lsopen)",
        '(allow file-write* (subpath "/dev"))',
        *(rule("deny file-read-data", Path(name)) for name in (*_USER_FOLDERS, Path.home())),
        rule("allow file-write*", Path(os.path.realpath(tempfile.gettempdir()))),
    ]
    for path, mount in sorted(view.mounts.items()):
        if mount.access is Access.HIDDEN:
            rules.append(rule("deny file-read* file-write*", path))
        elif mount.access is Access.WRITE:
            rules.append(rule("allow file-read* file-write*", path))
        elif mount.access is not Access.EMPTY:
            rules += [rule("allow file-read*", path), rule("deny file-write*", path)]
    rules += _network_rules(grants)
    rules += [rule("allow network-outbound", Path(os.path.realpath(path))) for path in grants.read]
    parameters = (("-D", f"P{number}={path}") for number, path in enumerate(paths, 1))
    return [*(word for pair in parameters for word in pair), "-p", "\n".join(rules)]


def _network_rules(grants: Grants) -> list[str]:
    """Unix sockets, the daemon's among them, are denied unless granted by path.

    There is one loopback for the whole machine, and a suite's own servers need it.
    """
    if grants.network:
        resolver = '(literal "/private/var/run/mDNSResponder")'
        return ["(deny network-outbound)", f"(allow network-outbound (remote ip) {resolver})"]
    return ["(deny network-outbound)", '(allow network-outbound (remote ip "localhost:*"))']
