"""`bash`, and `job` for what it left running in the background."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from atlas_miners.likely_secrets import masked
from atlas_store.errors import UsageError
from atlas_store.files import write_atomically
from atlas_store.words import a_few
from atlasd.agent.tool import Call, Outcome, Tool, parameters
from atlasd.agent.tools.calls import PLAN, cause_of, output_folder
from atlasd.edits.aftermath import Aftermath
from atlasd.edits.cause import new_id
from atlasd.edits.shell import Job, Shell
from atlasd.models.keys import masker

SECONDS = 120
MAX_SECONDS = 3600
HEAD_CHARACTERS = 4000
TAIL_CHARACTERS = 8000
_FILES_NAMED = 10
_WAIT = {"type": "number", "minimum": 0, "maximum": MAX_SECONDS}
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_READ_ONLY = re.compile(r"read-only file system|resource busy|operation not permitted", re.I)
_LEAVES_A_CHILD = re.compile(r"(?<![&>|])&(?=\s|$)")


class Commands:
    """The shell tools of one turn."""

    def __init__(self, shell: Shell, on_change: Callable[[Iterable[str]], None]) -> None:
        self._shell, self._on_change = shell, on_change
        self._jobs: dict[int, Job] = {}
        self._numbers = itertools.count(1)

    def tools(self) -> list[Tool]:
        """The two tools."""
        flag = {"type": "boolean"}
        return [
            Tool(
                "bash",
                "Run a command at the repository's root, in a sandbox with no network, where .git "
                f"is read-only. It is stopped after `seconds` ({SECONDS}). Only files in the "
                "repository and $TMPDIR outlast it. Set `background` for a long job.",
                parameters(
                    "command", command={"type": "string"}, seconds=_WAIT, background=flag, plan=PLAN
                ),
                self._bash,
            ),
            Tool(
                "job",
                "Get a background job's new output, after waiting up to `seconds` for its end, or "
                "`stop` it.",
                parameters("id", id={"type": "integer"}, seconds=_WAIT, stop=flag),
                self._job,
            ),
        ]

    def _bash(self, call: Call) -> Outcome:
        command, in_background = call.arguments["command"], call.arguments.get("background", False)
        job = self._shell.start(command, cause_of(call, "bash"), in_background=in_background)
        if in_background:
            self._jobs[number := next(self._numbers)] = job
            return Outcome(f"Started job {number}. It is stopped when you finish.")
        seconds = call.arguments.get("seconds") or SECONDS
        if job.process.wait(seconds, call.cancel):
            note = "What it left running was stopped. Use `background` to keep a job."
            return self._end(job, call, note if _LEAVES_A_CHILD.search(command) else "")
        if call.cancel.is_set():
            return self._end(job, call, "It was interrupted.")
        return self._end(
            job, call, f"It timed out after {seconds:g} s. Raise `seconds` if need be."
        )

    def _job(self, call: Call) -> Outcome:
        if (job := self._jobs.get(call.arguments["id"])) is None:
            known = a_few([str(number) for number in self._jobs]) or "none"
            raise UsageError(f"There is no job {call.arguments['id']}.", f"This turn has {known}.")
        if job.process.wait(call.arguments.get("seconds", 0), call.cancel):
            return self._end(job, call)
        if call.arguments.get("stop"):
            return replace(self._end(job, call, "It was stopped."), failed=False)
        return Outcome(f"{self._output(job, call)}\n[It is still running.]")

    def _end(self, job: Job, call: Call, note: str = "") -> Outcome:
        aftermath = self._shell.finish(job)
        self._on_change(aftermath.written.paths)
        output, code = self._output(job, call), job.process.code
        notes = [f"Exit code {code}.", note, *_changes(aftermath)]
        notes += [_hindrance(job, output)] if code else []
        return Outcome(
            "\n".join([output, *(f"[{each}]" for each in notes if each)]),
            failed=bool(code or aftermath.put_back),
            refused=aftermath.is_refused
            or bool(code and not job.watch and _READ_ONLY.search(output)),
            changed=aftermath.written.paths,
            diff=aftermath.written.diff,
        )

    def _output(self, job: Job, call: Call) -> str:
        """The head and the tail, as a failure is told at either end. The rest is saved."""
        text = _COLOUR.sub("", job.process.take_output()).replace("\0", "").rstrip()
        if len(text) <= HEAD_CHARACTERS + TAIL_CHARACTERS:
            return text or "[No output.]"
        workspace = self._shell.workspace
        saved = output_folder(workspace.repo, call) / f"{new_id()}.txt"
        write_atomically(saved, masked(masker(workspace.config)(text)).encode(), mode=0o600)
        head, tail = text[:HEAD_CHARACTERS], text[-TAIL_CHARACTERS:]
        first, last = head.count("\n") + 1, text.count("\n") - tail.count("\n") + 1
        return f"{head}\n[Lines {first} to {last} are cut. `read` has them in {saved}]\n{tail}"


def _changes(aftermath: Aftermath) -> Iterator[str]:
    written = aftermath.written
    if written.paths:
        yield f"It changed {a_few(written.paths, _FILES_NAMED)}."
    if written.landmines:
        names = a_few([each.symbol for each in written.landmines])
        yield f"Careful mode applies to {names}: tests must cover this change."
    if aftermath.lost:
        yield f"No checkpoint could be kept of {a_few(aftermath.lost)}."
    yield from aftermath.put_back


def _hindrance(job: Job, output: str) -> str:
    """What the sandbox may have had to do with a failure."""
    if not job.sandbox.confined or not _READ_ONLY.search(output):
        return job.sandbox.explain(output) or ""
    if job.watch is None:
        return "In this permission mode the shell cannot change files."
    guarded_paths = a_few([".git", *job.watch.frozen_paths], _FILES_NAMED)
    return f"All outside the repository is read-only, and so are {guarded_paths}."
