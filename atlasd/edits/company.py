"""Agents that change one worktree at once: which of them made a change, and whose file it is.

A command's changes are found by comparing the worktree before and after, so it also finds those of
every command that ran beside it. No command waits for another, since one may hang.
Whoever notes, begins or ends anything here holds `disk.exclusively`.
"""

import itertools
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from atlas_miners.provenance.command_text import CommandText
from atlasd.edits.snapshot import Snapshot


@dataclass(frozen=True, eq=False)
class Running:
    """A command that has begun, and whose changes are not yet settled."""

    member: int
    text: CommandText
    snapshot: Snapshot
    is_passive: bool
    """Whether it seems only to look, or runs in the background."""
    doubted: set[str] = field(default_factory=set)
    """The files in which no line can be credited to it."""

    def claim_on(self, path: str) -> int:
        """The likelier it is to have written a file, the higher."""
        return 2 if self.text.may_write(path) else 0 if self.is_passive else 1


class Company:
    """A turn's agent and its children. Each is a member, known by a number."""

    def __init__(self) -> None:
        self._changes: list[tuple[int, str]] = []
        self._numbers = itertools.count()
        self._joined_at: dict[int, int] = {}
        self._running: list[Running] = []

    def join(self) -> int:
        """The number of a new member. The first is the parent."""
        member = next(self._numbers)
        self._joined_at[member] = len(self._changes)
        return member

    def note(self, member: int, paths: Iterable[str]) -> None:
        """A member has changed these files."""
        self._changes += [(member, path) for path in paths]

    def changed_beside(self, member: int) -> set[str]:
        """What a child's siblings have changed since it began."""
        later = self._changes[self._joined_at[member] :] if member else []
        return {path for by, path in later if by != member}

    def begin(self, command: Running) -> None:
        """A member's command is about to start."""
        self._running.append(command)

    def end(self, command: Running, found: Collection[str]) -> set[str]:
        """Of the changes that it found, those that are left to a command that still runs."""
        self._running = [each for each in self._running if each is not command]
        left = set()
        for rival in (each for each in self._running if each.member != command.member):
            for path in filter(rival.snapshot.differs_at, found):
                if rival.claim_on(path) > command.claim_on(path):
                    left.add(path)
                elif rival.text.may_write(path):
                    rival.doubted.add(path)
                    command.doubted.add(path)
        return left
