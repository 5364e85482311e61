"""A file of another program's settings, and a change to it."""

import codecs
import copy
from collections.abc import Callable
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path
from typing import Any

from atlas_store.errors import UsageError
from atlas_store.files import write_atomically
from atlasd.connect import json_text

MAX_BYTES = 50_000_000
Settings = dict[str, Any]


@dataclass(frozen=True)
class FileChange:
    """A file's content now and as it will be. No content means no file."""

    path: Path
    before: bytes
    after: bytes

    def diff(self) -> list[str]:
        """The changed lines alone: those around them may hold other servers' secrets."""
        from atlas_miners.likely_secrets import masked

        old, new = (e.decode(errors="replace").splitlines() for e in (self.before, self.after))
        return [masked(line) for line in unified_diff(old, new, n=0, lineterm="")][2:]

    def apply(self) -> None:
        """Write it, through a link if it is one. A new file is the user's alone to read."""
        if self.after or self.path.is_symlink():
            mode = None if self.path.exists() else 0o600
            write_atomically(self.path.resolve(), self.after, mode=mode)
            return
        self.path.unlink()
        if not any(self.path.parent.iterdir()) and self.path.parent != Path.home():
            self.path.parent.rmdir()


def read_bytes(path: Path) -> bytes:
    """A file's content. A missing file is an empty one."""
    if not path.exists():
        return b""
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise unusable(path, f"it is not a file of at most {MAX_BYTES:,} bytes")
    return path.read_bytes()


def read_settings(path: Path) -> Settings:
    """What a JSON or TOML file says."""
    return _parse(path, _text(path, read_bytes(path)))


def changed(path: Path, change: Callable[[Settings], None]) -> FileChange:
    """What `change`, which works on the parsed settings, does to a file."""
    before = read_bytes(path)
    text = _text(path, before)
    wanted = copy.deepcopy(present := _parse(path, text))
    change(wanted)
    if wanted == present:
        return FileChange(path, before, before)
    if path.suffix == ".toml":
        text = _rewritten_toml(text, present, wanted)
    else:
        text = json_text.rewritten(text if text.strip() else "{}\n", wanted)
    if text.strip() in ("", "{}") and not path.is_symlink():
        return FileChange(path, before, b"")
    if _parse(path, text) != wanted:
        raise unusable(path, "Atlas cannot change it without altering other settings")
    mark = codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b""
    text = text.replace("\n", "\r\n") if b"\r\n" in before else text
    return FileChange(path, before, mark + text.encode())


def unusable(path: Path, why: str) -> UsageError:
    """The error for a file that Atlas will not touch."""
    return UsageError(f"{path} cannot be used: {why}.", "Mend that file. Nothing was changed.")


def _text(path: Path, content: bytes) -> str:
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise unusable(path, "it is not UTF-8") from None


def _parse(path: Path, text: str) -> Settings:
    import tomllib

    parse = tomllib.loads if path.suffix == ".toml" else json_text.parse
    try:
        settings = parse(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise unusable(path, str(error)) from None
    if not isinstance(settings, dict):
        raise unusable(path, "it holds no JSON object")
    return settings


def _rewritten_toml(text: str, present: Settings, wanted: Settings) -> str:
    import tomlkit

    def bring(table: Any, old: Settings, new: Settings) -> None:
        for key in old.keys() - new.keys():
            del table[key]
        for key, value in new.items():
            if isinstance(value, dict) and isinstance(old.get(key), dict):
                bring(table[key], old[key], value)
            elif value != old.get(key):
                table[key] = value

    document = tomlkit.parse(text)
    bring(document, present, wanted)
    return tomlkit.dumps(document).rstrip("\n") + "\n"
