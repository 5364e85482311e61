"""The extensions of one run, from its first hook to its last."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from atlas_verify.sandbox import Sandbox
from atlasd.agent.context import Manifest, Summarise
from atlasd.agent.context.instructions import find_instructions, share_out
from atlasd.agent.context.pieces import Kind
from atlasd.agent.extensions.codemod_tool import CodemodTool
from atlasd.agent.extensions.configuring import configure_tool
from atlasd.agent.extensions.hooks import Event, Hooks, Reaction
from atlasd.agent.extensions.knowledge import query_tools, remember_tool, summary_tool
from atlasd.agent.extensions.servers import configured_servers
from atlasd.agent.extensions.skill_tool import SkillLoader
from atlasd.agent.extensions.skills import find_skills
from atlasd.agent.tool import Call, Tool
from atlasd.agent.tools.calls import cause_of
from atlasd.edits import Mode, Workspace
from atlasd.edits.aftermath import is_restrained, watched
from atlasd.edits.cause import new_id
from atlasd.edits.enclosure import enclose, frozen_paths, programs_of
from atlasd.edits.snapshot import Listing
from atlasd.models.keys import key_variables

_EDIT_TOOLS = ("write", "edit")
_FILE_TOOLS = ("read", *_EDIT_TOOLS)


@dataclass
class Extensions:
    """What the loop gets beyond its primitive tools, and the points at which it calls out."""

    tools: list[Tool]
    prompt: str
    """What the SessionStart hooks have to tell the model."""
    _workspace: Workspace
    _hooks: Hooks
    _skills: SkillLoader
    _codemods: CodemodTool
    _told: set[str | None] = field(default_factory=set)
    """The files of instructions that the model has been given."""

    @property
    def skill(self) -> str | None:
        """The skills loaded so far, for provenance, with commas between them."""
        return ",".join(self._skills.loaded) or None

    def on_prompt(self, text: str) -> Reaction:
        """Before a prompt goes to the model."""
        reaction = self._hooks.fire(Event.PROMPT, prompt=text)
        return (
            reaction
            if reaction.blocked
            else reaction + Reaction(added=self._skills.called_by(text))
        )

    def before_tool(self, name: str, arguments: Mapping[str, Any]) -> Reaction:
        """Before any tool runs, and before the user is asked about it."""
        if name in _EDIT_TOOLS:
            self._codemods.before_edit(arguments)
        return self._hooks.fire(Event.BEFORE_TOOL, tool_name=name, tool_input=dict(arguments))

    def after_tool(
        self, name: str, arguments: Mapping[str, Any], output: str, call: Call | None = None
    ) -> Reaction:
        """After any tool has run. What a hook then changes is undone along with `call`."""
        nearby = Reaction(added=self._instructions_near(arguments) if name in _FILE_TOOLS else "")
        if name in _EDIT_TOOLS:
            nearby += Reaction(added=self._codemods.after_edit(arguments))
        if not self._hooks.any_for(Event.AFTER_TOOL, name):
            return nearby
        details = {"tool_name": name, "tool_input": dict(arguments), "tool_response": output}
        fire = partial(self._hooks.fire, Event.AFTER_TOOL, **details)
        # No model wrote what a hook writes.
        own = Call({}, new_id(), self._hooks.facts["session_id"], call.step if call else 0)
        reaction, after = watched(self._workspace, cause_of(own, "hook"), fire)
        changed = [f"A hook then changed {path}." for path in after.written.paths]
        return reaction + Reaction(added="\n".join([*changed, *after.put_back])) + nearby

    def _instructions_near(self, arguments: Mapping[str, Any]) -> str:
        """A folder's own AGENTS.md, the first time that the agent comes there."""
        repo, tokens = self._workspace.repo, self._workspace.config["context"]["tokens"] // 2
        path = os.path.relpath(repo.root / str(arguments.get("path") or "."), repo.root)
        if "/" not in path or path.startswith("../") or "\0" in path:
            return ""
        known = {*self._told, path, *(each.path for each in find_instructions(repo))}
        new = [each for each in find_instructions(repo, [path]) if each.path not in known]
        self._told.update(each.path for each in new)
        return "\n\n".join(each.text for each in share_out(new, tokens))


@contextmanager
def open_extensions(
    workspace: Workspace,
    *,
    session: str,
    summarise: Summarise | None = None,
    warn: Callable[[str], None] = lambda _: None,
    cancel: threading.Event | None = None,
    manifest: Manifest | None = None,
    with_servers: bool = True,
) -> Iterator[Extensions]:
    """Run the SessionStart hooks and start the MCP servers. Neither outlives the block."""
    repo, config, cancel = workspace.repo, workspace.config, cancel or threading.Event()
    skills = SkillLoader(find_skills(repo))
    if unread := [folder.name for folder in skills.shelf.mistakes]:
        warn(f"These skills cannot be read: {', '.join(unread)}. See `atlas skills validate`.")
    tools = [*query_tools(workspace), skills.tool, remember_tool(workspace)]
    codemods = CodemodTool(workspace)
    tools += codemods.tools
    tools += [summary_tool(workspace, summarise)] if summarise else []
    tools.append(configure_tool(repo, workspace.permission))
    mode = workspace.permission.mode
    facts = {"session_id": session, "cwd": str(repo.root), "permission_mode": mode.value}
    with ExitStack() as stack:
        hooks = Hooks(repo, config, facts, partial(_hook_sandbox, workspace, stack), warn, cancel)
        try:
            prompt = hooks.fire(Event.SESSION_START).added
            servers = [each for each in configured_servers(config) if each.enabled]
            if servers and with_servers:
                from atlasd.agent.extensions.outside_tools import outside_tools  # It loads mcp.

                tools += stack.enter_context(outside_tools(workspace, servers, warn, cancel))
            entries = manifest.entries if manifest else ()
            told = {each.path for each in entries if each.kind == Kind.INSTRUCTIONS}
            yield Extensions(tools, prompt, workspace, hooks, skills, codemods, told)
        finally:
            hooks.fire(Event.SESSION_END, changed=list(workspace.changed))


def _hook_sandbox(workspace: Workspace, stack: ExitStack) -> Sandbox:
    """That of the agent's shell, since a hook often runs code that the agent can edit."""
    repo, config, frozen = workspace.repo, workspace.config, None
    if workspace.permission.mode is not Mode.PLAN:
        repo.project_path().mkdir(exist_ok=True)  # Only what exists can be mounted read-only.
        restrained = partial(is_restrained, workspace)
        frozen = frozen_paths(repo.root, Listing.of(repo, restrained), restrained)
    scratch = tempfile.TemporaryDirectory(prefix="atlas-hooks-", ignore_cleanup_errors=True)
    folder = Path(stack.enter_context(scratch)).resolve()
    return enclose(repo, config, programs_of(repo, config), folder, frozen, key_variables(config))
