"""What a command changed: whose change each file's is, and whether it may stand."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import TypeVar

from atlas_miners.provenance.command_text import CommandText
from atlas_miners.provenance.shell import after_shell, before_shell
from atlas_receipts.trust.rules import Tier
from atlas_store.ledger import open_ledger
from atlas_store.words import a_few
from atlasd.edits.care import PlanNeededError
from atlasd.edits.cause import Cause, keep_remark
from atlasd.edits.checkpoints import Checkpoints, LostError
from atlasd.edits.company import Running
from atlasd.edits.disk import Swap, exclusively, swap_all
from atlasd.edits.enclosure import frozen_paths
from atlasd.edits.interpreters import Interpreters, interpreters_in, set_aside
from atlasd.edits.places import is_memory, is_project_file
from atlasd.edits.snapshot import Listing, Snapshot
from atlasd.edits.workspace import Workspace, Written

T = TypeVar("T")

_STEP = re.compile(r"[;|\n]|(?<!>)&")
_ONLY_LOOKS = re.compile(
    r"\s*(?:(?:\S*python[\d.]* -m |\S+ run |\S*/)?(?:cat|cd|diff|echo|grep|head|ls|mypy|printf|pwd"
    r"|pytest|rg|sleep|tail|true|unittest|wc|git (?:blame|diff|log|show|status)|\w+ test)"
    r"(?:\s[^$`]*)?)?"
)


@dataclass(frozen=True)
class Aftermath:
    """What became of a command's changes."""

    written: Written = field(default_factory=Written)
    put_back: tuple[str, ...] = ()
    """In words, what was taken back and why."""
    lost: tuple[str, ...] = ()
    """Changed paths that `atlas undo` cannot restore."""
    is_refused: bool = False
    """Whether it changed a path that only a person may."""


def is_restrained(workspace: Workspace, path: str) -> bool:
    """Whether only a person may change a real path. This needs no history."""
    cap = workspace.policy.cap_of(path)
    return bool(cap and cap[0] is Tier.T0) or is_memory(path) or is_project_file(path)


@dataclass(frozen=True)
class Watch:
    """A command, and the state in which it found the worktree."""

    workspace: Workspace
    command: str
    cause: Cause
    running: Running
    since: int
    """The last checkpoint before it."""
    frozen: Mapping[str, int]
    """The paths that are read-only to it, with the inode of the folder that holds each."""
    interpreters: Interpreters

    @classmethod
    def begin(
        cls,
        workspace: Workspace,
        command: str,
        cause: Cause,
        listing: Callable[[], Listing],
        *,
        earlier: Snapshot | None = None,
        freezing: Callable[[str], bool] | None = None,
        in_background: bool = False,
    ) -> "Watch":
        """`freezing` picks the paths that a sandbox will keep from the command, if one will."""
        repo = workspace.repo
        text = CommandText(command, repo.root)
        is_passive = in_background or all(map(_ONLY_LOOKS.fullmatch, _STEP.split(command)))
        with exclusively(repo), open_ledger(repo) as ledger:
            snapshot = Snapshot.take(repo, listing(), earlier)
            since = Checkpoints(repo, ledger).latest()
        before_shell(repo, cause.call, command, repo.root)
        frozen = frozen_paths(repo.root, snapshot.listing, freezing) if freezing else []
        folders = {path: os.stat((repo.root / path).parent).st_ino for path in frozen}
        pythons = interpreters_in(repo.root, workspace.config, snapshot.listing)
        running = Running(workspace.member, text, snapshot, is_passive)
        with exclusively(repo):
            workspace.company.begin(running)
        return cls(workspace, command, cause, running, since, folders, pythons)

    @property
    def snapshot(self) -> Snapshot:
        """The worktree as the command found it."""
        return self.running.snapshot

    @property
    def frozen_paths(self) -> tuple[str, ...]:
        """What to mount read-only."""
        return tuple(self.frozen)

    def settle(self, listing: Callable[[], Listing]) -> Aftermath:
        """Put back what may not stand, and give the rest a checkpoint and provenance."""
        workspace, repo = self.workspace, self.workspace.repo
        with exclusively(repo), open_ledger(repo) as ledger:
            checkpoints = Checkpoints(repo, ledger)
            found, shielded = listing(), self._shielded()
            if unused := self._disarm(found, shielded):
                found = listing()
            swaps, lost = self.snapshot.changes(found, partial(is_restrained, workspace))
            swaps = self._own(swaps, checkpoints)
            left = workspace.company.end(self.running, [swap.path for swap in swaps])
            swaps = [s for s in swaps if s.path not in left and not _is_under(s.path, shielded)]
            lost = [path for path in lost if not _is_under(path, shielded)]
            unsure = self._unsure([*(swap.path for swap in swaps), *lost])
            is_refused = any(is_restrained(workspace, swap.path) for swap in swaps)
            swaps, put_back = self._enforce(swaps)
            if swaps or lost:
                keep_remark(ledger, workspace.turn, self.cause, workspace.title)
                checkpoints.add(workspace.turn, self.cause, swaps, lost=lost, unsure=unsure)
            care = workspace.care_for(swaps)
            written = workspace.note(swaps, care, also=lost)
            after_shell(repo, self.cause.call, self.command, repo.root, self.running.doubted)
        return Aftermath(written, (*put_back, *unused), tuple(lost), is_refused)

    def _disarm(self, listing: Listing, shielded: Sequence[str]) -> list[str]:
        """Set aside each interpreter that is new, and say so."""
        root, said = self.workspace.repo.root, []
        for path, inodes in interpreters_in(root, self.workspace.config, listing).items():
            if inodes not in self.interpreters.values() and not _is_under(path, shielded):
                set_aside(root, path)
                said.append(
                    f"{path} would run the tests that prove your change, so only a person may make "
                    "it, and it was set aside. Make an environment in $TMPDIR if you need one."
                )
        return said

    def _shielded(self) -> list[str]:
        """Where any change is a person's. A read-only path can still be moved with its folder."""
        paths = []
        for path, inode in self.frozen.items():
            with suppress(OSError):
                if os.lstat((self.workspace.repo.root / path).parent).st_ino == inode:
                    paths.append(path)
        return paths

    def _own(self, swaps: Sequence[Swap], checkpoints: Checkpoints) -> list[Swap]:
        """Without what others did through Atlas while the command ran."""
        meanwhile = {
            e.path: e.after for e in reversed(checkpoints.entries("number > ?", self.since))
        }
        own = []
        for swap in swaps:
            if swap.path in meanwhile:
                with suppress(LostError):
                    before = meanwhile[swap.path].load(self.workspace.repo)
                    if before and swap.after and before.mode is None:
                        before = replace(before, mode=swap.after.mode)
                    swap = replace(swap, before=before)
            if swap.before != swap.after:
                own.append(swap)
        return own

    def _unsure(self, paths: Sequence[str]) -> set[str]:
        """The files that a person, as likely as the command, has saved meanwhile."""
        if not paths or not self.running.is_passive:
            return set()
        text = CommandText(self.command, self.workspace.repo.root)
        return {path for path in paths if not text.may_write(path)}

    def _enforce(self, swaps: list[Swap]) -> tuple[list[Swap], tuple[str, ...]]:
        """The swaps that stand, and why the others were taken back."""
        workspace, reasons = self.workspace, []
        if barred := [swap for swap in swaps if is_restrained(workspace, swap.path)]:
            patch = workspace.propose(barred, self.cause)
            reasons.append(
                f"Only a person may change {a_few([swap.path for swap in barred])}, so that was "
                f"put back. The diff is saved as {patch} for `git apply`."
            )
        text = CommandText(self.command, workspace.repo.root)
        named = [swap for swap in swaps if swap not in barred and text.may_write(swap.path)]
        theirs = workspace.company.changed_beside(workspace.member)
        if overwritten := [swap for swap in named if swap.path in theirs]:
            barred += overwritten
            named = [swap for swap in named if swap.path not in theirs]
            reasons.append(
                f"Another agent has changed {a_few([swap.path for swap in overwritten])}, so your "
                "change there was put back. Read it again, and use `edit`."
            )
        care = workspace.care_for(named)
        if unplanned := workspace.lacks_plan(self.cause, care):
            barred += [swap for swap in named if swap.path in unplanned]
            advice = PlanNeededError(care).fix
            put_back = f"Careful mode applies, so {a_few(sorted(unplanned))} was put back."
            reasons.append("\n".join([put_back, *care.notes, advice]))
        swap_all(workspace.repo.root, [Swap(swap.path, swap.after, swap.before) for swap in barred])
        taken_back = {swap.path for swap in barred}
        return [swap for swap in swaps if swap.path not in taken_back], tuple(reasons)


def watched(workspace: Workspace, cause: Cause, work: Callable[[], T]) -> tuple[T, Aftermath]:
    """Treat what an outside tool or a hook changes as a command's doing, however it ends."""
    listing = partial(Listing.of, workspace.repo, cache(partial(is_restrained, workspace)))
    watch = Watch.begin(workspace, cause.tool, cause, listing)
    try:
        result = work()
    finally:
        aftermath = watch.settle(listing)
    return result, aftermath


def _is_under(path: str, places: Sequence[str]) -> bool:
    return any(f"{path}/".startswith(f"{place}/") for place in places)
