"""Do the project's own test, lint, type and build commands succeed on the change?"""

import re
from collections.abc import Iterator

from atlas_receipts.claim import Claim, Finding, Level, Status
from atlas_receipts.inquiry import Inquiry
from atlas_verify.projects import Project, interpreter, load_projects
from atlas_verify.sandbox import Sandbox
from atlas_verify.scratch import scratch_copy

_NAME = "lint_type_build"
_SECONDS = 1800
_NOT_INSTALLED = re.compile(r"No module named \S+\s*\Z|: not found\s*\Z")


def check(inquiry: Inquiry) -> Claim:
    """Run the commands of each project that the change touches, in a scratch copy."""
    touched = [
        project
        for project in load_projects(inquiry.repo, inquiry.config)
        if any(project.holds(file.path) for file in inquiry.change.files)
    ]
    findings = tuple(finding for project in touched for finding in _run_commands(inquiry, project))
    failed, passed = (
        sum(f.level is level for f in findings) for level in (Level.ERROR, Level.NOTE)
    )
    if failed:
        return Claim(_NAME, Status.FAIL, f"{failed} of {len(findings)} commands failed", findings)
    if not passed:
        return Claim(_NAME, Status.SKIPPED, "there is no command that could be run", findings)
    return Claim(_NAME, Status.PASS, f"{passed} of {len(findings)} commands succeeded", findings)


def _run_commands(inquiry: Inquiry, project: Project) -> Iterator[Finding]:
    repo, config = inquiry.repo, inquiry.config
    programs = [interpreter(repo, project, inquiry.python)] if project.language == "python" else []
    with scratch_copy(repo, config) as copy:
        box = Sandbox.create(repo, config, programs=programs, copy=copy)
        for command in project.commands.values():
            inquiry.progress(f"Running {command}", 0, 0)
            done = box.run(["sh", "-c", command], cwd=copy.root / project.path, seconds=_SECONDS)
            if done.code == 0:
                yield Finding(Level.NOTE, f"`{command}` succeeded")
            elif _NOT_INSTALLED.search(done.output):
                yield Finding(Level.WARNING, f"`{command}` is not installed")
            else:
                yield Finding(Level.ERROR, f"`{command}` failed", detail=done.output)
