"""Laying the config files over one another, without what the user has not approved."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from atlas_store.config import keys
from atlas_store.config.approvals import approvals_of, fingerprint
from atlas_store.config.keys import Key
from atlas_store.config.schema import DOCUMENTS, approval_rule, defaults, schema_of
from atlas_store.errors import UsageError
from atlas_store.files import atlas_home, home_folder, write_atomically
from atlas_store.repo import Repo

MAX_FILE_BYTES = 256_000


class Layer(StrEnum):
    """Where a config file lies. A later layer wins."""

    USER = "user"
    REPO = "repo"
    LOCAL = "local"


class Withheld(NamedTuple):
    """A setting of the repository that has no effect until the user approves it."""

    document: str
    key: Key
    value: Any


class Base(NamedTuple):
    """The commit before a change that is being judged. Its `.atlas/` lies beneath the worktree's.

    So the change cannot loosen its own checks, not even by deleting a setting, without approval.
    """

    commit: str
    approved: bool = False
    """Whether its settings need no approval, as in CI, where they have passed review."""


@dataclass(frozen=True)
class Config:
    """The settings in force. A feature reads its section into a dataclass of its own."""

    values: Mapping[str, Any]
    origins: Mapping[Key, Layer]
    """The layer of each setting that is not a default."""
    withheld: tuple[Withheld, ...]

    def __getitem__(self, section: str) -> dict[str, Any]:
        found: dict[str, Any] = self.values[section]
        return found


def config_path(repo: Repo | None, layer: Layer, document: str) -> Path:
    """The file of one layer, which need not exist. Only the user's needs no repository."""
    name = f"{document}.yaml"
    if layer is Layer.USER:
        return atlas_home() / name
    assert repo is not None
    return repo.project_path(name) if layer is Layer.REPO else repo.state_dir / name


def config_files(repo: Repo | None) -> list[tuple[Layer, str, Path]]:
    """The layer, document and path of every file that applies, lowest layer first."""
    return [
        (layer, document, config_path(repo, layer, document))
        for layer in (Layer if repo else [Layer.USER])
        for document in DOCUMENTS
    ]


def find_mistakes(repo: Repo | None) -> list[UsageError]:
    """What is wrong with each config file that cannot be used."""
    mistakes = []
    for _, document, path in config_files(repo):
        try:
            _settings(read_bytes(path), path, document)
        except UsageError as error:
            mistakes.append(error)
    return mistakes


def load_config(repo: Repo | None, base: Base | None = None) -> Config:
    """The settings in force in a worktree. A file with a mistake raises `UsageError`."""
    values: dict[str, Any] = {}
    origins: dict[Key, Layer] = {}
    withheld = []
    approved = approvals_of(repo) if repo else set()

    def needs_approval(document: str, key: Key, value: Any) -> bool:
        is_looser = loosens(approval_rule(schema_of(document), key), value, keys.get(values, key))
        return is_looser and fingerprint(key, value) not in approved

    for document in DOCUMENTS:
        for key, value in keys.leaves(defaults(schema_of(document))):
            keys.put(values, key, value)
    for layer, document, path in config_files(repo):
        if repo and base and layer is Layer.REPO:
            for key, value in keys.leaves(_committed_settings(repo, base.commit, path, document)):
                if base.approved or not needs_approval(document, key, value):
                    keys.put(values, key, value)
                    origins[key] = layer
        for key, value in keys.leaves(_settings(read_bytes(path), path, document)):
            if layer is Layer.REPO and needs_approval(document, key, value):
                withheld.append(Withheld(document, key, value))
            else:
                keys.put(values, key, value)
                origins[key] = layer
    return Config(values, origins, tuple(withheld))


def read_bytes(path: Path) -> bytes:
    """A config file's content. A missing file is an empty one, unless it is there as `.yml`."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        if (misnamed := path.with_suffix(".yml")).exists():
            cause = f"Atlas does not read {misnamed}, so its settings would not hold."
            raise UsageError(cause, f"Rename it to {path.name}.") from None
        return b""
    if len(content) > MAX_FILE_BYTES:
        raise UsageError(
            f"{path} is larger than {MAX_FILE_BYTES:,} bytes, the limit for a config file.",
            "Remove what is not Atlas's config from it.",
        )
    return content


def _committed_settings(repo: Repo, commit: str, path: Path, document: str) -> dict[str, Any]:
    content = repo.read_at(commit, path.relative_to(repo.root).as_posix(), MAX_FILE_BYTES)
    try:
        return _settings(content, path, document)
    except UsageError:
        return {}  # Or no change could ever mend it.


def _settings(content: bytes, path: Path, document: str) -> dict[str, Any]:
    """The checked settings in a file's content.

    The result is cached by the hash of the file and its schema, because importing the YAML parser
    and the validator takes longer than a hook may.
    """
    if not content:
        return {}
    name = hashlib.sha256(json.dumps(schema_of(document)).encode() + content).hexdigest()
    with suppress(OSError, ValueError):
        return dict(json.loads((atlas_home() / "config-cache" / name).read_bytes()))

    from atlas_store.config.validation import checked_settings

    values = checked_settings(content, path, document)
    with suppress(OSError):
        write_atomically(home_folder("config-cache") / name, json.dumps(values).encode())
    return values


def loosens(rule: str | None, value: Any, beneath: Any) -> bool:
    """Whether a value, laid over another, needs approval by an `x-approval` rule."""
    if rule is None or value == beneath or (rule == "raised" and beneath is None):
        return False
    if rule == "always" or value is None or beneath is None:
        return True
    return bool(value < beneath if rule == "lower" else value > beneath)
