"""Agent work that Atlas did not record: what other tools' notes, or a commit's own words, say."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from atlas_miners.mainline.effects import effects_of
from atlas_miners.mainline.landings import Landing
from atlas_miners.provenance.contents import read_blobs
from atlas_miners.provenance.diff import added_lines
from atlas_miners.provenance.marks import Mark, length, marks_of
from atlas_miners.provenance.outside import Credit, Grade, credits_in
from atlas_receipts.trust.evidence import Later
from atlas_receipts.trust.rules import DAY
from atlas_store.progress import Progress
from atlas_store.repo import Repo


class Credited(NamedTuple):
    """A file that one commit of a landing changed, and that is said to be an agent's work."""

    part: str
    path: str
    agent: str
    credit: Credit
    edited: Later | None = None

    @property
    def grade(self) -> str:
        """`imported` or `declared`."""
        return self.credit.grade.value


def credited_in(
    repo: Repo, row: Sequence[Landing], progress: Progress
) -> dict[str, list[Credited]]:
    """By first-parent commit. A file that its branch changed back again is left out."""
    said = credits_in(repo, [part.id for landing in row for part in landing.parts])
    # A merge into a side branch only repeats the work of others.
    pairs = [
        (landing.commit, part)
        for landing in row
        for part in landing.parts
        if part.id in said and (part is landing.commit or not part.parents[1:])
    ]
    effects = effects_of(repo, (commit for pair in pairs for commit in pair), progress)
    found = defaultdict(list)
    for commit, part in pairs:
        for path in sorted({*effects[part.id].paths} & {*effects[commit.id].paths}):
            for credit in said[part.id]:
                if credit.author and (credit.lines is None or path in credit.lines):
                    found[commit.id].append(Credited(part.id, path, credit.author.agent, credit))
                    break
    return dict(found)


def with_rework(
    repo: Repo, onward: Sequence[Landing], files: Sequence[Credited], days: int, progress: Progress
) -> Iterator[Credited]:
    """The files of the first landing of `onward`, with the first edit of their imported lines.

    It reads whole files, and so is for the few changes that can earn something.
    """
    start = onward[0].commit
    soon = [e.commit for e in takewhile(lambda e: e.commit.at - start.at <= days * DAY, onward)]
    effects = effects_of(repo, soon, progress)
    for file in files:
        if file.credit.grade is not Grade.IMPORTED:
            yield file
            continue
        commits = [commit for commit in soon if file.path in effects[commit.id].paths]
        revisions = [f"{file.part}^", file.part, *(commit.id for commit in commits)]
        blobs = read_blobs(repo, (f"{each}:{file.path}" for each in revisions))
        marks = {each: marks_of(blobs[f"{each}:{file.path}"] or b"") for each in revisions}
        written = _written(file, marks)
        edits = (Later(c.at, c.id) for c in commits if not written.issubset(marks[c.id]))
        yield file._replace(edited=next(edits, None))


def _written(file: Credited, marks: Mapping[str, Sequence[Mark]]) -> set[Mark]:
    after = marks[file.part]
    added = added_lines(marks[f"{file.part}^"], after)
    return {
        after[at] for at in added if length(after[at]) and file.credit.covers(file.path, at + 1)
    }
