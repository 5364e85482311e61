"""The Sentinel's look at one change."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from atlas_miners.forge import Forge, pull_request_of
from atlas_miners.patches import FilePatch, patch_between
from atlas_miners.roles import is_bookkeeping, is_test
from atlas_miners.sentinel import window
from atlas_miners.sentinel.reversal import (
    Line,
    Reversal,
    claimed_lines,
    find_reversals,
    moved_lines,
)
from atlas_miners.sentinel.subject import Subject
from atlas_miners.sentinel.window import Shipped
from atlas_store import git
from atlas_store.errors import AtlasError, GitError

MAX_FILES = 1000
REVERT_MEMORY_DAYS = 365
"""For how long reverted code is remembered."""

_DAY = 86400
_FEW_LINES = 3
"""Fewer lines that only come or only go, such as an import, are no more than a coincidence."""
_FEW_LINES_OF_A_PART = 5
_INERT = re.compile(
    rb"""\s*(?: [\#/@"'] | \*(?:\s|/|$)
      | import\b | from\s.*\bimport\b | (?:pub\S*\s+)?use\s
      | (?:(?:const|let|var)\s.*=\s*)?require(?:_relative)?\W+["']
      | (?!(?:return|break|continue|raise)\b)\w+[,;]?\s*$
    )""",
    re.VERBOSE,
)
"""A line that is a comment, an annotation, an import or an item of a list."""
_DIGITS = re.compile(rb"[\d.]+(?:-?(?:dev|rc|alpha|beta|a|b|SNAPSHOT)[\d.]*)?")


class Finding(NamedTuple):
    """One file in which a change undoes one commit."""

    path: str
    shipped: Shipped
    reversal: Reversal
    pull_request: int | None = None
    link: str | None = None

    @property
    def line(self) -> int:
        """Where it begins, after the change."""
        return max(self.reversal.hunks[0].new_start, 1)

    @property
    def diff(self) -> str:
        """The removed and added lines that do it, with likely secrets hidden."""
        from atlas_miners.likely_secrets import masked

        rows = (
            sign + text.rstrip()
            for hunk in self.reversal.hunks
            for sign, side in ((b"-", hunk.removed), (b"+", hunk.added))
            for text in side
        )
        return masked(b"\n".join(rows).decode(errors="replace"))


class Watch(NamedTuple):
    """What the Sentinel saw."""

    findings: list[Finding]
    files: int
    blind_spot: AtlasError | None = None
    """Why it could not see the whole window."""

    @property
    def caveats(self) -> list[str]:
        """The blind spot in words, with its cure."""
        return [f"{self.blind_spot.cause} {self.blind_spot.fix}"] if self.blind_spot else []


def watch(subject: Subject, days: float) -> Watch:
    """Find where a change undoes what others shipped in the days before it."""
    if subject.is_revert:
        return Watch([], 0)
    findings: list[Finding] = []
    files: set[str] = set()
    try:
        for parent in subject.parents:
            change = subject.patch_from(parent)
            if len(change) > MAX_FILES and len(subject.parents) == 1:
                cause = f"The change has more than {MAX_FILES:,} files, which is the limit."
                return Watch([], 0, AtlasError(cause, "Commit it in parts."))
            files.update(file.path for file in change)
            if change:
                findings += _named(subject, parent, _in_change(subject, parent, change, days))
    except GitError:
        if not any(subject.repo.common_dir.glob("objects/pack/*.promisor")):
            raise
        cause = "This partial clone lacks the contents of recent commits."
        return Watch(
            [], 0, AtlasError(cause, "`git log -p --since=1.year >/dev/null` brings them.")
        )
    return Watch(findings, len(files), _cut_short(subject, days))


def _in_change(
    subject: Subject, parent: str, change: Sequence[FilePatch], days: float
) -> list[Finding]:
    repo, found = subject.repo, []
    if len(subject.parents) > 1:
        others = (other for other in subject.parents if other != parent)
        bases = {
            other: repo.git("merge-base", parent, other, ok=(0, 1)).decode().strip()
            for other in others
        }
        return _in_merge(subject, parent, change, bases, days)
    if picked := subject.replayed:
        bases = {picked: repo.find_commit(f"{picked}^") or ""}
        found = _in_merge(subject, parent, change, bases, days)
    found += _in_commit(subject, change, days)
    return list({(each.path, each.shipped.id): each for each in found}.values())


def _in_commit(subject: Subject, change: Sequence[FilePatch], days: float) -> list[Finding]:
    repo, moved = subject.repo, moved_lines(change)
    recent = window.since(repo, subject.parents[0], subject.time - days * _DAY)
    found = list(_compare(subject, change, moved, recent))
    if reverts := window.reverts_before(repo, recent, subject.time - REVERT_MEMORY_DAYS * _DAY):
        older = _compare(subject, change, moved, ["--no-walk", *reverts])
        found += [each for each in older if each.reversal.restores]
    return [each for each in found if _is_telling(each) or _undoes_all(subject, each, found)]


def _in_merge(
    subject: Subject, parent: str, change: Sequence[FilePatch], others: dict[str, str], days: float
) -> list[Finding]:
    """What the merge drops of one side. What both sides had, either was free to undo.

    `others` has each other side with the commit that it starts from, if there is one.
    """
    repo, ignored = subject.repo, moved_lines(change)
    for other, base in others.items():
        if base:
            ignored |= claimed_lines(patch_between(repo, base, other))
    recent = window.since(repo, parent, subject.time - days * _DAY)
    found = _compare(subject, change, ignored, [*recent, *(f"^{other}" for other in others)])
    return [each for each in found if not is_bookkeeping(each.path)]


def _compare(
    subject: Subject, change: Sequence[FilePatch], ignored: set[Line], revisions: Sequence[str]
) -> Iterator[Finding]:
    paths = {file.old_path or file.path for file in change}
    history = window.patches_by_file(subject.repo, revisions, paths)
    for file in change:
        earlier = history[file.old_path or file.path]
        for index, reversal in find_reversals(file, ignored, [patch for _, patch in earlier]):
            if not subject.wrote(shipped := earlier[index][0]):
                yield Finding(file.path, shipped, reversal)


def _is_telling(finding: Finding) -> bool:
    """Whether it is alarming even if the rest of the commit stands."""
    reversal = finding.reversal
    restored, removed = (
        {_DIGITS.sub(b"", text) for added, text in reversal.lines if added is side}
        for side in (True, False)
    )
    is_release = restored == removed and all(b"version" in text.lower() for text in restored)
    if is_release or is_bookkeeping(finding.path):
        return False
    enough = _FEW_LINES if reversal.whole else _FEW_LINES_OF_A_PART
    if (restored and removed) or len(reversal.lines) >= enough:
        return True
    return reversal.whole and _changes_behaviour(finding)


def _changes_behaviour(finding: Finding) -> bool:
    """A fix can be a single statement."""
    from atlas_miners.syntax.languages import language_of

    is_product = language_of(finding.path) is not None and not is_test(finding.path)
    return is_product and any(not _INERT.match(text) for text in finding.reversal.texts)


def _undoes_all(subject: Subject, finding: Finding, found: Sequence[Finding]) -> bool:
    """Whether nothing of substance is left of the commit."""
    commit = finding.shipped.id
    undone = {each.path for each in found if each.shipped.id == commit and each.reversal.whole}
    if finding.path not in undone or all(map(is_bookkeeping, undone)):
        return False
    options = ("-r", "-z", "--root", "--no-commit-id", "--name-only")
    touched = git.fields(subject.repo.git("diff-tree", *options, commit, "--"))
    return all(path in undone or is_bookkeeping(path) for path in touched)


def _named(subject: Subject, parent: str, findings: list[Finding]) -> list[Finding]:
    if not findings:
        return []
    forge, commits = Forge.of(subject.repo), {each.shipped.id for each in findings}
    numbers = {commit: pull_request_of(subject.repo, commit, parent) for commit in commits}
    return [
        each._replace(
            pull_request=(number := numbers[each.shipped.id]),
            link=forge.link(each.shipped.id, number) if forge else None,
        )
        for each in sorted(findings, key=lambda each: -each.shipped.time)
    ]


def _cut_short(subject: Subject, days: float) -> AtlasError | None:
    repo, tip = subject.repo, subject.commit or "".join(subject.parents[:1])
    if tip and repo.is_shallow and window.since(repo, tip, subject.time - days * _DAY) == [tip]:
        cause = f"This clone is shallow, and lacks some of the last {days:g} days."
        return AtlasError(cause, f"Run `git fetch --shallow-since={days * 2:.0f}.days`.")
    return None
