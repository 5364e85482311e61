"""Whether careful mode applies to a change, whether it is satisfied, and who should review."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from atlas_miners.scars.landmine import Expert, Landmine
from atlas_miners.sentinel import Subject
from atlas_receipts import records
from atlas_receipts.careful.proof import NO_RECEIPT, Proof, proof_of
from atlas_receipts.trust.tiers import Tiers
from atlas_store.change import Change, staged_change
from atlas_store.config import Config
from atlas_store.words import utc_day


@dataclass(frozen=True)
class Window:
    """A scope in which a revert of an agent's change calls for care."""

    scope: str
    until: str
    """The date on which it closes."""
    reverted_by: str | None


@dataclass(frozen=True)
class Caution:
    """Careful mode's view of a change to which it applies."""

    landmines: tuple[Landmine, ...]
    proof: Proof
    reviewer: Expert | None
    """None if nobody but the author knows that code."""
    windows: tuple[Window, ...] = ()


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


def open_windows(subject: Subject, tiers: Tiers, change: Change | None = None) -> list[Window]:
    """The careful windows that a change, by default the staged one, reaches into."""
    windows = {
        scope: Window(scope, utc_day(end), each.reverted_by)
        for scope, each in sorted(tiers.earned.items())
        if tiers.now < (end := each.careful_until)
    }
    # To take more work out must stay easy.
    if not windows or subject.is_revert:
        return []
    files = (change or staged_change(subject.repo, subject.index_file)).files
    for other in subject.parents[1:]:
        own = {file.path for file in subject.patch_from(other)}
        files = tuple(file for file in files if file.path in own)
    paths = (path for file in files for path in (file.path, file.old_path) if path)
    touched = set(map(tiers.policy.scope_of, paths))
    return [window for scope, window in windows.items() if scope in touched]


def caution_for(
    subject: Subject,
    landmines: Sequence[Landmine],
    change: Change | None = None,
    windows: Sequence[Window] = (),
) -> Caution | None:
    """What careful mode says of a change, by default the staged one. None if it needs no care."""
    if not landmines and not windows:
        return None
    repo, proof = subject.repo, NO_RECEIPT
    if records.latest(repo, limit=1):
        proof = proof_of(repo, change or staged_change(repo, subject.index_file))
    return Caution(tuple(landmines), proof, _reviewer(subject, landmines), tuple(windows))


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
