"""Every file and function with its trust, scars, test strength and agent lines: the treemap."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from atlas_miners.provenance import survey as provenance
from atlas_miners.provenance.evidence import Explained
from atlas_miners.scars.landmine import Kind, Landmine, Scar
from atlas_receipts.sharing.signers import trusted_signers
from atlas_receipts.trust.tiers import Tiers
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlas_store.words import utc_day
from atlas_verify.polygraph.measurements import Measurement, measurements
from atlasd.report.privacy import public
from atlasd.text import printable

_SCARS_TOLD = 4


class Role(StrEnum):
    """What a file is to the project."""

    CODE = "code"
    TEST = "test"
    OTHER = "other"
    """Docs, data, examples, and code that is generated, vendored or in no parsed language."""


@dataclass(frozen=True)
class Incident:
    """A scar, without the people in it."""

    commit: str
    kind: str
    date: str
    subject: str
    link: str | None


@dataclass(frozen=True)
class Strength:
    """How many of the mutants that Polygraph tried the tests caught."""

    caught: int
    mutants: int
    date: str
    whole: bool
    """False if only the lines of a change were tried."""
    changed: str | None
    """`code` or `tests`, if that has changed since."""


@dataclass(frozen=True)
class Function:
    """Its lines are its own: not blank, and not those of a function inside it."""

    symbol: str
    start_line: int
    lines: int
    agent_lines: Mapping[str, int]
    """By the grade of the evidence. The writer of any other line is unknown."""
    level: int
    score: float | None
    """Only of a landmine: what `atlas scars` ranks it by."""
    scars: int
    latest_scars: Sequence[Incident]
    """Only of a landmine."""
    strength: Strength | None


@dataclass(frozen=True)
class File:
    """A text file. Blank lines do not count."""

    path: str
    role: Role
    lines: int
    agent_lines: Mapping[str, int]
    tier: str
    tier_reason: str
    strength: Strength | None
    functions: Sequence[Function]


def territory(
    repo: Repo,
    roles: Mapping[str, Role],
    landmines: Iterable[Landmine],
    tiers: Tiers,
    progress: Progress,
) -> list[File]:
    """The files that have a role, by path."""
    functions = defaultdict(list)
    for each in landmines:
        functions[each.path].append(each)
    measured, trusted, files = measurements(repo, roles), trusted_signers(repo), []
    for path, every_line in provenance.survey(repo, ".", trusted, progress):
        lines = {line.number: _grade(line, trusted) for line in every_line if line.text.strip()}
        if path in roles and lines:
            grant, measurement = tiers.at(path), measured.get(path)
            files.append(
                File(
                    printable(path),
                    roles[path],
                    len(lines),
                    Counter(filter(None, lines.values())),
                    grant.tier,
                    printable(grant.reason.removeprefix(f"{grant.tier}: ")),
                    _strength(measurement),
                    _functions(functions[path], lines, measurement),
                )
            )
    return sorted(files, key=lambda file: file.path)


def _grade(line: Explained, trusted: Container[str]) -> str | None:
    return None if line.edit and not line.edit.is_vouched(trusted) else line.grade


def _functions(
    found: Iterable[Landmine], lines: Mapping[int, str | None], measurement: Measurement | None
) -> list[Function]:
    if measurement and measurement.changed == "code":
        measurement = None  # Its lines are those of another text.
    free, functions = set(lines), []
    for each in sorted(found, key=lambda each: each.end_line - each.start_line):
        own = free.intersection(range(each.start_line, each.end_line + 1))
        free -= own
        scars = [scar for scar in each.evidence if scar.kind != Kind.BLAMED]
        functions.append(
            Function(
                printable(each.symbol),
                each.start_line,
                len(own),
                Counter(filter(None, map(lines.get, own))),
                each.level,
                each.score if each.level else None,
                len(scars),
                [_incident(scar) for scar in scars[:_SCARS_TOLD] if each.level],
                _strength(measurement, own),
            )
        )
    return sorted(functions, key=lambda each: each.start_line)


def _incident(scar: Scar) -> Incident:
    # The reason for a denial is text of a session.
    subject = "A person denied an agent's diff" if scar.kind == Kind.REJECTED else scar.subject
    return Incident(scar.commit, scar.kind, scar.date, public(subject), scar.link)


def _strength(found: Measurement | None, lines: Container[int] | None = None) -> Strength | None:
    mutants = found.mutants.values() if found else ()
    caught = [is_caught for line, is_caught in mutants if lines is None or line in lines]
    if not (found and caught):
        return None
    return Strength(sum(caught), len(caught), utc_day(found.at), found.is_whole, found.changed)
