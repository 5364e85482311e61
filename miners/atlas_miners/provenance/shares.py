"""How much of the working tree each agent and model wrote, and where."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import PurePosixPath

from atlas_miners.provenance.outside import Grade
from atlas_miners.provenance.survey import SurveyedFile

_FOLDER_DEPTH = 2


@dataclass(frozen=True)
class Share:
    """Agents' lines by grade, out of `lines`: a folder's own, or else all. None is blank."""

    name: str | None
    lines: int
    agent_lines: int
    share: float
    recorded: int
    imported: int
    declared: int


@dataclass(frozen=True)
class Summary:
    """Each list has most lines first. A model with no name is one that the evidence leaves open."""

    total: Share
    agents: list[Share]
    models: list[Share]
    folders: list[Share]
    untrusted_lines: int
    """Those that only a record under an unknown key speaks of. They are in no share."""


@dataclass(frozen=True)
class Hunk:
    """Lines of the working tree that one session wrote."""

    path: str
    start_line: int
    end_line: int
    evidence: Grade
    agent: str
    model: str | None
    fingerprint: str | None
    session: str | None


def summarise(files: Iterable[SurveyedFile], under: str, trusted: Container[str]) -> Summary:
    """Folders are those up to two levels below `under`."""
    depth = len(PurePosixPath(under).parts) + _FOLDER_DEPTH
    agents, models, folders = (
        defaultdict[str | None, Counter[Grade | None]](Counter) for _ in "123"
    )
    untrusted = 0
    for path, lines in files:
        folder = folders[f"{PurePosixPath(*PurePosixPath(path).parent.parts[:depth])}/"]
        for line in (line for line in lines if line.text.strip()):
            is_untrusted = bool(line.edit and not line.edit.is_vouched(trusted))
            untrusted += is_untrusted
            folder[None if is_untrusted else line.grade] += 1
            if line.author and not is_untrusted:
                agents[line.author.agent][line.grade] += 1
                models[line.author.model][line.grade] += 1
    every = sum(folders.values(), Counter[Grade | None]())
    return Summary(
        _share(under, every, every.total()),
        _ranked(_share(name, own, every.total()) for name, own in agents.items()),
        _ranked(_share(name, own, every.total()) for name, own in models.items()),
        _ranked(_share(name, own, own.total()) for name, own in folders.items()),
        untrusted,
    )


def surviving_hunks(
    files: Iterable[SurveyedFile], model: str, trusted: Container[str]
) -> Iterator[Hunk]:
    """What is left of the work of a model, given by its name, in any case, or its fingerprint."""
    for path, lines in files:
        vouched = (line for line in lines if not line.edit or line.edit.is_vouched(trusted))
        rows = enumerate(vouched)
        for (author, grade, _), run in groupby(
            rows, lambda row: (row[1].author, row[1].grade, row[1].number - row[0])
        ):
            numbers = [line.number for _, line in run if line.text.strip()]
            if not (author and grade and numbers):
                continue
            if model == author.fingerprint or model.lower() == (author.model or "\0").lower():
                whose = (author.agent, author.model, author.fingerprint, author.session or None)
                yield Hunk(path, numbers[0], numbers[-1], grade, *whose)


def _share(name: str | None, counts: Counter[Grade | None], lines: int) -> Share:
    own = [counts[grade] for grade in Grade]
    return Share(name, lines, sum(own), round(sum(own) / (lines or 1), 4), *own)


def _ranked(shares: Iterable[Share]) -> list[Share]:
    return sorted(shares, key=lambda each: (-each.agent_lines, each.name or ""))
