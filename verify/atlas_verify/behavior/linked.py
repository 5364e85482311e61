"""For the other languages: the tests that the index links to the changed code and its callers."""

from dataclasses import dataclass, replace

from atlas_miners.impact import DEFAULT_DEPTH, impact_of_change
from atlas_miners.index import Index, query
from atlas_miners.roles import is_test
from atlas_miners.syntax.languages import language_of
from atlas_store.change import Change, ChangedFile
from atlas_store.config import Config
from atlas_store.progress import Progress
from atlas_store.repo import Repo


@dataclass(frozen=True)
class Linked:
    """A changed file that the base has too."""

    file: ChangedFile
    tests: tuple[str, ...]
    """Files, the nearest first."""


def linked_tests(repo: Repo, config: Config, change: Change, progress: Progress) -> list[Linked]:
    """One for each changed source file that is not Python. With none, the index is not opened."""
    files = list(filter(_is_foreign_source, change.files))

    def ask(index: Index) -> list[Linked]:
        alone = ((file, replace(change, files=(file,))) for file in files)
        return [Linked(f, impact_of_change(index, each, DEFAULT_DEPTH).tests) for f, each in alone]

    return query(repo, config, ask, progress) if files else []


def _is_foreign_source(file: ChangedFile) -> bool:
    language = language_of(file.path)
    is_edited = bool(file.old_path) and file.mode.startswith("100") and file.blob != file.old_blob
    return bool(language and language.family != "python") and is_edited and not is_test(file.path)
