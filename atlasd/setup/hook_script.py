"""Atlas's script in a hook's place, and the user's own hook that it goes on running.

That hook moves to `hooks.before-atlas/`, beside `hooks/`. It keeps its name and its depth, and its
former neighbours are linked next to it, because hooks find things by `$0` and by relative links.
"""

import os
import re
import shlex
from pathlib import Path

from atlas_store.errors import AtlasError
from atlas_store.files import write_atomically
from atlasd.launch import atlas_command
from atlasd.templates import render

KEPT_FOLDER = "hooks.before-atlas"
_SHEBANG = "#!/bin/sh\n"
_BLOCK = re.compile(r"^# >>> atlas.*?^# <<< atlas\n", re.MULTILINE | re.DOTALL)
_CHAINING = re.compile(r'^(?:earlier=|if \[ -x "\$earlier" \]).*\n', re.MULTILINE)
_KEPT_NAME = re.compile(rf'/{re.escape(KEPT_FOLDER)}/([^"]+)"')


def read_hook(path: Path) -> str:
    """A hook's text, which survives being written back. There may be no hook."""
    return os.fsdecode(path.read_bytes()) if path.is_file() else ""


def is_ours(path: Path) -> bool:
    """Whether this file holds Atlas's block."""
    return _BLOCK.search(read_hook(path)) is not None


def pinned_python(path: Path) -> str:
    """The interpreter that Atlas's script starts."""
    found = re.search(r"^python=(.+)$", read_hook(path), re.MULTILINE)
    return shlex.split(found[1])[0] if found else ""


def write_script(path: Path, hook: str) -> None:
    """Put Atlas's script at `path`, or renew the block in the one that is there."""
    text = read_hook(path)
    ours = is_ours(path)
    python, *arguments = atlas_command("hook", hook)
    kept = _kept_path(path)
    block = render(
        "git-hook.template",
        kept_folder=KEPT_FOLDER,
        kept_name=kept.name,
        python=shlex.quote(python),
        arguments=shlex.join(arguments),
    )
    script = os.fsencode(_BLOCK.sub(lambda _: block, text) if ours else _SHEBANG + block)
    if _is_link_back(kept):
        kept.unlink()  # Through it, the script would call itself.
    if ours or not os.path.lexists(path):
        write_atomically(path, script, mode=0o755)
        return
    # The script is on disk before the user's hook moves, so a full disk cannot leave neither.
    draft = path.with_name(f".{path.name}.atlas")
    _make_room(kept, path)
    write_atomically(draft, script, mode=0o755)
    path.rename(kept)
    draft.rename(path)
    for neighbour in path.parent.iterdir():
        link = kept.with_name(neighbour.name)
        if neighbour.suffix != ".sample" and not is_ours(neighbour) and not os.path.lexists(link):
            link.symlink_to(_way_back(link))


def remove_script(path: Path) -> None:
    """Take Atlas's script out, and put back the hook that it had moved."""
    kept = _kept_path(path)
    rest = _BLOCK.sub("", read_hook(path))
    has_earlier = os.path.lexists(kept) and not _is_link_back(kept)
    if rest.strip() != _SHEBANG.strip():
        # Somebody has added lines of their own, so the file stays and still runs the earlier hook.
        chain = "".join(_CHAINING.findall(read_hook(path))) if has_earlier else ""
        write_atomically(path, os.fsencode(_BLOCK.sub(lambda _: chain, read_hook(path))))
    elif has_earlier:
        kept.replace(path)
    else:
        path.unlink()
    if kept.parent.is_dir() and all(map(_is_link_back, kept.parent.iterdir())):
        for link in list(kept.parent.iterdir()):
            link.unlink()
        kept.parent.rmdir()


def _kept_path(path: Path) -> Path:
    """The script names it, since a hook manager may have renamed the script."""
    named = _KEPT_NAME.search(read_hook(path)) if is_ours(path) else None
    return path.parent.with_name(KEPT_FOLDER) / (named[1] if named else path.name)


def _make_room(kept: Path, path: Path) -> None:
    kept.parent.mkdir(exist_ok=True)
    if kept.is_file() and read_hook(kept) == read_hook(path):
        kept.unlink()
    elif os.path.lexists(kept):
        raise AtlasError(
            f"{path} has replaced Atlas's hook, and {kept} still holds the one from before that.",
            "Merge the two into the first, or delete the one you no longer want. Then try again.",
        )


def _way_back(link: Path) -> Path:
    return Path("..", "hooks", link.name)


def _is_link_back(link: Path) -> bool:
    return link.is_symlink() and link.readlink() == _way_back(link)
