"""The user's commands at points of a run. A hook can refuse and can add text, but never permits."""

import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import cached_property
from typing import IO, Any

from atlas_store.config import Config
from atlas_store.repo import Repo
from atlas_verify.sandbox import Finished, Sandbox, Worker
from atlasd.models.keys import key_variables, masker

_REFUSE = 2
_COULD_NOT_RUN = (126, 127)
_SECONDS = 60
_MAX_CHARACTERS = 8000


class Event(StrEnum):
    """When a hook runs."""

    SESSION_START = "SessionStart"
    PROMPT = "UserPromptSubmit"
    BEFORE_TOOL = "PreToolUse"
    AFTER_TOOL = "PostToolUse"
    SESSION_END = "SessionEnd"


_GUARDS = (Event.PROMPT, Event.BEFORE_TOOL)
_HEARD = (Event.SESSION_START, Event.PROMPT)
"""At these, whatever a hook prints is for the model."""


@dataclass(frozen=True)
class Reaction:
    """What the extensions make of an event."""

    blocked: str | None = None
    """Why the prompt or the call must not go ahead."""
    added: str = ""
    """Text for the model."""

    def __add__(self, other: "Reaction") -> "Reaction":
        added = "\n\n".join(filter(None, (self.added, other.added)))
        return Reaction(self.blocked or other.blocked, added)


@dataclass(frozen=True)
class Hook:
    """One entry of the `hooks` section."""

    name: str
    event: str | None = None
    command: str | None = None
    tools: tuple[str, ...] = ("*",)
    timeout: float = _SECONDS
    sandbox: bool = True
    enabled: bool = True

    def is_for(self, event: Event, tool: str | None) -> bool:
        """Names of tools are matched in any case."""
        wanted = tool is None or any(fnmatchcase(tool.lower(), each.lower()) for each in self.tools)
        return self.enabled and self.event == event and bool(self.command) and wanted


@dataclass
class Hooks:
    """The hooks of one run."""

    repo: Repo
    config: Config
    facts: Mapping[str, str]
    """What every event tells, such as the session."""
    make_sandbox: Callable[[], Sandbox]
    warn: Callable[[str], None]
    cancel: threading.Event

    def __post_init__(self) -> None:
        self._hooks = [Hook(name, **entry) for name, entry in self.config["hooks"].items()]
        for hook in self._hooks:
            if hook.enabled and not (hook.event and hook.command):
                self.warn(f"The hook {hook.name} is not run: it needs an `event` and a `command`.")

    def any_for(self, event: Event, tool: str) -> bool:
        """Whether `fire` would run anything."""
        return any(hook.is_for(event, tool) for hook in self._hooks)

    def fire(self, event: Event, **details: Any) -> Reaction:
        """Run an event's hooks in order, until one refuses."""
        told = {"version": 1, "hook_event_name": event, **self.facts, **details}
        reaction = Reaction()
        for hook in self._hooks:
            if hook.is_for(event, details.get("tool_name")) and not reaction.blocked:
                ran = self._run(hook, event, masker(self.config)(json.dumps(told)))
                reaction += self._react(hook, event, *ran)
        return reaction

    @cached_property
    def _sandbox(self) -> Sandbox:
        return self.make_sandbox()

    def _run(self, hook: Hook, event: Event, told: str) -> tuple[Finished, str]:
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
            given.write(told.encode())
            given.seek(0)
            # An interrupted run still ends, and its last hooks are there to clean up.
            cancel = None if event is Event.SESSION_END else self.cancel
            with self._start(hook, given, errors) as worker:
                finished = worker.finish(hook.timeout, cancel)
            errors.seek(0)
            return finished, errors.read(_MAX_CHARACTERS).decode(errors="replace").strip()

    def _start(self, hook: Hook, given: IO[bytes], errors: IO[bytes]) -> Worker:
        argv, root = ["/bin/sh", "-c", hook.command or ""], self.repo.root
        if hook.sandbox:
            return self._sandbox.start(argv, cwd=root, stdin=given, stderr=errors)
        hidden = key_variables(self.config)
        process = subprocess.Popen(
            argv,
            cwd=root,
            env={name: value for name, value in os.environ.items() if name not in hidden},
            stdin=given,
            stdout=subprocess.PIPE,
            stderr=errors,
            start_new_session=True,
        )
        return Worker(process, has_namespace=False)

    def _react(self, hook: Hook, event: Event, finished: Finished, errors: str) -> Reaction:
        if finished.timed_out:
            return self._failed(hook, event, f"was stopped after {finished.seconds:.0f} s.", True)
        if finished.code == _REFUSE:
            return _objection(hook, event, errors or finished.output.strip()[:_MAX_CHARACTERS])
        if finished.code == 0:
            return _answer(hook, event, finished.output.strip())
        could_not_run = finished.code in _COULD_NOT_RUN
        if finished.code == 1 and not errors:
            return Reaction()  # As `grep -q word && exit 2` ends when all is well.
        how = f"ended with exit code {finished.code}. {errors[-300:]}".rstrip()
        if hook.sandbox and could_not_run:
            how += f" It ran in the sandbox: `hooks.{hook.name}.sandbox: false` lets it out."
        return self._failed(hook, event, how, could_not_run)

    def _failed(self, hook: Hook, event: Event, how: str, is_unchecked: bool) -> Reaction:
        """A guard that could not look has not let anything pass."""
        message = f"The hook {hook.name} {how}"
        self.warn(message)
        return Reaction(message if is_unchecked and event in _GUARDS else None)


def _objection(hook: Hook, event: Event, reason: str) -> Reaction:
    reason = reason or "it gave no reason"
    if event in _GUARDS:
        return Reaction(f"{reason} (hooks.{hook.name})")
    return Reaction(added=f"The hook {hook.name} objects: {reason}")


def _answer(hook: Hook, event: Event, printed: str) -> Reaction:
    """Plain text, or the JSON that a hook written for Claude Code prints."""
    fields = _fields(printed)
    if fields is None:
        return Reaction(added=printed[:_MAX_CHARACTERS] if event in _HEARD else "")
    if fields.get("permissionDecision") in ("deny", "ask") or fields.get("decision") == "block":
        reason = fields.get("permissionDecisionReason") or fields.get("reason") or ""
        return _objection(hook, event, str(reason)[:_MAX_CHARACTERS])
    return Reaction(added=str(fields.get("additionalContext") or "")[:_MAX_CHARACTERS])


def _fields(printed: str) -> dict[str, Any] | None:
    try:
        document = json.loads(printed)
    except (ValueError, RecursionError):
        return None
    if not isinstance(document, dict):
        return None
    specific = document.get("hookSpecificOutput")
    return document | (specific if isinstance(specific, dict) else {})
