"""`$ATLAS_HOME/logbook.json`. It is no layer of the config, so no repository can address it."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path

from atlas_store.errors import UsageError
from atlas_store.files import atlas_home, home_folder, write_atomically
from atlas_store.formats import refuse_newer
from atlas_store.resources import read_schema

FORMAT = 1


class Source(StrEnum):
    """Where facts come from. Each has a switch."""

    CHANGES = "changes"
    RECEIPTS = "receipts"
    MUTANTS = "mutants"
    LANDMINES = "landmines"
    PROMOTIONS = "promotions"
    REVIEWS = "reviews"


@dataclass(frozen=True)
class Settings:
    """See `schemas/logbook.schema.json`."""

    vault: str
    mounted: bool = False
    authors: Sequence[str] = ()
    repositories: Sequence[str] = ()
    excluded: Sequence[str] = ()
    redact: Sequence[str] = ()
    model: bool = True
    sources: Mapping[str, bool] = field(default_factory=lambda: dict.fromkeys(Source, True))

    @property
    def folder(self) -> Path:
        """The one folder of the vault that Atlas writes in."""
        return Path(self.vault).expanduser() / "Logbook"

    @property
    def has_vault(self) -> bool:
        """Not while its disk is away, which may leave an empty mount point behind."""
        return (os.path.ismount if self.mounted else os.path.isdir)(self.folder.parent)

    def reads(self, source: str) -> bool:
        return self.sources.get(source, True)

    def excludes(self, root: str) -> bool:
        return any(Path(root).is_relative_to(each) for each in folders(self.excluded))


def folders(names: Sequence[str]) -> list[str]:
    """Paths of the settings in full. A relative one starts at home, wherever Atlas runs."""
    given = (name.removeprefix("~/") for name in names if name.strip())
    return [str((Path.home() / name).resolve()) for name in given]


def settings_path() -> Path:
    """The logbook is on while this file exists."""
    return atlas_home() / "logbook.json"


def read_settings() -> Settings | None:
    """None while the logbook is off."""
    path, fix = settings_path(), "Mend it, or delete it and run `atlas logbook init` again."
    try:
        document = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise UsageError(f"{path} is not valid JSON: {error}.", fix) from None
    if isinstance(document, dict) and isinstance(document.get("format"), int):
        refuse_newer(path, document["format"], FORMAT)
    from jsonschema import Draft202012Validator

    for mistake in Draft202012Validator(read_schema("logbook.schema.json")).iter_errors(document):
        key = ".".join(map(str, mistake.path))
        raise UsageError(f"{path}: {key and key + ': '}{mistake.message}.", fix)
    del document["format"]
    return Settings(**document)


def save_settings(settings: Settings) -> None:
    """Switch the logbook on."""
    home_folder()
    text = json.dumps({"format": FORMAT, **asdict(settings)}, indent=2)
    write_atomically(settings_path(), f"{text}\n".encode(), mode=0o600)
