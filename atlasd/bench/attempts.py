"""One attempt at one task: work in an isolated copy, then the verdict of the deciding tests."""

import math
import os
import shlex
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from atlas_store import git
from atlas_store.config import Config
from atlas_store.errors import AtlasError, UsageError
from atlas_store.files import write_atomically
from atlas_store.repo import Repo
from atlas_verify.polygraph.command_runner.transcript import Transcript
from atlas_verify.sandbox import Grants, Sandbox, Support
from atlasd.agent import task as agent
from atlasd.agent.events import Event, Stop
from atlasd.agent.run import run_agent
from atlasd.bench.copies import is_solving, work_done
from atlasd.bench.entrants import Entrant, OneModel
from atlasd.bench.environments import Stage, is_approved, overlaid, staged
from atlasd.bench.judging import shortfall
from atlasd.bench.tasks import Task, Verdict
from atlasd.edits import Mode, Permission
from atlasd.models.asking import ContextOverflowError, ModelError, ModelInfo, Models, Reply, Request
from atlasd.models.budget import Budget, Caps, OverBudgetError
from atlasd.templates import render

_HISTORY_COMMITS = 200
# The last two run in a process of their own, which would import the user's present code.
_TOOLS_OFF = ("web_fetch", "configure", "remember", "polygraph", "receipts")
_CANNOT_START = (126, 127)


@dataclass(frozen=True)
class Attempt:
    """What an entrant did with a task."""

    verdict: Verdict
    reason: str = ""
    is_out_of_money: bool = False
    """Whether the caller's cap on dollars ended the work. What was done by then is judged."""
    events: tuple[Event, ...] = ()
    replies: tuple[Reply, ...] = ()
    patch: bytes = b""
    usd: float | None = None
    tokens: int = 0
    seconds: float = 0.0

    @property
    def fingerprint(self) -> str | None:
        return self.replies[-1].fingerprint if self.replies else None


def attempt_task(
    repo: Repo,
    config: Config,
    task: Task,
    entrant: Entrant,
    budget: Budget,
    *,
    models: Models | None = None,
) -> Attempt:
    """Let an entrant try, and judge it. Only spending is recorded. Any thread may call this.

    `budget` caps the money, and config the steps and minutes. `models` stands in for the binding.
    """
    if not is_approved(repo, config, task.setup):
        cause = f"The set-up command of task {task.id} is not approved: {task.setup}"
        raise UsageError(cause, "Review it with `atlas bench run`.")
    return attempt_approved(repo, config, task, entrant, budget, models=models)


def attempt_approved(
    repo: Repo,
    config: Config,
    task: Task,
    entrant: Entrant,
    budget: Budget,
    controls: agent.Controls | None = None,
    models: Models | None = None,
) -> Attempt:
    """`attempt_task` for a caller that has seen to approval, which a cluster's worker cannot."""
    controls, work = controls or agent.Controls(), Attempt(Verdict.UNJUDGED, usd=0.0)
    prompt = render("prompts/bench-task.v1.txt", statement=task.statement)
    try:
        with staged(repo, config, task, controls.cancel, _HISTORY_COMMITS) as stage:
            started = time.monotonic()
            if entrant.binding:
                models = models or OneModel(repo, config, entrant.binding)
                work = _by_model(stage, prompt, _Witness(models), budget, controls)
            else:
                work = _by_command(stage, prompt, entrant.command, budget, controls)
            work = replace(work, seconds=round(time.monotonic() - started, 3))
            work = replace(work, patch=work_done(stage.repo, task.base, is_solving))
        if work.verdict is Verdict.UNJUDGED:
            return work
        fault = "changed no source"
        if work.patch:
            fault = shortfall(repo, config, task, work.patch, controls.cancel)
    except AtlasError as error:
        return replace(work, verdict=Verdict.UNJUDGED, reason=error.cause)
    if fault:
        return replace(work, reason="; ".join(filter(None, (fault, work.reason))))
    return replace(work, verdict=Verdict.RESOLVED, reason="")


@dataclass
class _Witness:
    """`Models` that keeps the replies, and the error of the last call if it had one."""

    models: Models
    replies: list[Reply] = field(default_factory=list)
    error: AtlasError | None = None

    def ask(self, role: str, request: Request, **options: Any) -> Reply:
        try:
            reply = self.models.ask(role, request, **options)
        except AtlasError as error:
            self.error = error
            raise
        self.error = None
        self.replies.append(reply)
        return reply

    def has(self, role: str) -> bool:
        return self.models.has(role)

    def info(self, role: str) -> ModelInfo:
        return self.models.info(role)

    def stronger(self, role: str) -> None:
        return None


def _by_model(
    stage: Stage, prompt: str, witness: _Witness, budget: Budget, controls: agent.Controls
) -> Attempt:
    # The network, a hook or an MCP server could each fetch the real change.
    config = overlaid(stage.config, sandbox={"network": False}, trust={"caps": {}})
    config = replace(config, values={**config.values, "hooks": {}, "mcp": {}})
    limits = config["agent"]
    seconds, unpriced = 60 * config["bench"]["task_minutes"], limits["max_unpriced_tokens"]
    own = budget.child(Caps(limits["max_steps"], seconds, unpriced_tokens=unpriced))
    events: list[Event] = []
    permission = Permission(Mode.BYPASS)
    given = agent.Surroundings(config, witness, permission, own, events.append, controls)
    result = run_agent(stage.repo, agent.Task(prompt, disabled_tools=_TOOLS_OFF), given)
    error = witness.error
    is_outage = isinstance(error, ModelError) and not isinstance(error, ContextOverflowError)
    last = witness.replies[-1] if witness.replies else None
    # An error that follows a sound call of a tool is Atlas's or the machine's.
    is_ours = result.stop is Stop.ERROR and not error and last and last.message.calls
    is_void = is_outage or is_ours or result.stop is Stop.INTERRUPTED or not last
    return Attempt(
        Verdict.UNJUDGED if is_void else Verdict.UNRESOLVED,
        error.cause if error and result.stop is not Stop.INTERRUPTED else result.reason,
        isinstance(error, OverBudgetError) and error.cap == "usd",
        tuple(events),
        tuple(witness.replies),
        usd=own.used.usd,
        tokens=own.used.tokens,
    )


def _by_command(
    stage: Stage, prompt: str, command: str, budget: Budget, controls: agent.Controls
) -> Attempt:
    """It is the user's own program, and needs their keys and network, so it is not confined."""
    root = stage.repo.root
    statement, cost = (root.parent / f"{root.name}.{name}" for name in ("statement", "cost"))
    statement.write_text(prompt, encoding="utf-8", errors="replace")
    grants = Grants.of(stage.config, root)
    environment = git.clean_environment() | {
        "PWD": str(root),
        "OLDPWD": str(root),
        "ATLAS_BENCH_STATEMENT": str(statement),
        "ATLAS_BENCH_COST": str(cost),
        "ATLAS_BENCH_MAX_COST": f"{budget.caps.usd or 0:g}",
    }
    if python := stage.project.python:
        shims = root.parent / f"{root.name}.bin"
        _write_shims(shims, python, grants.environment(offline=False)["PYTHONPATH"])
        environment["PATH"] = f"{shims}:{environment.get('PATH', os.defpath)}"
    done = Sandbox(Support(None, "", ""), grants, environment).run(
        ["/bin/sh", "-c", command],
        cwd=root,
        seconds=60 * stage.config["bench"]["task_minutes"],
        stdin=statement.read_bytes(),
        cancelled=controls.cancel,
    )
    usd = None
    with suppress(OSError, ValueError):
        told = float(cost.read_text(encoding="utf-8-sig"))
        usd = told if 0 <= told < math.inf else None
    if controls.cancel.is_set():
        return Attempt(Verdict.UNJUDGED, "Interrupted.", usd=usd)
    if done.timed_out or not done.code:
        return Attempt(Verdict.UNRESOLVED, "it ran out of time" * done.timed_out, usd=usd)
    said = f"it exited with {done.code}: {Transcript.of(done).ending.rpartition(chr(10))[2]}"
    # One that fails and leaves the files as they were is more likely logged out than beaten.
    is_void = done.code in _CANNOT_START or not stage.repo.git("status", "--porcelain")
    return Attempt(Verdict.UNJUDGED if is_void else Verdict.UNRESOLVED, said, usd=usd)


def _write_shims(folder: Path, python: str, import_path: str) -> None:
    """An agent that is itself written in Python must not import the copy's code. Its tests must."""
    for name, words in {"python": "", "python3": "", "pytest": "-m pytest"}.items():
        line = f'PYTHONPATH={shlex.quote(import_path)} exec {shlex.quote(python)} {words} "$@"'
        write_atomically(folder / name, os.fsencode(f"#!/bin/sh\n{line}\n"), mode=0o755)
