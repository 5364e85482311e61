"""The gate's last post-condition: the commands that the config names still pass on the result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from atlas_miners.codemods.codemod import RejectedError
from atlas_miners.codemods.sweep import FilePlan
from atlas_store.config import Config
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo


@dataclass(frozen=True)
class ConfiguredChecks:
    """Runs `projects.*.commands` in a scratch copy. A command that was only detected is not run."""

    repo: Repo
    config: Config
    progress: Progress = silent

    def __call__(self, plans: Sequence[FilePlan]) -> list[str]:
        is_configured = any(entry.get("commands") for entry in self.config["projects"].values())
        return list(self._verdicts(plans)) if is_configured else []

    def _verdicts(self, plans: Sequence[FilePlan]) -> Iterator[str]:
        from atlas_store.change import working_change
        from atlas_verify.projects import load_projects
        from atlas_verify.suite.results import Side
        from atlas_verify.suite.workbench import Workbench

        entries = {str(PurePosixPath(path)): e for path, e in self.config["projects"].items()}
        bench = Workbench(self.repo, self.config, working_change(self.repo), None, ())
        contents = {plan.path: plan.after.encode() for plan in plans}
        for project in load_projects(self.repo, self.config):
            named = entries.get(project.path, {}).get("commands", {}).values()
            if not any(map(project.holds, contents)):
                continue
            for command in (each for each in project.commands.values() if each in named):
                self.progress(f"Running {command}", 0, 0)
                after = bench.run(project, command, Side.CHANGE, contents=contents)
                if not after.code:
                    yield f"`{command}` passes"
                    continue
                before = bench.run(project, command, Side.CHANGE)
                broken = sorted(after.failures - before.failures)
                if broken or not before.code:
                    what = broken[:1] or after.output.strip().splitlines()[-1:] or ["no output"]
                    raise RejectedError(f"`{command}` fails on the result: {what[0][:200]}")
                yield f"`{command}` could not judge it, as it fails without the codemod too"
