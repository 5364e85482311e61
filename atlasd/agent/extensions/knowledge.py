"""Tools for what Atlas knows of the repository, and for adding to it."""

import json
import posixpath
from functools import partial, reduce
from pathlib import Path

from atlas_miners.index import query
from atlas_miners.likely_secrets import find_secrets
from atlas_store.errors import AtlasError, UsageError
from atlas_verify.sandbox import probe
from atlasd.agent.context.instructions import OWN_FILE
from atlasd.agent.context.summaries import Summarise, subject_at, summary_of
from atlasd.agent.tool import Call, Outcome, Tool, parameters
from atlasd.agent.tools.calls import cause_of
from atlasd.edits import Action, Consent, Edit, Mode, RefusedError, Request, Workspace
from atlasd.queries import QUERIES, Asking, Query

_MAX_NOTE_CHARACTERS = 500
_SCOPE = "Polygraph and receipts"
_HEADING = "# Notes for agents\n\n"


def query_tools(workspace: Workspace) -> list[Tool]:
    """Atlas's queries. Plan mode has none that runs the project's tests."""

    def run(asked: Query, call: Call) -> Outcome:
        if asked.runs_code:
            _permit_tests(workspace, f"{asked.name} {json.dumps(dict(call.arguments))}")
        answer = asked.ask(Asking(workspace.repo, cancelled=call.cancel.is_set), call.arguments)
        return Outcome(answer.text, failed=answer.is_error)

    return [
        Tool(each.name, each.description, each.parameters, partial(run, each))
        for each in QUERIES
        if not each.writes
        if not (each.runs_code and workspace.permission.mode is Mode.PLAN)
    ]


def _permit_tests(workspace: Workspace, detail: str) -> None:
    """They run in a copy, so only what they could reach beyond it calls for more than an edit."""
    permission, sandbox = workspace.permission, workspace.config["sandbox"]
    is_confined = sandbox["enabled"] and probe().kind is not None
    is_open = any(sandbox[name] for name in ("network", "ports", "write"))
    is_sealed = permission.mode is Mode.ACCEPT_EDITS and not is_open
    if not is_confined or not (is_sealed or permission.mode is Mode.BYPASS):
        notes = () if is_confined else ("There is no sandbox: they run with your rights.",)
        permission.require(Request(Action.OTHER, "Run the project's tests", detail, notes, _SCOPE))


def summary_tool(workspace: Workspace, summarise: Summarise) -> Tool:
    """A cheaper way to learn what code is for than to read it."""
    repo = workspace.repo

    def run(call: Call) -> Outcome:
        path = posixpath.normpath(repo.root / call.arguments["path"])
        path = "." if path == str(repo.root) else repo.relative(path)
        find = partial(subject_at, path=path, symbol=call.arguments.get("symbol") or None)
        if summary := summary_of(repo, query(repo, workspace.config, find), summarise):
            return Outcome(summary)
        raise AtlasError(f"There is no summary of {path}.", "Read it instead.")

    description = "A few sentences, by a model, on a folder, a file or a symbol in a file."
    schema = parameters("path", path={"type": "string"}, symbol={"type": "string"})
    return Tool("summary", description, schema, run)


def remember_tool(workspace: Workspace) -> Tool:
    """Every later run is told what is in ATLAS.md, so only a person can add to it."""
    waiting: dict[str, Path] = {}

    def run(call: Call) -> Outcome:
        note = " ".join(call.arguments["note"].split()).removeprefix("- ")
        if not note or find_secrets(note):
            raise UsageError("The note is empty or holds a secret.", "State the fact without it.")
        before = workspace.read(OWN_FILE)
        if note in waiting or note.lower() in (before or b"").decode(errors="replace").lower():
            return Outcome(f"{OWN_FILE} already says that.")
        edit = Edit(OWN_FILE, before, reduce(_with_note, [*waiting, note], before))
        earlier = list(workspace.proposals)
        try:
            written = workspace.write([edit], cause_of(call, "remember"), consent=Consent.ASK)
        except RefusedError as refusal:
            # A note is beside the task, which is not blocked for want of it.
            if patches := [each for each in workspace.proposals if each not in earlier]:
                # Two patches to the end of one file would not both apply, so the last holds all.
                for superseded in set(waiting.values()).intersection(earlier):
                    workspace.proposals.remove(superseded)
                waiting[note] = patches[0]
            return Outcome(f"{refusal.cause} {refusal.fix}")
        return Outcome(f"Added to {OWN_FILE}.", changed=tuple(written.paths), diff=written.diff)

    description = (
        f"Propose a line for {OWN_FILE}, which every later session reads: a lasting fact that was "
        "hard to find, or a rule that the user gave."
    )
    schema = parameters("note", note={"type": "string", "maxLength": _MAX_NOTE_CHARACTERS})
    return Tool("remember", description, schema, run, writes=True)


def _with_note(before: bytes | None, note: str) -> bytes:
    """One more item at the end, with the file's own line ends."""
    text = before or _HEADING.encode()
    end = b"\r\n" if b"\r\n" in text else b"\n"
    text += b"" if text.endswith(b"\n") else end
    last = text.splitlines()[-1]
    gap = end if last.strip() and not last.startswith((b"- ", b"  ")) else b""
    return text + gap + f"- {note}".encode(errors="replace") + end
