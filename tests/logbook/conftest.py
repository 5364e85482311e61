from dataclasses import dataclass, replace
from datetime import date

import pytest

from atlasd.logbook.keeping import keep_logbook, review_pages
from atlasd.logbook.settings import Settings
from tests.builder import Repository
from tests.scripted_model import FakeModels

TODAY = date(2026, 1, 16)


@dataclass
class Book:
    repository: Repository
    settings: Settings

    def did(self, message, files=None, on="2026-01-13", **options):
        files = files or {"shop.py": f"# {message}\n"}
        return self.repository.commit(files, message, date=f"{on}T12:00:00", **options)

    def keep(self, models=None, today=TODAY, since=None, quarters=False, **changes):
        self.settings = replace(self.settings, **changes)
        reviews = review_pages(since, quarters, today)
        models = models or FakeModels.none()
        return keep_logbook(self.settings, self.repository.repo, models, today, reviews)

    def note(self, name="2026-W03"):
        return self.settings.folder / f"{name}.md"

    @property
    def text(self):
        return "".join(path.read_text() for path in sorted(self.settings.folder.glob("*.md")))


@pytest.fixture
def book(repository, tmp_path):
    """Landmines are off, as they would index each repository."""
    (tmp_path / "vault").mkdir()
    return Book(repository, Settings(str(tmp_path / "vault"), sources={"landmines": False}))
