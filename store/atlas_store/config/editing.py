"""Changing one setting in a config file, keeping its comments and line ends."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from atlas_store.config import keys
from atlas_store.config.approvals import approve
from atlas_store.config.keys import Key
from atlas_store.config.layers import Layer, config_path, read_bytes
from atlas_store.config.schema import DOCUMENTS, Schema, child_schema, document_of, schema_of
from atlas_store.config.validation import checked_settings, parse, plain, suggest, yaml
from atlas_store.errors import UsageError
from atlas_store.files import home_folder, write_atomically
from atlas_store.repo import Repo


def find_setting(key: Key) -> tuple[str, Schema]:
    """The config file that a key belongs in, and the key's schema."""
    document = document_of(key[0])
    if document is None:
        sections = {name for each in DOCUMENTS for name in schema_of(each)["properties"]}
        raise _unknown(key[:1], sorted(sections - {"version"}))
    schema = schema_of(document)
    for depth, part in enumerate(key, 1):
        child = child_schema(schema, part)
        if child is None:
            raise _unknown(key[:depth], list(schema.get("properties", {})))
        schema = child
    return document, schema


def set_setting(repo: Repo | None, layer: Layer, key: Key, text: str) -> Path:
    """Set a key to what the user typed, if the file is valid with it. Returns the file.

    The user's own word is its approval.
    """
    document, schema = find_setting(key)
    source = f"The value {text!r}"
    value = text if schema.get("type") == "string" else plain(parse(text.encode(), source), source)
    if value is None:
        raise UsageError(f"{keys.format_key(key)} needs a value.", "Give one after the key.")
    path = config_path(repo, layer, document)
    content = _with_setting(read_bytes(path), path, key, value)
    try:
        checked_settings(content, path, document)
    except UsageError as error:
        raise UsageError(f"{error.cause}\nNothing was changed.", error.fix) from None
    if layer is Layer.USER:
        home_folder()
    elif repo and layer is Layer.REPO:
        approve(repo, keys.leaves({key[-1]: value}, key[:-1]))
    write_atomically(path.resolve(), content)
    return path


def unset_setting(repo: Repo | None, layer: Layer, key: Key) -> Path | None:
    """Take a key out of a layer. Returns the file, if the key was in it."""
    path = config_path(repo, layer, find_setting(key[:1])[0])
    content = read_bytes(path)
    if keys.get(parse(content, path) or {}, key) is None:
        return None
    write_atomically(path.resolve(), _with_setting(content, path, key, None))
    return path


def draft_settings(
    repo: Repo, layer: Layer, changes: Iterable[tuple[Key, Any]]
) -> dict[Path, bytes]:
    """What a layer's files would hold after some changes, if all are valid. None unsets a key."""
    drafts: dict[Path, bytes] = {}
    for key, value in changes:
        path = config_path(repo, layer, find_setting(key)[0])
        content = drafts.get(path, read_bytes(path))
        if value is not None or keys.get(parse(content, path) or {}, key) is not None:
            drafts[path] = _with_setting(content, path, key, value)
    for path, content in drafts.items():
        checked_settings(content, path, path.stem)
    return drafts


def _with_setting(content: bytes, path: Path, key: Key, value: Any) -> bytes:
    original = content.decode("utf-8-sig", errors="replace")
    tree = parse(content.replace(b"\r\n", b"\n"), path)
    # A file of comments alone has no tree to hang them on, so they are carried over as text.
    kept = original.rstrip() + "\n" if tree is None and original.strip() else ""
    if tree is None:
        tree = {"version": 1}
    if not isinstance(tree, dict):
        raise UsageError(f"{path} is not a mapping of keys to values.", "Mend or delete it.")
    if value is None:
        del keys.get(tree, key[:-1])[key[-1]]
    else:
        keys.put(tree, key, value)
    written = io.StringIO()
    yaml().dump(tree, written)
    text = (kept + written.getvalue()).replace("\r\n", "\n")
    return text.replace("\n", "\r\n" if "\r\n" in original else "\n").encode()


def _unknown(key: Key, known: list[str]) -> UsageError:
    fix = suggest(key[-1], known) if known else f"Set {keys.format_key(key[:-1])} itself."
    return UsageError(f"{keys.format_key(key)} is not a known key.", fix)
