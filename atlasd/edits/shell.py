"""Shell commands: permission before, and afterwards the same rules as for an edit."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Self

from atlas_store.errors import UsageError
from atlas_verify.sandbox import Sandbox
from atlasd.edits.aftermath import Aftermath, Watch, is_restrained
from atlasd.edits.cause import Cause
from atlasd.edits.enclosure import enclose, find_bash, programs_of
from atlasd.edits.permission import Action, RefusedError, Request
from atlasd.edits.places import is_passable
from atlasd.edits.process import Process
from atlasd.edits.rules import Ruling, rule_on_command
from atlasd.edits.snapshot import Listing, Snapshot
from atlasd.edits.workspace import Workspace

MAX_COMMAND_BYTES = 100_000
MAX_JOBS = 8


@dataclass(frozen=True, eq=False)
class Job:
    """A command that was started."""

    process: Process
    sandbox: Sandbox
    watch: Watch | None
    """None if it can change nothing."""


class Shell:
    """The commands of one turn. None outlives the `with` block."""

    def __init__(self, workspace: Workspace, hidden_variables: Collection[str] = ()) -> None:
        self.workspace, self._repo = workspace, workspace.repo
        self._hidden_variables = hidden_variables
        self._cleanups = ExitStack()
        self._unfinished: set[Job] = set()
        self._sandboxes: dict[tuple[str, ...] | None, Sandbox] = {}
        self._snapshot: Snapshot | None = None
        self._is_restrained = cache(partial(is_restrained, workspace))
        self._starting = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._cleanups:
            for job in list(self._unfinished):
                self._cleanups.callback(self.finish, job)

    def start(self, command: str, cause: Cause, *, in_background: bool = False) -> Job:
        """Start a command at the root of the worktree, or raise `RefusedError`."""
        _check(command)
        if sum(job.process.code is None for job in list(self._unfinished)) >= MAX_JOBS:
            raise UsageError(f"{MAX_JOBS} commands are running, the limit.", "Stop one first.")
        with self._starting:
            sandbox, watch = self._sandbox(None), None
            if self._permit(command, cause, sandbox) is not Ruling.READ_ONLY:
                watch = self._watch(command, cause, sandbox.confined, in_background)
            try:
                sandbox = self._sandbox(watch.frozen_paths) if watch else sandbox
                worker = sandbox.start(
                    [find_bash(), "-c", command],
                    cwd=self._repo.root,
                    stdin=subprocess.DEVNULL,
                    stderr=subprocess.STDOUT,
                )
            except Exception:
                if watch:  # Else other agents' commands would leave their changes to it.
                    watch.settle(self._listing)
                raise
            self._unfinished.add(job := Job(Process(worker), sandbox, watch))
        return job

    def finish(self, job: Job) -> Aftermath:
        """End a job if it still runs, and deal with what it changed unless that is done."""
        job.process.stop()
        is_first = job in self._unfinished
        self._unfinished.discard(job)
        return job.watch.settle(self._listing) if job.watch and is_first else Aftermath()

    def _permit(self, command: str, cause: Cause, sandbox: Sandbox) -> Ruling:
        permission, grants = self.workspace.permission, sandbox.grants
        opened = [name for name in ("network", "ports", "write") if getattr(grants, name)]
        notes = [f"`sandbox.{name}` is set, so it can reach past the workspace." for name in opened]
        if not sandbox.confined:
            notes = [f"It would run with no sandbox, as {sandbox.support.reason}."]
        rule = partial(
            rule_on_command,
            is_confined=sandbox.confined,
            is_sealed=not notes,
            can_ask=permission.approver is not None,
        )
        if (ruling := rule(permission.mode)) is Ruling.REFUSE:
            cause_text = " ".join(["Plan mode runs no command that could change anything.", *notes])
            raise RefusedError(cause_text, "Use read, grep and glob.")
        # Plan mode asks about no command, but a read-only child may run none that its parent can't.
        if Ruling.ASK in (ruling, rule(permission.granted_mode)):
            fix = "Run Atlas in a terminal, or pass `--permission-mode bypass`."
            if not sandbox.confined:
                fix = f"{notes[0]} {sandbox.support.fix}"
            notes += [f"Plan: {cause.plan}"] if cause.plan else []
            request = Request(Action.COMMAND, "Run a command", command, (*notes,), "this command")
            permission.require(request, fix)
        return ruling

    def _watch(self, command: str, cause: Cause, is_confined: bool, in_background: bool) -> Watch:
        # Only what exists can be mounted read-only. Git does not see an empty folder.
        self._repo.project_path().mkdir(exist_ok=True)
        watch = Watch.begin(
            self.workspace,
            command,
            cause,
            self._listing,
            earlier=self._snapshot,
            freezing=self._is_restrained if is_confined else None,
            in_background=in_background,
        )
        self._snapshot = watch.snapshot
        return watch

    def _sandbox(self, frozen: tuple[str, ...] | None) -> Sandbox:
        if frozen not in self._sandboxes:
            config, hidden = self.workspace.config, self._hidden_variables
            made = enclose(self._repo, config, self._programs, self._scratch, frozen, hidden)
            self._sandboxes[frozen] = made
        return self._sandboxes[frozen]

    def _listing(self) -> Listing:
        return Listing.of(self._repo, self._is_restrained)

    @cached_property
    def _programs(self) -> list[Path]:
        return programs_of(self._repo, self.workspace.config)

    @cached_property
    def _scratch(self) -> Path:
        folder = tempfile.TemporaryDirectory(prefix="atlas-shell-", ignore_cleanup_errors=True)
        return Path(self._cleanups.enter_context(folder)).resolve()


def _check(command: str) -> None:
    if not command.strip() or not is_passable(command):
        raise UsageError("The command is empty, or is not text.", "Give a shell command.")
    if len(os.fsencode(command)) > MAX_COMMAND_BYTES:
        raise UsageError(
            f"The command is longer than {MAX_COMMAND_BYTES:,} bytes, the limit.",
            "Write it to a file, and run that.",
        )
