"""Taking checkpoints back. What a person has changed since stays, and git is never written."""

import json
import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from atlas_store.errors import UsageError
from atlas_store.ledger import has_ledger, open_ledger
from atlas_store.repo import Repo
from atlasd.edits.cause import Cause, new_id
from atlasd.edits.checkpoints import Checkpoints, Entry, LostError
from atlasd.edits.disk import Swap, Version, exclusively, version_at
from atlasd.edits.lines import merged, patch_of
from atlasd.edits.places import is_project_file

UNDO = "undo"
"""The tool of an undo's own checkpoint, by which it can be redone."""
_OPEN = f"tool != '{UNDO}' AND undone_by IS NULL"
_OPEN_OR_KEPT = f"tool != '{UNDO}' AND (undone_by IS NULL OR is_kept)"
_LATEST = "(SELECT {} FROM checkpoints WHERE worktree = ?1 AND {} ORDER BY number DESC LIMIT 1)"
_CONFLICT = "it has since been changed in the same place"
_UNSURE = "you may have saved it while a command ran"
_LOST = "its earlier content was not kept, or has been pruned"
_BLOCKED = "something else is now at its path"


@dataclass(frozen=True)
class Kept:
    """A file that was left as it is."""

    path: str
    reason: str
    can_force: bool


@dataclass(frozen=True)
class Undone:
    """What an undo did, or would do."""

    turns: tuple[str, ...] = ()
    """Those that it took back, whole or in part. With none, there was nothing to undo."""
    restored: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    """Of the restored paths, those at which there is now no file."""
    kept: tuple[Kept, ...] = ()
    diff: str = field(default="", repr=False)


class _KeptError(Exception):
    """A file cannot be restored. The argument is the reason."""


def undo_latest(
    repo: Repo, *, one_step: bool = False, force: bool = False, dry_run: bool = False
) -> Undone:
    """Take back the last turn that still stands, or only its last checkpoint."""
    column = "number" if one_step else "turn"
    return _undo(repo, f"{_OPEN} AND {column} = {_LATEST.format(column, _OPEN)}", force, dry_run)


def undo_turn(repo: Repo, turn: str, *, force: bool = False, dry_run: bool = False) -> Undone:
    """Take back one turn, also the files that an earlier undo kept."""
    return _undo(repo, f"{_OPEN_OR_KEPT} AND turn = ?", force, dry_run, turn)


def undo_session(
    repo: Repo,
    session: str,
    after_step: int = -1,
    *,
    children: Collection[str] = (),
    force: bool = False,
    dry_run: bool = False,
) -> Undone:
    """Take back what a session wrote after one of its steps, and all that `children` wrote."""
    whose = "session = ? AND step > ? OR session IN (SELECT value FROM json_each(?))"
    values = (session, after_step, json.dumps(list(children)))
    return _undo(repo, f"{_OPEN_OR_KEPT} AND ({whose})", force, dry_run, *values)


def redo(repo: Repo, *, force: bool = False, dry_run: bool = False) -> Undone:
    """Take back the last undo that still stands."""
    standing = f"tool = '{UNDO}' AND (undone_by IS NULL OR is_kept AND {force:d})"
    return _undo(
        repo, f"{standing} AND number = {_LATEST.format('number', standing)}", force, dry_run
    )


def _undo(repo: Repo, condition: str, force: bool, dry_run: bool, *values: object) -> Undone:
    if not has_ledger(repo):
        return Undone()
    with exclusively(repo), open_ledger(repo) as ledger:
        checkpoints = Checkpoints(repo, ledger)
        entries = checkpoints.entries(condition, *values)
        swaps, kept = _plan(repo, entries, force)
        if entries and not dry_run:
            _carry_out(checkpoints, entries, swaps, {each.path for each in kept})
    return Undone(
        tuple(dict.fromkeys(entry.turn for entry in entries)),
        tuple(swap.path for swap in swaps),
        tuple(swap.path for swap in swaps if swap.after is None),
        tuple(kept),
        patch_of(swaps).decode(errors="replace") if dry_run else "",
    )


def _carry_out(
    checkpoints: Checkpoints, entries: Sequence[Entry], swaps: Sequence[Swap], kept: set[str]
) -> None:
    ledger, is_redo = checkpoints.ledger, entries[0].tool == UNDO
    number = checkpoints.apply(new_id(), Cause(UNDO, ""), swaps) if swaps else 0
    with ledger.transaction():
        ledger.execute_many(
            "UPDATE checkpoints SET undone_by = ?, is_kept = ? WHERE number = ? AND path = ?",
            [(number, e.path in kept, e.number, os.fsencode(e.path)) for e in entries],
        )
        if is_redo:
            ledger.execute("UPDATE checkpoints SET undone_by = 0 WHERE number = ?", (number,))
            ledger.execute_many(
                "UPDATE checkpoints SET undone_by = NULL WHERE undone_by = ? AND path = ?",
                [(e.number, os.fsencode(e.path)) for e in entries if e.path not in kept],
            )


def _plan(repo: Repo, entries: Iterable[Entry], force: bool) -> tuple[list[Swap], list[Kept]]:
    by_path: dict[str, list[Entry]] = {}
    for entry in entries:
        by_path.setdefault(entry.path, []).append(entry)
    swaps: list[Swap] = []
    kept = []
    for path in sorted(by_path):
        try:
            now = _present(repo, path)
            if (earlier := _before(repo, by_path[path], now, force)) != now:
                swaps.append(Swap(path, now, earlier))
        except _KeptError as error:
            kept.append(Kept(path, str(error), str(error) in (_CONFLICT, _UNSURE)))
        except LostError:
            kept.append(Kept(path, _LOST, can_force=False))
    going = {swap.path for swap in swaps if swap.after is None}
    blocked = {swap.path for swap in swaps if swap.after and _is_blocked(repo, swap.path, going)}
    kept += [Kept(path, _BLOCKED, can_force=False) for path in sorted(blocked)]
    return [swap for swap in swaps if swap.path not in blocked], kept


def _present(repo: Repo, path: str) -> Version | None:
    if is_project_file(path):
        raise _KeptError("only a person changes it")
    try:
        return version_at(repo.root, path)
    except UsageError:
        if (repo.root / path).is_dir():
            return None
        raise _KeptError(_BLOCKED) from None


def _is_blocked(repo: Repo, path: str, going: set[str]) -> bool:
    """Whether a folder that stays has the file's place, or a file or link has its folder's."""
    place = repo.root / path
    in_the_way = [
        above for above in place.parents[: path.count("/")] if above.is_symlink() or above.is_file()
    ]
    if not in_the_way and place.is_dir() and not place.is_symlink():
        in_the_way = [p for p in place.rglob("*") if p.is_symlink() or not p.is_dir()] or [place]
    return any(each.relative_to(repo.root).as_posix() not in going for each in in_the_way[::-1])


def _before(
    repo: Repo, entries: Iterable[Entry], now: Version | None, force: bool
) -> Version | None:
    """The file without the changes of these entries, which are latest first."""
    for entry in entries:
        before = entry.before.load(repo)
        if now == before:
            continue
        try:
            if not entry.is_sure and not force:
                raise _KeptError(_UNSURE)
            now = _without(now, before, entry.after.load(repo))
        except _KeptError:
            if not force:
                raise
            now = before
    return now


def _without(now: Version | None, before: Version | None, after: Version | None) -> Version | None:
    """`now`, less the change from `before` to `after`."""
    if now is None or after is None:
        if now is not after:
            raise _KeptError(_CONFLICT)
        return before
    if now.content == after.content and now.is_link == after.is_link:
        content = before.content if before else None
    elif before and before.content == after.content:
        content = now.content
    elif not (before and before.is_text and after.is_text and now.is_text) or (
        (content := merged(after.content, now.content, before.content)) is None
    ):
        raise _KeptError(_CONFLICT)
    if before is None or content is None:
        return None
    return Version(content, now.mode if before.mode == after.mode else before.mode)
