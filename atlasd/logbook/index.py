"""`$ATLAS_HOME/logbook-index.json`: what was found, asked and written so far."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from atlas_store.errors import AtlasError
from atlas_store.files import atlas_home, write_atomically
from atlas_store.formats import refuse_newer
from atlasd.logbook.facts import Entry, Fact, Link
from atlasd.logbook.settings import Settings

FORMAT = 1


@dataclass
class Page:
    """A note, and the days that it covers."""

    first: str
    last: str
    is_review: bool = False
    lines: list[str] = field(default_factory=list)
    """Hashes of what Atlas last wrote, by which the user's own lines are told apart."""


@dataclass
class Index:
    """Only the holder of the logbook's lock changes it."""

    since: str | None = None
    ran_on: str | None = None
    found: dict[str, list[Fact]] = field(default_factory=dict)
    """By the root of the repository."""
    pages: dict[str, Page] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)
    asked_in: str | None = None
    """The last week in which the model was called."""
    offered: list[str] = field(default_factory=list)
    """The keys of the facts that a call has dealt with."""
    condensed: list[str] = field(default_factory=list)
    """Those of them for which the call had no room."""
    dropped: list[str] = field(default_factory=list)
    """Why entries of the last call failed the lint."""

    warnings: list[str] = field(default_factory=list)
    """Of the last run, which nobody may have watched."""

    def facts(self, settings: Settings) -> list[Fact]:
        """Those that are switched on, oldest first. What two clones both hold counts once."""
        found = {
            fact.key: fact
            for root in sorted(self.found)
            for fact in self.found[root]
            if settings.reads(fact.source) and not settings.excludes(root)
        }
        return sorted(found.values(), key=lambda fact: fact.day)


def index_path() -> Path:
    """Where the index is, or will be."""
    return atlas_home() / "logbook-index.json"


def read_index() -> Index:
    """An empty one before the first run."""
    try:
        stored = json.loads(index_path().read_bytes())
        refuse_newer(index_path(), stored.pop("format"), FORMAT)
        stored["found"] = {
            root: [Fact(**f | {"links": tuple(Link(*each) for each in f["links"])}) for f in facts]
            for root, facts in stored["found"].items()
        }
        stored["pages"] = {name: Page(**page) for name, page in stored["pages"].items()}
        stored["entries"] = [Entry(e["text"], tuple(e["facts"])) for e in stored["entries"]]
        return Index(**stored)
    except FileNotFoundError:
        return Index()
    except (ValueError, LookupError, TypeError, AttributeError):
        fix = "Delete it and run `atlas logbook now`. Your notes lose nothing."
        raise AtlasError(f"{index_path()} is damaged.", fix) from None


def save_index(index: Index) -> None:
    """Only the user can read it."""
    text = json.dumps({"format": FORMAT, **asdict(index)})
    write_atomically(index_path(), text.encode(), mode=0o600)
