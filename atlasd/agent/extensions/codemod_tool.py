"""The agent's codemods: a tool to run one, and a word when it makes such an edit by hand."""

from collections.abc import Mapping
from dataclasses import replace
from textwrap import shorten
from typing import Any

from atlas_miners.codemods.codemod import Codemod
from atlas_miners.codemods.runs import TOOL
from atlas_miners.codemods.states import Status
from atlas_miners.codemods.sweep import Source, Sources, plan, plan_file
from atlas_miners.syntax.languages import language_of
from atlas_store.errors import AtlasError, UsageError
from atlas_store.words import a_few, counted
from atlasd.agent.tool import Call, Outcome, Tool, parameters
from atlasd.agent.tools.calls import cause_of
from atlasd.codemods.offering import offer
from atlasd.codemods.shelf import readable, shelved
from atlasd.edits import Workspace

_LISTED = 20
_MESSAGE_CHARACTERS = 140
_DESCRIPTION = (
    "Make a learned edit at every match under some paths, in one step. Prefer it to editing by "
    "hand. It is applied at T2 and up, and proposed to the user elsewhere. The codemods:"
)


class CodemodTool:
    """The codemods that were active when the run began. Each is checked again when it is used."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._repo = workspace, workspace.repo
        self._active = [e.codemod for e in readable(self._repo) if e.state.status is Status.ACTIVE]
        self._unmentioned = list(self._active)
        self._before: str = ""

    @property
    def tools(self) -> list[Tool]:
        """None without a codemod."""
        listed = (
            f"{each.name}: {shorten(each.message, _MESSAGE_CHARACTERS)}"
            for each in self._active[:_LISTED]
        )
        paths = {"type": "array", "items": {"type": "string"}, "description": "Default: all"}
        schema = parameters("name", name={"type": "string"}, paths=paths)
        tool = Tool(TOOL, "\n".join([_DESCRIPTION, *listed]), schema, self._run, writes=True)
        return [tool] if self._active else []

    def before_edit(self, arguments: Mapping[str, Any]) -> None:
        """Note the file that the model is about to change."""
        self._before = self._read(arguments)[1] if self._unmentioned else ""

    def after_edit(self, arguments: Mapping[str, Any]) -> str:
        """For the model, once a codemod: that its edit is one which the codemod makes."""
        path, after = self._read(arguments) if self._before else ("", "")
        if not after or after == self._before or not (language := language_of(path)):
            return ""
        before = Source(path, language, self._before)
        for codemod in self._unmentioned:
            if _made_by_hand(codemod, before, after):
                self._unmentioned.remove(codemod)
                return self._mention(codemod)
        return ""

    def _mention(self, codemod: Codemod) -> str:
        plans = plan(codemod, Sources(self._repo, self._workspace.config))
        if not (count := sum(not site.problem for each in plans for site in each.sites)):
            return ""
        left, paths = counted(count, "match", "matches"), a_few([each.path for each in plans])
        return (
            f"The codemod {codemod.name} makes this edit, and has {left} left in {paths}. "
            f"If the task covers them, call `{TOOL}`."
        )

    def _read(self, arguments: Mapping[str, Any]) -> tuple[str, str]:
        try:
            path = self._repo.relative(self._repo.root / str(arguments.get("path")))
            return path, (self._workspace.read(path) or b"").decode()
        except (AtlasError, OSError, ValueError):  # The edit itself will say what is wrong.
            return "", ""

    def _run(self, call: Call) -> Outcome:
        found = shelved(self._repo, call.arguments["name"])
        under = [self._existing(each) for each in call.arguments.get("paths", ())]
        sources = Sources(self._repo, self._workspace.config, under)
        # No model wrote these lines.
        cause = replace(cause_of(call, TOOL), model=None, fingerprint=None)
        done = offer(self._workspace, found, sources, cause)
        return Outcome(done.text, refused=bool(done.withheld), changed=done.applied, diff=done.diff)

    def _existing(self, typed: str) -> str:
        if "\0" in typed or not (self._repo.root / typed).exists():
            raise UsageError(f"There is no {typed}.", "Name a file or folder of the repository.")
        return self._repo.relative(self._repo.root / typed)


def _made_by_hand(codemod: Codemod, before: Source, after: str) -> bool:
    planned = plan_file(codemod, before)
    return any(
        after.count(site.before) < before.text.count(site.before)
        and (not site.after or after.count(site.after) > before.text.count(site.after))
        for site in (planned.sites if planned else ())
        if not site.problem
    )
