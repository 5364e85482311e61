"""Around a tool call: refuse a path at T0, warn of landmines, and record what was written."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from atlas_miners.provenance.contents import read_file
from atlas_miners.provenance.edits import Call
from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlasd.hooks.agents import guard
from atlasd.hooks.agents.event import Event
from atlasd.hooks.agents.occasion import Occasion
from atlasd.hooks.agents.tools import Action, Read, Shell, Write, swapped
from atlasd.text import printable


class _Placed(NamedTuple):
    action: Action
    repo: Repo
    path: str
    """From the root: the file, or the folder of a command."""


def before_call(occasion: Occasion, actions: Sequence[Action]) -> Event | None:
    """Deny the call, or note how things stand and say what the model should know."""
    placed, dialect = _placed(occasion, actions), occasion.dialect
    files = [action.file for action in actions if isinstance(action, Write)]
    with _going_on(occasion):
        for each in placed:
            paths = _will_write(each)
            files += (each.repo.root / path for path in paths)
            if refusal := guard.refusal(each.repo, paths):
                return dialect.deny(printable(refusal))
    if refusal := guard.trespass(files):
        return dialect.deny(printable(refusal))
    warnings = [*filter(None, (_prepare(occasion, each, len(actions) > 1) for each in placed))]
    if not warnings:
        return None
    text = printable("\n\n".join(warnings))
    if dialect.hears_before:
        return dialect.tell(occasion.event["hook_event_name"], text)
    occasion.keep(placed[0].repo, occasion.call().id, text)
    return None


def after_call(occasion: Occasion, actions: Sequence[Action]) -> Event | None:
    """Record what the call wrote, and say what had to wait."""
    if not (placed := _placed(occasion, actions)):
        return None
    said = [occasion.take(placed[0].repo, occasion.call().id)]
    if writing := [each for each in placed if not isinstance(each.action, Read)]:
        call = occasion.call(explained=True)
        with _going_on(occasion):
            said += [_record(_call_for(call, e, len(actions) > 1), e) for e in writing]
    text = printable("\n\n".join(filter(None, said)))
    return occasion.dialect.tell(occasion.event["hook_event_name"], text) if text else None


def _placed(occasion: Occasion, actions: Sequence[Action]) -> list[_Placed]:
    """The file decides the repository: it may lie in a submodule or in another worktree."""
    placed = []
    repos: dict[Path, Repo | None] = {}
    for action in actions:
        place = Path(os.path.realpath(action.folder if isinstance(action, Shell) else action.file))
        folder = place if isinstance(action, Shell) else place.parent
        if folder not in repos:
            repos[folder] = occasion.repo_around(folder)
        if (repo := repos[folder]) and place.is_relative_to(repo.root):
            placed.append(_Placed(action, repo, place.relative_to(repo.root).as_posix()))
    return placed


def _will_write(placed: _Placed) -> list[str]:
    action, repo, path = placed
    if isinstance(action, Shell):
        from atlasd.hooks.agents.shell_writes import plainly_written

        return plainly_written(action.command, repo.root / path, repo.root)
    return [path] if isinstance(action, Write) else []


def _prepare(occasion: Occasion, placed: _Placed, is_one_of_many: bool) -> str | None:
    """Note the state before one action. Returns a warning, if there is one."""
    action, repo, path = placed
    call = _call_for(occasion.call(), placed, is_one_of_many)
    if isinstance(action, Read):
        return guard.warning_on_sight(occasion, repo, [path])
    if isinstance(action, Shell):
        from atlas_miners.provenance.command_text import CommandText
        from atlas_miners.provenance.shell import before_shell

        before_shell(repo, call, action.command, repo.root / path)
        named = CommandText(action.command, repo.root / path).named_files(repo.root)
        return guard.warning_on_sight(occasion, repo, named)
    from atlas_miners.provenance.file_tools import Replacement, before_file_tool

    content = read_file(repo.root / path)
    if content is None or not action.swaps or not (swaps := action.swaps(content)):
        return None
    before_file_tool(repo, call, path, [Replacement(*each) for each in swaps])
    return guard.warning_on_edit(occasion, repo, path, content, swapped(content, swaps))


def _record(call: Call, placed: _Placed) -> str | None:
    """Record one action. Returns a reproach, if a command has written to a path at T0."""
    action, repo, path = placed
    if isinstance(action, Shell):
        from atlas_miners.provenance.shell import after_shell

        written = set(after_shell(repo, call, action.command, repo.root / path))
        # What it plainly writes was checked before it ran.
        return guard.reproach(repo, written and written.difference(_will_write(placed)))
    from atlas_miners.provenance.file_tools import after_file_tool

    after_file_tool(repo, call)
    return None


def _call_for(call: Call, placed: _Placed, is_one_of_many: bool) -> Call:
    """Each file of a patch is noted as a call of its own."""
    return replace(call, id=f"{call.id}:{placed.path!a}") if is_one_of_many else call


@contextmanager
def _going_on(occasion: Occasion) -> Iterator[None]:
    """A mistake in the config must not cost the record, nor a busy ledger the warning."""
    try:
        yield
    except AtlasError as error:
        from atlasd.hooks.failures import note_failure

        note_failure(occasion.dialect.name, error, "left a step out")
