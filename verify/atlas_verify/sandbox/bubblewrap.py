"""A view of the file system, as options of bubblewrap."""

import hashlib
import os
from pathlib import Path

from atlas_verify.sandbox.support import NAMESPACES, has_lasting_overlays
from atlas_verify.sandbox.view import Access, Mount, View


def bubblewrap_options(view: View, *, network: bool, layers: Path | None) -> list[str]:
    """The options that build the sandbox. Lasting overlays are kept in `layers`.

    `--die-with-parent` is left out, as it fires when the starting thread ends. `--new-session` is
    too: the process already has no terminal, and the sandbox must stay in its process group.
    Without `--as-pid-1`, bubblewrap does not wait for its own init, so `time` would miss the tests.
    """
    options = [*NAMESPACES, "--as-pid-1", *(["--share-net"] if network else [])]
    options += ["--proc", "/proc", "--dev", "/dev"]
    for path, mount in sorted(view.mounts.items()):
        options += _mount(path, mount, layers)
    for link, target in view.links.items():
        if not view.shows(link):
            options += ["--symlink", target, str(link)]
    # The root is a folder in memory, where a stray write would seem to succeed.
    return [*options, "--remount-ro", "/"] if Path("/") not in view.mounts else options


def _mount(path: Path, mount: Mount, layers: Path | None) -> list[str]:
    source, place = str(mount.source), str(path)
    match mount.access:
        case Access.READ:
            return ["--ro-bind", source, place]
        case Access.WRITE:
            return ["--bind", source, place]
        case Access.LASTING_LAYER if layers and has_lasting_overlays():
            layer = layers / hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
            upper, work = layer / "upper", layer / "work"
            for folder in (upper, work):
                folder.mkdir(parents=True, exist_ok=True)
            return ["--overlay-src", source, "--overlay", str(upper), str(work), place]
        case Access.LAYER | Access.LASTING_LAYER:
            return ["--overlay-src", source, "--tmp-overlay", place]
        case _:
            return ["--tmpfs", place] if path.is_dir() else ["--ro-bind", os.devnull, place]
