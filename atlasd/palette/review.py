"""Everything that `atlas g commit` looks at before it lets git commit."""

from collections.abc import Iterator
from dataclasses import dataclass

from atlas_miners.scars.landmine import Landmine
from atlas_miners.sentinel import Finding, Subject, watch
from atlas_receipts.attachment import receipt_of
from atlas_receipts.careful.caution import Caution, at_stake, caution_for, open_windows
from atlas_receipts.trust.current import current_tiers
from atlas_store.change import Change, staged_change
from atlas_store.config import Config
from atlas_store.progress import Progress
from atlasd.palette.companions import missing_companions
from atlasd.palette.landmines import touched_by
from atlasd.palette.slips import Kind, Slip, huge_files, slips_in


@dataclass(frozen=True)
class Review:
    """What was found in a change that is about to be committed."""

    change: Change
    slips: list[Slip]
    reversals: list[Finding]
    landmines: tuple[Landmine, ...]
    caution: Caution | None
    failed_claims: list[str]
    """Those of the change's receipt, if it has one."""
    caveats: list[str]

    @property
    def unproved(self) -> Caution | None:
        """Careful mode's view, if it is not satisfied."""
        return self.caution if self.caution and not self.caution.proof.holds else None


def review(
    subject: Subject, config: Config, progress: Progress, change: Change | None = None
) -> Review:
    """Look at the subject's change, by default what its index holds beyond HEAD."""
    repo = subject.repo
    change = change or staged_change(repo, subject.index_file)
    if not change.files and not subject.parents[1:]:
        return Review(change, [], [], (), None, [], [])
    seen = watch(subject, config["sentinel"]["days"])
    touched = touched_by(repo, config, change, progress)
    windows = open_windows(subject, current_tiers(repo, config, progress), change)
    caution = caution_for(subject, at_stake(subject, config, touched.landmines), change, windows)
    found = receipt_of(repo, change)
    return Review(
        change,
        list(_slips(subject, change, progress)),
        seen.findings,
        touched.landmines,
        caution,
        found.record.receipt.failed_claims if found and found.match else [],
        [*seen.caveats, *touched.caveats],
    )


def _slips(subject: Subject, change: Change, progress: Progress) -> Iterator[Slip]:
    repo, files = subject.repo, change.files
    # A file that a merge takes from the other side as it is, is in the history already.
    for other in subject.parents[1:]:
        own = {file.path for file in subject.patch_from(other)}
        files = tuple(file for file in files if file.path in own)
    paths = {file.path for file in files}
    for patch in subject.patch_from(change.base or repo.empty_tree()):
        if patch.path in paths:
            yield from slips_in(patch)
    yield from huge_files(repo, files)
    if len(subject.parents) == 1 and not subject.is_revert:
        for each in missing_companions(repo, change, progress):
            detail = f"left out, but in {each.together} of the last {each.commits} commits to "
            yield Slip(Kind.COMPANION, each.path, None, detail + each.of)
