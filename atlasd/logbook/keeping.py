"""One run of the logbook: read the repositories, ask the model if it is time, write the notes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import pairwise
from pathlib import Path

from atlas_store.config import load_config
from atlas_store.errors import AtlasError
from atlas_store.files import home_folder
from atlas_store.locks import holding
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.logbook.facts import Fact, Redaction, week_of
from atlasd.logbook.index import Index, Page, read_index, save_index
from atlasd.logbook.lint import ThirdParties
from atlasd.logbook.notes import holds, marks, update_note
from atlasd.logbook.pages import SCOPE_LINE, Sheet
from atlasd.logbook.settings import Settings, Source, folders
from atlasd.logbook.sources import Reading
from atlasd.logbook.wording import ROLE, word_highlights
from atlasd.models.asking import Models
from atlasd.models.client import open_models

FIRST_WEEKS = 4
"""How far back the first run looks."""
_LOCK_SECONDS = 600


@dataclass(frozen=True)
class Report:
    """What a run did."""

    since: str
    repositories: int
    entries: int
    prompts: int
    written: Sequence[Path]
    reviews: Sequence[Path]
    """The pages that were asked for, changed or not."""
    waiting: int
    """Entries and prompts that the vault lacks, as it is missing."""
    model: str
    dropped: Sequence[str]
    warnings: Sequence[str]

    @property
    def summary(self) -> str:
        found = counted(self.entries, "entry", "entries")
        where = counted(self.repositories, "repository", "repositories")
        done = (
            f"{counted(len(self.written), 'note')} written" if self.written else "no note changed"
        )
        done = f"{self.waiting:,} waiting for the vault" if self.waiting else done
        return f"{found} from {where} since {self.since}; {done}"


def own_models() -> Models:
    """Those of the user's own config: no repository chooses where the logbook is sent."""
    return open_models(None, load_config(None))


def roots(settings: Settings, index: Index, here: Repo | None = None) -> list[str]:
    """The repositories that the settings name, and those in which the logbook has run."""
    known = {
        *folders(settings.repositories),
        *index.found,
        *([str(here.main_root)] if here else []),
    }
    return sorted(root for root in known if not settings.excludes(root))


def review_pages(since: date | None, by_quarter: bool, today: date) -> dict[str, Page]:
    """One for all since a day, or one for each quarter: by default the last and the present."""
    if not by_quarter:
        return {f"Since {since}": Page(str(since), str(date.max), True)} if since else {}
    present = today.year * 4 + (today.month - 1) // 3
    first = since.year * 4 + (since.month - 1) // 3 if since else present - 1
    starts = [date(each // 4, each % 4 * 3 + 1, 1) for each in range(first, present + 2)]
    return {
        f"{start.year}-Q{start.month // 3 + 1}": Page(str(start), str(end - timedelta(1)), True)
        for start, end in pairwise(starts)
    }


def keep_logbook(
    settings: Settings,
    here: Repo | None,
    models: Models,
    today: date,
    reviews: dict[str, Page] | None = None,
    progress: Progress = silent,
) -> Report:
    """Bring every note up to date, and add the pages of `reviews` that have work on them."""
    reviews, redaction, others = reviews or {}, Redaction(settings.redact), ThirdParties()
    with holding(home_folder() / "logbook.lock", "the logbook", _LOCK_SECONDS, progress):
        index = read_index()
        usual = index.since or str(today - timedelta(weeks=FIRST_WEEKS))
        start = _monday(min([usual, *(page.first for page in reviews.values())]))
        index.since, index.ran_on, warnings = str(start), str(today), list[str]()
        for root in (read := roots(settings, index, here)):
            progress(f"Reading {redaction.text(Path(root).name)}", 0, 0)
            warnings += (f"{root}: {w}" for w in _read(root, settings, index, others, progress))
        _redact(index, redaction)
        facts, said, asked_in = index.facts(settings), "No model was asked.", index.asked_in
        try:
            if settings.model and models.has(ROLE):
                progress("Wording the highlights", 0, 0)
                said = word_highlights(index, facts, models, others, redaction, today)
        except AtlasError as error:
            said = "The entries are plain."
            warnings.append(f"the model gave no answer. {error.cause}")
        if not settings.has_vault:
            warnings.append(f"the vault {settings.vault} is missing: entries wait in the index.")
        index.warnings = [*map(redaction.text, warnings)]
        _add_pages(index, facts, reviews)
        save_index(index)
        written = _write(settings, index, facts) if settings.has_vault else []
    prompts = sum(fact.is_prompt for fact in facts)
    asked = [
        note_path(settings, name, index.pages[name]) for name in reviews if name in index.pages
    ]
    return Report(
        *(str(start), len(read), len(facts) - prompts, prompts, written),
        asked if settings.has_vault else [],
        waiting(settings, index),
        said,
        index.dropped if index.asked_in != asked_in else [],
        index.warnings,
    )


def note_path(settings: Settings, name: str, page: Page) -> Path:
    """Where a page's note is, if the user moved or renamed it, else where it belongs."""
    usual, vault = settings.folder / f"{name}.md", settings.folder.parent
    if usual.exists() or not page.lines:
        return usual
    # Elsewhere it must have kept its name: another note with that line may only quote it.
    found = (*sorted(vault.rglob(usual.name)), *sorted(settings.folder.rglob("*.md")))
    shown = (p for p in found if not any(s.startswith(".") for s in p.relative_to(vault).parts))
    return next((path for path in shown if holds(path, page.lines[SCOPE_LINE])), usual)


def waiting(settings: Settings, index: Index) -> int:
    """How many entries and prompts stand in no note yet."""
    facts = index.facts(settings)
    return sum(
        len(Sheet(name, page, facts, index).unwritten())
        for name, page in index.pages.items()
        if not page.is_review
    )


def _read(
    root: str, settings: Settings, index: Index, others: ThirdParties, progress: Progress
) -> Iterator[str]:
    """Replace a repository's facts, and yield warnings. What cannot be read now stays as it was."""
    since = datetime.fromisoformat(str(index.since)).timestamp()
    try:
        reading = Reading(Repo.discover(Path(root)), settings.authors, since, others, progress)
    except AtlasError as error:
        yield f"it was not read, and its entries are kept. {error.cause}"
        return
    yield from reading.caveats
    known, found = index.found.get(root, []), list[Fact]()
    for source in Source:
        own = [fact for fact in known if fact.source == source]
        try:
            fresh = reading.facts(source) if settings.reads(source) else own
        except AtlasError as error:
            yield f"its {source} were not read. {error.cause}"
            fresh = own
        if source is Source.LANDMINES:
            # A function may be deleted later, and to have fixed it stays true.
            works = {fact.work for fact in found} - {fact.work for fact in fresh}
            fresh = [*fresh, *(fact for fact in own if fact.work in works)]
        found += fresh
    index.found[root] = found


def _redact(index: Index, redaction: Redaction) -> None:
    """All of it on every run, since the list may have grown."""
    index.found = {root: [*map(redaction.fact, facts)] for root, facts in index.found.items()}
    index.entries = [replace(each, text=redaction.text(each.text)) for each in index.entries]
    index.dropped = [*map(redaction.text, index.dropped)]


def _add_pages(index: Index, facts: Sequence[Fact], reviews: dict[str, Page]) -> None:
    days = {fact.day for fact in facts}
    for monday in sorted(set(map(_monday, days))):
        index.pages.setdefault(week_of(monday), Page(str(monday), str(monday + timedelta(6))))
    for name, page in reviews.items():
        if any(page.first <= day <= page.last for day in days):
            index.pages.setdefault(name, page)


def _write(settings: Settings, index: Index, facts: Sequence[Fact]) -> list[Path]:
    written = []
    try:
        for name, page in sorted(index.pages.items()):
            lines, path = Sheet(name, page, facts, index).lines(), note_path(settings, name, page)
            if update_note(path, page.lines, lines):
                written.append(path)
            page.lines = marks(lines)
    finally:
        save_index(index)
    return written


def _monday(day: str) -> date:
    found = date.fromisoformat(day)
    return found - timedelta(found.weekday())
