"""A small project in each language. A line that ends in `=> a b` has those exact callees."""

import re
from pathlib import Path

from atlas_miners.index import query, sync
from tests.builder import Repository

_FOLDER = Path(__file__).with_name("sample_projects")
NAMES = sorted(path.stem for path in _FOLDER.glob("*.txt"))


def project(name: str) -> dict[str, str]:
    parts = re.split(r"(?m)^--- (.+)\n", (_FOLDER / f"{name}.txt").read_text())
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def synced(repository: Repository):
    return sync(repository.repo, repository.config)


def ask(repository: Repository, question):
    return query(repository.repo, repository.config, question)


def skipped(repository: Repository) -> dict[str, str]:
    return {each.path: each.reason for each in synced(repository).skipped}


def defined(repository: Repository) -> set[tuple[str, str, int]]:
    rows = (
        "SELECT path, qualified, start_line FROM files JOIN symbols USING (blob_id)"
        " WHERE worktree_id = ?"
    )
    return set(ask(repository, lambda index: index.db.rows(rows, (index.worktree,))))
