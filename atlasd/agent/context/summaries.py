"""Summaries of symbols, files and modules, written by a model when first asked for.

A summary is kept under the hash of what it was made from, so it is never stale, and it is paid for
once however many worktrees and sessions ask.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from atlas_miners.index import Index
from atlas_miners.likely_secrets import masked
from atlas_miners.outline import outline
from atlas_miners.sources import source_of
from atlas_store import objects
from atlas_store.config import Config
from atlas_store.errors import AtlasError, UsageError
from atlas_store.repo import Repo
from atlasd.agent.context.pieces import first_lines, tokens_of
from atlasd.models.asking import Models, Request
from atlasd.models.budget import Budget
from atlasd.models.messages import UserMessage
from atlasd.templates import render

Summarise = Callable[[str, str, int], str | None]
"""Given an instruction, a text and the most tokens to write: the answer, or None for none."""

_ROLE = "weak"
_OBJECTS = "summaries-v1"
_MATERIAL_TOKENS = 3000
"""The most that the model reads for one summary."""
_MIN_FILE_TOKENS = 60
_WORTHWHILE_RATIO = 5
_FILES_UNDER = """
SELECT path FROM files JOIN blobs ON blobs.id = blob_id
WHERE worktree_id = ? AND substr(path, 1, length(?2)) = ?2 ORDER BY is_test, symbols DESC, path
"""


class Level(StrEnum):
    """What is summarised. A module is a folder."""

    SYMBOL = "symbol"
    FILE = "file"
    MODULE = "module"


TOKENS = {Level.SYMBOL: 40, Level.FILE: 120, Level.MODULE: 250}


@dataclass(frozen=True)
class Subject:
    """Something to summarise, with the text that the model reads."""

    level: Level
    path: str
    symbol: str | None
    material: str

    @property
    def is_worth_summarising(self) -> bool:
        """What is only a few times as long as its summary is as soon read."""
        return tokens_of(self.material) > _WORTHWHILE_RATIO * TOKENS[self.level]


def weak_summariser(
    config: Config,
    models: Models,
    budget: Budget,
    session: str | None = None,
    cancel: threading.Event | None = None,
) -> Summarise | None:
    """None unless `weak` has a model of its own: summaries are not worth the editor's price."""

    def summarise(instruction: str, material: str, tokens: int) -> str | None:
        if gave_up.is_set():
            return None
        request = Request([UserMessage(material)], instruction, (), 2 * tokens, "summary", session)
        try:
            return models.ask(_ROLE, request, budget=budget, cancel=cancel).message.text
        except AtlasError:
            gave_up.set()  # Or each summary would sit through the same retries.
            return None

    gave_up = threading.Event()
    return summarise if config["roles"].get(_ROLE) else None


def subject_at(index: Index, path: str, symbol: str | None = None) -> Subject:
    """A folder, a file, or a symbol of a file by its bare or qualified name."""
    if symbol is None and (index.repo.root / path).is_dir():
        return Subject(Level.MODULE, path, None, _module(index, path))
    file = outline(index, path)
    if symbol is None:
        return Subject(Level.FILE, path, None, _file(index, path, _MATERIAL_TOKENS))
    named = [each for each in file.symbols if f".{each.symbol}".endswith(f".{symbol}")]
    if not named:
        raise UsageError(f"{path} defines no {symbol}.", "`atlas outline` lists what it defines.")
    found = max(named, key=lambda each: (each.symbol == symbol, each.end_line - each.start_line))
    source = "\n".join(_text(index, path).split("\n")[found.start_line - 1 : found.end_line])
    material = "\n".join(first_lines(source, _MATERIAL_TOKENS))
    return Subject(Level.SYMBOL, path, found.symbol, material)


def summary_of(repo: Repo, subject: Subject, summarise: Summarise | None) -> str | None:
    """The one that was kept, else a new one if there is a model to write it."""
    limit = TOKENS[subject.level]
    words = str(limit * 3 // 5)
    instruction = render("prompts/summary.v1.txt", subject=subject.level, words=words)
    key = f"{instruction}\0{subject.material}"
    if kept := objects.load(repo, _OBJECTS, key):
        return kept.decode()
    if not summarise or not subject.material.strip():
        return None
    summary = _clipped(summarise(instruction, masked(subject.material), limit) or "", limit)
    if summary:
        objects.save(repo, _OBJECTS, key, summary.encode())
    return summary or None


def _clipped(answer: str, tokens: int) -> str:
    """On one line and within its size, which a model does not always keep to."""
    words = answer.encode(errors="replace").decode().split()[:tokens]
    while tokens_of(" ".join(words)) > tokens:
        words.pop()
    text = " ".join(words)
    sentences, stop, _ = text.rpartition(". ")
    return sentences + "." if stop and not text.endswith(".") else text


def _text(index: Index, path: str) -> str:
    return source_of(index, path).decode(errors="replace")


def _file(index: Index, path: str, tokens: int) -> str:
    """All of a short file. Of a long one, its opening and what it defines."""
    if tokens_of(text := _text(index, path)) <= tokens:
        return text
    symbols = sorted(outline(index, path).symbols, key=lambda each: each.depth)
    defined = first_lines("\n".join(each.signature for each in symbols), tokens * 2 // 3)
    opening = first_lines(text, tokens - tokens_of("\n".join(defined)))
    return "\n".join([*opening, "...", *defined])


def _module(index: Index, folder: str) -> str:
    prefix = "" if folder == "." else f"{folder}/"
    paths = [path for (path,) in index.db.rows(_FILES_UNDER, (index.worktree, prefix))]
    paths = sorted(paths[: _MATERIAL_TOKENS // _MIN_FILE_TOKENS])
    return "\n".join(
        f"--- {path}\n{_file(index, path, _MATERIAL_TOKENS // len(paths))}" for path in paths
    )
