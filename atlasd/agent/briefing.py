"""What the model is given before the conversation: a system prompt, context and tools."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from atlas_store.repo import Repo
from atlasd.agent.context import Summarise, build_context
from atlasd.agent.context.manifest import Manifest, load_manifest
from atlasd.agent.sessions.session import Session
from atlasd.agent.task import Surroundings, Task
from atlasd.agent.tool import Tool
from atlasd.agent.toolbox import PRIMITIVES, matching, specs_of
from atlasd.edits import Mode
from atlasd.models.asking import Request
from atlasd.templates import render

_READ_ONLY = "You can change nothing: the files are read-only, to the shell too."
_CONTEXT_SHARE = 1 / 6
_TOOLS_SHARE = 1 / 4
_CACHED_SECONDS = 600
"""For so long after a step, a new context would cost a provider's cache of the conversation."""


@dataclass(frozen=True)
class Briefing:
    """It stays the same from step to step, so that providers can cache it."""

    system: str
    context: str


def system_prompt(mode: Mode, task: Task, from_hooks: str) -> str:
    """The versioned prompt, and what a mode, an agent or a hook adds to it."""
    planning = ""
    if mode is Mode.PLAN:
        planning = _READ_ONLY if task.instructions else render("prompts/plan-mode.v1.txt")
    parts = (render("prompts/system.v1.txt"), planning, task.instructions, from_hooks)
    return "\n\n".join(part.strip() for part in parts if part.strip())


def context_for(
    repo: Repo,
    session: Session,
    prompt: str,
    given: Surroundings,
    room: int,
    summarise: Summarise | None,
) -> tuple[str, Manifest, Sequence[str]]:
    """The text of the context, its manifest, and warnings for the user."""
    earlier = session.transcript.of("context")
    is_cached = earlier and time.time() - session.transcript.updated_at < _CACHED_SECONDS
    if is_cached and (manifest := load_manifest(repo, earlier[-1]["manifest"])):
        return earlier[-1]["text"], manifest, ()
    request = "\n".join([*session.transcript.requests[:1], prompt])
    tokens = min(given.config["context"]["tokens"], int(room * _CONTEXT_SHARE))
    context = build_context(repo, given.config, request, tokens, given.progress, summarise)
    return context.text, context.manifest, context.notes


def may_use_servers(task: Task) -> bool:
    """Whether a task's lists could name an MCP server's tool. If not, none need be started."""
    return all(
        any("*" in name or name.startswith("mcp__") for name in names) for names in task.only_tools
    )


def offered(
    tools: Sequence[Tool],
    team: Sequence[Tool],
    task: Task,
    given: Surroundings,
    room: int,
    warn: Callable[[str], None],
) -> tuple[list[Tool], bool]:
    """The tools that config, the mode and the model's window allow, and whether that is small.

    Those of the `team` are the first to go.
    """

    def crowds(some: Sequence[Tool]) -> bool:
        return Request((), tools=specs_of(some)).estimated_tokens > room * _TOOLS_SHARE

    tools = [*tools, *team]
    off = [*given.config["agent"]["disabled_tools"], *task.disabled_tools]
    named = {"switch off": () if task.parent else off, "give this agent": task.expected_tools}
    for purpose, patterns in named.items():
        for pattern in patterns:
            if "*" not in pattern and not any(matching(tool.name, [pattern]) for tool in tools):
                warn(f"There is no tool {pattern!r} to {purpose}.")
    chosen = [
        tool
        for tool in tools
        if all(matching(tool.name, names) for names in task.only_tools)
        if not matching(tool.name, off)
        if not (tool.writes and given.permission.mode is Mode.PLAN)
    ]
    if crowds(chosen):
        chosen = [tool for tool in chosen if tool not in team]
    needed = [tool for tool in chosen if tool.name in PRIMITIVES or tool in task.tools]
    is_crowded = crowds(chosen)
    if is_crowded and 0 < len(needed) < len(chosen):
        names = ", ".join(tool.name for tool in needed)
        warn(f"The model's context window has room only for these tools: {names}.")
        return needed, True
    return chosen, is_crowded
