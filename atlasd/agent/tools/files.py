"""`read`, `write` and `edit`."""

import os
from collections.abc import Iterable
from pathlib import Path

from atlas_miners.likely_secrets import masked
from atlas_store.errors import UsageError
from atlas_store.words import counted
from atlasd.agent.tool import Call, Outcome, Tool, parameters
from atlasd.agent.tools.calls import (
    MAX_ANSWER_CHARACTERS,
    PLAN,
    cause_of,
    output_folder,
    shortened,
)
from atlasd.agent.tools.matching import replaced
from atlasd.agent.tools.rewriting import as_seen, encoded, rewritten, split
from atlasd.edits import Edit, StaleError, Workspace, Written
from atlasd.edits.lines import differences
from atlasd.edits.places import readable_path, writable_path
from atlasd.models.keys import HIDDEN

MAX_LINES = 2000
_MAX_LINE_CHARACTERS = 2000
_RETRIES = 20
_MASK = "[hidden]"
_TEXT = {"type": "string"}
_COUNT = {"type": "integer", "minimum": 1}


class Files:
    """The file tools of one turn, which remember what the model has seen."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._repo = workspace, workspace.repo
        self._seen: dict[str, int] = {}

    def tools(self) -> list[Tool]:
        """The three tools."""
        read = parameters("path", path=_TEXT, offset=_COUNT, limit=_COUNT)
        write = parameters("path", "content", path=_TEXT, content=_TEXT, plan=PLAN)
        edit = parameters(
            "path",
            "old",
            "new",
            path=_TEXT,
            old=_TEXT,
            new=_TEXT,
            all={"type": "boolean"},
            plan=PLAN,
        )
        return [
            Tool(
                "read",
                "Show a file with line numbers, from line `offset`, or list a folder. "
                "Paths start at the repository's root.",
                read,
                self._read,
            ),
            Tool(
                "write",
                "Create a file, or replace all of one. Prefer `edit` for a file that exists.",
                write,
                self._write,
                writes=True,
            ),
            Tool(
                "edit",
                "Replace `old` with `new` in a file. `old` is the file's own text, without line "
                "numbers, and must match at one place only, unless `all` is set.",
                edit,
                self._edit,
                writes=True,
            ),
        ]

    def expect_changes(self, paths: Iterable[str]) -> None:
        """The model's own command has changed these files, so that is no news to it."""
        for path in paths:
            self._seen.pop(path, None)

    def _read(self, call: Call) -> Outcome:
        typed = call.arguments["path"]
        first = int(call.arguments.get("offset", 1))
        limit = min(int(call.arguments.get("limit", MAX_LINES)), MAX_LINES)
        saved = output_folder(self._repo, call)
        if Path(typed).parent == saved and os.path.isfile(typed):
            return Outcome(_numbered(as_seen(Path(typed).read_bytes()), first, limit))
        path = readable_path(self._repo, typed)
        if (folder := self._repo.root / path).is_dir():
            names = sorted(entry.name + "/" * entry.is_dir() for entry in folder.iterdir())
            return Outcome(_numbered("\n".join(names), first, limit))
        content = self._existing(path)
        self._seen[path] = hash(content)
        return Outcome(_numbered(as_seen(content), first, limit))

    def _write(self, call: Call) -> Outcome:
        path, text = writable_path(self._repo, call.arguments["path"]), call.arguments["content"]
        before = self._workspace.read(path)
        is_theirs = path in self._workspace.company.changed_beside(self._workspace.member)
        seen = self._seen.get(path, None if is_theirs else hash(before))
        if seen != hash(before) and before is not None:
            raise StaleError(path)
        after = rewritten(before, text) if before and b"\0" not in before else encoded(text)
        written = self._save(Edit(path, before, after), call, "write")
        self._seen[path] = hash(after)
        verb = "Created" if before is None else "Replaced"
        return _outcome(written, f"{verb} {path} ({counted(len(split(text)), 'line')}).")

    def _edit(self, call: Call) -> Outcome:
        # An edit names its place by text, so it can be made again on what another has written.
        for _ in range(_RETRIES):
            try:
                return self._edit_once(call)
            except StaleError:
                continue
        return self._edit_once(call)

    def _edit_once(self, call: Call) -> Outcome:
        path = writable_path(self._repo, call.arguments["path"])
        old, new = call.arguments["old"], call.arguments["new"]
        before = self._existing(path)
        seen = as_seen(before)
        text = replaced(seen, old, new, everywhere=call.arguments.get("all", False))
        after = rewritten(before, text)
        written = self._save(Edit(path, before, after), call, "edit")
        if self._seen.get(path) == hash(before):
            self._seen[path] = hash(after)
        lines = [str(each.new.start + 1) for each in differences(split(seen), split(text))]
        return _outcome(written, f"Edited {path} at line {', '.join(lines[:10])}.")

    def _existing(self, path: str) -> bytes:
        if (content := self._workspace.read(path)) is None:
            raise UsageError(f"There is no file {path}.", "`glob` finds files; `write` makes one.")
        if b"\0" in content:
            cause = f"{path} is binary or UTF-16 ({len(content):,} bytes)."
            raise UsageError(cause, "Use a shell command for it.")
        return content

    def _save(self, edit: Edit, call: Call, tool: str) -> Written:
        before, after = as_seen(edit.before or b""), as_seen(edit.after or b"")
        # A saved session, and so a resumed one, has this in place of each secret.
        masks = [HIDDEN, _MASK] if _MASK in after and masked(before) != before else [HIDDEN]
        if before and any(after.count(mask) > before.count(mask) for mask in masks):
            raise UsageError(
                f"{edit.path} holds a secret, which is hidden from you. This would overwrite it.",
                "Use `edit` on other text, and leave that as it is.",
            )
        return self._workspace.write([edit], cause_of(call, tool))


def _outcome(written: Written, done: str) -> Outcome:
    if not written.paths:
        return Outcome("Nothing was changed: the file already reads so.")
    if written.landmines:
        names = ", ".join(each.symbol for each in written.landmines)
        done += f" Careful mode applies to {names}: tests must cover this change."
    return Outcome(done, changed=written.paths, diff=written.diff)


def _numbered(text: str, first: int, limit: int) -> str:
    lines = split(text)
    if first > len(lines):
        return f"[It has only {counted(len(lines), 'line')}.]" if lines else "[It is empty.]"
    rows, room = [], MAX_ANSWER_CHARACTERS
    for number, line in enumerate(lines[first - 1 :][:limit], first):
        row = f"{number}\t" + shortened(line.removesuffix("\n"), _MAX_LINE_CHARACTERS)
        if (room := room - len(row) - 1) < 0:
            break
        rows.append(row)
    if (last := first + len(rows) - 1) < len(lines):
        rows.append(f"[Lines {first} to {last} of {len(lines)}. Go on with `offset` {last + 1}.]")
    return "\n".join(rows)
