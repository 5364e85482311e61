"""A worktree, as one turn of work may change it."""

import hashlib
import stat
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from atlas_miners.provenance.recording import FileEdit, record_edits
from atlas_miners.provenance.sessions import proposals_kind
from atlas_miners.scars.landmine import Landmine
from atlas_receipts.trust.current import current_tiers
from atlas_receipts.trust.rules import Policy, Tier
from atlas_receipts.trust.tiers import Tiers
from atlas_store.config import Config
from atlas_store.errors import AtlasError, UsageError
from atlas_store.files import write_atomically
from atlas_store.ledger import open_ledger
from atlas_store.repo import Repo
from atlas_store.words import a_few
from atlasd.edits.care import Care, PlanNeededError, care_for
from atlasd.edits.cause import Cause, keep_remark, new_id
from atlasd.edits.checkpoints import Checkpoints
from atlasd.edits.company import Company
from atlasd.edits.disk import MAX_FILE_BYTES, Swap, Version, exclusively, is_folder, version_at
from atlasd.edits.lines import patch_of
from atlasd.edits.permission import Action, DeniedError, Mode, Permission, RefusedError, Request
from atlasd.edits.places import is_memory, readable_path, writable_path
from atlasd.edits.rejections import record_rejection
from atlasd.edits.rules import Ruling, rule_on_edit

_TO_EDIT_UNASKED = "Run Atlas in a terminal, or pass `--permission-mode accept-edits`."


class Consent(Enum):
    """Whether a person has a say in an edit."""

    BY_MODE = auto()
    ASK = auto()
    """In any mode, at any tier."""
    GIVEN = auto()
    """A person has seen and confirmed it, so it is theirs and no tier holds it back."""


@dataclass(frozen=True)
class Edit:
    """A file's content as the caller read it, and as it is to be. None is no file."""

    path: str
    before: bytes | None
    after: bytes | None


@dataclass(frozen=True)
class Written:
    """What was changed."""

    paths: tuple[str, ...] = ()
    swaps: Sequence[Swap] = ()
    landmines: tuple[Landmine, ...] = ()

    @cached_property
    def diff(self) -> str:
        return _shown(self.swaps)


class StaleError(AtlasError):
    """A file is no longer as the caller read it."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path} has changed since it was read.", "Read it again, then retry.")


class Workspace:
    """One `atlas undo` takes back what was written through one of these. Threads may share it."""

    def __init__(
        self,
        repo: Repo,
        config: Config,
        permission: Permission,
        title: str = "",
        *,
        all_careful: bool = False,
        within: "Workspace | None" = None,
    ) -> None:
        """What is written `within` another is a part of that one's turn, and counts there too."""
        self._within = within
        self._all_careful: bool = all_careful or bool(within and within._all_careful)
        self.repo, self.config, self.permission = repo, config, permission
        self.turn: str = within.turn if within else new_id()
        self.title: str = within.title if within else title
        self.company: Company = within.company if within else Company()
        self.member = self.company.join()
        self.changed: tuple[str, ...] = ()
        self.careful: tuple[str, ...] = ()
        """Those of the changed paths that need Polygraph and a receipt."""
        self.landmines: tuple[Landmine, ...] = ()
        self.proposals: list[Path] = []
        """Patches of what could only be proposed."""
        self.wary = False
        """Set where a drifted model may write: a file with any landmine is then at most T1."""

    @cached_property
    def tiers(self) -> Tiers:
        """As of the first change."""
        return self._within.tiers if self._within else current_tiers(self.repo, self.config)

    @cached_property
    def policy(self) -> Policy:
        """The ladder's rules."""
        return Policy(**self.config["trust"])

    def care_for(self, swaps: Sequence[Swap]) -> Care:
        """What careful mode holds against a change."""
        care = care_for(self.tiers, self.config, swaps) if swaps else Care()
        return replace(care, paths=frozenset(s.path for s in swaps)) if self._all_careful else care

    def read(self, path: str) -> bytes | None:
        """A file's content, or None if there is no such file."""
        version = version_at(self.repo.root, readable_path(self.repo, path))
        return version.content if version else None

    def write(
        self, edits: Sequence[Edit], cause: Cause, consent: Consent = Consent.BY_MODE
    ) -> Written:
        """Make all of the edits, or raise and make none."""
        return self._write(self._swaps(edits), cause, consent, is_new=not cause.is_by_person)

    def bring(self, swaps: Sequence[Swap], cause: Cause, consent: Consent) -> Written:
        """`write` work from another worktree, whose provenance is recorded already."""
        for swap in swaps:
            # A link is itself replaced, so only the way to it is judged.
            is_link = swap.before is not None and swap.before.is_link
            path = f"{swap.path}.link" if is_link else swap.path
            if writable_path(self.repo, f"./{path}") != path:
                raise RefusedError(f"{swap.path} lies behind a link.", "Take that file by hand.")
        return self._write(swaps, cause, consent, is_new=False)

    def _write(
        self, swaps: Sequence[Swap], cause: Cause, consent: Consent, *, is_new: bool
    ) -> Written:
        if not swaps:
            return Written()
        care = self.care_for(swaps)
        if consent is not Consent.GIVEN or self.permission.mode is Mode.PLAN:
            self._permit(swaps, cause, care, always_ask=consent is Consent.ASK)
        with exclusively(self.repo), open_ledger(self.repo) as ledger:
            # A person may have saved a file while the question was open.
            for swap in swaps:
                gives_way = swap.before is None and is_folder(self.repo.root, swap.path)
                if not gives_way and version_at(self.repo.root, swap.path) != swap.before:
                    raise StaleError(swap.path)
            keep_remark(ledger, self.turn, cause, self.title)
            Checkpoints(self.repo, ledger).apply(self.turn, cause, swaps)
            written = self.note(swaps, care)
            if is_new:
                files = [FileEdit(swap.path, *swap.contents) for swap in swaps]
                record_edits(self.repo, cause.call, files, cause.quoted)
        return written

    def lacks_plan(self, cause: Cause, care: Care) -> frozenset[str]:
        """The careful paths for which no plan was given, now or earlier in this turn."""
        return frozenset() if cause.plan.strip() else care.paths.difference(self.careful)

    def note(self, swaps: Sequence[Swap], care: Care, also: Collection[str] = ()) -> Written:
        """Count a change that is made as a part of this turn. Hold `exclusively`."""
        paths = tuple(sorted({*(swap.path for swap in swaps), *also}))
        self.company.note(self.member, paths)
        for each in filter(None, (self, self._within)):
            each.changed = tuple(sorted({*each.changed, *paths}))
            each.careful = tuple(sorted(care.paths.union(each.careful)))
            known = {(one.path, one.symbol): one for one in (*each.landmines, *care.landmines)}
            each.landmines = tuple(known.values())
        return Written(paths, tuple(swaps), care.landmines)

    def adopt(self, paths: Collection[str]) -> None:
        """Count what an earlier turn left uncommitted in these files, with the care it needs."""
        swaps = []
        for path in paths:
            was = self.repo.git("cat-file", "blob", f"HEAD:{path}", ok=(0, 128))
            with suppress(AtlasError, OSError):  # No landmine is in what cannot be read.
                swap = Swap(path, Version(was, None), version_at(self.repo.root, path))
                swaps += [swap] if swap.contents[0] != swap.contents[1] else []
        with exclusively(self.repo):
            self.note([], self.care_for(swaps), also=paths)

    def propose(self, swaps: Sequence[Swap], cause: Cause) -> Path:
        """Save a change as a patch for a person to apply."""
        patch = patch_of(swaps)
        # Among the objects, so that it is pruned with them.
        name = f"{hashlib.sha256(patch).hexdigest()[:12]}.patch"
        path = self.repo.state_dir / "objects" / proposals_kind(cause.agent, cause.session) / name
        write_atomically(path, patch, mode=0o600)
        for workspace in filter(None, (self, self._within)):
            if path not in workspace.proposals:
                workspace.proposals.append(path)
        return path

    def _swaps(self, edits: Sequence[Edit]) -> list[Swap]:
        swaps = {swap.path: swap for swap in map(self._swap, edits)}
        if len(swaps) < len(edits):
            raise UsageError("Two of the edits are to the same file.", "Make them one edit.")
        return [swap for swap in swaps.values() if swap.before != swap.after]

    def _swap(self, edit: Edit) -> Swap:
        path = writable_path(self.repo, edit.path)
        before = version_at(self.repo.root, path)
        if (before.content if before else None) != edit.before:
            raise StaleError(path)
        mode = before.mode if before else None
        # To replace a file takes only the right to its folder.
        if mode is not None and not mode & stat.S_IWUSR and edit.before != edit.after:
            raise UsageError(f"{path} is read-only.", "If it is meant to change, `chmod u+w` it.")
        if len(edit.after or b"") > MAX_FILE_BYTES:
            cause = f"{path} would pass {MAX_FILE_BYTES:,} bytes, the limit for a file."
            raise UsageError(cause, "Write less.")
        return Swap(path, before, None if edit.after is None else Version(edit.after, mode))

    def _permit(self, swaps: Sequence[Swap], cause: Cause, care: Care, *, always_ask: bool) -> None:
        paths = [swap.path for swap in swaps]
        lowest = min((self.tiers.at(p, wary=self.wary) for p in paths), key=lambda g: g.tier)
        ruling = rule_on_edit(self.permission.mode, lowest.tier, is_careful=bool(care.paths))
        if ruling is Ruling.REFUSE:
            raise RefusedError("Plan mode changes nothing.", "Describe the change instead.")
        if ruling is Ruling.PROPOSE:
            why = f"At {lowest.path} an agent may {Tier.T0.allows} ({lowest.reason})."
            raise self._only_proposed(swaps, cause, why)
        if self.lacks_plan(cause, care):
            raise PlanNeededError(care)
        if always_ask or any(map(is_memory, paths)):
            if self.permission.approver is None:
                raise self._only_proposed(
                    swaps, cause, f"A person must accept a change to {a_few(paths)}."
                )
            self._ask(swaps, cause, care, scope=None)
        elif ruling is Ruling.ASK:
            careful = f"every edit to {', '.join(sorted(care.paths))}"
            self._ask(swaps, cause, care, careful if care.paths else "every edit but a careful one")

    def _ask(self, swaps: Sequence[Swap], cause: Cause, care: Care, scope: str | None) -> None:
        title = f"Change {a_few([swap.path for swap in swaps])}"
        notes = (*care.notes, *([f"Plan: {cause.plan}"] if cause.plan else []))
        try:
            request = Request(Action.EDIT, title, _shown(swaps), notes, scope)
            self.permission.require(request, _TO_EDIT_UNASKED)
        except DeniedError as denial:
            record_rejection(self.repo, cause, swaps, denial.reason)
            raise

    def _only_proposed(self, swaps: Sequence[Swap], cause: Cause, why: str) -> RefusedError:
        return RefusedError(
            f"{why} Nothing was changed; the diff is saved as {self.propose(swaps, cause)}.",
            "A person can review it and take it with `git apply`.",
        )


def _shown(swaps: Sequence[Swap]) -> str:
    return patch_of(swaps).decode(errors="replace")
