"""Whether careful mode applies to a change, whether it is satisfied, and who should review."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from atlas_miners.scars.landmine import Expert, Landmine
from atlas_miners.sentinel import Subject
from atlas_receipts import records
from atlas_receipts.careful.proof import NO_RECEIPT, Proof, proof_of
from atlas_store.change import Change, staged_change
from atlas_store.config import Config


@dataclass(frozen=True)
class Caution:
    """Careful mode's view of a change to which it applies."""

    landmines: tuple[Landmine, ...]
    proof: Proof
    reviewer: Expert | None
    """None if nobody but the author knows that code."""


def at_stake(subject: Subject, config: Config, touched: Iterable[Landmine]) -> list[Landmine]:
    """Those of the touched landmines that call for care."""
    found = [each for each in touched if each.level >= config["careful"]["level"]]
    # What a merge takes over from the other side as it is, is not this author's change.
    for other in subject.parents[1:] if found else ():
        hunks = {file.path: file.hunks for file in subject.patch_from(other)}
        found = [
            each
            for each in found
            if any(
                each.start_line - max(len(hunk.added), 1) < hunk.new_start <= each.end_line
                for hunk in hunks.get(each.path, ())
            )
        ]
    return found


def caution_for(
    subject: Subject, landmines: Sequence[Landmine], change: Change | None = None
) -> Caution | None:
    """What careful mode says of a change, by default the staged one. None with no landmine."""
    if not landmines:
        return None
    repo, proof = subject.repo, NO_RECEIPT
    if records.latest(repo, limit=1):
        proof = proof_of(repo, change or staged_change(repo, subject.index_file))
    return Caution(tuple(landmines), proof, _reviewer(subject, landmines))


def _reviewer(subject: Subject, landmines: Sequence[Landmine]) -> Expert | None:
    """Whoever knows the most of them, and then whoever stands first for the riskiest."""
    others = [
        expert
        for landmine in landmines
        for expert in landmine.experts
        if expert.email.casefold() != subject.email.casefold()
        and expert.name.casefold() != subject.name.casefold()
    ]
    known = Counter(expert.email for expert in others)
    return max(others, key=lambda expert: known[expert.email], default=None)
